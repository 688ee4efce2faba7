"""How an `Optimizer` arrives at its next setting: by design, by a local step, or by the score.

``benchmarks/ablation.py`` measures what each addition to the textbook rule is worth.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from surrolab.arrays import Array
from surrolab.gp import AutomaticGP
from surrolab.gp.threads import scipy_threads_only
from surrolab.loop import search, spacing
from surrolab.loop.beliefs import capped
from surrolab.loop.domain import Box, owners_of
from surrolab.loop.goals import Goal
from surrolab.loop.scoring import Scorer, warped
from surrolab.loop.search import Score
from surrolab.loop.zoom import Zoom, fewest

if TYPE_CHECKING:
    from surrolab.loop.optimizer import Optimizer

CROWD = 16  # pending runs; beyond that, a setting's last digits matter less than the wait
QUIET = 0.01  # noise below this share of the variance is slight
SCREENING = 1.5  # κ of the confidence bound that chooses from a list
SPENT = -14.0  # with a log EI below this, the largest gap is the better bet


class Proposer:
    """The choices of one optimiser. ``own`` says that its models are automatic ones."""

    def __init__(self, optimizer: Optimizer, own: bool) -> None:
        self.o, self.space, self.rng = optimizer, optimizer.space, optimizer.rng
        first, *others = optimizer.goals
        self.sign = first.sign if not others and first[1:4] == Goal()[1:4] else 0  # if it is alone
        self.default = own and optimizer.acquisition is None
        self.plain = self.default and self.sign != 0  # one target, with no limit and no option
        self.listed: Array | None = getattr(self.space, "U", None)
        self.n_numbers = int((np.bincount(owners_of(self.space)) == 1).sum())
        self.zoom = Zoom()
        self._design: Array | None = None
        self._scanned: tuple[int, Array, Array] | None = None

    def score(self) -> tuple[Score, Array]:
        """See `Optimizer.score`."""
        o = self.o
        beliefs = o.beliefs(commit=True)
        rivals, failed = o.rivals(), o.record.failed
        scorer = beliefs.wary_scorer if self.plain and self.space.continuous else beliefs.scorer
        mean, sd = scorer.at_rivals(rivals)
        if o.noisy is False and o.incumbents is None:
            mean = beliefs.observed(beliefs.rivals(), mean)
        ranked = rivals[scorer.ranking(mean, sd)[0]]
        # Pending runs raise the bar, except for one target with limits: to beat them would then
        # take a setting beyond the limits.
        if len(o.pending) and (len(scorer.targets) > 1 or not scorer.limited.any()):
            believed, doubt = scorer.latent(o.pending)
            mean, sd = np.concatenate([mean, believed]), np.concatenate([sd, doubt])
        if len(seen := np.concatenate([o.pending, o.U[failed]])):
            scorer = Scorer(o.goals, [believing(m, seen, o.replicates) for m in scorer.models])
        if self.plain and self.listed is not None and not (o.shortlist or o.xi or failed.any()):
            return scorer.gain(mean, sd, rule="lcb", kappa=SCREENING), ranked
        rank = max(min(len(rivals) // 4, o.shortlist or 1), 1)
        return scorer.gain(mean, sd, rank, o.acquisition or "log_ei", o.xi, o.kappa), ranked

    @scipy_threads_only()
    def propose(self, left: int) -> Array | None:
        """The next of ``left`` rows of the cube that are wanted now; None if all are taken."""
        o = self.o
        if len(o.U) + len(o.pending) < o.n_initial or not o.record.informative:
            return self._fill_space(left)
        u = self._local_step() if self._is_local(left) else None
        u = self._follow_up() if u is None else u
        if u is not None and self._is_new(u := self._snapped(u)):
            return u
        u = self._global_step()
        return u if u is not None and self._is_new(u) else self._fill_space(1)

    def _global_step(self) -> Array | None:
        o, (score, ranked) = self.o, self.score()
        score = self._weighed(self._unitless(score))
        if self.default and self.space.continuous and not o.repeat:
            noise = [m.fit_.model.noise for m in o.beliefs().models if isinstance(m, AutomaticGP)]
            score = spacing.avoiding_repeats(score, o.U, min(noise, default=0))
        if len(o.pending):
            score = spacing.spreading_out(score, o.pending, self.n_numbers)
        untried = spacing.untried(score, self._closed())
        crowded = len(o.pending) >= CROWD and o.maximizer is search.screen_and_refine
        if self.listed is not None or crowded:
            return self._from_list(untried, ranked)
        if not self.space.continuous:
            return o.maximizer(untried, self.space, ranked[:10], self.rng)
        U = self._snapped(o.maximizer(score, self.space, ranked[:10], self.rng))[None]
        if self.plain and not len(o.pending) and score(U)[0] < SPENT:
            return None
        if not self._is_new(U[0]):
            U, _ = search.hill_climb(untried, self.space, U, untried(U), self.rng)
        return U[0]

    def _from_list(self, score: Score, ranked: Array) -> Array:
        """The best of the candidates, or of one large sample that serves the rest of a batch."""
        if self._scanned is not None and self._scanned[0] == len(self.o.U):
            _, rows, stale = self._scanned
        elif self.listed is None:
            sample = search.far_and_near(8192, self.space, ranked[:10], self.rng)
            rows, stale = np.concatenate(sample), None
        else:
            rows, stale = self.listed, None
        self._scanned = len(self.o.U), rows, (values := search.scan(score, rows, stale))
        return rows[values.argmax()]

    def _fill_space(self, left: int) -> Array | None:
        """The point of the starting design, or else any point, furthest from those so far."""
        o = self.o
        used = np.concatenate([o.U, o.pending])
        if self._design is None:
            size = left + len(used) if left > 1 else max(o.n_initial, 1)
            self._design = self.space.design(size, self.rng)
        pool, gaps = self._design, spacing.distance(self._design, used)
        designing = len(used) < max(o.n_initial, len(o.pending) + left)
        if not (designing and len(used) < len(pool) and gaps.any()):
            pool = self.space.sample(2048, self.rng)
            gaps = spacing.room(pool, used)
        gaps[spacing.distance(pool, self._closed()) < spacing.SAME] = -1
        return pool[gaps.argmax()] if gaps.max() >= 0 else None

    def _follow_up(self) -> Array | None:
        """A setting beside a result that is too good to believe, if none has checked it yet."""
        o = self.o
        for run, j, slip in o.beliefs(commit=True).suspects():
            y = o.goals[j].sign * o.record.Y[:, j]
            if not slip and o.goals[j].sign and y[run] == np.nanmin(y):
                others = np.concatenate([np.delete(o.U, run, axis=0), o.pending])
                return spacing.beside(o.U[run], others, self.space, self.rng)
        return None

    def _is_local(self, left: int) -> bool:
        """Where noise is slight: two single steps in three, the last 3d, and a batch's first."""
        o, (n, d) = self.o, self.o.U.shape
        if not (self.plain and self.space.continuous and o.maximizer is search.screen_and_refine):
            return False
        if o.noisy or len(o.pending) or o.incumbents is not None or o.record.extras(0):
            return False
        if n - o.record.failed.sum() < fewest(d):
            return False
        recent = n - len(o.committed.record.U) < 3  # then this step needs no global fit
        model = o.surrogate if recent else o.beliefs(commit=True).models[0]
        quiet = model.fit_.model.noise < QUIET or model.contest_.may_be_exact
        due = left > 1 or n % 3 > 0 or 0 < (o.budget or 0) - n < 3 * d
        return quiet and due and not model.suspects_

    def _local_step(self) -> Array | None:
        ran = ~self.o.record.failed
        y = capped(self.sign * self.o.y[ran])
        return self.zoom.step(self.o.U[ran], y, self._weighed, self.rng)

    def _unitless(self, score: Score) -> Score:
        """EI and LCB carry the objective's units, to which a search's tolerances would be tied."""
        o = self.o
        if o.acquisition not in ("ei", "lcb"):
            return score
        unit = float(np.nanstd(warped(o.surrogate, o.y)))
        if o.acquisition == "ei" and o.maximizer is search.screen_and_refine:
            return lambda V: np.log(score(V) / unit + 1e-300)
        return lambda V: score(V) / unit * (10 if o.acquisition == "lcb" else 1)

    def _weighed(self, score: Score) -> Score:
        failed = self.o.record.failed
        return spacing.avoiding_failures(score, self.o.U, failed) if failed.any() else score

    def _closed(self) -> Array:
        o = self.o
        return np.concatenate([o.U[o.record.failed] if o.repeat else o.U, o.pending])

    def _is_new(self, u: Array) -> bool:
        return bool((np.abs(self._closed() - u) > spacing.SAME).any(axis=1).all())

    def _snapped(self, u: Array) -> Array:
        exact = isinstance(self.space, Box) or not self.space.continuous
        return u if exact else self.space.encode(self.space.decode(u[None]))[0]


def believing(model: Any, U: Array, replicates: int) -> Any:
    """The model, as if it had seen its own predictions at U."""
    if not hasattr(model, "condition"):
        return model
    counts = [replicates] if isinstance(model, AutomaticGP) else []
    return model.condition(U, model.posterior(U).mean, *counts)
