"""A local step: the same model and search, fitted afresh to the neighbourhood of the best result.

One set of length scales along the axes can't describe both a whole function and a narrow valley
that runs across them. So the step works in coordinates in which the good results nearby form a
round cloud, as CMA-ES does (Hansen 2016). The cloud shrinks as they converge, and is the region
in which the local model is trusted.
"""

from collections.abc import Callable

import numpy as np

from surrolab.acquisitions import log_expected_improvement
from surrolab.arrays import Array
from surrolab.gp.priors import Rival
from surrolab.gp.selection import Contest, Rows
from surrolab.loop.domain import Box
from surrolab.loop.search import Score, screen_and_refine

LOCAL = (Rival("bowl", False), Rival("blend", False), Rival("bowl", True))
FINISHED = 1e-4  # a cloud this small has found its minimum


def fewest(d: int) -> int:
    """The results that a local step needs: one more than a quadratic has coefficients."""
    return (d + 1) * (d + 2) // 2 + 1


def cloud(offsets: Array, y: Array) -> tuple[Array, Array, Array]:
    """The rows near the best, and the axes (columns) and radii of the better half of those.

    Near means enough to fit a quadratic half as well again. It is judged twice, the second time by
    the cloud's own shape. Better results have more weight.
    """
    d = offsets.shape[1]
    size, axes, radii = 3 * (d + 1) * (d + 4) // 4, np.eye(d), np.ones(d)
    for _ in range(2):
        near = ((offsets @ axes / radii) ** 2).sum(axis=1).argsort(kind="stable")[:size]
        good = offsets[near[y[near].argsort(kind="stable")][1 : 1 + max(len(near) // 2, d + 1)]]
        weights = np.log((len(good) + 0.5) / np.arange(1, len(good) + 1))
        variances, axes = np.linalg.eigh(weights * good.T @ good / weights.sum())
        axes *= np.where(axes.sum(axis=0) < 0, -1, 1)  # either sign would do; rounding can't choose
        radii = np.sqrt(variances.clip(0) + 1e-3 * variances[-1] + 1e-16)
    return near, axes, radii


class Zoom:
    """Takes local steps. Each fit starts from the last, since one round cloud is like another."""

    def __init__(self) -> None:
        self.contest = Contest(LOCAL)

    def step(
        self, U: Array, y: Array, weighed: Callable[[Score], Score], rng: np.random.Generator
    ) -> Array | None:
        """The point of the cloud with the most EI, once ``weighed``; None if it is finished."""
        best, d = U[y.argmin()], U.shape[1]
        near, axes, radii = cloud(U - best, y)
        if radii[-1] < FINISHED:
            return None
        whiten = axes / radii  # and then scaled, so that four in five of the rows fit a unit cube
        reach = np.sort(np.abs((U[near] - best) @ whiten).max(axis=1))[len(near) * 4 // 5]
        whiten /= 2 * reach + 1e-9
        self.contest = self.contest.given(Rows((U[near] - best) @ whiten + 0.5, y[near]))
        model = self.contest.leader.model
        bar = model.data.y.min()

        def score(V: Array) -> Array:
            mean, variance = model.predict((V - best) @ whiten + 0.5)
            return log_expected_improvement(mean, np.sqrt(variance), bar)

        def place(T: Array) -> Array:
            return np.minimum(np.maximum(best + (2 * T - 1) * radii @ axes.T, 0), 1)

        final, centre = weighed(score), np.full((1, d), 0.5)
        return place(screen_and_refine(lambda T: final(place(T)), Box([(0, 1)] * d), centre, rng))
