"""The pictures of a campaign, for its report and for the book. Column names are drawn as typed."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.tri import Triangulation

from surrolab.campaign.sweeps import curves, plane
from surrolab.plots.posterior import BANDS
from surrolab.plots.style import MUTED, NEXT, OBSERVED, POSTERIOR, WIDTH

if TYPE_CHECKING:
    from surrolab.campaign import Conclusion

MOST_POINTS, MOST_LEVELS, MOST_PANELS = 250, 12, 6  # more would be neither legible nor light
CHOICE: dict[str, Any] = {"marker": "*", "s": 240, "color": NEXT, "edgecolor": "white", "zorder": 5}
TRIANGLE = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])


def label(name: Any, width: int = 30) -> str:
    """A user's text, wrapped, that Matplotlib won't take for a formula."""
    return textwrap.fill(str(name), width, max_lines=3, placeholder="…").replace("$", r"\$")


def parity_figure(predictions: pd.DataFrame, target: Any) -> Figure:
    """Held-out predictions from `validate` against the measurements."""
    figure, (ax,) = _panels(1, 3.2)
    observed, mean, low, high = _some(predictions)[["observed", "mean", "low", "high"]].to_numpy().T
    ax.vlines(observed, low, high, color=POSTERIOR, alpha=0.25, lw=1.2, label=BANDS["measurement"])
    ax.scatter(observed, mean, s=16, color=POSTERIOR, label="held-out prediction")
    ax.axline((mean[0], mean[0]), slope=1, color=MUTED, linewidth=1, label="perfect prediction")
    ax.set(xlabel=label(f"measured {target}", 60), ylabel=label(f"predicted {target}"))
    return _with_legend(figure)


def progress_figure(conclusion: Conclusion) -> Figure:
    """Each outcome's results as they came; and today's estimate for the best setting so far."""
    c, d, rounds = conclusion, conclusion.decision, conclusion.campaign.data.round
    when = np.arange(len(c.X)) + 1 if rounds is None else rounds.fillna(0).to_numpy()[c.done]
    values = np.column_stack([model.predict(c.U) for model in d.models])
    costs = np.where(d.within(values)[:, None], d.cost(values), np.inf)
    figure, axes = _panels(min(len(c.names), 4), 2.4)
    for j, (ax, name) in enumerate(zip(axes, c.names, strict=False)):
        x = when + np.random.default_rng(0).uniform(-0.12, 0.12, len(when))
        ax.scatter(
            *_some(c.Y[name].set_axis(x)).reset_index().values.T, s=12, c=MUTED, label="result"
        )
        if j in d.targets:
            rows = pd.DataFrame({"when": when, "cost": costs[:, j], "value": values[:, j]})
            rows = rows.sort_values(["when", "cost"]).drop_duplicates("when")
            leads = (rows["cost"] == rows["cost"].cummin()) & (rows["cost"] < np.inf)
            ax.plot(
                rows["when"], rows["value"].where(leads).ffill(), label="best so far, estimated"
            )
        for level in _marks(c, name):
            ax.axhline(level, color=NEXT, linestyle="--", linewidth=1.2, label="limit or aim")
        ax.set(xlabel="run" if rounds is None else "round", ylabel=label(name, 24))
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    return _with_legend(figure)


def effects_figure(conclusion: Conclusion, name: Any) -> Figure:
    """One panel for each input that matters most, on a shared scale."""
    c, ranked = conclusion, list(conclusion.importance[name])[:MOST_PANELS]
    effects = curves(c.campaign.domain, c.X, c.anchors, {name: c.models[name]}, 40)
    lines = [line for n in ranked if len(line := effects[effects["input"] == n])]
    figure, axes = _panels(len(lines), 2.2, sharey=True)
    for ax, line in zip(axes, lines, strict=True):
        axis = c.campaign.domain.encoding.axes[line["input"].iloc[0]]
        if isinstance(line["value"].iloc[0], str):
            line = line.iloc[np.linspace(0, len(line) - 1, min(len(line), MOST_LEVELS)).round()]
            x = _places(ax, line["value"], axis)
            ax.vlines(x, line["low"], line["high"], color=POSTERIOR, alpha=0.18, linewidth=7)
            ax.plot(x, line["mean"], "o", color=POSTERIOR)
        else:
            ax.plot(x := _places(ax, line["value"], axis), line["mean"], color=POSTERIOR)
            ax.fill_between(x, line["low"], line["high"], color=POSTERIOR, alpha=0.18, linewidth=0)
        ax.set_xlabel(label(line["input"].iloc[0], 22))
    ax.fill_between([], [], color=POSTERIOR, alpha=0.18, linewidth=0, label="95% band, true mean")
    figure.supylabel(label(name, 28), fontsize="medium")
    return _with_legend(figure)


def map_figure(conclusion: Conclusion, name: Any) -> Figure | None:
    """The inputs that matter most, together: contours, a mixture's triangle, or a curve a level."""
    c, ranked, best = conclusion, list(conclusion.importance[name]), conclusion.anchors[:1]
    if (values := plane(c.campaign.domain, c.X, best, ranked, c.models[name])) is None:
        return None
    figure, (ax,) = _panels(1, 3.7)
    grid, axes = values.index.to_frame(index=False), c.campaign.domain.encoding.axes
    if labelled := list(grid.select_dtypes(exclude="number")):
        other, table = grid.columns.drop(labelled[0])[0], values.unstack(labelled[0], sort=False)
        first = c.anchors[labelled[0]].drop_duplicates()
        table = table[:MOST_LEVELS] if labelled[1:] else table.sort_index()
        x = _places(ax, table.index, axes[other])
        for level in first[first.isin(table.columns)][:8]:
            known = table[level].notna().to_numpy()
            mark = "o" if labelled[1:] or known.sum() == 1 else None
            ax.plot(x[known], table[level][known], marker=mark, label=_short(level))
        ax.set(xlabel=label(other, 60), ylabel=label(f"predicted {name}"))
        figure.legend(title=label(labelled[0], 20), loc="outside right upper")
        return figure
    points = [rows[list(grid)].to_numpy(dtype=float) for rows in (grid, _some(c.X), best)]
    if grid.shape[1] == 3:
        low, span = grid.min().to_numpy(), np.ptp(points[0], axis=0)
        shares = [((p - low) / span).clip(1e-9) for p in points]
        points = [s / s.sum(axis=1, keepdims=True) @ TRIANGLE for s in shares]
        ax.fill(*TRIANGLE.T, facecolor="none", edgecolor=MUTED)
        for place, part in zip(TRIANGLE * [1, 1.16] - [0, 0.1], grid, strict=True):
            ax.text(*place, label(f"{part} = {grid[part].max():.3g}", 24), ha="center")
        ax.set(aspect=1, xlim=(-0.2, 1.2))
        ax.axis("off")
    else:
        ax.set(xlabel=label(grid.columns[0], 60), ylabel=label(grid.columns[1]))
        ax.set_xscale(**_scale(axes[grid.columns[0]]))
        ax.set_yscale(**_scale(axes[grid.columns[1]]))
    even = points[0] if grid.shape[1] == 3 else grid.rank(method="dense").to_numpy()
    cells, (x, y) = Triangulation(*even.T).triangles, points[0].T
    mesh = Triangulation(x, y, cells, values.isna().to_numpy()[cells].any(axis=1))
    z = values.fillna(values.min())
    figure.colorbar(ax.tricontourf(mesh, z, 10, cmap="viridis"), label=label(f"predicted {name}"))
    if marks := [level for level in _marks(c, name) if z.min() < level < z.max()]:
        ax.tricontour(mesh, z, marks, colors=NEXT, linestyles="--")
        ax.plot([], [], color=NEXT, linestyle="--", label="limit or aim")
    ax.scatter(*points[1].T, s=16, c=OBSERVED, ec="white", lw=0.5, clip_on=False, label="tested")
    ax.scatter(*points[2].T, clip_on=False, label="the choice", **CHOICE)
    return _with_legend(figure)


