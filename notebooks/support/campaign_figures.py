"""The figures of the chapter on real campaigns."""

from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from surrolab import plots
from surrolab.arrays import Array
from surrolab.book.support.comparisons import draw_intervals, each, interval, ratio_axis
from surrolab.gp import AutomaticGP
from surrolab.loop import zoom
from surrolab.plots.posterior import BANDS

BLUE, ORANGE, PINK, SKY = plots.SERIES[:4]
COLOURS = {"surrolab": BLUE, "BayBE": ORANGE, "extra trees": PINK, "random": plots.MUTED}
MARKERS = "osD^"


def band(model: Any, X: Array, latent: bool = False) -> tuple[Array, Array, Array]:
    """Either model's prediction, and the ends of its 95% band."""
    if isinstance(model, AutomaticGP):
        low, high = model.interval(X, measurement=not latent)
        return model.predict(X), low, high
    mean, sd = model.posterior(X)[:2] if latent else model.predict(X, return_std=True)
    return mean, mean - 1.96 * sd, mean + 1.96 * sd


def pair(
    plain: Any,
    default: AutomaticGP,
    observed: tuple[Array, Array],
    truth: Callable[[Array], Array],
    label: str,
    *,
    limits: tuple[float, float] | None = None,
    floor: float | None = None,
    below: Array | None = None,
    block: Array | None = None,
    latent: bool = False,
) -> Figure:
    """The plain GP beside the default, on the same results, some of which may be ``below``."""
    fig, axes = plt.subplots(1, 2, sharey=True, figsize=(plots.WIDTH, 3.5))
    line = np.linspace(1e-6, 1 - 2e-6, 201)  # on no measured setting, whose own effect would show
    x, y = observed[0][:, 0], observed[1]
    groups = {"results": (np.ones(len(y), dtype=bool), "o")}
    if below is not None:
        groups = {"results": (~below, "o"), "below the limit": (below, "v")}
    if block is not None:
        groups = {f"round {b + 1}": (block == b, MARKERS[b]) for b in np.unique(block)}
    for ax, model, title in zip(axes, (plain, default), ("Plain GP", "Default"), strict=True):
        middle, low, high = band(model, line[:, None], latent)
        ax.plot(line, middle, color=plots.POSTERIOR, label="prediction")
        kind = BANDS["latent" if latent else "measurement"]
        ax.fill_between(line, low, high, color=plots.POSTERIOR, alpha=0.18, lw=0, label=kind)
        ax.plot(line, truth(line[:, None]), "--", color=plots.TRUTH, label="truth")
        for name, (rows, marker) in groups.items():
            fill = "white" if marker in "vs" else plots.OBSERVED
            style = {"facecolor": fill, "edgecolor": plots.OBSERVED, "zorder": 3}
            ax.scatter(x[rows], y[rows], 18, marker=marker, label=name, **style)
        if floor is not None:
            ax.axhline(floor, color=plots.MUTED, linewidth=1)
        ax.set(title=title, xlabel="$x$", xlim=(-0.02, 1.02))
    axes[0].set_ylim(limits)
    for row, *_ in default.suspects_:
        axes[1].scatter(x[row], y[row], 160, facecolor="none", edgecolor=plots.OBSERVED)
        axes[1].annotate(
            "set aside", (x[row], y[row]), (0, 10), "data", "offset points", ha="center"
        )
    axes[0].set_ylabel(label)
    return _legend(fig, axes[0], 4 if len(groups) == 1 else 3)


