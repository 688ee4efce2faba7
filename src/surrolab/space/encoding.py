"""From a frame of settings, in the laboratory's units and words, to rows of the unit cube."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from surrolab.arrays import Array

MAX_DIM = 200


class Axis(NamedTuple):
    """A number takes one coordinate, which runs from 0 at ``low`` to 1 at ``high``.

    A log scale may start at 0, as dilutions with a blank do. Then ``least`` is the smallest other
    value, and the scale is that of x + least/9, on which 0 lies one decade below it.
    """

    low: float
    high: float
    log: bool = False
    least: float = 0.0

    @classmethod
    def of(cls, x: Array) -> Axis:
        """The range of x; on a log scale if x is spread over two decades, as dilutions are."""
        values = np.unique(x).astype(float)
        low, high, others = float(values[0]), float(values[-1]), values[values > 0]
        if low >= 0 and len(others) and 100 * others[0] <= high:
            middle, least = np.median(others), float(others[0])
            if middle < 0.15 * high and cls(least, high, True).to_unit(middle) < 0.65:
                return cls(low, high, True, least * (low == 0))
        return cls(low, high)

    def to_unit(self, x: Array) -> Array:
        if self.log:
            low, high = self.low + self.least / 9, self.high + self.least / 9
            return np.log((x + self.least / 9) / low) / (np.log(high / low) or 1.0)
        return (x - self.low) / ((self.high - self.low) or 1.0)

    def from_unit(self, u: Array) -> Array:
        if self.log:
            low, high = self.low + self.least / 9, self.high + self.least / 9
            return low * (high / low) ** u - self.least / 9
        return self.low + u * (self.high - self.low)


Levels = tuple[Any, ...]  # a category takes one coordinate a level: 1 for its own, else 0


class Order(tuple[Any, ...]):
    """Levels in an order take one coordinate, on which they lie at equal distances."""


def level_coordinates(levels: Levels, positions: Array) -> Array:
    """The coordinates of the levels at these positions."""
    if isinstance(levels, Order):
        return positions[:, None] / max(len(levels) - 1, 1)
    return np.eye(len(levels))[positions.astype(int)]


class Encoding:
    """The coordinates of each input. An input with a single value takes none."""

    def __init__(self, axes: Mapping[Any, Axis | Levels]) -> None:
        self.axes, self.dim = dict(axes), 0
        self.slices: dict[Any, slice] = {}
        self.labels = [name for name, axis in axes.items() if not isinstance(axis, Axis)]
        for name, axis in self.axes.items():
            if isinstance(axis, Axis):
                size = 1 if axis.low < axis.high else 0
            else:
                size = (1 if isinstance(axis, Order) else len(axis)) * (len(axis) > 1)
            self.slices[name] = slice(self.dim, self.dim + size)
            self.dim += size
        if self.dim > MAX_DIM:
            raise ValueError(
                f"The numeric inputs and the levels of the others come to {self.dim}; "
                f"the limit is {MAX_DIM}."
            )

    @classmethod
    def of(cls, X: pd.DataFrame) -> Encoding:
        """The ranges and levels that occur in X."""
        return cls(
            {
                name: Axis.of(column.to_numpy())
                if column.dtype.kind in "fiu"
                else Order(column.cat.categories)
                if getattr(column.dtype, "ordered", False)
                else tuple(sorted(column.unique(), key=str))
                for name, column in X.items()
            }
        )

    def covering(self, X: pd.DataFrame) -> Encoding:
        """With room for past experiments that used another level, or varied what is now fixed."""
        axes = dict(self.axes)
        for name, seen in Encoding.of(X).axes.items() if len(X) else ():
            axis = axes[name]
            if isinstance(axis, Axis) and axis.low == axis.high:
                axes[name] = Axis.of(np.append(X[name], axis.low))
            elif not isinstance(axis, Axis | Order):
                axes[name] = axis + tuple(level for level in seen if level not in axis)
        return Encoding(axes)

    def encode(self, points: Any) -> Array:
        """A frame, a dict, a list of dicts, or rows of values in the inputs' order."""
        X = self._frame(points)
        U = np.empty((len(X), self.dim))
        for name, axis in self.axes.items():
            U[:, self.slices[name]] = (
                _coordinate(X[name], axis) if isinstance(axis, Axis) else _indicators(X[name], axis)
            )
        return U

    def values(self, U: Array, name: Any) -> Array:
        """One input at rows of the cube, unrounded: a number, or the position of a level."""
        axis, own = self.axes[name], U[:, self.slices[name]]
        if isinstance(axis, Axis):
            return axis.from_unit(own.sum(axis=1))
        return own.argmax(axis=1) if own.shape[1] > 1 else own.sum(axis=1) * (len(axis) - 1)

    def _frame(self, points: Any) -> pd.DataFrame:
        names = list(self.axes)
        if isinstance(points, Mapping | pd.Series):
            single = not any(np.ndim(value) for value in dict(points).values())
            points = pd.DataFrame([dict(points)] if single else points)
        elif not isinstance(points, pd.DataFrame):
            if np.iterable(points) and isinstance(next(iter(points), None), Mapping | pd.Series):
                points = pd.DataFrame([dict(point) for point in points])
            else:
                rows = np.array(points, dtype=object, ndmin=1)
                if rows.size and rows.shape[-1] != len(names) and (len(names) > 1 or rows.ndim > 1):
                    raise ValueError(f"Each setting needs one value for each of {names}.")
                points = pd.DataFrame(rows.reshape(-1, len(names)), columns=names)
        if missing := [name for name in names if name not in points]:
            raise ValueError(f"The settings lack the input {missing[0]!r}.")
        return points


def _coordinate(column: pd.Series, axis: Axis) -> Array:
    x = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float)
    if (bad := ~np.isfinite(x) | (axis.log & (x + axis.least / 9 <= 0))).any():
        need = "a positive number, for its log scale" if axis.log else "a number"
        raise _misfit(column, bad, need)
    return axis.to_unit(x)[:, None]


def _indicators(column: pd.Series, levels: Levels) -> Array:
    codes = pd.Index(levels, dtype=object).get_indexer(column.astype(object))
    if (codes < 0).any():
        raise _misfit(column, codes < 0, f"one of {list(levels)}")
    return level_coordinates(levels, codes)


def _misfit(column: pd.Series, bad: Array, need: str) -> ValueError:
    row, value = column.index[bad.argmax()], column.tolist()[bad.argmax()]
    return ValueError(f"Row {row}, column {column.name!r}: {value!r} should be {need}.")
