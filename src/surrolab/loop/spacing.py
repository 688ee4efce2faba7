"""Where to look when no model can say, and how to keep settings apart.

Distances are in the unit cube, and grow as the root of its dimension.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from surrolab.arrays import Array
from surrolab.gp.inference import blocks
from surrolab.gp.outliers import BESIDE
from surrolab.loop.domain import Domain
from surrolab.loop.search import Score

SAME = 1e-9  # two rows this close are one setting
FORBIDDEN = 1e12  # subtracted from a score to bar a setting; more for a deeper intrusion


def distance(V: Array, points: Array) -> Array:
    """From each row of V to the nearest of the points."""
    if len(points) * len(V) > 1e6 and V.shape[1] < 12:
        return KDTree(points).query(V)[0]
    parts = blocks(len(V), len(points) + 1)
    return np.concatenate([cdist(V[rows], points).min(axis=1, initial=np.inf) for rows in parts])


def room(V: Array, used: Array) -> Array:
    """How far each row is from those used, where a face of the cube counts as a mirror.

    Without the mirrors, the corners would always be furthest, though least lies around them.
    """
    gaps = distance(V, used)
    to_face = np.where((V > 0) & (V < 1), np.minimum(V, 1 - V), 1).min(axis=1)
    return np.minimum(gaps, 2 * np.sqrt(V.shape[1]) * to_face + 0.01 * gaps)


def untried(score: Score, closed: Array) -> Score:
    """Bar the closed settings themselves."""
    return lambda V: score(V) - 3 * FORBIDDEN * (distance(V, closed) < SAME)


def spreading_out(score: Score, pending: Array, n_numbers: int) -> Score:
    """Bar a ball around each pending row.

    They shrink as they multiply, so as never to fill the range of the numeric inputs.
    """
    n, dim = pending.shape
    radius = min(0.08 * dim**0.5, 0.4 / n ** (1 / max(n_numbers, 1)))
    return lambda V: score(V) - FORBIDDEN * np.maximum(1 - distance(V, pending) / radius, 0)


def avoiding_repeats(score: Score, U: Array, noise_variance: float) -> Score:
    """Lower a log score near measured settings: a near-repeat says nothing of the slope.

    Near a minimum the objective rises with the square of the distance, so the distance at which
    the rise shows through the noise grows as the root of the noise SD.
    """
    spacing = 0.12 * max(noise_variance, 1e-7) ** 0.25
    return lambda V: score(V) + 3 * np.log(np.minimum(distance(V, U) / spacing, 1) + 1e-9)


def chance_of_success(V: Array, U: Array, failed: Array) -> Array:
    """The share of the runs at U that worked, each weighed by 1/distance⁴ (Shepard 1968).

    It has no length scale, so it can follow the edge of a failing region however closely the runs
    crowd it. Four imagined successes at distance 1 give the untried the benefit of the doubt.
    """
    parts = (cdist(V[rows], U, "sqeuclidean") + SAME**2 for rows in blocks(len(V), len(U)))
    return np.concatenate([((w := d2**-2) @ ~failed + 4) / (w.sum(axis=1) + 4) for d2 in parts])


def avoiding_failures(score: Score, U: Array, failed: Array) -> Score:
    """Multiply EI by a high power of that chance, after adding what any success would teach.

    The first power would be right if runs were free. But the model knows least where runs fail, so
    its EI is highest there, and most runs would be lost.
    """
    return lambda V: (
        np.logaddexp(score(V), -5) + 30 * np.log(chance_of_success(V, U, failed) + 1e-30)
    )


def beside(u: Array, others: Array, domain: Domain, rng: np.random.Generator) -> Array | None:
    """A valid row close to u, unless one of the others is about as close already."""
    V = domain.neighbours(u[None].repeat(64, axis=0), np.full((64, 1), 0.01), rng)
    V = np.concatenate([V, domain.sample(64, rng)])
    gaps = distance(V, u[None])
    gaps[gaps < SAME] = np.inf
    unchecked = max(gaps.min(), BESIDE) < distance(u[None], others)[0] - SAME
    return V[gaps.argmin()] if unchecked else None
