"""What a column holds: numbers or labels. A cell that doesn't fit is an error, with its place."""

import math
import re
from collections.abc import Collection, Mapping
from datetime import date, time, timedelta
from typing import Any

import numpy as np
import pandas as pd

from surrolab.tables.cells import NO_LABEL, NO_NUMBER, is_number, readings, tidy
from surrolab.tables.names import rows_named

WITH_UNIT = re.compile(
    r"[$€£] ?\d[\d., ]*|[<>~≤≥≈]? ?-?\d[\d.,]*( [^\d\s]{1,6}| ?[°º]\w?| ?[$€£])?"
)


def labels(column: pd.Series) -> pd.Series:
    """The column as text, with NaN in its gaps."""
    text = column.astype(object).map(tidy).astype(object)
    return text.mask(text.isin(NO_LABEL))


def holds_numbers(column: pd.Series) -> bool:
    """Whether any cell is a quantity. One is enough, so a stray word never makes categories."""
    return not isinstance(column.dtype, pd.CategoricalDtype) and any(
        isinstance(cell, time | timedelta) or _readings(cell) or WITH_UNIT.fullmatch(tidy(cell))
        for cell in column.unique()
    )


def numbers(
    column: pd.Series,
    style: Mapping[Any, Any],
    advice: str = "Correct it, or leave it empty.",
    gaps: Collection[str] = NO_NUMBER,
) -> pd.Series:
    """The column as floats, with NaN where it has one of the words for ``gaps``.

    ``style`` is what `read_table` learnt of the file's decimal marks, and ``advice`` ends the
    message about a cell that is no number.
    """
    if column.dtype.kind in "fiub" and not np.isinf(values := column.astype(float)).any():
        return values
    cells = column.astype(object).where(column.notna(), "")

    def refuse(bad: list[Any], reason: str, advice: str) -> ValueError:
        first, *more = cells.index[cells.isin(bad)]
        reason += f" (see also {rows_named(more)})" if more else ""
        place = f"Row {first}, column {column.name!r}"
        return ValueError(f"{place}: {tidy(bad[0])!r} {reason}. {advice}")

    found = {cell: _readings(cell) for cell in cells.unique() if tidy(cell).casefold() not in gaps}
    if bad := [cell for cell in found if isinstance(cell, date | time | timedelta)]:
        raise refuse(bad, "is a date or a time", "Format the cell as a number and retype it.")
    if bad := [cell for cell, ways in found.items() if not ways]:
        raise refuse(bad, "is not a number", advice)
    written = (ways for cell, ways in found.items() if isinstance(cell, str))
    meaning, own = {}, {mark for ways in written if len(ways) == 1 for mark in ways}
    for cell, ways in found.items():
        mark = min(ways) if len(set(ways.values())) == 1 else _likely_mark(cell, own, style)
        if mark is None:
            advice = "Give the decimal mark: --decimal . or --decimal ,"
            raise refuse([cell], f"could be {ways['.']:g} or {ways[',']:g}", advice)
        meaning[cell] = ways[mark]
    percent = {cell for cell in meaning if "%" in str(cell)}
    fractions = [cell for cell in meaning if cell not in percent and 0 < meaning[cell] < 1]
    if fractions and percent and min(meaning[cell] or 1 for cell in percent) >= 1:
        raise refuse(fractions, "stands among percentages", "Write it with a % sign too.")
    return cells.map(meaning).astype(float)


def _readings(cell: Any) -> dict[str, float]:
    ways = {".": float(cell)} if is_number(cell) else readings(tidy(cell))
    return {mark: number for mark, number in ways.items() if math.isfinite(number)}


def _likely_mark(cell: str, in_column: set[str], style: Mapping[Any, Any]) -> str | None:
    """The decimal mark of a cell such as 1,234, if it was given or the cells around show it."""
    if style.get("decimal") or in_column:
        return style.get("decimal") or (min(in_column) if len(in_column) == 1 else None)
    written = "." if "." in cell else ","
    return written if (style.get("marks") or {"."}) == {written} else None
