"""Ask and tell: choose experiments one batch at a time."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from surrolab.arrays import Array, Seed, generator
from surrolab.gp import AutomaticGP
from surrolab.loop.beliefs import Beliefs, Record
from surrolab.loop.domain import Box, Domain, owners_of
from surrolab.loop.goals import Goal, Known, read_goals
from surrolab.loop.proposing import Proposer
from surrolab.loop.scoring import Scorer
from surrolab.loop.search import MAXIMIZERS, Maximizer, Score
from surrolab.posterior import Surrogate

ACQUISITIONS = ("log_ei", "ei", "pi", "lcb")


class Exhausted(ValueError):
    """Every valid setting has been measured or is pending."""


class Optimizer:
    """Proposes the settings most likely to improve on the results so far.

    Parameters
    ----------
    space
        One (low, high) pair for each input, or a `Space`.
    goals
        One `Goal` for each outcome, or just its aim: ``"minimize"`` or ``"maximize"``. With several
        targets, proposals extend the Pareto front.
    acquisition
        ``"log_ei"``, ``"ei"``, ``"pi"`` or ``"lcb"``: that rule as the textbook has it, for one
        outcome. By default, log EI with the additions that the manual lists.
    budget
        How many settings will be tried in all, if that is known. The last few refine the best.
    xi
        The margin, in the objective's units, by which EI and PI try to beat the best value.
    kappa
        The number of standard deviations in the lower confidence bound.
    surrogate
        In place of `AutomaticGP`, any object with ``fit(U, y)`` and ``posterior(U)``; U is in the
        unit cube. It is fitted in place, and copied for any further outcomes. If it has
        ``condition(U, y)``, pending points are entered at their predicted value.
    maximizer
        ``"gradient"`` (screen, then refine), ``"evolution"``, or a function like those.
    noisy
        Whether measurements carry noise; ``None`` lets the data decide. With ``False`` the best
        value is the best observed. Otherwise it comes from the model.
    n_initial
        Size of the starting design, results already told included; by default 2d + 2.
    repeat
        Whether a measured setting may be proposed again.
    replicates
        How many times each proposal will be run.
    shortlist
        With one target, aim to beat the k-th best setting, where k is this number or a quarter of
        those measured, if that is less. By default, the best; but a list of candidates is then
        searched by a confidence bound.
    seed
        Seed of every random choice.

    Attributes
    ----------
    U, y
        Every setting told, in the unit cube, and its result or its row of results.
    pending
        The settings asked for and not yet told, in the unit cube.
    incumbents
        If set, the rows of the cube among which the best is sought, in place of those measured.
    """

    def __init__(
        self,
        space: ArrayLike | Domain,
        *,
        goals: Sequence[Goal | str] | Goal | str = "minimize",
        acquisition: str | None = None,
        budget: int | None = None,
        xi: float = 0.0,
        kappa: float = 2.0,
        surrogate: Surrogate | None = None,
        maximizer: str | Maximizer = "gradient",
        noisy: bool | None = None,
        n_initial: int | None = None,
        repeat: bool = False,
        replicates: int = 1,
        shortlist: int | None = None,
        seed: Seed = 0,
    ) -> None:
        self.goals = read_goals(goals)
        if acquisition not in (None, *ACQUISITIONS):
            raise ValueError(f"acquisition must be one of {ACQUISITIONS}, not {acquisition!r}")
        if isinstance(maximizer, str) and maximizer not in MAXIMIZERS:
            raise ValueError(f"maximizer must be one of {tuple(MAXIMIZERS)}, not {maximizer!r}")
        self.space: Domain = space if hasattr(space, "encode") else Box(space)  # type: ignore
        self.acquisition, self.budget, self.xi, self.kappa = acquisition, budget, xi, kappa
        self.maximizer = MAXIMIZERS[maximizer] if isinstance(maximizer, str) else maximizer
        self.noisy, self.repeat = noisy, repeat
        self.replicates, self.shortlist = replicates, shortlist
        self.n_initial = 2 * self.space.dim + 2 if n_initial is None else n_initial
        self.rng = generator(seed)
        self.pending = np.empty((0, self.space.dim))
        self.incumbents: Array | None = None
        self.record = Record.of(self.goals, self.pending, [])
        self._own = surrogate is None
        models = [self._new_model(goal, surrogate, j) for j, goal in enumerate(self.goals)]
        self.committed = self._peeked = Beliefs(self.record, self.goals, models)
        self._proposer = Proposer(self, self._own)
        if acquisition not in (None, "log_ei") and not self._proposer.sign:
            raise ValueError(f"{acquisition!r} serves one outcome, minimised or maximised freely")

    @property
    def U(self) -> Array:
        return self.record.U

    @property
    def y(self) -> Array:
        return self.record.Y[:, 0] if len(self.goals) == 1 else self.record.Y

    @property
    def surrogate(self) -> Any:
        """The first outcome's model, as it was at the last proposal."""
        return self.committed.models[0]

    @property
    def models(self) -> list[Any]:
        """Each outcome's model, fitted to all that has been told; none until each has a result.

        They are fitted on copies, so looking at them changes no later proposal.
        """
        return self.beliefs().faithful if self.record.complete else []

    def ask(self, n: int = 1) -> Any:
        """The next n settings. They are pending until told, and later proposals keep away."""
        if n < 1:
            raise ValueError(f"Ask for at least one setting, not {n}")
        before = self.pending
        try:
            if len(chosen := list(self.ask_up_to(n))) < n:
                raise Exhausted("Every valid setting has already been measured or is pending")
        except BaseException:
            self.pending = before
            raise
        return self.space.decode(np.array(chosen))

    def ask_up_to(self, n: int) -> Iterator[Array]:
        """The next n settings, one row of the cube at a time; fewer if the choices run out."""
        for left in range(n, 0, -1):
            if (u := self._proposer.propose(left)) is None:
                return
            self.pending = np.concatenate([self.pending, u[None]])
            yield u

    def reserve(self, X: Any) -> None:
        """Mark settings as pending: chosen, with no result yet."""
        self.pending = np.concatenate([self.pending, self.space.encode(X)])

    def tell(
        self,
        X: Any,
        y: ArrayLike,
        *,
        error: ArrayLike | None = None,
        censored: ArrayLike | None = None,
        block: ArrayLike | None = None,
    ) -> None:
        """Record results: one for each setting or, with several outcomes, a row for each.

        NaN, None or an infinite value is no result, and a run with none is a failure. ``error``
        and ``censored`` have the shape of y; they and ``block`` are as in `AutomaticGP.fit`.
        """
        if not self._own and any(given is not None for given in (error, censored, block)):
            raise ValueError("Errors, censoring and blocks need the default surrogate")
        new = Record.of(self.goals, self.space.encode(X), y, error, censored, block)
        self.record = self.record.plus(new)
        for u in new.U:  # a setting that was rounded on its way to the laboratory still counts
            if len(self.pending):
                gaps = (np.abs(self.pending - u) / self.space.slack).max(axis=1)
                self.pending = self.pending[(np.arange(len(gaps)) != gaps.argmin()) | (gaps >= 1)]

    def best(self) -> tuple[int, Any]:
        """The position, among the results told, of the best setting, and its value or values.

        Under noise the best result is partly luck, so both come from the model. With several
        targets this is the first of `front`; if nothing keeps the limits, what comes nearest.
        """
        if not self.record.complete:
            raise ValueError(
                "No evaluation has succeeded for some outcome, so there is no best setting"
            )
        positions, values, _ = self._standings()
        return int(positions[0]), float(values[0, 0]) if len(self.goals) == 1 else values[0]

    def front(self, observed: bool = False) -> tuple[Array, Array]:
        """The positions and values of the settings that keep the limits and are not dominated.

        With ``observed``, the results are taken as they stand, and no model is fitted.
        """
        if observed or not self.record.complete:
            positions = np.flatnonzero(~np.isnan(self.record.Y).any(axis=1))
            Y = self.record.Y[positions]
            order, n = Scorer(self.goals, self.goals).ranking(Y, 0 * Y + 1e-100)
            return positions[order[:n]], Y[order[:n]]
        positions, values, n = self._standings()
        return positions[:n], values[:n]

    def leaders(self) -> Array:
        """The `incumbents` that are estimated to keep the limits undominated, best first."""
        scorer, U = self.beliefs().scorer, self.rivals()
        order, n = scorer.ranking(*scorer.at_rivals(U))
        return U[order[:n]]

    def chances(self, U: Array) -> tuple[Array, Array]:
        """For rows of the cube, the chance of keeping the limits, and of also beating the best."""
        scorer = self.beliefs().scorer
        return scorer.chances(U, *scorer.at_rivals(self.rivals()))

    def score(self) -> tuple[Score, Array]:
        """What the next setting should maximise, and the measured settings, best first.

        Pending settings count as having given what is predicted of them. So do failed ones, or the
        doubt about them would never fall.
        """
        return self._proposer.score()

    def _standings(self) -> tuple[Array, Array, int]:
        """Unless told, the automatic model judges whether each outcome is exact."""
        beliefs, noisy = self.beliefs(), np.full(len(self.goals), bool(self.noisy))
        for j, model in enumerate(beliefs.models if self.noisy is None else ()):
            judge = model if hasattr(model, "noisy_") else AutomaticGP(owners_of(self.space))
            noisy[j] = (judge if judge is model else self.record.fit(judge, j)).noisy_
        return beliefs.standings(~noisy)

    def rivals(self) -> Array:
        """The settings that a proposal has to beat."""
        return self.U[self.beliefs().rivals()] if self.incumbents is None else self.incumbents

    def beliefs(self, commit: bool = False) -> Beliefs:
        """The record with fitted models. Fits carry on from the last that proposed a setting."""
        in_place = commit and not self._own and self.committed.record is not self.record
        if in_place or self._peeked.record is not self.record:
            duplicate = copy.copy if self._own else copy.deepcopy
            models = [model if in_place else duplicate(model) for model in self.committed.models]
            self._peeked = Beliefs(self.record, self.goals, models)
        if commit:
            self.committed = self._peeked
        return self._peeked

    def _new_model(self, goal: Goal, surrogate: Any, j: int) -> Any:
        if goal.known is not None:
            return Known(goal.known)
        if surrogate is not None:
            return copy.deepcopy(surrogate) if j else surrogate
        owners = owners_of(self.space)
        return AutomaticGP(
            owners, noisy=self.noisy, bounds=goal.bounds, name=goal.name, warm_start=True
        )
