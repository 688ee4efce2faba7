"""Result tables: shown on the page, saved as CSV, or set beside published figures."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import pandas as pd

from surrolab.output.markup import badge, literal, pipe_table, reference
from surrolab.page.records import emit, is_simulated, markdown, one_line, with_gaps
from surrolab.tables.cells import FORMULA, readings

Format = str | Callable[[Any], str]


def table(
    name: str,
    frame: pd.DataFrame,
    *,
    caption: str,
    formats: Mapping[str, Format] | None = None,
    headers: Mapping[str, str] | None = None,
    show: pd.DataFrame | None = None,
    simulated: bool | None = None,
) -> None:
    """Show a numbered table, and save ``frame`` unrounded as ``results/<chapter>/<name>.csv``.

    ``show`` is a shorter frame to display in its place. ``headers`` gives a column a heading in
    Markdown. ``formats`` gives it a format such as ``".1%"``, or a function that returns Markdown.
    All other text appears as typed.
    """
    view = _flat(frame if show is None else show)
    header = [(headers or {}).get(column, literal(column)) for column in view.columns]
    styles = [(formats or {}).get(column) for column in view.columns]
    rows = [list(map(_cell, row, styles)) for row in view.itertuples(index=False)]
    right = [dtype.kind in "iuf" for dtype in view.dtypes]
    _show("table", name, frame, pipe_table(header, rows, right), caption, simulated)


def save(name: str, frame: pd.DataFrame, *, caption: str, simulated: bool | None = None) -> None:
    """Save a table that is too long to show, and offer it for download."""
    _show("download", name, frame, "", caption, simulated)


@dataclass(frozen=True)
class Row:
    """A published figure and ours.

    They agree if they differ by ``tolerance`` at most or, for text, are equal; ``agrees`` replaces
    that rule. ``quantity`` and ``note`` are Markdown.
    """

    quantity: str
    published: float | str
    ours: float | str
    tolerance: float = 0.0
    format: Format | None = None
    note: str = ""
    agrees: bool | None = None

    def verdict(self) -> str:
        if self.agrees is not None:
            same = self.agrees
        elif isinstance(self.published, str) or isinstance(self.ours, str):
            same = self.published == self.ours
        else:
            same = abs(self.ours - self.published) <= self.tolerance
        return "agrees" if same else "differs"


def published(name: str, rows: Sequence[Row], *, caption: str, show: bool = True) -> None:
    """Set published figures beside ours, here (if ``show``) and on the reproduction page.

    On simulated data ours are withheld, and every verdict is "not comparable".
    """
    if simulated := is_simulated():
        rows = [replace(row, ours=math.nan, tolerance=0.0, note="") for row in rows]
    verdicts = ["not comparable" if simulated else row.verdict() for row in rows]
    cells = [["Quantity", "Published", "Ours", "Verdict", "Note"]]
    for row, verdict in zip(rows, verdicts, strict=True):
        judged = badge(verdict)
        if row.tolerance and row.agrees is None:
            side = "within" if verdict == "agrees" else "by over"
            judged += f" ({side} {_cell(row.tolerance, row.format)})"
        values = [_cell(value, row.format) for value in (row.published, row.ours)]
        cells.append([row.quantity, *values, judged, one_line(row.note)])
    width = 5 if any(row.note for row in rows) else 4
    header, *body = (line[:width] for line in cells)
    text = pipe_table(header, body, [False, True, True, False, False][:width])
    frame = pd.DataFrame(map(vars, rows)).drop(columns=["format", "agrees"])
    frame.insert(4, "verdict", verdicts)
    _show("published", name, frame, text, caption, None, show=show, verdicts=verdicts)


@dataclass(frozen=True)
class Conclusion:
    """What a source concludes, at its own strength, and what we ``found``; both are Markdown.

    It ``held`` if our evidence supports it, and did not replicate if our evidence has
    ``contradicted`` it. Otherwise it is not shown. ``see`` is the label of that evidence.
    """

    statement: str
    found: str
    held: object
    contradicted: object = False
    see: str | None = None

    def verdict(self) -> str:
        return "held" if self.held else "did not replicate" if self.contradicted else "not shown"


def conclusions(
    name: str,
    rows: Sequence[Conclusion],
    *,
    source: str,
    caption: str,
    show: bool = True,
    simulated: bool | None = None,
) -> None:
    """Give a verdict on each conclusion of ``source``, here (if ``show``) and on the
    reproduction page. On simulated data every verdict is "not comparable".
    """
    saved, cells = [], []
    for row in rows:
        statement, found = one_line(row.statement), with_gaps(one_line(row.found))
        verdict, link = row.verdict(), f" ({reference(row.see)})" if row.see else ""
        if is_simulated(simulated):
            verdict, found, link = "not comparable", "", ""
        saved.append({"conclusion": statement, "verdict": verdict, "found": found})
        cells.append([statement, badge(verdict), found + link])
    text = pipe_table(["Conclusion", "Verdict", "What we find"], cells)
    fields = {"source": source, "verdicts": [row["verdict"] for row in saved], "show": show}
    _show("published", name, pd.DataFrame(saved), text, caption, simulated, **fields)


def _show(
    kind: str,
    name: str,
    frame: pd.DataFrame,
    text: str,
    caption: str,
    simulated: bool | None,
    **fields: Any,
) -> None:
    caption, mark = one_line(caption), is_simulated(simulated)
    title = "**Simulated data.** " * mark + caption
    shown = markdown(f"{title}\n\n{text}") if text and fields.get("show", True) else None
    csv = _csv(frame, mark)
    emit(kind, shown, name=name, caption=caption, text=text, csv=csv, simulated=mark, **fields)


def _csv(frame: pd.DataFrame, simulated: bool) -> str:
    """The file to download. Without its byte-order mark, Excel would not read it as UTF-8."""
    frame = _flat(frame).map(_inert).rename(columns=_inert)
    if simulated:  # in every row, so that it survives copying, sorting and joining
        frame.insert(frame.shape[1], "data_source", "SIMULATED", allow_duplicates=True)
    return "\ufeff" + frame.to_csv(index=False, lineterminator="\n")


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn a meaningful index into columns, and several levels of headings into one."""
    if isinstance(frame.columns, pd.MultiIndex):
        frame = frame.set_axis([", ".join(map(str, levels)) for levels in frame.columns], axis=1)
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        names = [name or "" for name in frame.index.names]
        return frame.reset_index(names=names, allow_duplicates=True)
    return frame


def _inert(cell: Any) -> Any:
    """Keep a spreadsheet from running text as a formula."""
    runs = isinstance(cell, str) and cell.lstrip().startswith(FORMULA) and not readings(cell)
    return f"'{cell}" if runs else cell


def _cell(value: Any, style: Format | None) -> str:
    if pd.isna(value) is True:
        return "–"
    if callable(style):
        return style(value)
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if not isinstance(value, Real):
        return literal(value)
    if math.isinf(value):
        return "∞" if float(value) > 0 else "−∞"
    if style is None:
        style = ",.0f" if isinstance(value, Integral) or 100 <= abs(float(value)) < 1e7 else ".3g"
    digits, _, power = format(value, style).replace("-", "−").partition("e")
    if not digits.strip("−0.%"):  # a value that rounds to zero has no sign
        digits = digits.removeprefix("−")
    return f"{digits}\u00a0×\u00a010<sup>{_power(power)}</sup>" if power else digits


def _power(exponent: str) -> str:
    return "−" * exponent.startswith("−") + str(int(exponent[1:]))
