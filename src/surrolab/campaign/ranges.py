"""The space that a campaign searches: what was declared or else observed, in settable steps."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from surrolab.space import Encoding, Space
from surrolab.space.constraints import Constraint
from surrolab.space.encoding import Axis
from surrolab.space.inputs import Categories, Input, Range, Values, decimals, round_step
from surrolab.space.region import Infeasible
from surrolab.tables.names import listing


def settable_space(
    X: pd.DataFrame, declared: dict[Any, Input], rules: Sequence[Constraint]
) -> Space:
    """A space over the columns of X, in which every setting is a round number.

    An input that is not ``declared`` keeps to the range or the levels in X. A rule that fixes a
    label holds the level itself as its bounds.
    """
    seen = X.drop(columns=list(declared)).drop_duplicates()
    if len(seen.columns) and seen.empty:
        raise ValueError(
            f"With no rows yet, the range or the levels of {seen.columns[0]!r} are unknown. "
            "Give a space (--space) or a list of candidates (--candidates)."
        )
    kinds: dict[Any, Input] = declared | {
        name: Range(axis.low, axis.high, 0.0, axis.log, axis.least)
        if isinstance(axis, Axis)
        else Categories(axis)
        for name, axis in Encoding.of(seen).axes.items()
    }
    kinds = {name: kinds[name] for name in X}
    offered = {n: kind.levels for n, kind in kinds.items() if isinstance(kind, Categories)}
    rules = [r for r in rules if not r.when or r.when[1] in offered.get(r.when[0], [r.when[1]])]
    rules = [_by_position(rule, offered) for rule in rules]
    steps = _steps(kinds, seen)
    summed, weighted = set[Any](), False
    for rule in rules:
        parts = steps.keys() & rule.weights
        if rule.slack:
            derived = next(iter(rule.weights))
            steps[derived], summed = round_step(2 * rule.slack, 1), summed | {derived}
        elif rule.low == rule.high and parts:
            common = min(steps[name] for name in parts)
            steps |= dict.fromkeys(parts, min(common, 10.0 ** -decimals(rule.low or common)))
            summed |= parts
            weighted |= len(parts) > 1 and len(set(map(abs, rule.weights.values()))) > 1
    for finer in (1, 10, 100, 1000):  # awkward constraints leave few round settings, or none
        with suppress(Infeasible):
            rounded = {
                n: _rounded(kinds[n], step / finer, n in summed) for n, step in steps.items()
            }
            space = Space(kinds | rounded, rules)
            if not weighted or len(space.design(100, np.random.default_rng(0))) == 100:
                return space
    return Space(kinds, rules)


def _by_position(rule: Constraint, offered: dict[Any, Any]) -> Constraint:
    if (levels := offered.get(name := next(iter(rule.weights)))) is None:
        return rule
    if rule.low not in levels:
        raise ValueError(f"{name!r} has no level {rule.low!r}, only {listing(levels, 30)}.")
    return rule._replace(low=levels.index(rule.low), high=levels.index(rule.low))


def _steps(kinds: dict[Any, Input], seen: pd.DataFrame) -> dict[Any, float]:
    """A power of ten for each continuous input, which cuts its range into 100 steps or more.

    An observed input keeps the coarser one that the table is written in, if that gives 15 steps
    or it is whole and may be a count; but only while that leaves plenty of settings to try.
    """
    fine, written = {}, {}
    for name, kind in kinds.items():
        if isinstance(kind, Range) and kind.size == math.inf:
            span = kind.high - kind.low
            fine[name] = round_step(span, 100)
            if name in seen:
                places, coarsest = decimals(*seen[name].unique()), round_step(span, 15)
                step = min(float(f"1e{-places}"), max(coarsest, float(places <= 0)))
                written[name] = replace(kind, step=max(step, fine[name]))
    if math.prod(kind.size for kind in (kinds | written).values()) < 3 * len(seen):
        switches = [name for name in written if set(seen[name]) == {0, 1} and len(kinds) > 1]
        written = {name: written[name] for name in switches}
    return fine | {name: kind.step for name, kind in written.items()}


def _rounded(kind: Any, step: float, summed: bool) -> Input:
    """Multiples of the step or, over decades, numbers of two significant digits."""
    least = kind.least or kind.low
    if summed or not kind.log or kind.high < 10 * least or step == 1 <= least:
        return kind.stepped(step)
    powers = range(math.floor(math.log10(least)) - 1, math.ceil(math.log10(kind.high)))
    values = (float(f"{digits}e{power}") for power in powers for digits in range(10, 100))
    blank = (0.0,) * bool(kind.least)
    return Values(blank + tuple(v for v in values if least <= v <= kind.high), log=True)
