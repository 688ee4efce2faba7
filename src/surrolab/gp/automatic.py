"""The one model behind `minimize`, `Optimizer`, `suggest`, `validate` and `conclude`."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, ndtri, softmax, stdtrit

from surrolab.arrays import Array
from surrolab.gp import priors
from surrolab.gp.censoring import uncensored
from surrolab.gp.fitting import laplace
from surrolab.gp.inference import Conditioned, check_size
from surrolab.gp.outliers import screened
from surrolab.gp.regressor import Regressor
from surrolab.gp.scaling import varies
from surrolab.gp.selection import COMPETE, TUNE, Contest, Rows
from surrolab.gp.threads import scipy_threads_only
from surrolab.gp.warps import possible_range
from surrolab.posterior import Posterior


@dataclass(eq=False)
class AutomaticGP(Regressor):
    """A Gaussian process that chooses its own kernel and warp, and sets gross errors aside.

    The GP describes z = ``warp_.forward(y)``. `posterior` and `covariance` speak of z; `predict`
    and `interval` speak in the outcome's units. Inputs are rows of the unit cube; a column that
    reaches far outside it is scaled to its own range.

    Parameters
    ----------
    owners
        The input that each column belongs to, counting from 0. Columns with the same owner are the
        0-or-1 indicators of a category. By default, each column is a number.
    noisy
        Whether measurements carry noise; ``None`` lets the data decide.
    bounds
        The lowest and highest possible value. ``None`` at either end infers it.
    name
        The outcome's name, from which a percentage may be recognised.
    warm_start
        Carry on from the previous fit, which is much faster when a few results have been added.

    Attributes
    ----------
    warp_
        The map from the outcome to the GP's scale.
    bounds_
        The bounds given or inferred. They limit what is predicted, never what is searched.
    suspects_
        The results set aside as gross errors: each has its ``row`` and the value ``expected``.
    copies_
        How many rows were not counted, because no repeat of any setting differed from the first.
    noisy_
        Whether the results are better explained with noise than without.
    """

    owners: Sequence[int] | None = None
    _: KW_ONLY
    noisy: bool | None = None
    bounds: tuple[float | None, float | None] = (None, None)
    name: object = ""
    warm_start: bool = False

    _prior_mean = 0.0

    @scipy_threads_only()
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        error: ArrayLike | None = None,
        censored: ArrayLike | None = None,
        block: ArrayLike | None = None,
    ) -> Self:
        """Fit to results y at the rows of X. Equal rows are replicates.

        ``error`` is each result's own standard error, or NaN. ``censored`` is −1 where the result
        is only known to lie below y, +1 where above, and otherwise 0. ``block`` labels the rounds,
        days or trials, each of which has an offset of its own.
        """
        U, values = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
        if U.ndim != 2 or values.shape != (len(U),) or not np.isfinite(U.sum() + values.sum()):
            raise ValueError("X must have one row of finite numbers for each finite result in y")
        far = (np.abs(U - 0.5) > 1).any(axis=0)
        self.origin_, self.width_ = far * U.min(axis=0), np.where(far & varies(U), np.ptp(U, 0), 1)
        U, none = (U - self.origin_) / self.width_, np.zeros(len(U))
        error = none if error is None else np.nan_to_num(none + np.asarray(error, dtype=float))
        side = none if censored is None else none + np.asarray(censored, dtype=float)
        self.blocks_, codes = np.unique(none if block is None else block, return_inverse=True)
        n_blocks = len(self.blocks_) * (len(self.blocks_) > 1)
        owners = tuple(range(U.shape[1]) if self.owners is None else self.owners)
        U = np.column_stack([U, codes]) if n_blocks else U
        rows = Rows(U, values, error * (side == 0), (error > 0) | (side != 0), owners, n_blocks)
        check_size(rows.size)

        afresh = Contest([rival for rival in priors.RIVALS if self.noisy in (None, rival.noisy)])
        start = getattr(self, "contest_", afresh) if self.warm_start else afresh
        rows, own = rows.without_copies()
        self.contest_, suspects = screened(start, rows)
        self.suspects_ = [suspect._replace(row=int(own[suspect.row])) for suspect in suspects]
        self.kept_, self.copies_ = np.ones(len(U), dtype=bool), len(U) - len(own)
        self.kept_[[suspect.row for suspect in self.suspects_]] = False
        kept = self.kept_[own]
        self.rows_, self._side = rows[kept] if suspects else rows, side[own][kept]
        return self._following(self.contest_)

    def accounts(self) -> tuple[list[Self], Array]:
        """This model, then copies that put more of the scatter down to noise; and their chances.

        Without replicates, a small table can't tell noise from a surface that passes through every
        result. The best fit picks one of the two, and doubt about it never reaches the other.
        """
        sceptics = priors.SCEPTICS if self.noisy is not False and self.rows_.size <= COMPETE else ()
        others = (copy.copy(self)._following(Contest([s]).given(self.rows_)) for s in sceptics)
        models = [self, *others]
        return models, softmax([model.contest_.leader.marginal_evidence() for model in models])

    @property
    def bounds_(self) -> tuple[float, float]:
        (low, high), (least, most) = self.bounds, possible_range(self.rows_.y, self.name)
        return least if low is None else low, most if high is None else high

    def posterior(self, X: Array) -> Posterior:
        """The latent function on the warped scale, at the fitted hyperparameters: for searching."""
        mean, variance = self.fit_.model.predict(self._unblocked(X))
        return Posterior(mean + self._prior_mean, np.sqrt(variance))

    def covariance(self, X: Array) -> Array:
        """The latent covariance on the warped scale, widened by doubt about the hyperparameters."""
        shifts = self._shifts(X)
        covariance = self.fit_.model.covariance(self._unblocked(X)) + shifts @ shifts.T
        return covariance * _widening(self._freedom())

    @scipy_threads_only()
    def moments(self, X: ArrayLike, measurement: bool = True) -> tuple[Array, Array]:
        """The warped mean and SD of a new measurement in a new block, or of the latent function."""
        mean, sd, _ = self.posterior(np.asarray(X, dtype=float))
        variance = sd**2 + (self._shifts(X) ** 2).sum(axis=1)
        if measurement:
            variance += self.noise_variance() + self.block_variance()
        return mean, np.sqrt(variance)

    @scipy_threads_only()
    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """The median of a new measurement and, on request, half the width of its 68% interval."""
        if not hasattr(self, "fit_"):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError("This AutomaticGP is not fitted yet: call fit first")
        median = self.restore(self.fit_.model.mean(self._unblocked(X)))
        return (median, np.diff(self.interval(X, 0.6827), axis=0)[0] / 2) if return_std else median

    def interval(self, X: ArrayLike, level: float = 0.95, measurement: bool = True) -> Array:
        """The lower and upper ends for one new measurement, or else for the latent function."""
        mean, sd = self.moments(X, measurement)
        return self.restore(
            mean + stdtrit(self._freedom(), 0.5 + level / 2) * np.outer([-1, 1], sd)
        )

    def log_density(self, X: ArrayLike, y: Array) -> Array:
        """The log predictive density of a measurement y at each row of X."""
        mean, sd = self.moments(X)
        t, df = (self.warp_.forward(y) - mean) / sd, self._freedom()
        student = -(df + 1) / 2 * np.log1p(t * t / df) - betaln(0.5, df / 2) - np.log(df) / 2
        return student + np.log(self.warp_.slope(y) / sd)

    def restore(self, z: Any) -> Array:
        """From the warped scale to the outcome's, within its bounds."""
        return np.clip(self.warp_.inverse(z), *self.bounds_)

    def true_mean(self, z: Array) -> Array:
        """The mean of endless measurements where the latent function is z, by Gauss–Hermite.

        The bounds hold the mean, not each measurement. The fit knew nothing of them, so to cut off
        its noise would lift a setting that gives 0 every time well above 0.
        """
        nodes, weights = np.polynomial.hermite_e.hermegauss(7)
        values = self.warp_.inverse(np.add.outer(z, nodes * np.sqrt(self.noise_variance())))
        return np.clip(values @ (weights / weights.sum()), *self.bounds_)

    def noise_variance(self) -> float:
        """That of one measurement on the warped scale, the typical row's own error included."""
        rows = self.rows_
        own = np.median(rows.error * self.warp_.slope(rows.y)) ** 2
        return self.fit_.model.expected_noise(self._doubt()) + own

    def block_variance(self) -> float:
        """That of a new block's offset on the warped scale, widened as Student's t on so few."""
        if not (n := self.rows_.n_blocks):
            return 0.0
        return np.exp(self.fit_.model.theta[-2]) * (1 + 1 / n) * _widening(n)

    def offsets(self) -> dict[Any, float]:
        """How much each block shifts the median result, in the outcome's units."""
        n, middle = self.rows_.n_blocks, np.median(self.rows_.y)
        X = self.rows_.X[[0] * (n + 1)]
        X[:, -1] = np.arange(-1, n)
        z = self.fit_.model.mean(X)
        shifts = self.warp_.inverse(self.warp_.forward(middle) + z[1:] - z[0]) - middle
        return dict(zip(self.blocks_.tolist(), shifts.tolist(), strict=False))

    def condition(self, X: Array, z: Array, replicates: int = 1) -> Self:
        """A copy that has also seen the warped values z at X, each the mean of so many runs."""
        new, data, n = copy.copy(self), self.fit_.model.data, len(z)
        data = data._replace(
            X=np.concatenate([data.X, self._unblocked(X)]),
            y=np.append(data.y, z - self._prior_mean),
            counts=np.append(data.counts, np.full(n, replicates)),
            known=np.append(data.known + 0 * data.y, np.zeros(n)),
        )
        new.fit_ = self.fit_._replace(model=self.fit_.model.given(data))
        return new

    def wary(self, sign: int) -> Self:
        """A copy whose `posterior`, far from the data, expects the worst value seen so far.

        Worst is highest if ``sign`` is 1, and lowest if −1. It is for searching a box, where most
        of what is far from the data lies in the corners, which are seldom worth the trip.
        """
        new, model = copy.copy(self), self.fit_.model
        new._prior_mean = sign * (sign * model.data.y).max()
        data = model.data._replace(y=model.data.y - new._prior_mean)
        new.fit_ = self.fit_._replace(model=Conditioned(model.kernel, model.theta, data, 0.1))
        return new

    def _following(self, contest: Contest) -> Self:
        self.contest_, fit = contest, contest.leader
        if self._side.any():
            fit = uncensored(fit, self.rows_, self._side, refit=self.rows_.size <= TUNE)
        self.fit_, self.warp_, self.noisy_ = fit, fit.warp, fit.rival.noisy
        return self

    def _freedom(self) -> float:
        """Errors are Student's t, since their scale is estimated; half the settings inform it."""
        return 2 + self.rows_.size / 2

    def _doubt(self) -> Array:
        return laplace(self.contest_.tuned, self.fit_.prior)

    def _shifts(self, X: ArrayLike) -> Array:
        if self.rows_.size > TUNE:  # so many settings leave little doubt
            return np.zeros((np.shape(X)[0], 0))
        return self.fit_.model.mean_shifts(self._unblocked(X), self._doubt())

    def _unblocked(self, X: ArrayLike) -> Array:
        U = (np.asarray(X, dtype=float) - self.origin_) / self.width_
        return np.column_stack([U, np.full(len(U), -1)]) if self.rows_.n_blocks else U


def _widening(freedom: float) -> float:
    """The factor on a variance that gives a normal distribution the 95% interval of Student's t."""
    return (stdtrit(freedom, 0.975) / ndtri(0.975)) ** 2
