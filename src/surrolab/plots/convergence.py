"""How a run of `minimize` got on."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from surrolab.loop import Result
from surrolab.plots.style import MUTED, NEXT, OBSERVED


def convergence(result: Result, ax: Axes | None = None, outcome: int = 0) -> Axes:
    """Plot each result for one outcome, and the best so far among those that kept the limits."""
    ax, goals = ax or plt.gca(), result.optimizer.goals
    Y, goal = result.y.reshape(len(result.y), -1), goals[outcome]
    y, n = Y[:, outcome], np.arange(1, len(Y) + 1)
    low, high = np.array([(each.low, each.high) for each in goals]).T
    kept = ((low <= Y) & (high >= Y)).all(axis=1)
    ax.plot(n[kept], y[kept], "o", color=OBSERVED, markersize=4, label="result")
    if not kept.all():
        ax.plot(n[~kept], y[~kept], "x", color=MUTED, label="outside the limits")
    if goal.aim is not None and kept.any():
        cost = np.where(kept, goal.cost(y), np.inf)
        best = np.maximum.accumulate(np.where(cost == np.minimum.accumulate(cost), n - 1, 0))
        ax.step(n, np.where(kept[best], y[best], np.nan), color=NEXT, where="post", label="best")
    ax.set(xlabel="evaluation", ylabel=str(goal.name) or "value")
    ax.legend()
    return ax
