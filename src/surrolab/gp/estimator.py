"""Gaussian-process regression as a scikit-learn estimator."""

from __future__ import annotations

import copy
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from surrolab import defaults
from surrolab.arrays import Array, Seed, generator
from surrolab.gp.fitting import Prior, climb, laplace, log_posterior
from surrolab.gp.inference import Conditioned, Observations, check_size, collapse, setting_index
from surrolab.gp.scaling import Scaling
from surrolab.kernels import Kernel, Sum, White
from surrolab.posterior import Posterior

SUBSET = 250  # above this many settings, restarts are tried on a subset of them


@dataclass(eq=False, repr=False)
class GaussianProcess(RegressorMixin, BaseEstimator):
    """A Gaussian process that fits its own hyperparameters.

    Parameters
    ----------
    kernel
        The covariance, on scaled data. A `White` term is the measurement noise; one is added if
        there is none. By default, `surrolab.defaults.default_kernel`.
    method
        ``"map"`` maximises the marginal likelihood times the hyperparameters' priors, ``"ml"``
        the marginal likelihood alone (ML-II); ``"fixed"`` keeps the kernel's values.
    n_restarts
        Searches from random starts, besides the one from the kernel's own values.
    n_screened
        If larger than ``n_restarts``, draw this many starts and search from the most probable.
    warm_start
        Start from the previous fit in place of the kernel's values.
    scale_inputs
        ``"range"`` maps inputs to [0, 1] and ignores constant ones, ``"standard"`` takes
        z-scores, and ``None`` leaves them alone.
    normalize_y
        Standardise the target.
    fit_mean
        Treat the prior mean as an unknown constant. Otherwise it is zero, after ``normalize_y``.
    propagate
        Under MAP, widen predictions by the uncertainty of the hyperparameters.
    alpha
        A known variance added to the fitted noise, on the scale of the normalised target.
    random_state
        Seed for the restarts.

    Attributes
    ----------
    kernel_
        The fitted kernel, noise included, on scaled data.
    noise_sd_
        The standard deviation of measurement noise, in the target's units.
    log_marginal_likelihood_
        The log marginal likelihood of the scaled data.
    """

    kernel: Kernel | None = None
    _: KW_ONLY
    method: Literal["map", "ml", "fixed"] = "map"
    n_restarts: int = 2
    n_screened: int = 0
    warm_start: bool = False
    scale_inputs: Literal["range", "standard"] | None = "range"
    normalize_y: bool = True
    fit_mean: bool = True
    propagate: bool = True
    alpha: float = 0.0
    random_state: Seed = 0

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the hyperparameters and condition on the data. Equal rows of X are replicates."""
        if self.method not in ("map", "ml", "fixed"):
            raise ValueError(f"method must be 'map', 'ml' or 'fixed', not {self.method!r}")
        if not isinstance(self.kernel, Kernel | None):
            raise ValueError(
                f"kernel must be built from surrolab.kernels, not a {type(self.kernel).__name__} "
                f"of {type(self.kernel).__module__}. Most have the same names: RBF, Matern52, White"
            )
        if np.ndim(self.alpha) or not self.alpha >= 0:
            raise ValueError(
                "alpha must be one variance, 0 or more. For an error at each point, "
                "use surrolab.gp.AutomaticGP().fit(X, y, error=...)"
            )
        if self._is_clean(X, 2) and self._is_clean(y, 1) and len(X) == len(y):  # type: ignore[arg-type]
            inputs, target = np.asarray(X), np.asarray(y)
            self.n_features_in_ = inputs.shape[1]
        else:
            inputs, target = validate_data(self, X, y, y_numeric=True, dtype=float)
        self.scaling_ = Scaling.of(inputs, target, self.scale_inputs, self.normalize_y)
        self.X_, self.y_ = self.scaling_.inputs(inputs), self.scaling_.target(target)
        self.index_ = setting_index(self.X_)
        data = collapse(self.X_, self.y_, self.index_)
        check_size(len(data.y))

        signal, white = self._split_kernel(data)
        hyperparameters = signal.hyperparameters + white.hyperparameters
        self.white_, self.prior_ = white, Prior.of(hyperparameters, flat=self.method == "ml")
        if self.method == "fixed":
            self.model_ = self._condition(signal, data, np.log([h.value for h in hyperparameters]))
        else:
            start = self.prior_.centre
            if self.warm_start and hasattr(self, "model_") and len(self.model_.theta) == len(start):
                start = self.model_.theta.clip(self.prior_.low, self.prior_.high)
            rng = generator(self.random_state)
            self.model_ = self._search(signal, data, start, rng)

        noise = self.model_.noise
        self.doubt_ = None
        if self.propagate and self.method == "map":
            self.doubt_ = laplace(self.model_, self.prior_)
            noise = self.model_.expected_noise(self.doubt_)
        self.noise_sd_ = self.scaling_.y_scale * float(np.sqrt(noise))
        self.log_marginal_likelihood_ = float(self.model_.log_likelihood())
        return self

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn, except that a kernel is immutable, and is replaced whole."""
        if inner := [name for name in params if name.startswith("kernel__")]:
            raise ValueError(f"Can't set {inner[0]}: give a whole kernel, as in kernel=RBF(0.5)")
        return super().set_params(**params)

    @property
    def kernel_(self) -> Kernel:
        return (self.model_.kernel + self.white_).at(self.model_.theta)

    def posterior(self, X: ArrayLike) -> Posterior:
        """The mean and standard deviation of the latent function, without measurement noise."""
        U = self._scaled(X)
        mean, variance = self.model_.predict(U)
        if self.doubt_ is not None:
            variance += (self.model_.mean_shifts(U, self.doubt_) ** 2).sum(axis=1)
        return Posterior(self.scaling_.restore(mean), self.scaling_.y_scale * np.sqrt(variance))

    def predict(self, X: ArrayLike, return_std: bool = False, return_cov: bool = False) -> Any:
        """The mean and, on request, the SD or covariance of new measurements, noise included."""
        if return_std and return_cov:
            raise ValueError("Ask for return_std or return_cov, not both")
        if return_std:
            mean, sd, _ = self.posterior(X)
            return mean, np.hypot(sd, self.noise_sd_)
        U = self._scaled(X)
        mean = self.scaling_.restore(self.model_.mean(U))
        if return_cov:
            return mean, self.covariance(X) + self.noise_sd_**2 * np.eye(len(mean))
        return mean

    def covariance(self, X: ArrayLike) -> Array:
        """The posterior covariance of the latent function between the rows of X."""
        U = self._scaled(X)
        covariance = self.model_.covariance(U)
        np.fill_diagonal(covariance, self.model_.predict(U)[1])  # rounding never makes it negative
        if self.doubt_ is not None:
            shifts = self.model_.mean_shifts(U, self.doubt_)
            covariance += shifts @ shifts.T
        return self.scaling_.y_scale**2 * covariance

    def sample_posterior(self, X: ArrayLike, n_samples: int = 1, seed: Seed = 0) -> Array:
        """Draws of the latent function given the data, of shape (n_samples, len(X))."""
        return _draw(self.predict(X), self.covariance(X), n_samples, seed)

    def sample_prior(self, X: ArrayLike, n_samples: int = 1, seed: Seed = 0) -> Array:
        """Draws of the latent function before any data; after `fit`, from the fitted prior."""
        if hasattr(self, "model_"):
            U = self._scaled(X)
            draws = _draw(np.zeros(len(U)), self.model_.prior(U, U), n_samples, seed)
            return self.scaling_.restore(draws)
        U = np.asarray(X, dtype=float)
        signal, _ = self._split_kernel(Observations(U, np.empty(0), np.empty(0)))
        return _draw(np.zeros(len(U)), signal(U), n_samples, seed)

    def leave_one_out(self) -> tuple[Array, Array]:
        """The mean and SD of each training measurement, predicted without its setting.

        Replicates are left out together. The hyperparameters and the scaling stay as fitted.
        """
        check_is_fitted(self)
        mean, variance = self.model_.leave_one_out()
        sd = np.hypot(self.scaling_.y_scale * np.sqrt(variance), self.noise_sd_)
        return self.scaling_.restore(mean)[self.index_], sd[self.index_]

    def condition(self, X: ArrayLike, y: ArrayLike) -> Self:
        """A copy that has also seen (X, y), with the hyperparameters unchanged."""
        new = copy.copy(self)
        new.X_ = np.vstack([self.X_, self._scaled(X)])
        new.y_ = np.append(self.y_, self.scaling_.target(np.asarray(y, dtype=float)))
        new.index_ = setting_index(new.X_)
        new.model_ = self.model_.given(collapse(new.X_, new.y_, new.index_))
        return new

    def _split_kernel(self, data: Observations) -> tuple[Kernel, Kernel]:
        """The kernel of the latent function, and the measurement noise."""
        dim = data.X.shape[1]
        terms = (self.kernel or defaults.default_kernel(dim, replicated=data.repeats > 0)).terms()
        white = [term for term in terms if isinstance(term, White)] or [defaults.NOISE]
        signal = [term for term in terms if not isinstance(term, White)]
        if len(white) > 1 or not signal:
            raise ValueError("The kernel needs a term besides White, and may have only one White")
        for term in signal:
            scales = sum(h.name.startswith("length_scale[") for h in term.hyperparameters)
            if scales % dim and scales > 1:
                raise ValueError(f"The kernel has {scales} length scales, but {dim} inputs vary")
        return signal[0] if len(signal) == 1 else Sum(*signal), white[0]

    def _condition(self, kernel: Kernel, data: Observations, theta: Array) -> Conditioned:
        return Conditioned(kernel, theta, data, defaults.LEVEL * self.fit_mean, self.alpha)

    def _search(
        self, kernel: Kernel, data: Observations, start: Array, rng: np.random.Generator
    ) -> Conditioned:
        """The best of the climbs from ``start`` and from the restarts."""
        model_at = partial(self._condition, kernel, data)
        height = partial(log_posterior, prior=self.prior_)
        if len(data.y) > SUBSET and self.n_restarts:
            rows = rng.permutation(len(data.y))[: len(data.y) // 2]
            repeats = int((data.counts[rows] - 1).sum())
            scatter = data.scatter * repeats / max(data.repeats, 1)
            half = Observations(data.X[rows], data.y[rows], data.counts[rows], scatter, repeats)
            rough = self._search(kernel, half, start, rng).theta
            return climb(model_at, model_at(rough), self.prior_, tolerance=0.05)
        drawn = [model_at(t) for t in self.prior_.draw(max(self.n_screened, self.n_restarts), rng)]
        starts = [model_at(start), *sorted(drawn, key=height, reverse=True)[: self.n_restarts]]
        tops = [climb(model_at, model, self.prior_, tolerance=1e-2) for model in starts]
        # Rounded, so that a change of units cannot reorder climbs that reached the same top.
        return climb(model_at, max(tops, key=lambda top: round(height(top), 4)), self.prior_)

    def _scaled(self, X: ArrayLike) -> Array:
        if not hasattr(self, "model_"):
            check_is_fitted(self)
        if not (self._is_clean(X, 2) and np.shape(X)[1] == self.n_features_in_):
            X = validate_data(self, X, reset=False, dtype=float)
        return self.scaling_.inputs(np.asarray(X))

    def _is_clean(self, values: Any, ndim: int) -> bool:
        """Whether scikit-learn's validation, which costs more than a small fit, has no work."""
        return (
            type(values) is np.ndarray
            and (values.dtype, values.ndim) == (float, ndim)
            and values.size > 0
            and bool(np.isfinite(values).all())
            and not hasattr(self, "feature_names_in_")
        )


def _draw(mean: Array, covariance: Array, n_samples: int, seed: Seed) -> Array:
    rng = generator(seed)
    return rng.multivariate_normal(mean, covariance, n_samples, "ignore", method="eigh")
