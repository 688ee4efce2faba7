"""The kinds of input, and how each is declared."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from surrolab.arrays import Array
from surrolab.space.encoding import Axis, Levels, Order

LISTS = ("levels", "categories", "ordered")
KEYS = ("range", "low", "high", "min", "max", "step", "integer", "log", *LISTS)


def decimals(*values: float) -> int:
    """The decimal places needed to write all the values; negative if all end in zeros."""
    written = (Decimal(f"{value:.12g}").normalize() for value in values if value)
    return max((-int(number.as_tuple().exponent) for number in written), default=0)


def round_step(span: float, least: int) -> float:
    """The largest power of ten that cuts ``span`` into at least ``least`` steps."""
    return float(f"1e{math.floor(math.log10(span / least) + 1e-9)}")


@dataclass(frozen=True)
class Range:
    """Any number from ``low`` to ``high`` or, with a ``step``, low, low + step, and so on."""

    low: float
    high: float
    step: float = 0.0
    log: bool = False
    least: float = 0.0  # see `Axis`

    @property
    def axis(self) -> Axis:
        return Axis(self.low, self.high, self.log, self.least)

    @property
    def size(self) -> float:
        if self.low == self.high:
            return 1
        return math.floor((self.high - self.low) / self.step + 1e-9) + 1 if self.step else math.inf

    def grid(self) -> Array:
        return self.snap(self.low + self.step * np.arange(self.size))

    def snap(self, x: Array) -> Array:
        """The nearest allowed values, as they would be typed: 0.3, not 0.30000000000000004."""
        if self.step:
            steps = np.rint((x - self.low) / self.step).clip(0, self.size - 1)
            x = np.round(self.low + steps * self.step, max(decimals(self.low, self.step), 0))
        return x.clip(self.low, self.high) + 0.0

    def stepped(self, step: float) -> Range:
        """Only the multiples of ``step``, a power of ten."""
        low = round(math.ceil(self.low / step - 1e-9) * step, decimals(step))
        high = round(math.floor(self.high / step + 1e-9) * step, decimals(step))
        return replace(self, low=max(low, self.low), high=min(high, self.high), step=step)

    def __str__(self) -> str:
        if self.size == 1:
            return f"fixed at {self.low:.10g}"
        step = f" in steps of {self.step:g}" if self.step else ""
        return f"{self.low:.10g} to {self.high:.10g}{step}" + " on a log scale" * self.log


@dataclass(frozen=True)
class Values:
    """Some numbers, in increasing order. The model knows that neighbours are alike."""

    values: tuple[float, ...]
    log: bool = False

    @property
    def axis(self) -> Axis:
        least = self.values[1] if self.log and not self.values[0] and self.size > 1 else 0.0
        return Axis(self.values[0], self.values[-1], self.log, least)

    @property
    def size(self) -> float:
        return len(self.values)

    def grid(self) -> Array:
        return np.array(self.values)

    def snap(self, x: Array) -> Array:
        places = self.axis.to_unit(self.grid())
        return self.grid()[np.searchsorted((places[1:] + places[:-1]) / 2, self.axis.to_unit(x))]

    def __str__(self) -> str:
        if self.size <= 8:
            return ", ".join(f"{value:.10g}" for value in self.values)
        return f"{self.size} values from {Range(self.axis.low, self.axis.high, 0, self.log)}"


@dataclass(frozen=True)
class Categories:
    """Labels, with no order unless they are an `Order`. In a search, each is its position."""

    levels: Levels

    @property
    def axis(self) -> Levels:
        return self.levels

    @property
    def size(self) -> float:
        return len(self.levels)

    def grid(self) -> Array:
        return np.arange(self.size, dtype=float)

    def snap(self, x: Array) -> Array:
        return np.rint(x).clip(0, self.size - 1)

    def __str__(self) -> str:
        return (" < " if isinstance(self.levels, Order) else ", ").join(map(str, self.levels))


Input = Range | Values | Categories


def declare(name: Any, spec: Any) -> Input:
    """The input that a pair, a list or a dict describes; see `Space`."""
    try:
        return spec if isinstance(spec, Input) else _declared(_as_dict(spec))
    except ValueError as error:
        raise ValueError(f"The input {name!r} {error}.") from None


def _as_dict(spec: Any) -> dict[str, Any]:
    if isinstance(spec, Mapping):
        if unknown := [key for key in spec if key not in KEYS]:
            raise ValueError(f"has no option {unknown[0]!r}; the options are {', '.join(KEYS)}")
        return dict(spec)
    items = _items(spec)
    pair = len(items) == 2 and not isinstance(spec, range) and all(map(_is_number, items))
    return {"range" if pair else "levels": items}


def _declared(spec: dict[str, Any]) -> Input:
    log, integer = _flag(spec, "log"), _flag(spec, "integer")
    if lists := [key for key in LISTS if key in spec]:
        if set(spec) - {"log", "ordered", lists[0]}:
            raise ValueError("has levels, so it can't have a range or a step too")
        levels = _items(spec[lists[0]])
        if not levels or any(isinstance(level, list | dict) or level == "" for level in levels):
            raise ValueError(f"needs a plain list of levels, not {levels}")
        if lists != ["levels"] or not all(map(_is_number, levels)):
            ordered = lists == ["ordered"] or _flag(spec, "ordered")
            return Categories((Order if ordered else tuple)(dict.fromkeys(levels)))
        declared: Range | Values = Values(tuple(sorted(set(map(_number, levels)))), log)
    else:
        declared = _range(spec, log, integer)
    if log and declared.axis.low <= 0:
        raise ValueError(f"has a log scale, so it must be positive, not {declared.axis.low:g}")
    return declared


def _range(spec: dict[str, Any], log: bool, integer: bool) -> Range:
    ends = [spec[key] for key in ("low", "min", "high", "max") if key in spec]
    ends += _items(spec.get("range", []))
    if len(ends) != 2:
        raise ValueError("needs levels, or a range such as {low: 0, high: 10}")
    low, high = map(_number, ends)
    if low > high:
        raise ValueError(f"has low {low:g} above high {high:g}")
    step = _number(spec.get("step", int(integer)))
    if "step" in spec and (step <= 0 or step > high - low > 0):
        raise ValueError(f"has step {step:g}, which doesn't fit between {low:g} and {high:g}")
    if integer and not all(number.is_integer() for number in (low, high, step)):
        raise ValueError("is an integer, so its bounds and its step must be whole numbers")
    return Range(low, high, step, log)


def _items(spec: Any) -> list[Any]:
    return list(spec) if isinstance(spec, Iterable) and not isinstance(spec, str) else [spec]


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _number(value: Any) -> float:
    if not (_is_number(value) and math.isfinite(value)):
        raise ValueError(f"has {value!r} where a finite number belongs")
    return float(value)


def _flag(spec: dict[str, Any], key: str) -> bool:
    word = str(spec.get(key, False)).lower()
    if word not in ("true", "yes", "false", "no"):
        raise ValueError(f"has {key}: {spec[key]}, which should be true or false")
    return word in ("true", "yes")
