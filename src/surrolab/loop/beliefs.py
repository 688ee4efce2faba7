"""What an optimiser has been told, and what its models make of that."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from surrolab.arrays import Array
from surrolab.gp import AutomaticGP
from surrolab.gp.inference import setting_index
from surrolab.gp.regressor import unfitted
from surrolab.gp.scaling import varies
from surrolab.loop.goals import Goal, Known
from surrolab.loop.scoring import Scorer, warped
from surrolab.loop.spacing import SAME


class Record(NamedTuple):
    """One row a run: its setting in the unit cube, and a column for each outcome."""

    U: Array
    Y: Array  # NaN where there is no result
    error: Array
    censored: Array
    block: Array

    @classmethod
    def of(
        cls,
        goals: Sequence[Goal],
        U: Array,
        y: ArrayLike,
        error: ArrayLike | None = None,
        censored: ArrayLike | None = None,
        block: ArrayLike | None = None,
    ) -> Record:
        """The arguments of `Optimizer.tell`, checked and brought to shape."""
        values, m = np.asarray(y, dtype=float), len(goals)
        if values.size != len(U) * m or (m > 1 and values.size and values.shape[-1] != m):
            each = f", where each needs {m}" * (m > 1)
            raise ValueError(f"Got {len(U)} settings but {values.size} results{each}")
        for name, given in {"error": error, "censored": censored, "block": block}.items():
            wanted = (len(U),) if name == "block" else values.shape
            if given is not None and np.shape(given) not in ((), wanted):
                raise ValueError(f"{name} must be one value, or have the shape {wanted}")
        extras = np.zeros((2, *values.shape))
        for extra, given in zip(extras[:, None], (error, censored), strict=True):
            if given is not None:
                extra += np.nan_to_num(np.asarray(given, dtype=float))
        if (extras[0] < 0).any():
            raise ValueError("A standard error can't be negative")
        Y = np.where(np.isfinite(values), values, np.nan).reshape(-1, m)
        if known := {j: goal.known(U) for j, goal in enumerate(goals) if goal.known and len(U)}:
            ran = ~np.isnan(np.delete(Y, list(known), axis=1)).all(axis=1) | (len(known) == m)
            Y[:, list(known)] = np.where(ran, list(known.values()), np.nan).T
        labels = np.full(len(U), "" if block is None else np.asarray(block).astype(str))
        return cls(U, Y, extras[0].reshape(-1, m), extras[1].reshape(-1, m), labels)

    def plus(self, other: Record) -> Record:
        return Record(*map(np.concatenate, zip(self, other, strict=True)))

    @property
    def failed(self) -> Any:
        """Whether each run gave no result at all."""
        return np.isnan(self.Y).all(axis=1)

    @property
    def complete(self) -> bool:
        """Whether every outcome has a result somewhere, so that each can have a model."""
        return not np.isnan(self.Y).all(axis=0).any()

    @property
    def informative(self) -> bool:
        """Whether, besides, some result differs from another."""
        return self.complete and any(varies(y[~np.isnan(y)]) for y in self.Y.T)

    def extras(self, j: int) -> dict[str, Array]:
        """Whichever of outcome j's errors, censoring and blocks were given."""
        given = {"error": self.error[:, j], "censored": self.censored[:, j]}
        given = {name: values for name, values in given.items() if values.any()}
        return given | {"block": self.block} if (self.block != "").any() else given

    def fit(self, model: Any, j: int, y: Array | None = None) -> Any:
        """Fit the model to outcome j, or to the values y in its place."""
        y = self.Y[:, j] if y is None else y
        if not isinstance(model, Known):
            rows = ~np.isnan(y)
            extras = {name: values[rows] for name, values in self.extras(j).items()}
            model.fit(self.U[rows], y[rows], **extras)
        return model


