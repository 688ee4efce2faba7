"""What a campaign tells its user, in the terminal, the report and the book: tables and notes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import bdtr
from tqdm import tqdm

from surrolab.arrays import Array
from surrolab.campaign.goals import Limit
from surrolab.campaign.sheets import BEATING, KEEPING, columns_of
from surrolab.space.inputs import decimals
from surrolab.tables.cells import is_number, plain, tidy
from surrolab.tables.columns import numbers
from surrolab.tables.names import listing
from surrolab.validation.table import offsets, suspects

if TYPE_CHECKING:
    from surrolab.campaign.rounds import Campaign

LEGEND = (
    "Brackets hold the 95% interval of one new measurement. Chances concern a setting's true "
    "mean, and are only as good as the model."
)
FEWEST = 3  # measured settings; with fewer, proposals fill the space
NEXT_DOOR = 0.03  # of every input's range
NO_CHANCE = 0.02


def readable(table: pd.DataFrame, targets: int = 1) -> pd.DataFrame:
    """A table from `Campaign` as text, with each interval beside its prediction.

    With several ``targets``, the chance to beat the best is named for what it then is.
    """
    text = table.astype(object).map(lambda cell: f"{cell:.10g}" if is_number(cell) else tidy(cell))
    for name in table:
        predicted, low, high = columns_of(str(name).removesuffix(" predicted"))
        if name == predicted and low in table and table[predicted].notna().all():
            numbers = table[[predicted, low, high]].to_numpy()
            text[predicted] = [
                "{1:.{0}f} ({2:.{0}f} to {3:.{0}f})".format(max(decimals(*row), 0), *row)
                for row in numbers
            ]
            text = text.drop(columns=[low, high])
        if name in (BEATING, KEEPING):
            text[name] = table[name].map(_chance)
    text = text.rename(columns={BEATING: "chance to extend front"} if targets > 1 else {})
    return text.loc[:, (text != "").any()]


def verdicts(campaign: Campaign) -> Iterator[str]:
    """One line for each modelled outcome, on how well its held-out settings were predicted."""
    for name in tqdm(campaign.models, "Validating", leave=False, disable=None):
        try:
            check = campaign.validate(name)
        except ValueError:
            yield f"Verdict on {name}: can't tell. It has too few results to validate."
        else:
            yield (
                f"Verdict on {name}: {check.verdict}. Held-out error {plain(check.mae, 3)}, "
                f"against {plain(check.baseline_mae, 3)} for the average."
            )


def upright(text: pd.DataFrame) -> pd.DataFrame:
    """A `readable` table with one setting to a column, which fits a page however wide it was."""
    return text.set_axis([f"No. {k + 1}" for k in range(len(text))]).T.reset_index(names="Column")


def _chance(p: float) -> str:
    return "" if pd.isna(p) else "<1%" if p < 0.005 else ">99%" if p > 0.995 else f"{p:.0%}"


def on_suspects(campaign: Campaign) -> Iterator[str]:
    for name, model in campaign.models.items():
        yield from suspects(model, campaign.data.Y[name].dropna())


def on_models(campaign: Campaign) -> Iterator[str]:
    """Suspect results and blocks; and whether there is too little to go by."""
    yield from on_suspects(campaign)
    for model in campaign.models.values():
        yield from offsets(model, campaign.data)
    design = "any proposals are a starting design, spread over the choices."
    if campaign.starting:
        yield f"With results for fewer than {FEWEST} settings, {design}"
    elif campaign.flat:
        yield f"Every setting has given the same result, so {design}"


def on_predictions(campaign: Campaign) -> Iterator[str]:
    """How the predictions in returned sheets fared against the results entered beside them."""
    data, table = campaign.data, campaign.table
    for name in campaign.models:
        try:
            cells = (table[column].iloc[data.rows] for column in columns_of(name))
            predicted, low, high = (numbers(each, table.attrs).to_numpy() for each in cells)
        except (KeyError, ValueError):  # there are none, or they were typed over
            continue
        y, side = data.Y[name].to_numpy(), data.censored[name].to_numpy()
        miss = np.where(side * (predicted - y) > 0, 0, abs(y - predicted))
        if n := (both := ~np.isnan(y + predicted + low + high)).sum():
            inside = (((low <= y) | (side > 0)) & ((y <= high) | (side < 0)))[both].sum()
            few = bdtr(inside, n, 0.95) < 0.02
            doubt = ", which is too few: trust the intervals less" if few else ""
            yield (
                f"Earlier predictions of {name} were off by {plain(miss[both].mean(), 2)} "
                f"on average. Their 95% intervals held {inside} of {n} results{doubt}."
            )


def on_proposals(campaign: Campaign, U: Array, batch: int) -> Iterator[str]:
    """Bounds that cut their intervals, and what those with no plain use are for."""
    if len(U) < batch:
        yield f"The choices are exhausted after {len(U)} of {batch} proposals."
    if campaign.starting or campaign.flat:
        return
    if not len(campaign.optimizer.leaders()):
        yield "No measured setting is estimated to keep the limits, so the proposals seek one."
    for name, model in campaign.models.items():
        if name not in campaign.goals.bounds and np.isin(model.interval(U), model.bounds_).any():
            yield (
                f"Predictions keep {Limit(*model.bounds_).describe(name)}, as the results suggest. "
                f'If that is wrong, say --bounds "{name}=none", or give others.'
            )
    measured, chance = campaign.optimizer.U, campaign.optimizer.chances(U)[1]
    beside = cdist(U, measured, "chebyshev").min(axis=1) < NEXT_DOOR
    for chosen, purpose in (
        (beside, "next door to a measured setting, to check its result and to fine-tune it"),
        (
            ~beside & (chance < NO_CHANCE),
            f"under a {NO_CHANCE:.0%} chance, to explore in case the model is wrong; "
            "the first to drop if runs are dear",
        ),
    ):
        if len(places := np.flatnonzero(chosen) + 1):
            yield f"Proposal{'s' * (len(places) > 1)} {listing(places, 12)}: {purpose}."
