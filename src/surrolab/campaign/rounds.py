"""One round of a campaign: fit the models, and propose."""

import warnings
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from surrolab.campaign import sheets, wording
from surrolab.campaign.brief import Brief, is_count
from surrolab.campaign.sweeps import curves
from surrolab.gp import AutomaticGP
from surrolab.gp.scaling import varies
from surrolab.loop import Exhausted, Optimizer
from surrolab.tables import find_column
from surrolab.tables.cleaning import check_frame
from surrolab.tables.names import Names
from surrolab.validation import Validation, validate_experiments

MAX_BATCH = 400  # a 384-well plate


class Campaign(Brief):
    """A table of experiments with its goals and choices. Models are fitted when first needed.

    Parameters
    ----------
    frame
        One row an experiment. An empty result is pending, and "failed" is a failed run. Leave it
        out to start from nothing.
    inputs
        The columns that the experimenter sets; by default, those of ``space``.
    minimize, maximize, match
        The targets: a column or several, or for ``match`` such as ``"viscosity=350"``. With
        several, proposals extend the Pareto front.
    limits
        Bounds on outcomes or inputs, such as ``"FCR<=1.8"``; ``"humidity==70"`` fixes an input.
    bounds
        What an outcome can possibly be, as in ``"0<=yield<=120"`` or ``"yield=none"``. By default
        this is inferred.
    space
        A `Space`, its dict of inputs, or the path of its YAML file. An input that it leaves out
        keeps to the range or levels in ``frame``, and to the relations that its rows keep.
    candidates
        In place of a space, a frame of the settings to choose from.
    categorical
        Inputs whose numbers are only labels.
    group
        A column whose equal values `validate` holds out together.
    block
        A column whose values each have an offset; by default "round", and ``False`` for none.
    error
        A column of standard errors, or ``"outcome=column"`` for each of several.
    control
        A setting to run beside the proposals: a dict, ``"additive=none"``, or a label in the table.
    replicates
        How many times each proposal will be run.
    repeat
        Whether a measured setting may be proposed again.
    shortlist
        With one target, aim to beat the k-th best setting, where k is this number or a quarter of
        those measured, if that is less. By default the best; a list has its own rule.
    seed
        Seed of every random choice.

    Attributes
    ----------
    table, data
        The table as it was given, and as it was understood.
    goals
        The targets and limits.
    domain
        The settings to choose from.
    known
        For each outcome that needs no model, its exact value at rows of the domain's cube.
    control
        The control's inputs, as given or as a returned sheet marks it; or None.
    round
        The number of the next round.
    """

    _on_proposals: tuple[str, ...] = ()

    @cached_property
    def optimizer(self) -> Optimizer:
        """The optimiser, told of every result and every pending run."""
        data, goals = self.data, [self.goals.goal(name) for name in self.goals.outcomes]
        optimizer = Optimizer(
            self.domain,
            goals=[goal._replace(known=self.known.get(goal.name)) for goal in goals] or "minimize",
            n_initial=0,
            repeat=self.repeat,
            replicates=self.replicates,
            shortlist=self.shortlist,
            seed=self.seed,
        )
        if (told := ~data.pending).any():
            X, Y, error, side = (t[told] for t in (data.X, data.Y, data.error, data.censored))
            block = None if data.block is None else data.block[told]
            optimizer.tell(X, Y, error=error, censored=side, block=block)
        # A gap among the replicates of a measured setting is no reason to keep away from it.
        done = {row.tobytes() for row in optimizer.U}
        for k, settings in enumerate([self._waiting] + [self.control] * self._with_control):
            U = np.unique(self.domain.encode(settings), axis=0)
            new = [(self.repeat and not k) or row.tobytes() not in done for row in U]
            optimizer.pending = np.concatenate([optimizer.pending, U[np.array(new, dtype=bool)]])
        if self.goals.on_inputs and len(self._contenders):
            optimizer.incumbents = np.unique(self.domain.encode(self._contenders), axis=0)
        return optimizer

    @property
    def models(self) -> dict[Any, AutomaticGP]:
        """The fitted model of each outcome that is not known; none until there are results."""
        pairs = zip(self.goals.outcomes, self.optimizer.models, strict=False)
        return {name: model for name, model in pairs if name not in self.known}

    @property
    def starting(self) -> bool:
        """Whether too few settings have a result for the models to choose by."""
        return len(self.data.X[self.data.measured].drop_duplicates()) < wording.FEWEST

    @property
    def flat(self) -> bool:
        """Whether every setting has given the same results."""
        return not any(varies(self.data.Y[name].dropna().to_numpy()) for name in self.models)

    @property
    def notes(self) -> list[str]:
        """Sentences on whatever the user should check."""
        on_models = [*wording.on_models(self), *wording.on_predictions(self)]
        return [*self._notes, *on_models, *self._on_proposals]

    def propose(self, batch: int | None = None) -> pd.DataFrame:
        """The next settings, as a `sheet`: one by default, or 2d + 2 for d inputs and no rows.

        They count as pending in later calls. If fewer than ``batch`` are left, `notes` says so;
        if none is, this raises `Exhausted`.
        """
        if batch is None:
            batch = 1 if len(self.data.X) else min(2 * self.data.X.shape[1] + 2, MAX_BATCH)
        if not is_count(batch, MAX_BATCH):
            raise ValueError(f"A batch has from 1 to {MAX_BATCH} experiments, not {batch!r}.")
        if self.tie is not None:
            raise ValueError(
                f"In the table, {self.tie!r} follows from the other inputs, and proposals would "
                "break that. Leave it out or, if it can be set freely, declare its range (--space)."
            )
        optimizer = self.optimizer
        if self.starting:
            optimizer.n_initial = len(optimizer.U) + len(optimizer.pending) + batch
        asking = tqdm(optimizer.ask_up_to(batch), "Proposing", batch, False, delay=1, disable=None)
        if not len(chosen := np.array(list(asking))):
            raise Exhausted(
                "The choices are exhausted: every setting has been measured or is pending. "
                "Widen them, or allow replicates with --repeat. If the rows without a result are "
                "the choices, name the table as --candidates too."
            )
        self._on_proposals = tuple(wording.on_proposals(self, chosen, batch))
        return self.sheet(self.domain.decode(chosen))

    def sheet(self, settings: pd.DataFrame, replicates: int | None = None) -> pd.DataFrame:
        """The settings, with an empty column for each outcome and then `predict`'s columns.

        With replicates, a control, a table that numbers its rounds, or no table, it has a row for
        each run, with its ``round`` and ``proposal``. The first two make the order random.
        """
        labels = [str(k + 1) for k in range(len(settings))]
        if self._with_control:
            listed = self.domain.decode(u := self.domain.encode(self.control))
            control = listed if (self.domain.encode(listed) == u).all() else self.control
            settings = pd.concat([settings[(self._encoded(settings) != u).any(axis=1)], control])
            labels = [*labels[: len(settings) - 1], sheets.CONTROL]
        sheet = sheets.to_fill_in(self, settings.reset_index(drop=True))
        if self._with_control and sheets.BEATING in sheet:
            sheet.loc[len(sheet) - 1, sheets.BEATING] = np.nan  # it is not there to win
        if (replicates := replicates or self.replicates) == 1 and not self._numbered:
            return sheet
        return sheets.in_running_order(self, sheet, labels, replicates)

    def predict(self, settings: pd.DataFrame) -> pd.DataFrame:
        """Each outcome's prediction with the 95% interval of one measurement, and the chances.

        The chances concern a setting's true mean, without measurement noise. To beat the best is
        to keep the limits and to improve on `front` in some way.
        """
        check_frame(settings)
        names = sheets.prediction_columns(self.goals)
        predictions = pd.DataFrame(np.nan, settings.index, names)
        if settings.empty or not (self.models or self.known):
            return predictions
        U = self._encoded(settings)
        for name, model in self.models.items():
            values = np.column_stack([model.predict(U), *model.interval(U)])
            predictions[sheets.columns_of(name)] = sheets.rounded(values)
        for name, exact in self.known.items():
            predictions[sheets.columns_of(name)] = [[float(f"{v:.8g}")] * 3 for v in exact(U)]
        chances = self.optimizer.chances(U) if self.models else ()
        for name, chance in zip((sheets.KEEPING, sheets.BEATING), chances, strict=False):
            if name in names:
                predictions[name] = chance.round(3)
        return predictions

    def front(self) -> pd.DataFrame:
        """The best measured settings: those estimated to keep the limits, that no other dominates.

        Each has its number of rows, and each outcome's measured mean beside the model's estimate.
        Where an input is fixed, the measured settings are judged at its value.
        """
        contenders, Y = self._contenders, self.data.Y.copy()
        U, rows = self.domain.encode(contenders), self.domain.encode(self.data.X)
        leaders = self.optimizer.leaders() if self.models else U[:0]
        front = contenders.iloc[[(u == U).all(axis=1).argmax() for u in leaders]].copy()
        members = [(u == rows).all(axis=1) & self.data.measured for u in leaders]
        estimates = self.predict(front)
        front["rows measured"] = [own.sum() for own in members]
        for name, model in self.models.items():
            suspects = np.flatnonzero(Y[name].notna())[~model.kept_]
            Y.iloc[suspects, Y.columns.get_loc(name)] = np.nan
        for name, y in Y.items():
            bounds = self.data.censored[name].to_numpy() != 0  # which have no average
            means = [np.nan if bounds[own].any() else y[own].mean() for own in members]
            front[f"{name} measured"] = [_rounded(mean, y) for mean in means]
            front[f"{name} predicted"] = estimates[f"{name} predicted"].to_numpy()
        return front

    def validate(self, outcome: str) -> Validation:
        """Grouped cross-validation of the model that makes this outcome's predictions."""
        if (name := find_column(self.data.Y, outcome)) in self.known:
            raise ValueError(f"{name} is known exactly, so it has no model to validate.")
        if name not in self._checks:
            self._checks[name] = validate_experiments(
                self.data, name, self.domain.encoding, seed=self.seed, fitted=self.models.get(name)
            )
        return self._checks[name]

    def effects(self, n: int = 60) -> pd.DataFrame:
        """Each outcome's latent ``mean``, ``sd``, ``low`` and ``high`` by ``input`` and ``value``.

        The others stay at the best measured setting, except that the other parts of a fixed sum
        make room in proportion, and a level with ranges of its own keeps to them.
        """
        if not self.optimizer.models:
            raise ValueError("No row has a result yet, so there are no effects to show.")
        X, models = self.data.X, dict(zip(self.goals.outcomes, self.optimizer.models, strict=True))
        return curves(self.domain, X, pd.concat([self.front()[list(X)], X]), models, n)