def capped(y: Array) -> Array:
    """y with any penalty, such as 1e10 for an invalid setting, lowered to just above the rest.

    A penalty recurs exactly, or is a million times too large, and the other values huddle at the
    bottom of the range. Left as it is, it would make their differences invisible.
    """
    low, high = y.min(), y.max()
    rest = y[y < low / 2 + high / 2]
    ratio = 100 if (y == high).sum() > 1 else 1e6
    if len(rest) > 2 and 0 < (spread := rest.max() - low) < (high - low) / ratio:
        return np.minimum(y, low + 2 * spread)
    return y


class Beliefs:
    """A record, and the ``models`` to search by, one for each outcome.

    A search need only know that a very bad result is bad, so these have ``seen`` a target's results
    `capped`, unless that would bring one within a limit. What is reported comes from `faithful`.
    """

    def __init__(self, record: Record, goals: Sequence[Goal], models: list[Any]) -> None:
        self.record, self.goals, self.models, self.seen = record, goals, models, record.Y.copy()
        for j, (goal, model) in enumerate(zip(goals, models, strict=True)):
            if len(rows := np.flatnonzero(~np.isnan(record.Y[:, j]))):
                if goal.sign and isinstance(model, AutomaticGP):
                    cost = capped(goal.sign * record.Y[rows, j])
                    if not cost.max() <= (goal.high if goal.sign > 0 else -goal.low) < np.inf:
                        self.seen[rows, j] = goal.sign * cost
                record.fit(model, j, self.seen[:, j])

    @cached_property
    def faithful(self) -> list[Any]:
        """Each outcome's model of the results as they were told."""
        altered = (np.abs(self.seen - self.record.Y) > 0).any(axis=0)
        pairs = enumerate(self.models)
        return [self.record.fit(unfitted(m), j) if altered[j] else m for j, m in pairs]

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.goals, self.models)

    @cached_property
    def wary_scorer(self) -> Scorer:
        """For one target: far from the data, its model expects the worst value seen."""
        return Scorer(self.goals, [self.models[0].wary(self.goals[0].sign)])

    def suspects(self) -> Iterator[tuple[int, int, bool]]:
        """Each result that a model set aside: its run, its outcome, and whether it is a slip."""
        for j, model in enumerate(self.models):
            for row, _, slip in getattr(model, "suspects_", ()):
                yield int(np.flatnonzero(~np.isnan(self.record.Y[:, j]))[row]), j, slip

    def trusted(self, exact: bool = False) -> Array:
        """The runs with results that stand. An ``exact`` result stands unless it is a slip."""
        trusted = ~self.record.failed
        trusted[[run for run, _, slip in self.suspects() if slip or not exact]] = False
        return np.flatnonzero(trusted)

    def rivals(self) -> Array:
        """One trusted run of each setting."""
        runs = self.trusted()
        return runs[np.unique(setting_index(self.record.U[runs]), return_index=True)[1]]

    def observed(self, runs: Array, otherwise: Array) -> Array:
        """The results of these runs on the models' scales, or ``otherwise`` if there is none."""
        pairs = zip(self.models, self.record.Y[runs].T, strict=True)
        Z = np.array([warped(model, y) for model, y in pairs]).T
        return np.where(np.isnan(Z), otherwise, Z)

    def standings(self, exact: Array) -> tuple[Array, Array, int]:
        """The runs, best first; their values; and how many lead.

        A value is the result itself if that is ``exact`` or was capped, and otherwise the model's.
        A run from outside the cube informs the models, but has a place only if there is no other.
        """
        runs = self.trusted(bool(exact.all()))
        inside = (np.abs(self.record.U[runs] - 0.5) <= 0.5 + SAME).all(axis=1)
        runs = runs[inside] if inside.any() else runs
        U, Y = self.record.U[runs], self.record.Y[runs]
        mean, sd = self.scorer.latent(U)
        order, n = self.scorer.ranking(np.where(exact, self.observed(runs, mean), mean), sd)
        pairs = zip(self.models, mean.T, strict=True)
        estimates = np.array([m.restore(z) if hasattr(m, "warp_") else z for m, z in pairs]).T
        own = (exact | (self.seen[runs] != Y)) & ~np.isnan(Y)
        return runs[order], np.where(own, Y, estimates)[order], n
