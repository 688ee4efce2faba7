"""Starting designs: n points that fill a box."""

import numpy as np
import scipy  # which loads scipy.stats on first use
from numpy.typing import ArrayLike

from surrolab.arrays import Array, Seed, generator


def check_bounds(bounds: ArrayLike) -> Array:
    """The bounds as an array with one (low, high) row an input."""
    box = np.atleast_2d(np.asarray(bounds, dtype=float))
    if box.ndim != 2 or box.shape[1] != 2:
        raise ValueError(f"bounds must hold one (low, high) pair for each input, not {bounds!r}")
    for a, (low, high) in enumerate(box.tolist()):
        if not -np.inf < low <= high < np.inf:
            raise ValueError(
                f"Input {a} has low {low:g} and high {high:g}: both must be finite, low first"
            )
    return box


def uniform(n: int, bounds: ArrayLike, seed: Seed = 0) -> Array:
    """Independent uniform points."""
    low, high = check_bounds(bounds).T
    return generator(seed).uniform(low, high, (n, len(low)))


def latin_hypercube(n: int, bounds: ArrayLike, seed: Seed = 0) -> Array:
    """One point in each of n equal slices of every input."""
    low, high = check_bounds(bounds).T
    return low + (high - low) * scipy.stats.qmc.LatinHypercube(len(low), seed=seed).random(n)


def sobol(n: int, bounds: ArrayLike, seed: Seed = 0) -> Array:
    """The first n points of a scrambled Sobol sequence, best balanced when n is a power of 2."""
    low, high = check_bounds(bounds).T
    points = scipy.stats.qmc.Sobol(len(low), seed=seed).random_base2(int(n - 1).bit_length())
    return low + (high - low) * points[:n]


DESIGNS = {"sobol": sobol, "latin_hypercube": latin_hypercube, "uniform": uniform}
