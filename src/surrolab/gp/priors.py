"""What the automatic model believes before any result: its rival accounts, and their priors.

Inputs lie in the unit cube, and the warped outcome has unit variance. Distances in a cube grow as
the root of its dimension d, and so do the length scales.
"""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from surrolab.gp.fitting import Prior
from surrolab.gp.terms import Blocked, Quadratic, Tied, Trend
from surrolab.kernels import (
    RBF,
    Blend,
    Hyperparameter,
    Kernel,
    Matern32,
    Matern52,
    Scaled,
    SettingEffect,
    White,
)

LEVEL = 1.0  # variance of the constant mean
BLOCK = Hyperparameter("block", 0.005, 1e-9, 1e2, 3.5)  # variance of the blocks' offsets
GROSS_ERROR = 0.005  # the chance that a result is one
BEND = 1.5  # nats that a warp must gain on the straight line
EXACT = 4.0  # nats that a noise-free account must gain on a noisy one, since the claim is bold

#: The median and the SD of the logarithm, learnt from ten campaigns by ``benchmarks/priors.py``.
LEARNT = {
    "number": (0.346, 0.9),  # a number's length scale, over √d
    "category": (1.374, 0.9),  # a category's; two of its levels are √2 apart
    "signal": (0.975, 0.5),
    "trend": (0.417, 1.0),
    "noise": (0.023, 1.8),
}


class Rival(NamedTuple):
    """One account of the outcome, and the handicap in nats that it must overcome.

    A trend with a ``share`` puts about that much of the outcome's variance down to noise.
    """

    shape: Literal["trend", "blend", "bowl"]
    noisy: bool
    handicap: float = 0.0
    share: float = 0.0


RIVALS = (
    Rival("trend", True),
    Rival("blend", False, EXACT),
    Rival("bowl", False, EXACT),
    Rival("bowl", True, 1.0),
)
#: These never steer a search, which has nothing to gain if they are right. They temper conclusions.
SCEPTICS = tuple(Rival("trend", True, 1.0, share) for share in (0.2, 0.6, 0.95))


@cache
def kernel_and_prior(
    rival: Rival, owners: tuple[int, ...], replicated: bool, n_blocks: int, peaked: bool = False
) -> tuple[Kernel, Prior]:
    """A trend is a plane plus a Matérn 5/2; a blend, an RBF with a rough share; a bowl, a
    quadratic plus an RBF that starts small, or it would explain the bowl too."""
    own, d = np.array(owners), owners[-1] + 1
    labelled = np.bincount(own)[own] > 1
    rbf = RBF(np.where(labelled, LEARNT["category"][0] * d**0.5, 0.18 * d**0.4), (1e-3, 1e2), 1.0)
    noise = White(3e-3, (1e-7, 2), 3.0) if rival.noisy else White(1e-8, (1e-10, 1e-6), 4.0)
    terms: list[Kernel]
    if rival.shape == "trend":
        number, category, signal, trend, variance = LEARNT.values()
        rough = Matern52(
            np.where(labelled, category[0], number[0]) * d**0.5, (1e-2, 1e2), number[1]
        )
        terms = [
            Scaled(rough, signal[0] * (1 - rival.share), spread=signal[1]),
            Scaled(Trend(own), trend[0] * (1 - rival.share), spread=trend[1]),
        ]
        median, spread = (rival.share, 0.5) if rival.share else variance
        noise = White(median, (1e-7, 2), spread)
    elif rival.shape == "blend":
        terms = [Scaled(Blend(rbf, Matern32, 0.1, 5.0), 1.0, (1e-2, 1e4), 2.0)]
    else:
        rest, spread = (1e-3, 4.0) if rival.noisy else (1e-5, 6.0)
        terms = [Scaled(rbf, rest, (1e-9, 1e5), spread), Scaled(Quadratic(), 3.0, (1e-3, 1e4), 2.0)]
    if labelled.any():
        terms[0] = Tied(terms[0], own, first=1)
    if replicated and rival.noisy:  # three repeats begin to tell a setting's offset from noise
        terms.append(SettingEffect(0.05, spread=1.5))
    if peaked:  # room for a peak far narrower than the rest of the landscape
        terms.append(Scaled(RBF(0.05, (0.01, 0.2), 0.5), 0.3))
    kernel = sum(terms[1:], terms[0])
    if n_blocks:
        kernel = Blocked(kernel, n_blocks, BLOCK)
    return kernel, Prior.of(kernel.hyperparameters + noise.hyperparameters)
