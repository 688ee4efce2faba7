"""The mixture as a scikit-learn estimator."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from surrolab.arrays import Array, Seed, generator
from surrolab.gp import GaussianProcess
from surrolab.gp.inference import Conditioned
from surrolab.kernels import Kernel, Matern32, Scaled, White
from surrolab.mixture import em, experts
from surrolab.mixture.gate import Gate, concentration_quantile
from surrolab.mixture.regions import FINDERS, Region, inside
from surrolab.posterior import Components, Posterior


@dataclass(eq=False, repr=False)
class MixtureGP(RegressorMixin, BaseEstimator):
    """A global Gaussian process and local ones, blended by a gate that depends on the input.

    Where no other expert is found or kept, it is the global GP exactly. `MixtureGP.paper` gives
    the published method, in so far as it can be reconstructed.

    Parameters
    ----------
    gp
        The global expert, unfitted; by default ``GaussianProcess()``. The local experts take its
        kernel, priors, mean and noise, and fit the kernel's hyperparameters afresh.
    regions
        ``"basin"`` finds peaks and wells; ``"density"`` clusters the values below the mean. Or a
        list, each item a box with one (low, high) pair an input, or a function from an array of
        inputs to a mask. A region with every setting in it, or fewer than two, gets no expert.
    likelihood
        What a local expert maximises at first. ``"marginal"``: the likelihood of its region alone,
        and it starts blind to the other regions. ``"conditional"``: that of its region given all
        the other points.
    keep_below
        A local expert is kept if, in its region, its leave-one-out squared error is below this
        multiple of the global GP's. ``None`` keeps them all.
    layered
        For regions that overlap, try one more expert, whose kernel is the sum of two copies of the
        global one. It is kept if it predicts the regions better than the others do.
    bandwidth
        The width of the gate's smoothing, as a share of the diagonal of the inputs' range.
    concentration
        The Dirichlet α, which flattens the gate: a number, its posterior ``"median"``, or a
        ``"sample"`` from its posterior in each round.
    max_iter
        The most rounds of EM with the experts fixed, and then with their noise inflated.
    n_refits
        In this many rounds of the second phase, the experts refit their hyperparameters too.
    random_state
        Seed for sampling α, and for the default ``gp``.

    Attributes
    ----------
    gp_
        The plain GP, fitted to all the data.
    n_experts_
        The number of experts.
    kernels_
        Their kernels, on scaled data. The global expert is the first, and a layered one the last.
    regions_
        Which rows of X each local expert started from: one mask an expert.
    responsibilities_
        Each expert's share of each row of X, of shape (n_experts_, len(X)).
    concentration_
        The α of the gate.
    n_iter_
        The round of EM that was kept.
    noise_sd_
        The standard deviation of measurement noise, in the target's units.
    """

    gp: GaussianProcess | None = None
    _: KW_ONLY
    regions: Literal["basin", "density"] | Sequence[Region] = "basin"
    likelihood: Literal["marginal", "conditional"] = "marginal"
    keep_below: float | None = 0.7
    layered: bool = True
    bandwidth: float = 0.05
    concentration: float | Literal["median", "sample"] = 1.0
    max_iter: tuple[int, int] = (3, 3)
    n_refits: int = 3
    random_state: Seed = 0

    @classmethod
    def paper(cls, dim: int, **changes: Any) -> Self:
        """The method of Mao and others (2022) for ``dim`` inputs, with any ``changes`` to it."""
        signal = Scaled(Matern32(np.full(dim, 0.3), bounds=(0.01, 10)), bounds=(0.01, 100))
        kernel = signal + White(1e-3, bounds=(1e-6, 1))
        return cls(
            GaussianProcess(kernel, method="ml", n_screened=8, fit_mean=False),
            regions="density",
            likelihood="conditional",
            keep_below=None,
            layered=False,
            concentration="median",
            max_iter=(20, 10),
            n_refits=0,
        ).set_params(**changes)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the experts, then share the data among them. Replicates are shared out together."""
        self._check_parameters()
        rng = generator(self.random_state)
        self._seed = rng.integers(2**63)
        if self.gp is None:
            self.gp_ = GaussianProcess(random_state=self.random_state)
        elif not (self.gp.warm_start and hasattr(self, "gp_")):
            self.gp_ = clone(self.gp)
        plain = self.gp_.fit(X, y).model_  # which also checks the data, here and in predictions
        self.noise_sd_ = self.gp_.noise_sd_
        self._prior = experts.shared_noise(self.gp_.prior_, plain)
        extent = np.ptp(plain.data.X, axis=0)
        self._extent = np.where(extent > 0, extent, 1.0)

        self._start, regions = self._recruit(plain, self._regions(X, plain))
        self.regions_ = np.array(regions, bool).reshape(-1, len(plain.data.y))[:, self.gp_.index_]
        self.iterate_ = em.best(self._iterates())
        return self

    def stages(self) -> Iterator[Self]:
        """The fitted mixture after each round of EM. ``iterate_`` has its phase and score."""
        check_is_fitted(self)
        for iterate in self._iterates():
            stage = copy.copy(self)
            stage.iterate_ = iterate
            yield stage

    @property
    def n_features_in_(self) -> int:
        return self.gp_.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        return self.gp_.feature_names_in_

    @property
    def n_experts_(self) -> int:
        return len(self.iterate_.experts)

    @property
    def n_iter_(self) -> int:
        return self.iterate_.number

    @property
    def kernels_(self) -> list[Kernel]:
        return [expert.kernel.at(expert.theta[:-1]) for expert in self.iterate_.experts]

    @property
    def responsibilities_(self) -> Array:
        return self.iterate_.gate.responsibilities[:, self.gp_.index_]

    @property
    def concentration_(self) -> float:
        return self.iterate_.gate.concentration

    def components(self, X: ArrayLike) -> Components:
        """The gate's weight, and the latent mean and SD, of each expert at each row of X."""
        if not hasattr(self, "iterate_"):
            check_is_fitted(self, "iterate_")
        if self.n_experts_ == 1:
            mean, sd, _ = self.gp_.posterior(X)
            return Components(np.ones((1, len(mean))), mean[None], sd[None])
        scaling, U = self.gp_.scaling_, self.gp_._scaled(X)
        means, variances = np.stack([e.predict(U) for e in self.iterate_.experts], axis=1)
        sds = scaling.y_scale * np.sqrt(variances)
        return Components(self.iterate_.gate(U), scaling.restore(means), sds)

    def posterior(self, X: ArrayLike) -> Posterior:
        r"""The latent function, with its components.

        The mean is :math:`\mu = \sum g_m \mu_m`, and the variance
        :math:`\sum g_m [v_m + (\mu_m - \mu)^2]`.
        """
        g, means, sds = components = self.components(X)
        if len(g) == 1:
            return Posterior(means[0], sds[0])
        mean = (g * means).sum(axis=0)
        variance = (g * (sds**2 + (means - mean) ** 2)).sum(axis=0)
        return Posterior(mean, np.sqrt(variance), components)

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """The mean and, on request, the SD of a new measurement, noise included."""
        mean, sd, _ = self.posterior(X)
        return (mean, np.hypot(sd, self.noise_sd_)) if return_std else mean

    def log_density(self, X: ArrayLike, y: ArrayLike) -> Array:
        r"""For each new measurement, :math:`\log \sum_m g_m N(y; \mu_m, v_m + \sigma^2)`."""
        g, means, sds = self.components(X)
        values = np.asarray(y, dtype=float).ravel()
        if len(values) != g.shape[1]:
            raise ValueError(f"Got {g.shape[1]} settings but {len(values)} measurements")
        joint = np.log(g) + em.log_normal(values, means, sds**2 + self.noise_sd_**2)
        return np.logaddexp.reduce(joint, axis=0)

    def condition(self, X: ArrayLike, y: ArrayLike) -> Self:
        """A copy that has also seen (X, y). The gate shares out new settings; nothing is fitted."""
        check_is_fitted(self)
        new = copy.copy(self)
        new.gp_ = self.gp_.condition(X, y)
        plain, (team, gate, *_) = new.gp_.model_, self.iterate_
        shares = gate(plain.data.X)[:, len(gate.points) :]
        seen = np.array([expert.data.counts for expert in team]) / self.gp_.model_.data.counts
        pairs = zip(team, np.hstack([seen, shares]), strict=True)
        r = np.hstack([gate.responsibilities, shares])
        new.iterate_ = self.iterate_._replace(
            experts=[experts.weighted(plain, expert.theta, weights) for expert, weights in pairs],
            gate=gate._replace(points=plain.data.X, responsibilities=r),
        )
        return new

    def _regions(self, inputs: ArrayLike, plain: Conditioned) -> list[Array]:
        """Masks over the distinct settings."""
        X, y, *_ = plain.data
        if isinstance(self.regions, str):
            masks = FINDERS[self.regions](X / self._extent, y)
        else:
            first = np.unique(self.gp_.index_, return_index=True)[1]
            masks = [inside(region, np.asarray(inputs, float)[first]) for region in self.regions]
        return [mask for mask in masks if 2 <= mask.sum() < len(y)]

    def _recruit(
        self, plain: Conditioned, regions: list[Array]
    ) -> tuple[list[Conditioned], list[Array]]:
        """The experts that enter EM, and the regions of the local ones."""
        team, kept, to_beat = [plain], [], 0.0
        unclaimed = ~np.any(regions, axis=0)
        for region in regions:
            if self.likelihood == "conditional":
                theta = experts.fit_conditional(plain, region, self._prior)
                expert = experts.weighted(plain, theta, np.ones(len(region)))
            else:
                theta = experts.fit_marginal(plain, region, self._prior, plain.theta)
                expert = experts.weighted(plain, theta, region | unclaimed)
            error = experts.error(expert, region)
            bar = self.keep_below * experts.error(plain, region) if self.keep_below else np.inf
            to_beat += min(error, bar)
            if error < bar:
                team.append(expert)
                kept.append(region)
        if self.layered and regions:
            theta = experts.fit_layered(plain, self.gp_.prior_)
            expert = experts.weighted(plain, theta, np.ones(len(unclaimed)))
            if sum(experts.error(expert, region) for region in regions) < to_beat:
                team.append(expert)
        return team, kept

    def _iterates(self) -> Iterator[em.Iterate]:
        plain, rng = self._start[0], np.random.default_rng(self._seed)
        bandwidth = self.bandwidth * np.sqrt(len(self._extent)) * self._extent

        def gate_for(r: Array) -> Gate:
            alpha = self.concentration
            if isinstance(alpha, str):
                q = 0.5 if alpha == "median" else rng.random()
                alpha = concentration_quantile(r.sum(axis=1), q)
            return Gate(plain.data.X, bandwidth, r, alpha)

        if len(self._start) == 1:  # nothing to share
            everything = np.ones((1, len(plain.data.y)))
            return iter([em.Iterate(self._start, gate_for(everything), 1, 1, np.nan)])
        return em.iterates(plain, self._start, gate_for, self._prior, self.max_iter, self.n_refits)

    def _check_parameters(self) -> None:
        def positive(value: Any) -> bool:
            return isinstance(value, Real) and 0 < float(value) < np.inf

        def count(value: Any, least: int) -> bool:
            return isinstance(value, Integral) and int(value) >= least

        regions, keep, alpha = self.regions, self.keep_below, self.concentration
        rounds: Any = self.max_iter
        findable = regions in FINDERS if isinstance(regions, str) else np.iterable(regions)
        pair = np.shape(rounds) == (2,) and count(rounds[0], 1) and count(rounds[1], 0)
        likelihoods, inferred = ("marginal", "conditional"), ("median", "sample")
        rules = {
            "gp": (isinstance(self.gp, GaussianProcess | None), "a GaussianProcess"),
            "regions": (findable, "'basin', 'density' or a list of regions"),
            "likelihood": (self.likelihood in likelihoods, "'marginal' or 'conditional'"),
            "keep_below": (keep is None or positive(keep), "positive or None"),
            "bandwidth": (positive(self.bandwidth), "positive"),
            "concentration": (
                alpha in inferred or positive(alpha),
                "positive, 'median' or 'sample'",
            ),
            "max_iter": (pair, "a pair of whole numbers, the first at least 1"),
            "n_refits": (count(self.n_refits, 0), "a whole number, 0 or more"),
        }
        for name, (valid, wanted) in rules.items():
            if not valid:
                raise ValueError(f"{name} must be {wanted}, not {getattr(self, name)!r}")
