"""Can a model of this table be trusted? From a user's frame to groups, folds and a verdict."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy

from surrolab.arrays import Array
from surrolab.gp import AutomaticGP
from surrolab.gp.inference import collapse, setting_index
from surrolab.loop.domain import owners_of
from surrolab.space import Encoding
from surrolab.tables import Experiments, experiments
from surrolab.tables.cells import plain
from surrolab.tables.names import listing
from surrolab.validation.folds import Baseline, cross_predict
from surrolab.validation.scores import score
from surrolab.validation.verdict import Validation

FEWEST_GROUPS = 3  # to validate at all


def validate(
    frame: pd.DataFrame,
    inputs: Sequence[str],
    target: str,
    group: str | None = None,
    *,
    model: Any = None,
    folds: int | None = None,
    seed: int = 0,
    **reading: Any,
) -> Validation:
    """Compare a model with the training mean, on groups of rows that neither has seen.

    Parameters
    ----------
    frame, inputs, target
        The table, and the names of its input columns and of the outcome. An input that holds
        text is categorical. Rows without a result are left out, and counted.
    group
        A column whose equal values are held out together. Rows with identical inputs always are,
        unless this is also the ``block`` column: then whole blocks are held out, controls and all.
    model
        Any scikit-learn regressor; by default `AutomaticGP`, the model that `suggest` fits.
    folds
        By default one for each group up to 30 groups, then 10, and 5 above 300 groups.
    seed
        Deals the groups among the folds.
    reading
        ``block``, ``error`` and ``categorical``, as in `suggest`.
    """
    data = experiments(frame, inputs, [target], group, **reading)
    check = validate_experiments(data, data.Y.columns[0], model=model, folds=folds, seed=seed)
    return replace(check, n_dropped=check.n_dropped + max(len(frame) - len(data.Y), 0))


def validate_experiments(
    data: Experiments,
    outcome: Any,
    encoding: Encoding | None = None,
    *,
    model: Any = None,
    folds: int | None = None,
    seed: int = 0,
    fitted: AutomaticGP | None = None,
) -> Validation:
    """`validate`, for a table that has been read; with a campaign's encoding and model, if any.

    The default model's suspects are named and not scored. Unless whole blocks are held out, or
    they have under three rows each, their offsets are first taken off the results.
    """
    done, notes = data.Y[outcome].notna().to_numpy(), list(data.notes)
    if not done.any():
        raise ValueError(f"No row has a result for {outcome}")
    if not done.all():
        empty, failed = (~data.failed & ~done).sum(), (data.failed & ~done).sum()
        notes.append(f"Rows left out for want of a result: {empty} empty, {failed} failed.")
    encoding = encoding or Encoding.of(data.X[done])
    X, y = encoding.encode(data.X[done]), data.Y[outcome][done]
    labels = None if data.group is None else data.group[done]
    whole = labels is not None and data.block is not None and labels.name == data.block.name
    side, per_row = data.censored[outcome].to_numpy()[done], {}
    if model is None and encoding.dim:
        per_row = {"error": data.error[outcome].to_numpy()[done], "censored": side}
        per_row |= {} if data.block is None else {"block": data.block[done].to_numpy(dtype=str)}
        fitted = fitted or AutomaticGP(owners_of(encoding), name=outcome).fit(X, y, **per_row)
        model = AutomaticGP(owners_of(encoding), bounds=fitted.bounds, name=outcome)
        notes += suspects(fitted, y) + offsets(fitted, data)
        if not whole and 3 <= 3 * len(fitted.offsets()) <= len(y):
            y = _without_offsets(fitted, y, per_row.pop("block"))
        if not (kept := fitted.kept_).all():
            notes.append(
                "What is set aside was picked with all rows in view, and is scored for neither the "
                "model nor the average. If it is right, these errors are too hopeful."
            )
        X, y, side, labels = X[kept], y[kept], side[kept], None if labels is None else labels[kept]
        per_row = {name: values[kept] for name, values in per_row.items()}
    settings = setting_index(X)
    groups, merged = (np.asarray(labels), []) if whole else _groups(settings, labels)
    n_groups = len(set(groups))
    if n_groups < FEWEST_GROUPS:
        raise ValueError(
            f"Validation needs results for at least {FEWEST_GROUPS} different "
            f"{'blocks' if whole else 'settings of the inputs'}; {outcome} has {n_groups}"
        )
    if folds is None:
        folds = n_groups if n_groups <= 30 else 10 if n_groups <= 300 else 5
    predictions = cross_predict(model, X, y, groups, n_folds=folds, seed=seed, **per_row)
    baseline = cross_predict(Baseline(), X, y, groups, n_folds=folds, seed=seed)
    judged = _judged(predictions, side)
    scores, means = score(judged, _judged(baseline, side)), collapse(X, y.to_numpy(), settings)
    covered = judged["observed"].between(judged["low"], judged["high"]).to_numpy()
    return Validation(
        target=str(y.name),
        n_rows=len(y),
        n_dropped=len(done) - len(y),
        n_groups=n_groups,
        n_folds=min(folds, n_groups),
        mae=scores.pop("macro_mae"),
        replicate_sd=float(np.sqrt(means.scatter / means.repeats)) if means.repeats else np.nan,
        notes=notes + merged,
        predictions=predictions.assign(baseline=baseline["mean"].to_numpy(), covered=covered),
        **scores,
    )


def suspects(model: AutomaticGP, y: pd.Series) -> list[str]:
    """A note on each of the results y that the model has set aside, and on any copies."""
    copies = (
        f"No repeat of a setting differs from its first {y.name}. They may be copies, so "
        "each setting counts once."
    )
    return [copies] * bool(model.copies_) + [
        f"Row {y.index[row]}: {y.name} is {y.iloc[row]:.10g}, where the other rows suggest about "
        f"{plain(expected, 3)}. It {'looks like a slip' if slip else 'may be real, or an error'}, "
        "and is set aside. Check it, or repeat the run."
        for row, expected, slip in model.suspects_
    ]


def offsets(model: AutomaticGP, data: Experiments) -> list[str]:
    """A note on the blocks' offsets, if there are any."""
    each = [f"{k}: {'+' * (v > 0)}{plain(v, 2)}" for k, v in model.offsets().items()]
    if data.block is None or not each:
        return []
    return [f"Each {data.block.name} has its own offset in {model.name}: {listing(each, 12, str)}."]


