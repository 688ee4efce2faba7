"""What one cell means: a number, a label, a gap or a failed run."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import pandas as pd

Row = tuple[int, list[Any]]  # its number as a spreadsheet shows it, and its cells

FAILED = {"failed", "fail", "failure"}
# In a column of labels, "None", "Na" and "-" can be levels, so fewer spellings mean a gap there.
NO_LABEL = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "?", "\\N"}
NO_RESULT = {word.casefold() for word in NO_LABEL} | {
    *("missing", "pending", "tbd", "n.a.", "n.a", "#n/d", "-", "--", "---", "–", "—", "."),
}
# As a result, each of these may mean "too little to measure", which is often the best result.
NO_NUMBER = NO_RESULT | {"none", "nil", "nd", "n.d.", "n/d"}
FORMULA = ("=", "+", "-", "@")  # a spreadsheet runs text that starts with one of these

_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff\xad]")
_PLAIN = str.maketrans("−–．，－＋％", "--.,-+%")
_GROUPED = r"(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)"
_NUMBER = r"[+-]?(?:" + _GROUPED + r"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
_SPELLINGS = {
    ".": re.compile(_NUMBER.format(mark=".", group=",")),
    ",": re.compile(_NUMBER.format(mark=",", group=".")),
}
_FOR_PYTHON = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


@dataclass(frozen=True)
class Uncalculated:
    """A workbook's formula that has no saved value. It is not an empty cell."""

    formula: str

    def __str__(self) -> str:
        return self.formula


class Merged:
    """Marks a copy of the cell above, which is merged over this one. It is no new result."""


class MergedText(Merged, str):
    pass


class MergedNumber(Merged, float):
    pass


def tidy(cell: object) -> str:
    """A cell as text, without stray or invisible spaces. 3.0 is "3", and a gap is ""."""
    if isinstance(cell, str):
        if not cell.isascii():
            cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
        return " ".join(cell.split())
    if pd.isna(cell) is True:
        return ""
    return str(cell).removesuffix(".0").removesuffix(" 00:00:00")


def plain(number: float, digits: int = 4) -> str:
    """So many significant digits, with no exponent unless the number is very large or small."""
    rounded = float(f"{number:.{digits}g}")
    return f"{rounded:.12g}" if abs(rounded) >= 1e-4 else f"{rounded:.{digits}g}"


def is_number(cell: object) -> bool:
    """Whether the cell holds a number as such, and not as text."""
    return isinstance(cell, Real) and not isinstance(cell, bool) and not math.isnan(cell)


def readings(text: str) -> dict[str, float]:
    """The number that ``text`` spells under each decimal mark that fits. "30%" is 30."""
    text = text.translate(_PLAIN).removesuffix("%").strip()
    return {
        mark: float(text.translate(_FOR_PYTHON[mark]))
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }


def decimal_marks(cells: Iterable[object]) -> set[str]:
    """The decimal marks that some cell proves to be in use: "1,5" does, and "1,500" doesn't."""
    found = (readings(tidy(cell)) for cell in set(cells) if isinstance(cell, str))
    return {mark for reading in found if len(reading) == 1 for mark in reading}
