"""Increasing maps of an outcome, on whose scale it is closer to a Gaussian process."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np

from surrolab.arrays import Array
from surrolab.gp.priors import BEND

KNEES = (0.05, 0.2, 0.6)  # a logarithm's anchor is as far out as this share of the results is in
LOGIT_GAPS = np.array([0.015, 0.1])  # a logit's anchors are this share of the range beyond it
PERCENTAGE = re.compile(r"(?i)%|percent|pct|(yield|conversion|purity|selectivity|survival)\W*$")
UNIT = re.compile(r"[(\[].*[^\W\d].*[)\]]|\w/\w")  # words in brackets, or a ratio such as g/L


class Warp(NamedTuple):
    r""":math:`z = \operatorname{asinh}\frac{y - a}{c} + \operatorname{asinh}\frac{y - b}{c}`,
    less ``shift`` and over ``scale``.

    Each term is linear within a ``width`` c of its anchor, and logarithmic further off. With both
    anchors below the results it is a logarithm, as for counts; with one at each end, a logit, as
    for percentages; and with a huge width, a straight line. Unlike those it has no pole, so no
    value is ever out of the search's reach. The fields may be columns, one row for each warp.
    """

    a: Any
    b: Any
    width: Any
    shift: Any = 0.0
    scale: Any = 1.0

    def forward(self, y: Any) -> Any:
        """z for each y."""
        a, b, c, shift, scale = self
        return (np.arcsinh((y - a) / c) + np.arcsinh((y - b) / c) - shift) / scale

    def slope(self, y: Any) -> Any:
        """dz/dy."""
        a, b, c, _, scale = self
        return (1 / np.hypot(y - a, c) + 1 / np.hypot(y - b, c)) / scale

    def inverse(self, z: Any) -> Any:
        """y for each z. The terms are h ± t, and sinh(h + t) − sinh(h − t) = 2 cosh h sinh t."""
        a, b, c, shift, scale = self
        h = np.clip((shift + scale * z) / 2, -200, 200)
        return a + c * np.sinh(h + np.arcsinh((b - a) / (2 * c * np.cosh(h))))


class Warps:
    """The warps on offer for y, the straight line first. None depends on y's units or its zero.

    Each row of ``z`` is y under one of them, standardised. ``log_weight`` is its log Jacobian,
    Σ log dz/dy, less a handicap for bending: added to the likelihood of z, it lets warps compare.
    The anchors were put just beyond the extreme results, so stretching those earns no credit.
    """

    def __init__(self, y: Array) -> None:
        values = np.unique(y)
        low, high, last = values[0], values[-1], len(values) - 1
        flat = high - low <= 1e-14 * max(high, -low)
        span = (abs(high) or 1.0) if flat else high - low
        table = [(low, low, 1e7 * span)]
        if last > 3 and not flat:
            places = [max(round(share * last), 1) for share in KNEES]
            for end, inner in ((low, values[places]), (high, values[::-1][places])):
                gaps = np.copysign(np.maximum(np.abs(inner - end), 1e-9 * span), inner - end)
                table += [(end - gap, end - gap, abs(gap) / 2) for gap in gaps.tolist()]
            table += [(low - gap, high + gap, gap / 2) for gap in span * LOGIT_GAPS]
        raw = Warp(*np.array(table).T[:, :, None])
        z = raw.forward(y)
        shift = z.sum(axis=1, keepdims=True) / len(y)
        z -= shift
        scale = np.sqrt(np.vecdot(z, z) / len(y))[:, None] + 2e-7 * flat
        self.all, self.z = raw._replace(shift=shift, scale=scale), z / scale
        logs, ends = np.log(self.all.slope(y)), (y == low) | (y == high)
        logs[:, ends] = np.minimum(logs[:, ends], logs[0, 0])
        self.log_weight = logs.sum(axis=1)
        self.log_weight[1:] -= BEND

    def __getitem__(self, k: int) -> Warp:
        return Warp(*(float(field[k, 0]) for field in self.all))


def possible_range(y: Array, name: object = "") -> tuple[float, float]:
    """The bounds that results suggest: zero if they never cross it, and the top of a percentage.

    A percentage is known by its name or, like a fraction, by results that crowd just below the top
    when the name gives no other unit.
    """
    if y.max() <= 0 and y.min() < 0:
        return -possible_range(-y, name)[1], 0.0
    if y.min() < 0:
        return -np.inf, np.inf
    named = PERCENTAGE.search(str(name))
    for top in (1.0, 100.0) if named or not UNIT.search(str(name)) else ():
        crowded = y.max() > 0.95 * top and (y > 0.85 * top).sum() >= 3
        if y.max() <= top and (crowded or (top == 100 and named)):
            return 0.0, top
    return 0.0, np.inf
