"""Moving one input at a time through its range, or two or three, to show their effect."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from surrolab.arrays import Array
from surrolab.space import Candidates, Space
from surrolab.space.encoding import Axis

Domain = Space | Candidates


def sweeps(
    domain: Domain, X: pd.DataFrame, base: pd.DataFrame, n: int
) -> Iterator[tuple[Any, pd.DataFrame]]:
    """Each input that varies, with copies of a row of ``base`` in which it takes every value.

    The row is the first in which the input can move: a control's dose can't. A number takes n
    values, over the range of the domain and of the experiments X together.
    """
    for name in domain.encoding.axes:
        low, high = _own_range(domain, name, base)
        if (low < high).any():
            row = base.iloc[[(low < high).argmax()]]
            if len(values := _values(domain, X, name, n, row)) > 1:
                yield name, _moved(domain, row, pd.DataFrame({name: values}))


def curves(
    domain: Domain, X: pd.DataFrame, base: pd.DataFrame, models: Mapping[Any, Any], n: int = 60
) -> pd.DataFrame:
    """Each outcome's latent ``mean``, ``sd``, and 95% ``low`` and ``high`` along the `sweeps`."""
    pieces = []
    for (name, line), (outcome, model) in product(sweeps(domain, X, base, n), models.items()):
        low, high = model.interval(U := _beside(domain, line), measurement=False)
        labels = {"outcome": outcome, "input": name, "value": line[name].astype(object)}
        curve = {"mean": model.predict(U), "sd": (high - low) / 3.92, "low": low, "high": high}
        pieces.append(pd.DataFrame(labels | curve))
    return pd.concat(pieces, ignore_index=True)


def swings(domain: Domain, X: pd.DataFrame, model: Any) -> dict[Any, float]:
    """How far the prediction moves as each input crosses its range, the largest first.

    It is averaged over up to 24 of the settings X as starting points, so interactions count.
    """
    bases, found = X.sample(min(len(X), 24), random_state=0), {}
    for name in domain.encoding.axes:
        if len(values := _values(domain, X, name, 9)) > 1:
            y = model.predict(_beside(domain, _moved(domain, bases, pd.DataFrame({name: values}))))
            found[name] = float(np.ptp(y.reshape(len(bases), -1), axis=1).mean())
    return dict(sorted(found.items(), key=lambda pair: -pair[1]))


def plane(
    domain: Domain, X: pd.DataFrame, base: pd.DataFrame, ranked: Sequence[Any], model: Any
) -> pd.Series | None:
    """The prediction on a grid of the first two inputs, the others as in the row ``base``.

    Three parts of a mixture trade places. Settings that break a rule are left out.
    """
    sums = [(weights, total) for weights, total in _sums(domain) if ranked[0] in weights.index]
    tied = [name for weights, _ in sums if len(weights) == 2 for name in weights.index]
    if len(names := [ranked[0], *(n for n in ranked[1:] if n not in tied)][:3]) < 2:
        return None
    grid = pd.DataFrame(product(*(_values(domain, X, n, 41) for n in names[:2])), columns=names[:2])
    for weights, total in sums if len(names) == 3 else ():
        if set(names) <= set(weights.index):
            w, low, high = np.array([[weights[n], *domain.encoding.axes[n][:2]] for n in names]).T
            held = sum(base[n].iloc[0] * k for n, k in weights.drop(names).items())
            room = total - low @ w - held
            shares = np.array([(a, b, 40 - a - b) for a in range(41) for b in range(41 - a)]) / 40
            if 0 < room < 3 * (w * (high - low)).min():  # or the triangle would be mostly empty
                grid = pd.DataFrame(low + shares * room / w, columns=names)
    rows = _moved(domain, base, grid)
    U, numbers = _beside(domain, rows), rows.select_dtypes("number")
    reach = np.abs(domain.encode(X) - 0.5).max(axis=0, initial=0.5)
    valid = (np.abs(U - 0.5) <= reach + 1e-9).all(axis=1)
    for rule in getattr(domain, "rules", ()):
        if not (rule.when or rule.counts) and set(rule.weights) <= set(numbers):
            total, slack = numbers[list(rule.weights)] @ pd.Series(rule.weights), rule.slack + 1e-6
            valid &= total.between(rule.low - slack, rule.high + slack).to_numpy()
    values = pd.Series(model.predict(U), pd.MultiIndex.from_frame(rows[list(grid)])).where(valid)
    return values[~values.index.duplicated()] if values.nunique() > 3 else None


def _values(domain: Domain, X: pd.DataFrame, name: Any, n: int, row: Any = None) -> Any:
    if not isinstance(axis := domain.encoding.axes[name], Axis):
        return list(axis)
    low, high = min(axis.low, X[name].min()), max(axis.high, X[name].max())
    if row is not None:
        low, high = np.clip([low, high], *_own_range(domain, name, row)).ravel()
    return np.unique(axis._replace(low=low, high=high).from_unit(np.linspace(0, 1, n)))


def _moved(domain: Domain, bases: pd.DataFrame, grid: pd.DataFrame) -> pd.DataFrame:
    """Each base with each row of the grid in place of its own values.

    Numbers keep to their level's own range, and the rest of a fixed sum makes room in proportion.
    """
    rows = bases.drop(columns=list(grid)).merge(grid, how="cross")[list(bases)]
    for name in {n for rule in getattr(domain, "rules", ()) if rule.when for n in rule.weights}:
        if isinstance(domain.encoding.axes[name], Axis):
            rows[name] = rows[name].clip(*_own_range(domain, name, rows))
    for weights, total in _sums(domain):
        if 0 < len(others := weights.index.difference(grid.columns, sort=False)) < len(weights):
            parts = rows[others].add(~rows[others].any(axis=1), axis=0)
            room = total - rows[weights.index.drop(others)] @ weights.drop(others)
            rows[others] = parts.mul((room / (parts @ weights[others])).clip(lower=1e-9), axis=0)
    return rows


def _sums(domain: Domain) -> Iterator[tuple[Any, float]]:
    """The weights and the total of each equality among numbers."""
    for rule in getattr(domain, "rules", ()):
        numeric = all(isinstance(domain.encoding.axes[name], Axis) for name in rule.weights)
        if rule.low == rule.high and numeric and not (rule.when or rule.counts):
            yield pd.Series(rule.weights), rule.low


def _own_range(domain: Domain, name: Any, rows: pd.DataFrame) -> tuple[Array, Array]:
    """The lowest and highest value of ``name`` that each row's levels allow."""
    low, high = np.full(len(rows), -np.inf), np.full(len(rows), np.inf)
    for rule in getattr(domain, "rules", ()):
        if rule.when and rule.weights == {name: 1}:
            has_level = (rows[rule.when[0]] == rule.when[1]).to_numpy()
            low[has_level] = low[has_level].clip(min=rule.low)
            high[has_level] = high[has_level].clip(max=rule.high)
    return low, high


def _beside(domain: Domain, rows: pd.DataFrame) -> Array:
    """Just off any measured setting, whose own offset would put a notch in a curve."""
    return domain.encode(rows) * (1 - 1e-12) + 1e-13
