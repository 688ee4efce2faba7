"""The choice of model: rival accounts of an outcome, each under its best warp, compete."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from surrolab.arrays import Array
from surrolab.gp.fitting import Prior, climb, laplace, log_posterior
from surrolab.gp.inference import Conditioned, Observations, collapse, setting_index
from surrolab.gp.priors import LEVEL, Rival, kernel_and_prior
from surrolab.gp.warps import Warp, Warps

PATIENCE = 2.0  # nats of its deficit that a rival is forgiven for each fit that it sits out
WORTHWHILE = 2.0  # nats; after a step that gains less, the next result's refit can do the rest
COMPETE, TUNE = 150, 600  # at most so many settings choose the leader, and its hyperparameters


class Rows:
    """Results y at the rows of X, each with its own standard error, or 0.

    Rows that share an `index` are replicates. One that is ``apart`` has its own variance, and is
    never merged with others. With ``n_blocks``, X's last column is the block's number.
    ``peaked`` says that two results have confirmed a narrow peak.
    """

    peaked = False

    def __init__(
        self,
        X: Array,
        y: Array,
        error: Array | None = None,
        apart: Array | None = None,
        owners: tuple[int, ...] | None = None,
        n_blocks: int = 0,
    ) -> None:
        self.X, self.y, self.n_blocks = X, y, n_blocks
        self.error = np.zeros(len(y)) if error is None else error
        self.apart = apart = self.error > 0 if apart is None else apart
        self.owners = owners = owners or tuple(range(X.shape[1]))
        self.index = settings = setting_index(X[:, : len(owners)])
        if n_blocks or apart.any():
            self.index = setting_index(np.column_stack([X, apart * apart.cumsum()]))
        self.size, self.replicated = int(self.index.max()) + 1, bool(len(y) - settings.max() > 3)

    def __getitem__(self, rows: Array) -> Rows:
        parts = self.X[rows], self.y[rows], self.error[rows], self.apart[rows]
        part = Rows(*parts, self.owners, self.n_blocks)
        part.peaked = self.peaked
        return part

    @cached_property
    def warps(self) -> Warps:
        return Warps(self.y)

    @property
    def alone(self) -> Array:
        """Whether each row is the only one with its level of some category."""
        levels = self.X[:, np.flatnonzero(np.bincount(self.owners)[list(self.owners)] > 1)]
        return levels @ (levels.sum(axis=0) == 1) > 0

    def without_copies(self) -> tuple[Rows, Array]:
        """The rows that count, and their positions: one a setting, if no repeat ever differs.

        Rows pasted twice, or a mean copied beside each replicate, would prove the outcome exact.
        """
        if self.size == len(self.y):
            return self, np.arange(self.size)
        _, first, counts = np.unique(self.index, return_index=True, return_counts=True)
        if (self.y != self.y[first][self.index]).any():
            return self, np.arange(len(self.y))
        rows = self[first]
        rows.apart |= counts > 1  # what has been repeated is not taken for a gross error
        return rows, first

    def some(self, n: int) -> Rows:
        """The rows of at most n settings, the same every time."""
        if self.size <= n:
            return self
        return self[np.random.default_rng(0).permutation(self.size)[self.index] < n]

    def observe(self, z: Array, known: Array | float = 0.0) -> Observations:
        """The values z, with their known variances, summarised by setting."""
        data = collapse(self.X, z, self.index)
        return data._replace(known=np.bincount(self.index, known)) if np.ndim(known) else data

    def warped(self, warp: Warp, z: Array | None = None) -> Observations:
        """The results on a warp's scale, to which the errors carry over by its slope."""
        known = (self.error * warp.slope(self.y)) ** 2 if self.error.any() else 0.0
        return self.observe(warp.forward(self.y) if z is None else z, known)


class Fit(NamedTuple):
    """A rival, fitted under the warp at position ``bend`` among those on offer."""

    rival: Rival
    bend: int
    warp: Warp
    model: Conditioned
    prior: Prior
    evidence: float

    def marginal_evidence(self) -> float:
        """The evidence with the hyperparameters integrated out, by Laplace's approximation."""
        narrowing = laplace(self.model, self.prior) * np.sqrt(self.prior.precision)
        return self.evidence + np.linalg.slogdet(narrowing)[1]