def _without_offsets(model: AutomaticGP, y: pd.Series, blocks: Array) -> pd.Series:
    """The results as they would be in the average block. Offsets add on the model's scale."""
    forward, middle = model.warp_.forward, np.median(model.rows_.y)
    shifts = forward(middle + pd.Series(blocks).map(model.offsets()).to_numpy()) - forward(middle)
    return pd.Series(model.restore(forward(y.to_numpy()) - shifts), y.index, name=y.name)


def _judged(predictions: pd.DataFrame, side: Array) -> pd.DataFrame:
    """A prediction on the right side of a bound, such as 0.05 for "<0.1", makes no error."""
    observed, mean = predictions[["observed", "mean"]].to_numpy().T
    return predictions.assign(observed=np.where(side * (mean - observed) > 0, mean, observed))


def _groups(settings: Array, labels: pd.Series | None) -> tuple[Array, list[str]]:
    """Rows that share a label or a setting form a group; and a note, if that is news."""
    if labels is None:
        return settings + 1, []
    codes, names = pd.factorize(labels, use_na_sentinel=False)
    size = len(names) + settings.max() + 1
    pairs = np.ones(len(codes)), (codes, len(names) + settings)
    links = scipy.sparse.coo_array(pairs, (size, size))
    n_groups, component = scipy.sparse.csgraph.connected_components(links, directed=False)
    if len(names) < FEWEST_GROUPS <= settings.max() + 1:
        raise ValueError(
            f"Validation needs at least {FEWEST_GROUPS} groups, and {labels.name} has "
            f"{len(names)}. Without a group, each setting of the inputs is held out in turn"
        )
    if n_groups < FEWEST_GROUPS:
        return settings + 1, [
            f"The values of {labels.name} share their settings, so they cannot be held out whole. "
            "Settings were held out in their place."
        ]
    first_label = np.unique(component, return_index=True)[1]
    note = (
        f"Some values of {labels.name} share a setting and were held out together: "
        f"{len(names)} became {n_groups} groups."
    )
    return np.asarray(names)[first_label[component[codes]]], [note] * (n_groups < len(names))
