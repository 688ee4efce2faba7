"""Maximising any score over a domain.

A score takes rows of the unit cube and returns one number each. Calling it costs far more than
adding rows to a call, so every stage here scores a whole batch at once. ``anchors`` are the best
settings so far, best first: a sharp peak of the score usually lies beside one of them.
"""

from collections.abc import Callable

import numpy as np
import scipy

from surrolab.arrays import Array
from surrolab.loop.domain import Domain

Score = Callable[[Array], Array]
Maximizer = Callable[[Score, Domain, Array, np.random.Generator], Array]

CLIMBERS = (6, 4, 3, 2, 2, 2, 1, 1)  # the best so many go on, after each move of `hill_climb`
STEP_LENGTHS = np.array([0.03, 0.15, 0.5, 1.0, 2.0, 5.0])[:, None]


def screen_and_refine(
    score: Score, domain: Domain, anchors: Array, rng: np.random.Generator
) -> Array:
    """Score a few hundred candidates, then climb from the best: far ones, and near ones."""
    n = (48 + 32 * domain.dim) * (1 if domain.continuous else 3)
    far, near = far_and_near(n, domain, anchors, rng)
    U = np.concatenate([far, near])
    values = score(U)
    k = 2 if domain.continuous else 4
    best = np.concatenate([_top(values[: len(far)], k), len(far) + _top(values[len(far) :], k)])
    if domain.continuous:
        U, values = ascend(score, U[best], values[best], 1 + min(domain.dim, 6))
    else:
        U, values = hill_climb(score, domain, U[best], values[best], rng)
    return U[values.argmax()]


def far_and_near(
    n: int, domain: Domain, anchors: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """About n rows from anywhere, and half as many around the anchors, mostly the first ones."""
    far = domain.sample(n, rng)
    centres = anchors[(len(anchors) * rng.random(n // 2) ** 3).astype(int)]
    return far, domain.neighbours(centres, 0.3 * 0.01 ** rng.random((len(centres), 1)), rng)


def _top(values: Array, k: int) -> Array:
    return (-values).argsort(kind="stable")[:k]


def ascend(score: Score, U: Array, values: Array, max_steps: int) -> tuple[Array, Array]:
    """Gradient ascent from every row of U at once.

    Central differences give the slope and the curvature along each input in one call, for any
    score at all. A second call tries several lengths of the Newton step that they imply, alone
    and continuing the move before it, which is what follows a ridge.
    """
    (k, dim), h = U.shape, 1e-4
    stencil = h * np.concatenate([np.eye(dim), -np.eye(dim)])
    rows, earlier = np.arange(k), U
    for _ in range(max_steps):
        around = score((U[:, None] + stencil).reshape(-1, dim)).reshape(k, 2, dim)
        slope = (around[:, 0] - around[:, 1]) / (2 * h)
        curvature = np.abs(around.sum(axis=1) - 2 * values[:, None]) / h**2
        newton = slope / (curvature + 2 * np.abs(slope) + 1e-12)
        trials = U[:, None] + STEP_LENGTHS * newton[:, None]
        if earlier is not U:
            trials = np.concatenate([trials, trials + 0.7 * (U - earlier)[:, None]], axis=1)
        trials = np.concatenate([U[:, None], np.minimum(np.maximum(trials, 0), 1)], axis=1)
        scores = score(trials.reshape(-1, dim)).reshape(k, -1)
        winner = scores.argmax(axis=1)
        gain = scores[rows, winner] - values
        earlier, U, values = U, trials[rows, winner], scores[rows, winner]
        if (values + 3 * gain).max() < values.max() + 0.03:  # no climb is likely to add much
            break
    return U, values


def hill_climb(
    score: Score, domain: Domain, U: Array, values: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Where there are steps, levels or constraints: move to ever closer valid neighbours."""
    for radius, k in zip(np.geomspace(0.2, 0.003, len(CLIMBERS)), CLIMBERS, strict=True):
        centres = U.repeat(16 + 4 * domain.dim, axis=0)
        trials = domain.neighbours(centres, np.full((len(centres), 1), radius), rng)
        U, first = np.unique(np.concatenate([U, trials]), axis=0, return_index=True)
        values = np.concatenate([values, score(trials)])[first]
        best = _top(values, k)
        U, values = U[best], values[best]
    return U, values


def scan(score: Score, U: Array, stale: Array | None) -> Array:
    """The score of every row of a list. Within a batch scores only fall, so given the last ones,
    only the highest need renewing, until a renewed one leads."""
    if stale is None or len(U) <= 2048:
        return score(U)
    values, fresh = stale.copy(), np.zeros(len(U), dtype=bool)
    while not fresh[values.argmax()]:
        rows = np.flatnonzero(~fresh)[_top(values[~fresh], 256)]
        values[rows], fresh[rows] = score(U[rows]), True
    return values


def evolve(score: Score, domain: Domain, anchors: Array, rng: np.random.Generator) -> Array:
    """Differential evolution with max(2000, 500d) evaluations, then L-BFGS-B."""
    if not domain.continuous:
        raise ValueError("Differential evolution needs plain bounds: no steps, levels or sums")
    generations = max(2000, 500 * domain.dim) // (15 * domain.dim) - 1
    return scipy.optimize.differential_evolution(
        lambda U: -score(U.reshape(domain.dim, -1).T).squeeze(),
        [(0, 1)] * domain.dim,
        maxiter=generations,
        tol=0,
        seed=rng,
        vectorized=True,
        updating="deferred",
    ).x


MAXIMIZERS: dict[str, Maximizer] = {"gradient": screen_and_refine, "evolution": evolve}
