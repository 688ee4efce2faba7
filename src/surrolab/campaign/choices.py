"""What a campaign may choose from, matched to the user's table by name and by kind."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from surrolab.arrays import Array
from surrolab.campaign.goals import Goals
from surrolab.campaign.ranges import settable_space
from surrolab.campaign.relations import find_relations
from surrolab.space import Candidates, Space
from surrolab.space.constraints import Constraint
from surrolab.space.encoding import Order
from surrolab.space.inputs import Categories, Input, Range, Values
from surrolab.tables import Experiments, experiments, find_column
from surrolab.tables.cells import tidy
from surrolab.tables.columns import numbers
from surrolab.tables.names import listing, loose, rows_named
from surrolab.tables.outcomes import has_column, result_columns

Orders = Mapping[Any, Order]


def from_space(
    space: Space | None, data: Experiments, goals: Goals, orders: Orders, notes: list[str]
) -> tuple[Space, Any]:
    """The declared space within the limits, completed from the table; and any loose tie."""
    X, declared = data.X, dict[Any, Input]()
    for name, given in space.inputs.items() if space else ():
        if not has_column(X, name):
            raise ValueError(f"The space's {name!r} is not one of the inputs {listing(X, 60)}.")
        column = X[find_column(X, name)]
        declared[column.name] = _as_in_table(given, column)
    rules = renamed(space.rules if space else (), X)
    for label, level, name in data.absent:
        if label != name and (rows := (X[label] == level).to_numpy()).any():
            value, kind = X[name][rows].iloc[0], declared.get(name)  # any allowed value will do
            if isinstance(kind, Categories):
                value = value if value in kind.levels else kind.levels[0]
            elif kind:
                value = kind.snap(np.array([max(value, kind.axis.low)]))[0]
            X.loc[rows, name], text = value, f"no {name} if {label} == {tidy(level)}"
            rules.append(Constraint({name: 1.0}, value, value, text, (label, level)))
    found, tie = find_relations(X.drop(columns=list(declared)), notes)
    declared = {name: Categories(order) for name, order in orders.items()} | declared
    for name, limit in goals.on_inputs.items():
        words = isinstance(declared.get(name), Categories) or (len(X) and X[name].dtype == object)
        limit = limit.on(name, bool(words))
        rules.append(Constraint({name: 1.0}, *limit, limit.describe(name)))
        if limit.low == limit.high and not words:
            ends = declared.get(name, Range(*limit)).axis
            declared[name] = Range(*limit) if ends[0] <= limit.low <= ends[1] else declared[name]
    return settable_space(X, declared, rules + found), tie


def read_list(frame: pd.DataFrame, inputs: list[Any], labelled: list[Any]) -> Experiments:
    """The candidates' settings, under the table's names."""
    try:
        listed = experiments(frame, inputs, categorical=labelled, block=False)
    except ValueError as error:
        raise ValueError(f"In the candidates: {error}") from None
    return replace(listed, X=listed.X.set_axis(inputs, axis=1))


def from_list(
    frame: Any, listed: Experiments, data: Experiments, goals: Goals, orders: Orders, notes: list
) -> Candidates:
    """The candidates within the limits. Their other columns come along, but for results."""
    X, settings = data.X, listed.X.set_axis(listed.rows)
    for name in X if len(X) and len(settings) else ():
        if X[name].dtype != settings[name].dtype:
            raise ValueError(
                f"{name!r} holds numbers in one of the table and the candidates, and labels in "
                "the other. If they are all labels, declare it with --categorical."
            )
    for name, limit in goals.on_inputs.items():
        within = settings[name].between(*limit.on(name, settings[name].dtype == object))
        if len(settings) and not within.any():
            raise ValueError(f"The limit {limit.describe(name)} leaves no candidate.")
        settings = settings[within]
    settings = settings.astype({n: pd.CategoricalDtype(o, ordered=True) for n, o in orders.items()})
    own = [result_columns(frame, name)[1] for name in goals.outcomes if has_column(frame, name)]
    taken = {loose(name) for name in ["", *X, *frame.columns[list(chain(*own))]]}
    others = frame.loc[:, ~frame.columns.map(loose).isin(taken) & ~frame.columns.duplicated()]
    notes += [f"In the candidates: {note}" for note in listed.notes]
    return Candidates(settings.join(others.reset_index(drop=True)), list(X))


def unoffered(X: pd.DataFrame, domain: Space | Candidates) -> list[str]:
    """Notes on levels that were tried and can't be proposed, since a misspelling looks the same."""
    return [
        f"{name!r} has results for {listing(extra)}, which the choices do not include. "
        "They inform the model and are not proposed."
        for name in domain.encoding.labels
        if (extra := [v for v in X[name].unique() if v not in domain.encoding.axes[name]])
    ]


def filled_columns(candidates: pd.DataFrame, outcomes: list[Any], table: pd.DataFrame) -> list[Any]:
    """The outcomes that the list gives for every candidate, as it may give their cost.

    A list that gives them all is a finished campaign. Then only those that the table lacks count.
    """
    filled = []
    for name in outcomes:
        with suppress(ValueError):
            values = numbers(candidates[find_column(candidates, name)], candidates.attrs)
            filled += [name] if values.notna().all() and values.nunique() > 1 else []
    if len(filled) == len(outcomes):
        filled = [name for name in filled if table.empty or not has_column(table, name)]
    return filled if len(filled) < len(outcomes) else []


def from_column(name: Any, sources: Sequence[Any], domain: Any) -> Callable[[Array], Array]:
    """A known outcome at rows of the cube: its value in the list or, failing that, in the table.

    ``sources`` are those two frames, each with the `Experiments` that were read from it.
    """
    U, values = np.empty((0, domain.dim)), np.empty(0)
    for frame, data in sources:
        own = numbers(frame[find_column(frame, name)].iloc[data.rows], frame.attrs)
        U, values = np.r_[U, domain.encode(data.X)], np.r_[values, own]
    given, first = np.unique(U[~np.isnan(values)], axis=0, return_index=True)
    tree, values = KDTree(given), values[~np.isnan(values)][first]
    if (lost := tree.query(domain.encode(data.X))[0] > 1e-9).any():
        raise ValueError(
            f"The candidates give {name!r}, but not for {rows_named(data.X.index[lost])} of "
            f"the table. Add those settings to the list, or their {name!r} to the table."
        )
    return lambda V: values[tree.query(V)[1]]


def _as_in_table(kind: Input, column: pd.Series) -> Input:
    """The declared input, with its levels as text where the table has labels."""
    if isinstance(kind, Categories):
        return Categories(type(kind.levels)(map(tidy, kind.levels)))
    if column.empty or column.dtype != object:
        return kind
    if not isinstance(kind, Values):
        raise ValueError(
            f"The space gives {column.name!r} a range, but the table holds labels. "
            "Declare them as {categories: [...]}."
        )
    return Categories(tuple(map(tidy, kind.values)))


def renamed(rules: Sequence[Constraint], X: pd.DataFrame) -> list[Constraint]:
    """The rules under X's column names, with any level as text."""
    return [
        rule._replace(
            weights={find_column(X, name): weight for name, weight in rule.weights.items()},
            when=rule.when and (find_column(X, rule.when[0]), tidy(rule.when[1])),
        )
        for rule in rules
    ]