def front_figure(conclusion: Conclusion) -> Figure:
    """The first two targets against each other: the results, and the trade-offs with intervals."""
    figure, (ax,) = _panels(1, 3.5)
    names, offers = conclusion.targets[:2], [conclusion.adopted, *conclusion.alternatives]
    results = _some(conclusion.Y)[names].to_numpy().T
    ax.scatter(*results, s=12, color=OBSERVED, alpha=0.45, label="result")
    ends = [[[o["outcomes"][n][k] for o in offers] for n in names] for k in ("mean", "low", "high")]
    mean, low, high = np.array(ends)
    across, up = np.stack([mean - low, high - mean], axis=1)
    ax.errorbar(*mean, up, across, "o", color=POSTERIOR, lw=1, label="true means, 95% intervals")
    ax.scatter(*mean[:, 0], label="the choice", **CHOICE)
    for number, place in enumerate(mean.T[1:], 2):
        ax.annotate(str(number), place, (4, 4), textcoords="offset points", color=POSTERIOR)
    ax.set(xlabel=label(names[0], 60), ylabel=label(names[1]))
    return _with_legend(figure)


def _panels(n: int, height: float, **sharing: Any) -> tuple[Figure, list[Any]]:
    across = 2 if n == 4 else min(n, 3)
    figure = Figure((WIDTH, 0.6 + height * math.ceil(n / across)), layout="constrained")
    axes = figure.subplots(math.ceil(n / across), across, squeeze=False, **sharing).ravel()
    for ax in axes[n:]:
        ax.remove()
    return figure, list(axes[:n])


def _with_legend(figure: Figure) -> Figure:
    marks = {m.get_label(): m for ax in figure.axes for m in ax.get_legend_handles_labels()[0]}
    figure.legend(handles=marks.values(), loc="outside lower center", ncols=3, columnspacing=1)
    return figure


def _places(ax: Any, values: Any, axis: Any) -> Any:
    """Where numbers or levels go along the x axis, which is made ready for them."""
    if not isinstance(next(iter(values)), str):
        ax.set_xscale(**_scale(axis))
        return np.asarray(values, dtype=float)
    names = list(map(_short, values))
    tilt = 90 if len(names) > 6 else 40 * (len(names) * max(map(len, names)) > 20)
    anchor = {"ha": "right", "va": "center", "rotation_mode": "anchor"} if tilt else {}
    ax.set_xticks(range(len(names)), names, rotation=tilt, fontsize=9, **anchor)
    ax.set_xlim(-0.5, len(names) - 0.5)
    return np.arange(len(names))


def _short(level: str) -> str:
    return label(level if len(level) <= 16 else f"{level[:8]}…{level[-7:]}")


def _scale(axis: Any) -> dict[str, Any]:
    """Matplotlib's scale for the model's `Axis`."""
    if axis.least:
        return {"value": "symlog", "linthresh": axis.least}
    return {"value": "log" if axis.log else "linear"}


def _some(rows: Any) -> Any:
    return rows.sample(MOST_POINTS, random_state=0) if len(rows) > MOST_POINTS else rows


def _marks(conclusion: Conclusion, name: Any) -> list[float]:
    goal = conclusion.campaign.goals.goal(name)
    return sorted({v for v in goal[:3] if isinstance(v, float) and np.isfinite(v)})
