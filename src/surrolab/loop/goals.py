"""What is wanted of each outcome."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from surrolab.arrays import Array
from surrolab.posterior import Posterior

MAX_TARGETS = 4  # the cost of a hypervolume grows exponentially with their number


class Goal(NamedTuple):
    """One outcome: a target, a limit, or both.

    ``aim`` is ``"minimize"``, ``"maximize"``, a number to match, or ``None`` for a limit alone.
    ``low`` and ``high`` limit its true mean. ``known`` gives its exact value at rows of the unit
    cube, as for a cost, in place of a model. ``bounds`` and ``name`` go to `AutomaticGP`.
    """

    aim: str | float | None = None
    low: float = -np.inf
    high: float = np.inf
    known: Callable[[Array], Array] | None = None
    bounds: tuple[float | None, float | None] = (None, None)
    name: object = ""

    @property
    def sign(self) -> int:
        """1 if lower is better, −1 if higher is, and otherwise 0."""
        return (self.aim == "minimize") - (self.aim == "maximize")

    def cost(self, values: Array, sd: Array | float = 0.0) -> Array:
        """Values signed so that lower is better, or their RMS distance from the one to match."""
        return self.sign * values if self.sign else np.hypot(values - self.aim, sd)


def read_goals(goals: Sequence[Goal | str] | Goal | str) -> list[Goal]:
    """One checked `Goal` for each outcome. A word stands for the goal with that aim."""
    items = [goals] if isinstance(goals, str | Goal) else goals
    read = [goal if isinstance(goal, Goal) else Goal(goal) for goal in items]
    for aim, low, high, *_ in read:
        if aim not in ("minimize", "maximize", None) and not isinstance(aim, Real):
            raise ValueError(f"An aim is 'minimize', 'maximize' or a number to match, not {aim!r}")
        if not low < high:
            raise ValueError(f"The limits {low:g} and {high:g} leave no room")
    if not any(goal[:3] != Goal()[:3] for goal in read):
        raise ValueError("Give at least one outcome an aim or a limit")
    if (n := sum(goal.aim is not None for goal in read)) > MAX_TARGETS:
        raise ValueError(
            f"At most {MAX_TARGETS} outcomes can be targets, not {n}. Limit the others"
        )
    return read


class Known:
    """Stands where a model would, for an outcome that can be calculated."""

    suspects_, noisy_, bounds_ = (), False, (-np.inf, np.inf)

    def __init__(self, function: Callable[[Array], Array]) -> None:
        self.function = function

    def predict(self, X: Array) -> Array:
        return np.asarray(self.function(X), dtype=float)

    def accounts(self) -> tuple[list[Known], Array]:
        return [self], np.ones(1)

    def posterior(self, X: Array) -> Posterior:
        values = self.predict(X)
        return Posterior(values, 1e-12 * np.abs(values) + 1e-100)

    def interval(self, X: Array, level: float = 0.95, measurement: bool = True) -> Array:
        return np.tile(self.predict(X), (2, 1))