def _rounded(mean: float, results: pd.Series) -> float:
    """Five significant digits, and more if the results differ only in their later digits."""
    spread = (results.max() - results.min()) or abs(mean)
    digits = next((n for n in range(5, 15) if not spread < abs(mean) * 10.0 ** (3 - n)), 15)
    return float(f"{mean:.{digits}g}")


def suggest(
    frame: pd.DataFrame | None = None,
    inputs: Names = None,
    *,
    batch: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The next ``batch`` experiments for a table, one to a row, under its column names.

    >>> suggest(frame, ["byproduct", "inclusion"], minimize="FCR", batch=3)  # doctest: +SKIP

    The options are those of `Campaign`, such as ``minimize``, ``match``, ``limits``, ``space``,
    ``replicates`` and ``seed``. Append the result to the table, fill in the outcomes, and call
    again. ``.attrs["notes"]`` says how the table was read. What was dropped, pooled or set aside
    also raises a warning.
    """
    campaign = Campaign(frame, inputs, **options)
    proposals = campaign.propose(batch)
    for note in [*campaign.data.notes, *wording.on_suspects(campaign)]:
        warnings.warn(note, stacklevel=2)
    if (n := len(sheets.distinct(proposals))) < (batch or 1):
        warnings.warn(f"Only {n} untried settings were left.", stacklevel=2)
    proposals.attrs = {"notes": [campaign.data.summary(), *campaign.notes]}
    return proposals
