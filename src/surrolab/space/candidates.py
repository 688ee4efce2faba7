"""A finite list of settings to choose from."""

from __future__ import annotations

import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from surrolab.arrays import Array
from surrolab.space.encoding import Encoding, Order

POOL = 1024  # a starting design is chosen from about this many settings


def spread(pool: Array, n: int, rng: np.random.Generator) -> Array:
    """Up to n distinct rows that together resemble the pool, in every input and level.

    They minimise the energy distance to the pool: near its rows on average, and far from each
    other. Distance is Euclidean plus the sum over the coordinates, which by itself would spread
    each input evenly. Rows are added one by one, and then exchanged while that helps.
    """
    pool = rng.permutation(np.unique(pool, axis=0))[: max(POOL, 2 * n)]
    distances = cdist(pool, pool) + cdist(pool, pool, "cityblock")
    to_pool, to_chosen, chosen = distances.mean(axis=0), distances[0].copy(), [0]
    n = min(n, len(pool))
    for step in range(1, 8 * n):
        if step >= n:
            to_chosen -= distances[chosen.pop(0)]
        energy = (to_pool - to_chosen / (len(chosen) + 1)).round(9)
        energy[chosen] = np.inf
        chosen.append(int(energy.argmin()))
        to_chosen += distances[chosen[-1]]
    return pool[chosen]


class Candidates:
    """The rows of a frame, as a domain for `Optimizer`. Every row is scored at every step.

    ``inputs`` are the columns that the model sees, by default all. The others, such as a
    catalogue number, come along with each proposal.
    """

    continuous, slack = False, 1e-9

    def __init__(self, frame: pd.DataFrame, inputs: list[Any] | None = None) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise ValueError(f"The candidates must be a DataFrame, not {type(frame).__name__}.")
        X = frame if inputs is None else frame[inputs]
        if X.empty:
            raise ValueError("The list of candidates is empty.")
        self.frame = frame[~X.duplicated().to_numpy()]
        self._use(Encoding.of(X))

    def covering(self, X: pd.DataFrame) -> Self:
        """The same list, able to learn from the experiments X too."""
        new, names = copy.copy(self), list(self.encoding.axes)
        both = Encoding.of(pd.concat([self.frame[names], X[names]])) if len(X) else self.encoding
        orders = {n: axis for n, axis in self.encoding.axes.items() if isinstance(axis, Order)}
        new._use(Encoding(both.axes | orders))
        return new

    def encode(self, points: Any) -> Array:
        return self.encoding.encode(points)

    def decode(self, U: Array) -> pd.DataFrame:
        return self.frame.iloc[[cdist(u[None], self.U).argmin() for u in U]]

    def design(self, n: int, rng: np.random.Generator) -> Array:
        return spread(self.U, n, rng)

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        return self.U

    def neighbours(self, U: Array, radius: Array, rng: np.random.Generator) -> Array:
        return self.U[:1]  # `sample` has offered every row already

    def _use(self, encoding: Encoding) -> None:
        self.encoding, self.dim, self.U = encoding, encoding.dim, encoding.encode(self.frame)

    def __str__(self) -> str:
        return f"a list of {len(self.frame):,} candidates"
