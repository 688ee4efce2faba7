"""From a user's frame and column names to experiments that a model can take."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from surrolab.arrays import Array
from surrolab.gp.inference import check_size
from surrolab.tables.cells import Uncalculated, tidy
from surrolab.tables.columns import holds_numbers, labels, numbers
from surrolab.tables.names import Names, as_list, find_column, listing, loose, rows_named
from surrolab.tables.outcomes import counted, error_columns, read_outcome, result_columns, stacked
from surrolab.tables.rows import Absent, absent_inputs, no_experiments, slips

MAX_RESULTS = 100_000
MAX_LEVELS = 100
ROUND = "round"
DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4}")
FOR_INPUT = (
    "Correct it, keeping units in the header. If the column holds labels, "
    "declare it with --categorical (in Python, the category dtype)."
)


@dataclass(frozen=True)
class Experiments:
    """The usable rows of a table, under the table's own index and column names.

    A row with replicates side by side appears once for each.

    Attributes
    ----------
    X
        The inputs, with no gaps: floats, or text (dtype object) for categories.
    Y
        The outcomes: floats, NaN where there is no result.
    failed
        Whether an outcome of the row says "failed".
    group, block
        The labels of the group column and of the block column, if there is one.
    notes
        Sentences for the user on what was dropped or looks wrong.
    censored, error
        Like Y: −1 for "<v", 1 for ">v" and otherwise 0; and each standard error, or NaN.
    round
        The numbers in a column called "round", if there is one.
    absent
        Inputs that do not apply to a level. X holds 0 there, or the label "none".
    counts
        For each outcome, how many results were read as what.
    rows
        Each row's position in the table.
    """

    X: pd.DataFrame
    Y: pd.DataFrame
    failed: Array
    group: pd.Series | None
    notes: tuple[str, ...]
    censored: pd.DataFrame
    error: pd.DataFrame
    block: pd.Series | None
    round: pd.Series | None
    absent: Sequence[Absent]
    counts: str
    rows: Array

    @property
    def measured(self) -> Array:
        """Whether each row has a result for some outcome."""
        return self.Y.notna().any(axis=1).to_numpy()

    @property
    def pending(self) -> Array:
        """Whether the row has no result yet."""
        return ~self.measured & ~self.failed

    def summary(self) -> str:
        """How many rows were read, and each outcome's results as what."""
        return self.counts


def experiments(
    frame: pd.DataFrame,
    inputs: Names,
    outcomes: Names = None,
    group: str | None = None,
    *,
    categorical: Names = None,
    block: str | Literal[False] | None = None,
    error: Names | Mapping[Any, Any] = None,
    trusted: Mapping[Any, Sequence[float]] | None = None,
) -> Experiments:
    """Find the named columns and read their cells, or say which cell can't be read.

    An input is categorical if it holds no number, has the category dtype, or is named in
    ``categorical``. ``block`` is by default a column called "round". ``error`` names columns of
    standard errors, as ``"outcome=column"`` if there are several outcomes. Rows that lack an input,
    rows of units or totals, and rows with an input far beyond the others and beyond its
    ``trusted`` bounds are dropped and noted.
    """
    check_frame(frame)
    x_names = [find_column(frame, name) for name in as_list(inputs)]
    as_labels = [find_column(frame, name) for name in as_list(categorical)]
    found = [result_columns(frame, name) for name in as_list(outcomes)]
    _check_roles(x_names, [name for name, _ in found])
    places, notes = dict(found), list(frame.attrs.get("hidden", ()))
    if places and len(frame) > MAX_RESULTS:
        raise ValueError(f"The table has {len(frame):,} rows; the limit is {MAX_RESULTS:,}.")
    x_places = [frame.columns.get_loc(name) for name in x_names]
    y_places = [j for own in places.values() for j in own]
    reasons = no_experiments(frame, x_places, y_places)
    notes += [note for why, odd in reasons.items() for note in _dropped(frame[odd], why)]
    positions = np.flatnonzero(~np.any(list(reasons.values()), axis=0))
    frame = frame.iloc[positions]
    for j in x_places + y_places:
        _check_calculated(frame.iloc[:, j])

    X, absent = _inputs(frame, x_names, as_labels, notes)
    keep = _usable(X, (trusted or {}) if places else None, notes)
    frame, X, positions = frame[keep], X[keep], positions[keep]
    for name in X.columns[X.dtypes == "object"]:
        notes += _check_levels(X[name])

    errors = error_columns(frame, places, error)
    cells = {n: read_outcome(frame, n, own, errors.get(n), notes) for n, own in places.items()}
    rows, told = stacked(cells, X, notes)
    frame, X, done = frame.iloc[rows], X.iloc[rows], told["value"].notna().any(axis=1).to_numpy()
    check_size(len(X[done].drop_duplicates()))

    rounds = next((frame[n] for n in frame if loose(n) == ROUND and n not in [*X, *places]), None)
    if block and find_column(frame, block) in [*X, *places]:
        raise ValueError(f"{block!r} can't be an outcome or an input and the block too.")
    return Experiments(
        X=X,
        Y=told["value"],
        censored=told["censored"].fillna(0),
        error=told["error"],
        failed=told["failed"].any(axis=1).to_numpy(),
        group=None if group is None else _labelled(frame[find_column(frame, group)], done),
        block=_blocks(frame, block, rounds, done),
        round=None if rounds is None else _numbered(rounds),
        absent=absent,
        rows=positions[rows],
        notes=tuple(notes),
        counts=counted(cells, len(positions)),
    )