def failures(searches: pd.Series, chance: Callable[[Array, Array, Array], Array]) -> Figure:
    """Where each search went. The last is drawn over its own chance of failure."""
    fig, axes = plt.subplots(1, 3, sharey=True, figsize=(plots.WIDTH, 3.2))
    for ax, (name, (U, y)) in zip(axes, searches.items(), strict=True):
        failed = np.isnan(y)
        ax.plot([0.2, 1], [1, 0.2], "--", color=plots.TRUTH)
        ax.scatter(*U[~failed].T, 16, plots.OBSERVED, label="worked", zorder=3, clip_on=False)
        ax.scatter(*U[failed].T, 30, PINK, marker="x", label="failed", zorder=3, clip_on=False)
        ax.scatter(0.6, 0.6, 130, plots.TRUTH, marker="*", edgecolor="white", zorder=4)
        title = str(name).removeprefix("Plain GP, ").capitalize()
        ax.set(title=f"{title}:\n{failed.sum()} of {len(y)} fail", xlabel="$x_1$", aspect=1)
        ax.set(xlim=(0, 1), ylim=(0, 1), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    grid = _grid(80)
    risk = 1 - chance(grid.reshape(2, -1).T, U, failed).reshape(grid[0].shape)
    axes[-1].contourf(*grid, risk, np.linspace(0, 1, 11), cmap="Greys", vmax=3, zorder=0)
    axes[0].set_ylabel("$x_2$")
    return _legend(fig, axes[0], 2)


def valley(f: Callable[[Array], Array], results: pd.DataFrame) -> Figure:
    """The region of one local step, and each method's regret."""
    fig, (left, right) = plt.subplots(1, 2, width_ratios=[1, 1.2])
    grid, first = _grid(150), results["default"].iloc[0]
    U, y = first.X[:18], first.y[:18]
    _, axes, radii = zoom.cloud(U - U[y.argmin()], y)
    corners = np.array([[-1, -1], [-1, 1], [1, 1], [1, -1], [-1, -1]])
    left.contour(*grid, f(grid), [0.3, 0.8, 2, 4, 7], colors=plots.MUTED, linewidths=0.7)
    left.scatter(*U.T, 16, plots.OBSERVED, zorder=3, clip_on=False)
    left.plot(*(U[y.argmin()] + corners * radii @ axes.T).T, color=plots.NEXT, zorder=4)
    left.set(xlabel="$x_1$", ylabel="$x_2$", xlim=(0, 1), ylim=(0, 1), aspect=1)
    left.grid(False)
    for (name, own), colour in zip(results.items(), (ORANGE, SKY, BLUE), strict=True):
        regrets = np.minimum.accumulate([result.y for result in own], axis=1)
        low, middle, high = np.quantile(regrets, [0.25, 0.5, 0.75], axis=0)
        runs = np.arange(1, len(middle) + 1)
        right.plot(runs, middle, color=colour, label=name)
        right.fill_between(runs, low, high, color=colour, alpha=0.18, lw=0)
    right.set(xlabel="experiments", ylabel="regret", yscale="log", xlim=(6, runs[-1]))
    return _legend(fig, right, 3)


def recorded(runs: pd.DataFrame) -> Figure:
    """Both scores against experiments. A campaign that ends early keeps its last values."""
    fig, (left, right) = plt.subplots(1, 2, figsize=(plots.WIDTH, 3.3))
    runs = runs.assign(rank=np.log(runs["rank"]))
    for ax, score, back in (left, "rank", np.exp), (right, "top", np.asarray):
        wide = runs.pivot(index=["method", "seed", "campaign"], columns="experiments", values=score)
        by_seed = wide.ffill(axis=1).groupby(["method", "seed"]).mean()
        for method, colour in COLOURS.items():
            _curve(ax, by_seed.loc[method], method, colour, back)
        ax.set(xlabel="experiments", xticks=[12, 24, 36, 48])
    left.set(title="Rank of the best setting found", yscale="log")
    _plain_ticks(left.yaxis, [2, 5, 10, 20])
    right.set(title="Share found of the top settings", ylim=(0, None))
    right.yaxis.set_major_formatter(PercentFormatter(1, 0))
    return _legend(fig, left, 4)


def campaigns(by_run: pd.DataFrame) -> Figure:
    """Each campaign's log rank and share of the top, for each method."""
    fig, (left, right) = plt.subplots(1, 2, sharey=True, figsize=(plots.WIDTH, 5.6))
    for k, (method, colour) in enumerate(COLOURS.items()):
        style = {"color": colour, "marker": MARKERS[k], "s": 16, "label": method}
        rank, top = (each(interval, by_run.loc[method][c], "campaign") for c in ("rank", "top"))
        draw_intervals(left, np.exp(rank), 0.18 * (k - 1.5), **style)
        draw_intervals(right, top, 0.18 * (k - 1.5), **style)
    left.set(xscale="log", xlabel="rank (lower is better)")
    _plain_ticks(left.xaxis, [1, 3, 10, 30])
    right.set(xlabel="top share (higher is better)")
    right.xaxis.set_major_formatter(PercentFormatter(1, 0))
    for ax in left, right:
        _stripes(ax, len(rank))
    return _legend(fig, left, 4)


def ablation(table: pd.DataFrame) -> Figure:
    """The ratios on test functions, above those on the campaigns."""
    real = table["cases"].str.startswith("campaigns")
    parts = {"Test functions: regret": table[~real], "Campaigns": table[real]}
    heights = [len(part) + 4 for part in parts.values()]
    fig, axes = plt.subplots(2, figsize=(plots.WIDTH, 8), height_ratios=heights)
    for ax, (title, part) in zip(axes, parts.items(), strict=True):
        groups = part.rename(columns={"ratio": "mean"}).groupby("cases", sort=False)
        for k, (cases, own) in enumerate(groups):
            label = str(cases).removeprefix("campaigns, ").replace("top", "top share")
            style = {"color": plots.SERIES[k], "marker": MARKERS[k], "s": 18, "label": label}
            shift = 0.21 * (k - (len(groups) - 1) / 2)
            draw_intervals(ax, own.set_index("ingredient"), shift, **style)
        ratio_axis(ax)
        _stripes(ax, len(own))
        ax.set_title(title)
        ax.legend(loc="lower right")
    _plain_ticks(axes[0].xaxis, [0.5, 0.7, 1, 1.5, 2, 3, 5])
    _plain_ticks(axes[1].xaxis, [0.9, 0.95, 1, 1.05, 1.1, 1.15, 1.2])
    axes[1].set_xlabel("times worse without the ingredient")
    return fig


def live(found: pd.DataFrame) -> Figure:
    """The number of top settings found after each experiment, for each campaign."""
    fig, axes = plt.subplots(1, 2, figsize=(plots.WIDTH, 3.3))
    found = found.rename(columns=lambda position: position + 1)
    for ax, (name, own) in zip(axes, found.groupby("campaign"), strict=True):
        for method, colour in {"surrolab": BLUE, "plain GP": ORANGE, "random": plots.MUTED}.items():
            _curve(ax, own.xs(method, level="method"), method, colour)
        ax.set(title=str(name).capitalize(), xlabel="experiments", ylim=(0, None))
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes[0].set_ylabel("top-5% settings found")
    return _legend(fig, axes[0], 3)


def _curve(ax: Axes, runs: pd.DataFrame, label: str, colour: str, back: Any = np.asarray) -> None:
    mean, half = runs.mean(), 2 * runs.sem()
    ax.plot(runs.columns, back(mean), color=colour, label=label)
    ax.fill_between(runs.columns, back(mean - half), back(mean + half), fc=colour, alpha=0.18)
    ax.margins(x=0)


def _grid(n: int) -> Array:
    return np.array(np.meshgrid(*[np.linspace(1e-6, 1 - 1e-6, n)] * 2))


def _plain_ticks(axis: Any, ticks: Any) -> None:
    low, high = axis.get_view_interval()
    shown = [tick for tick in ticks if low <= tick <= high]
    axis.set_ticks(shown, [f"{tick:g}" for tick in shown])
    axis.set_minor_locator(NullLocator())


def _stripes(ax: Axes, n: int) -> None:
    ax.grid(False, axis="y")
    for row in range(0, n, 2):
        ax.axhspan(row - 0.5, row + 0.5, color="0.96", zorder=0)


def _legend(fig: Figure, ax: Axes, columns: int) -> Figure:
    fig.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=columns)
    return fig
