"""The one scorer: what a setting is worth, given a model and a goal for each outcome."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from surrolab import acquisitions
from surrolab.arrays import Array
from surrolab.loop import pareto
from surrolab.loop.goals import Goal
from surrolab.loop.search import Score

MARGIN = 0.1  # how far the reference point lies beyond the front, as a share of each range
SAFE = 0.9  # the chance of keeping the limits that a setting needs, to be the one to beat
RULES = {
    "log_ei": acquisitions.log_expected_improvement,
    "ei": acquisitions.expected_improvement,
    "pi": acquisitions.log_probability_of_improvement,
}


def warped(model: Any, y: Any) -> Any:
    """Values of an outcome, on the scale on which its model is Gaussian."""
    return model.warp_.forward(y) if hasattr(model, "warp_") else y


def unwarped(model: Any, z: Any) -> Any:
    """The inverse of `warped`."""
    return model.warp_.inverse(z) if hasattr(model, "warp_") else z


class Scorer:
    """Expected hypervolume improvement, times the chance of keeping the limits.

    With one target that is expected improvement, and with none, the chance alone. Everything is on
    the models' own scales, in arrays of shape (settings, outcomes). A target's *cost* is its value
    with the sign that makes lower better, or its distance from the value to be matched.
    """

    def __init__(self, goals: Sequence[Goal], models: Sequence[Any]) -> None:
        self.goals, self.models = goals, models
        self.targets = [j for j, goal in enumerate(goals) if goal.aim is not None]
        aims = [(goals[j].aim, models[j]) for j in self.targets]
        self.signs = np.array([-1 if aim == "maximize" else 1 for aim, _ in aims])
        self.matched = np.array([not isinstance(aim, str) for aim, _ in aims], dtype=bool)
        self.origins = np.array([0 if isinstance(aim, str) else warped(m, aim) for aim, m in aims])
        limits = np.array([(goal.low, goal.high) for goal in goals], dtype=float)
        self.limited = np.isfinite(limits).any(axis=1)
        for j in np.flatnonzero(self.limited).tolist():
            limits[j] = warped(models[j], limits[j])
        self.low, self.high = limits.T
        self._remembered: dict[bytes, tuple[Array, Array]] = {}

    def latent(self, U: Array) -> tuple[Array, Array]:
        """The mean and SD of each outcome's latent function."""
        mean, sd = np.array([model.posterior(U)[:2] for model in self.models]).transpose(1, 2, 0)
        return mean, sd

    def at_rivals(self, U: Array) -> tuple[Array, Array]:
        """`latent`, remembered: every proposal of a batch is set against the same settings."""
        if (key := U.tobytes()) not in self._remembered:
            self._remembered = {key: self.latent(U)}
        return self._remembered[key]

    def costs(self, mean: Array, sd: Array) -> Array:
        """Each target's cost. A distance is the root of its expected square."""
        signed = self._signed(mean)
        return np.where(self.matched, np.hypot(signed, sd[:, self.targets]), signed)

    def within(self, mean: Array) -> Array:
        """Whether each setting is believed to keep the limits."""
        return ((self.low <= mean) & (mean <= self.high)).all(axis=1)

    def ranking(self, mean: Array, sd: Array) -> tuple[Array, int]:
        """The settings in order of merit, and how many lead: keep the limits, undominated."""
        costs, leads = self.costs(mean, sd), self.within(mean)
        keys = [costs[:, 0]] if self.targets else []
        if self.limited.any():
            keys.append(-self.log_within(mean, sd) * ~(leads & bool(self.targets)))
        if len(self.targets) == 1:
            leads &= costs[:, 0] == costs[leads].min(initial=np.inf)
        elif self.targets:
            leads[leads] = pareto.on_front(costs[leads])
        return np.lexsort([*keys, ~leads]), int(leads.sum())

    def log_within(self, mean: Array, sd: Array, among: Array | bool = True) -> Array:
        """The log chance of keeping the limits."""
        own = among & self.limited
        return pareto.log_between(mean[:, own], sd[:, own], self.low[own], self.high[own])

    def chances(self, U: Array, believed: Array, doubt: Array) -> tuple[Array, Array]:
        """The chance of keeping the limits, and that of also escaping the rivals' domination."""
        mean, sd = self.latent(U)
        keeping = self.log_within(mean, sd)
        if not self.targets:
            return np.exp(keeping), np.exp(keeping)
        costs, (floor, ceiling, others) = self.costs(believed, doubt), self._limits()
        costs = costs[self.within(believed)]
        boxes = pareto.undominated(costs[pareto.on_front(costs)], floor, ceiling)
        beating = pareto.log_chance(self._signed(mean), sd[:, self.targets], boxes, self.matched)
        return np.exp(keeping), np.exp(beating + self.log_within(mean, sd, others))

    def gain(
        self,
        believed: Array,
        doubt: Array,
        rank: int = 1,
        rule: str = "log_ei",
        xi: float = 0,
        kappa: float = 2,
    ) -> Score:
        """The score against settings with these means and SDs; for one target, the rank-th best."""
        costs, within = self.costs(believed, doubt), self.within(believed)
        if self.limited.any() and (safe := self.log_within(believed, doubt) > np.log(SAFE)).any():
            within = safe  # or a setting that may well break a limit would hide the safe ones
        if not self.targets or not within.any():  # first find any setting that keeps the limits
            return lambda V: self.log_within(*self.latent(V))
        front = costs[within]
        if len(self.targets) == 1:
            front = np.sort(front, axis=0)[:rank][-1:]
            reference = self._bar(front[0], xi)
            if len(self.goals) == 1 and not (self.limited[0] or self.matched[0]):
                return lambda V: self._textbook(rule, reference[0], kappa, V)
        else:
            front = front[pareto.on_front(front)]
            spans = np.maximum(np.ptp(costs, axis=0), doubt[:, self.targets].max(axis=0))
            reference = front.max(axis=0) + MARGIN * spans
        floor, ceiling, others = self._limits()
        others[self.targets] |= np.isfinite(floor)  # the boxes keep only the ceilings
        bottom = np.full(len(floor), -np.inf)
        boxes = pareto.undominated(front, bottom, np.minimum(reference, ceiling))

        def score(V: Array) -> Array:
            mean, sd = self.latent(V)
            signed, spread = self._signed(mean), sd[:, self.targets]
            gain = pareto.log_expected_gain(signed, spread, boxes, self.matched)
            return gain + self.log_within(mean, sd, others)

        return score

    def _textbook(self, rule: str, bar: float, kappa: float, V: Array) -> Array:
        """For one target alone. A mixture's value is the weighted sum of its components'."""
        mean, sd, components = self.models[0].posterior(V)
        if rule == "lcb":
            return bar - acquisitions.lower_confidence_bound(self.signs[0] * mean, sd, kappa)
        if components is None:
            return RULES[rule](self.signs[0] * mean, sd, bar)
        weights, means, sds = components
        values = RULES[rule](self.signs[0] * means, sds, bar)
        if rule == "ei":
            return (weights * values).sum(axis=0)
        return np.logaddexp.reduce(values + np.log(weights + 1e-300), axis=0)

    def _bar(self, cost: Array, xi: float) -> Array:
        """The cost of a result that is better by xi, in the outcome's units."""
        model, sign = self.models[self.targets[0]], self.signs[0]
        if not xi or self.matched[0]:
            return cost
        return sign * warped(model, unwarped(model, sign * cost) - sign * xi)

    def _signed(self, values: Array) -> Array:
        return (values[:, self.targets] - self.origins) * self.signs

    def _limits(self) -> tuple[Array, Array, Array]:
        """Each cost's floor and ceiling, and the outcomes whose limits those don't express."""
        floor, ceiling = np.sort(self._signed(np.array([self.low, self.high])), axis=0)
        floor[self.matched], ceiling[self.matched] = -np.inf, np.inf
        others = np.ones(len(self.goals), dtype=bool)
        others[self.targets] = self.matched
        return floor, ceiling, others