def check_frame(frame: object) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(
            f"Expected a pandas DataFrame, not {type(frame).__name__}. "
            "`surrolab.tables.read_table` reads one from a file."
        )


def _check_roles(inputs: list[Any], outcomes: list[Any]) -> None:
    if not inputs:
        raise ValueError("Name at least one input column.")
    for name in inputs + outcomes:
        if name in inputs and name in outcomes:
            raise ValueError(f"{name!r} is named as an input and as an outcome; it can't be both.")
        if (inputs + outcomes).count(name) > 1:
            raise ValueError(f"The column {name!r} is named twice.")


def _check_calculated(column: pd.Series) -> None:
    for row, cell in column.items():
        if isinstance(cell, Uncalculated):
            raise ValueError(
                f"Row {row}, column {column.name!r}: the formula {cell.formula!r} has never been "
                "calculated. Open the workbook in a spreadsheet program and save it."
            )


def _inputs(
    frame: pd.DataFrame, names: list[Any], as_labels: list[Any], notes: list[str]
) -> tuple[pd.DataFrame, list[Absent]]:
    """The inputs as numbers or labels, filled in where they do not apply."""
    columns = [
        numbers(frame[name], frame.attrs, FOR_INPUT)
        if name not in as_labels and holds_numbers(frame[name])
        else labels(frame[name])
        for name in names
    ]
    X = pd.concat([column.reset_index(drop=True) for column in columns], axis=1)
    if len(X) and (empty := list(X.columns[X.isna().all()])):
        raise ValueError(f"No row has a value for the input {listing(empty)}.")
    for label, level, name in (absent := absent_inputs(X)):
        rows = X[name].isna() & ((X[label] == level) | (label == name))
        X[name] = X[name].mask(rows, "none" if X[name].dtype == object else 0.0)
        where = "it is empty" if label == name else f"{label!r} is {tidy(level)!r}"
        notes += [f"{name!r} does not apply where {where}."] * bool(rows.any())
    return X.set_axis(frame.index), absent


def _usable(X: pd.DataFrame, trusted: Mapping[Any, Any] | None, notes: list[str]) -> Array:
    """Which rows have every input and, unless ``trusted`` is None, no slip of the finger."""
    keep = X.notna().all(axis=1).to_numpy(copy=True)
    lacking = f"with no value for an input ({listing(X.columns[X.isna().any()])})"
    if (~keep).sum() >= max(keep.sum(), 3):
        raise ValueError(
            f"There are too many rows {lacking}: {rows_named(X.index[~keep])}. "
            "Write 0 where none was used, and repeat the value where it is the same as above."
        )
    notes += _dropped(X[~keep], lacking)
    settings = X[keep].drop_duplicates().select_dtypes("number")
    for name in settings if trusted is not None else ():
        for value in slips(settings[name].to_numpy(), (trusted or {}).get(name, ())):
            rows = (X[name] == value).to_numpy()
            notes.append(
                f"Left out {rows_named(X.index[rows])}: {name!r} is {value:.10g}, far from every "
                "other value. Correct it or, if it is right, declare its range (--space)."
            )
            keep &= ~rows
    return keep


def _check_levels(column: pd.Series) -> list[str]:
    levels = column.unique()
    if len(levels) > MAX_LEVELS:
        raise ValueError(
            f"The input {column.name!r} has {len(levels):,} different labels; the limit is "
            f"{MAX_LEVELS}. Is it an identifier, or numbers with their unit?"
        )
    spellings: dict[str, list[str]] = {}
    for level in levels:
        spellings.setdefault(loose(level).rstrip(".,;"), []).append(level)
    dates = (
        f"{column.name!r} holds dates, so each is a level that may be proposed again. "
        "To allow for drift between days, name it with --block in place of -x."
    )
    return [dates] * any(map(DATE.match, levels)) + [
        f"In {column.name!r}, {listing(twins)} are read as different levels. "
        "If they are one, spell them alike."
        for twins in spellings.values()
        if len(twins) > 1
    ]


def _labelled(column: pd.Series, needed: Array, role: str = "group") -> pd.Series:
    _check_calculated(column)
    found = labels(column)
    if (lost := found.isna().to_numpy() & needed).any():
        row = found.index[lost][0]
        raise ValueError(f"Row {row}, column {column.name!r}: a result needs its {role}.")
    return found


def _blocks(frame: pd.DataFrame, name: Any, rounds: Any, done: Array) -> pd.Series | None:
    """Each row's block. Rows from before the column was begun form a block of their own."""
    if name is False or (name is None and rounds is None):
        return None
    column = rounds if name is None else frame[find_column(frame, name)]
    begun = labels(column).notna().cummax().to_numpy(dtype=bool)
    return _labelled(column, done & begun & (name is not None), "block").fillna("(none)")


def _numbered(rounds: pd.Series) -> pd.Series | None:
    """The number in each label. Rows without one came first."""
    found = labels(rounds).str.extract(r"(\d+)")[0].astype(float)
    return found.fillna(found.min() - 1) if found.notna().any() else None


def _dropped(rows: pd.DataFrame, reason: str) -> list[str]:
    n = len(rows)
    return [f"Dropped {n} row{'s' * (n > 1)} {reason}: {rows_named(rows.index)}."] * (n > 0)
