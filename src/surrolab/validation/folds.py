"""Cross-validation that holds out whole groups, for any scikit-learn regressor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from surrolab.arrays import Array, Seed
from surrolab.gp.regressor import Regressor, unfitted

PREDICTED = ("mean", "sd", "low", "high", "log_density")


@dataclass(eq=False)
class Baseline(Regressor):
    """Ignores the inputs: predicts the training mean or median, with the training SD."""

    centre: Literal["mean", "median"] = "mean"

    def fit(self, X: ArrayLike, y: Array) -> Self:
        self.centre_ = np.median(y) if self.centre == "median" else np.mean(y)
        self.sd_ = np.std(y, ddof=1) * np.sqrt(1 + 1 / len(y)) if len(y) > 1 else np.nan
        return self

    def predict(self, X: Array, return_std: bool = False) -> Any:
        mean = np.full(len(X), self.centre_)
        return (mean, np.full(len(X), self.sd_)) if return_std else mean


def assign_folds(groups: ArrayLike, n_folds: int | None = None, seed: Seed = 0) -> Array:
    """Each row's fold: one for each group, or ``n_folds`` among which the groups are dealt."""
    codes, labels = pd.factorize(pd.Series(groups), use_na_sentinel=False)
    if n_folds is not None and not (isinstance(n_folds, Integral) and n_folds >= 2):
        raise ValueError(
            f"Cross-validation needs at least 2 folds, a whole number, not {n_folds!r}"
        )
    if n_folds is None or n_folds >= len(labels):
        return codes
    return np.random.default_rng(seed).permutation(len(labels))[codes] % n_folds


def cross_predict(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike,
    *,
    grid: Mapping[str, Sequence[Any]] | None = None,
    n_folds: int | None = None,
    seed: Seed = 0,
    **per_row: Array,
) -> pd.DataFrame:
    """Predict every row from a copy of ``model`` fitted without the row's group.

    With a ``grid`` of parameters the validation is nested: each fold uses the combination with
    the least macro-MAE in a cross-validation over the other folds. Any arrays ``per_row`` go to
    ``fit``, under their names.

    Returns ``group``, ``fold``, ``observed``, ``mean``, ``sd`` (NaN if the model gives none) and
    the chosen parameters, under the index of ``y`` if it has one. The 95% interval of a measurement
    is ``low`` to ``high``, and ``log_density`` is that of the observed value.
    """
    X = X if isinstance(X, pd.DataFrame) else np.asarray(X)
    observed, labels = np.asarray(y, dtype=float), np.asarray(groups)
    if not len(X) == len(observed) == len(labels):
        raise ValueError(f"X, y and groups have {len(X)}, {len(observed)} and {len(labels)} rows")
    if not np.isfinite(observed).all():
        raise ValueError("y has missing or infinite values: drop those rows first")
    folds, options = assign_folds(labels, n_folds, seed), [dict[str, Any]()]
    if grid:
        from sklearn.model_selection import ParameterGrid

        options = list(ParameterGrid(grid))
    k, needed = len(set(folds)), 2 if len(options) == 1 else 3
    if k < needed:
        raise ValueError(f"This validation needs at least {needed} folds of whole groups, not {k}")

    models = [unfitted(model).set_params(**option) for option in options]
    chosen = np.zeros(k, dtype=int)
    if len(models) > 1:
        codes = assign_folds(labels)
        weights = 1 / np.bincount(codes)[codes]  # every group counts once
        errors = [abs(inner_predict(each, X, observed, folds)[0] - observed) for each in models]
        chosen = np.nansum(weights * np.array(errors), axis=2).argmin(axis=0)

    predicted = np.empty((len(PREDICTED), len(observed)))
    for fold, choice in enumerate(chosen):
        predicted[:, folds == fold] = _hold_out(
            models[choice], X, observed, folds == fold, **per_row
        )
    parameters = {name: [options[i][name] for i in chosen[folds]] for name in options[0]}
    columns = {"group": labels, "fold": folds, "observed": observed}
    columns |= dict(zip(PREDICTED, predicted, strict=True))
    return pd.DataFrame(columns | parameters, index=y.index if isinstance(y, pd.Series) else None)


def inner_predict(model: Any, X: Array, y: Array, folds: Array) -> Array:
    """The inner folds' means and SDs, of shape (2, folds, rows).

    Entry ``[:, i, r]`` predicts row r without its own fold and without fold i; it is NaN where
    those are the same. The fit without folds i and j serves both, which halves the work.
    """
    k = folds.max() + 1
    inner = np.full((2, k, len(y)), np.nan)
    for i, j in combinations(range(k), 2):
        held = (folds == i) | (folds == j)
        other = i + j - folds[held]
        inner[:, other, held] = _hold_out(model, X, y, held)[:2]
    return inner


def _hold_out(model: Any, X: Array, y: Array, held: Array, **per_row: Array) -> list[Any]:
    """The values of `PREDICTED`. A model with no intervals of its own is taken to be Gaussian."""
    fitted = unfitted(model).fit(X[~held], y[~held], **{k: v[~held] for k, v in per_row.items()})
    try:
        mean, sd = fitted.predict(X[held], return_std=True)
    except TypeError:  # the model gives no SD
        mean, sd = fitted.predict(X[held]), np.full(held.sum(), np.nan)
    if hasattr(fitted, "interval"):
        return [mean, sd, *fitted.interval(X[held]), fitted.log_density(X[held], y[held])]
    with np.errstate(all="ignore"):
        log_density = -0.5 * ((y[held] - mean) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi))
    return [mean, sd, mean - 1.96 * sd, mean + 1.96 * sd, log_density]
