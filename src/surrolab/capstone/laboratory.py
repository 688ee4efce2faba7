"""One student's laboratory, which only someone with the lecturer's secret can rebuild."""

import hmac
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy

from surrolab.arrays import Array
from surrolab.datasets import DESIGN, TARGETS, Laboratory
from surrolab.tables.cells import readings

Setting = tuple[Any, ...]  # a value for each input
DIETS: list[Setting] = [(byproduct, share) for byproduct in DESIGN for share in range(101)]


def _generator(secret: str, student: str) -> np.random.Generator:
    key = hmac.digest(secret.encode(), student.casefold().encode(), "sha256")
    return np.random.default_rng(list(key))


def _whole(name: str, text: str, low: int, high: int) -> int:
    for number in readings(text.removesuffix("°C")).values():
        if number in range(low, high + 1):
            return int(number)
    raise ValueError(f"{name} is {text!r}; use a whole number, {low} to {high}.")


class BlendLaboratory:
    r"""The most chitin, under a limit on FCR, from a blend of by-products and two conditions.

    With :math:`u` the setting in the unit cube, chitin is :math:`5 + G \exp(-|A (u - p)|^2 / 2)`:
    one hill, whose axes are turned at random so that the inputs interact. FCR rises with each
    by-product, and away from the conditions that the larvae prefer. It breaks the limit at the
    peak :math:`p`. Each round shifts both outcomes, and the shifts average zero over the course.
    """

    inputs, outcomes = ("leaf", "pomace", "quinoa", "temperature", "moisture"), ("chitin", "fcr")
    LOW, HIGH = np.array([0, 0, 0, 22, 55]), np.array([50, 50, 50, 34, 80])
    BRAN, LIMIT, PENALTY = (0, 0, 0, 28, 70), 2.0, 2.0
    NOISE, DRIFT = (0.3, 0.04), (0.8, 0.04)  # standard deviations, between batches and rounds
    WIDTHS = (0.27, 0.31, 0.37, 0.44, 0.53)  # of the hill, along its axes

    def __init__(self, secret: str, student: str, rounds: int) -> None:
        rng = _generator(secret, student)
        self._axes = scipy.stats.ortho_group.rvs(5, random_state=rng) / self.WIDTHS
        blend = rng.permutation([rng.uniform(0.65, 0.9), *rng.uniform((0.3, 0.1), (0.7, 0.3))])
        conditions = 0.5 + rng.choice([-1, 1], 2) * rng.uniform(0.1, 0.38, 2)
        self._peak, self._gain = np.r_[blend, conditions], rng.uniform(8, 11)
        self._weights, self._comfort = rng.uniform(0.5, 1.5, 5), rng.uniform(0.35, 0.65, 2)
        self._weights *= (self.LIMIT - 1.3 + rng.uniform(0.1, 0.2)) / self._load(self._peak)
        shifts = rng.normal(0, self.DRIFT, (rounds, 2))
        self._shifts, self._entropy = shifts - shifts.mean(axis=0), int(rng.integers(2**63))

    @classmethod
    def read(cls, *cells: str) -> Setting:
        """The setting in a sheet's cells."""
        setting = tuple(map(_whole, cls.inputs, cells, cls.LOW, cls.HIGH))
        if (total := sum(setting[:3])) > 100:
            raise ValueError(f"the by-products add up to {total}%; use at most 100.")
        return setting

    def rear(self, settings: Sequence[Setting], number: int) -> Array:
        """One noisy batch of each setting, in round ``number``. A repeated call gives the same."""
        noise = np.random.default_rng([self._entropy, number]).normal(size=(len(settings), 2))
        shift = self._shifts[(number - 1) % len(self._shifts)]
        return (self.truth(settings) + shift + self.NOISE * noise).round(2)

    def truth(self, settings: Any) -> Array:
        u = (np.asarray(settings) - self.LOW) / (self.HIGH - self.LOW)
        hill = np.exp(-0.5 * np.square((u - self._peak) @ self._axes).sum(axis=-1))
        return np.stack([5 + self._gain * hill, 1.3 + self._load(u)], axis=-1)

    def optimum(self) -> Setting:
        """The best setting within the limit, among the whole numbers around the best real ones."""
        span = self.HIGH - self.LOW
        found = scipy.optimize.minimize(
            lambda u: np.square((u - self._peak) @ self._axes).sum(),
            self._peak,
            bounds=[(0, 1)] * 5,
            constraints={"type": "ineq", "fun": lambda u: self.LIMIT - 1.3 - self._load(u)},
        )
        steps = list(itertools.product(range(-2, 3), repeat=5))
        near = ((self.LOW + found.x * span).round().astype(int) + steps).clip(self.LOW, self.HIGH)
        chitin, fcr = self.truth(near).T
        allowed = (fcr <= self.LIMIT) & (near[:, :3].sum(axis=1) <= 100)
        return tuple(near[np.argmax(chitin * allowed)].tolist())

    def score(self, setting: Setting) -> float:
        """The share of the possible gain on plain bran, less a penalty for breaking the limit."""
        (chosen, fcr), (bran, _), (best, _) = self.truth([setting, self.BRAN, self.optimum()])
        share = min(1.0, (chosen - bran) / (best - bran))
        return max(0.0, float(share - self.PENALTY * max(0.0, fcr - self.LIMIT)))

    def _load(self, u: Array) -> Array:
        discomfort = 4 * (u[..., 3:] - self._comfort) ** 2
        return np.concatenate([u[..., :3], discomfort], axis=-1) @ self._weights