class Contest:
    """The rivals' last fits. ``leader`` has the most evidence.

    Given a table, all are fitted. Given a few more results, the leader is refitted from its last
    hyperparameters, and one rival: the one that lost by least, allowing for how long ago.
    """

    leader: Fit
    tuned: Conditioned  # the leader, on the settings that chose its hyperparameters

    def __init__(self, rivals: Sequence[Rival]) -> None:
        self.deficits = dict.fromkeys(rivals, 0.0)
        self.starts: dict[Rival, tuple[int, Array]] = {}
        self.rugged: dict[Rival, bool] = {}
        self.n = 0

    @property
    def may_be_exact(self) -> bool:
        """Whether a noise-free rival leads, or would but for being too rugged to predict."""
        return not self.leader.rival.noisy or any(self.rugged.values())

    def given(self, rows: Rows) -> Contest:
        """The contest after fitting to these rows. This one is left as it was."""
        new, part = copy.copy(self), rows.some(COMPETE)
        new.n, new.starts, new.rugged = len(rows.y), dict(self.starts), dict(self.rugged)
        new.deficits = {rival: deficit - PATIENCE for rival, deficit in self.deficits.items()}
        afresh = not self.n or new.n > 1.3 * self.n + 3
        order = sorted(new.deficits, key=new.deficits.__getitem__)
        if not afresh:
            order = list(dict.fromkeys([self.leader.rival, *order]))[:2]
            part = rows.some(TUNE)
        new.leader = new._refit(order[0], part, -np.inf, afresh)
        for rival in order[1:]:
            fit = new._refit(rival, part, new.leader.evidence, afresh)
            margin = fit.evidence - new.leader.evidence
            new.deficits[rival] = new.deficits[new.leader.rival] = abs(margin)
            if margin > 1e-3:  # never on a rounding error, which would depend on the units
                new.leader = fit
        if part.size < min(rows.size, TUNE):
            part = rows.some(TUNE)  # noise may show only where the settings lie close
            finalists = [new.leader.rival]
            if not new.leader.rival.noisy:
                finalists += [rival for rival in order if rival.noisy][:1]
            fits = [new._refit(rival, part, -np.inf, False) for rival in finalists]
            new.leader = max(fits, key=lambda fit: fit.evidence)
        new.tuned = new.leader.model
        if rows.size > TUNE:
            model = new.leader.model.given(rows.warped(new.leader.warp))
            new.leader = new.leader._replace(model=model)
        return new

    def _refit(self, rival: Rival, rows: Rows, to_beat: float, afresh: bool) -> Fit:
        """Climb while a step gains enough, and two more like it would reach ``to_beat``."""
        kernel, prior = kernel_and_prior(
            rival, rows.owners, rows.replicated, rows.n_blocks, rows.peaked
        )
        bend, theta = self.starts.get(rival, (0, prior.centre))
        warps, worthwhile = rows.warps, WORTHWHILE / (4 if afresh else 1)
        if len(theta) != len(prior.centre) or bend >= len(warps.z):
            bend, theta = 0, prior.centre

        def observed(bend: int) -> Observations:
            return rows.warped(warps[bend], warps.z[bend])

        def enough(value: float, gain: float) -> bool:
            return gain < worthwhile or value + offset + 2 * gain < to_beat

        model = Conditioned(kernel, theta, observed(bend), LEVEL)
        for again in range(1 + afresh):
            if (best := _best_warp(model, rows)) != bend:
                bend, model = best, model.given(observed(best))
            elif again:
                break
            offset = warps.log_weight[bend] - rival.handicap
            model_at = partial(Conditioned, kernel, data=model.data, level=LEVEL)
            model = climb(model_at, model, prior, 0.1 + rows.size / 1000, 12, enough)
        self.starts[rival] = bend, model.theta
        evidence = log_posterior(model, prior) + offset
        if rival.handicap and not rival.noisy:
            # Wiggles too fine to predict can't be told from noise, and noise is the safer belief.
            self.rugged[rival] = evidence > to_beat
            evidence -= model.leave_one_out()[1].sum() / 2
        return Fit(rival, bend, warps[bend], model, prior, evidence)


def _best_warp(model: Conditioned, rows: Rows) -> int:
    r"""The most probable warp, for this covariance C up to a factor.

    With the factor at its best, the log likelihood of z is :math:`-\frac n2 \log z^\top C^{-1} z`
    plus a constant. So one factorisation serves every warp.
    """
    z = means = rows.warps.z
    squares = np.zeros(len(z))
    if model.data.repeats:
        means = np.array([np.bincount(rows.index, row) for row in z]) / model.data.counts
        squares = ((z - means[:, rows.index]) ** 2).sum(axis=1) / model.noise
    squares += (model.whiten(means) ** 2).sum(axis=1)
    return int((rows.warps.log_weight - len(rows.y) / 2 * np.log(squares + 1e-300)).argmax())