class DoseLaboratory:
    """The best dose of one by-product, for one target.

    The ranges from which `Laboratory` draws its best doses are public and narrow. So here each
    by-product also has a hidden potency, which moves its best dose across most of the scale.
    """

    inputs = ("byproduct", "inclusion")

    def __init__(self, secret: str, student: str, target: str) -> None:
        rng = _generator(secret, student)
        self._laboratory = Laboratory(int(rng.integers(2**63)))
        self._power = dict(zip(DESIGN, 3 ** rng.uniform(-1, 1.3, len(DESIGN)), strict=True))
        self.outcomes = (target,)

    @staticmethod
    def read(*cells: str) -> Setting:
        """The diet in a sheet's cells. "Olive leaf" is leaf, and 0% of anything is bran."""
        byproduct, inclusion = cells
        words = set(byproduct.lower().replace("leaves", "leaf").split())
        if words & {"bran", "control"} and inclusion in ("", "0"):
            return "bran", 0
        if len(kinds := words & set(DESIGN)) != 1:
            raise ValueError(f"byproduct is {byproduct!r}; use {', '.join(DESIGN)}.")
        share = _whole("inclusion", inclusion, 0, 100)
        return kinds.pop() if share else "bran", share

    def rear(self, diets: Sequence[Setting], number: int) -> Array:
        batches = self._laboratory.rear(self._doses(diets), replicates=1, seed=number)
        return batches[list(self.outcomes)].to_numpy().round(2)

    def truth(self, diets: Sequence[Setting]) -> Array:
        return self._laboratory.truth(self._doses(diets))[list(self.outcomes)].to_numpy()

    def optimum(self) -> Setting:
        pick = np.argmax if TARGETS[self.outcomes[0]] == "maximize" else np.argmin
        return DIETS[pick(self.truth(DIETS))]

    def score(self, diet: Setting) -> float:
        """The share of the possible gain on plain bran that ``diet`` achieves, from 0 to 1."""
        chosen, bran, best = self.truth([diet, DIETS[0], self.optimum()])[:, 0]
        return max(0.0, float((chosen - bran) / (best - bran)))

    def _doses(self, diets: Sequence[Setting]) -> list[tuple[str, float]]:
        return [(k, 100 * (s / 100) ** self._power[k]) if s else DIETS[0] for k, s in diets]
