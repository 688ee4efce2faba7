"""Gross errors: results that a slip explains better than any model of the rest does."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from surrolab.arrays import Array
from surrolab.gp.priors import GROSS_ERROR
from surrolab.gp.selection import Contest, Fit, Rows

FEWEST = 10  # results, below which none can be told from the rest
BESIDE = 0.03  # in the unit cube
SLIPS = np.array([1e-3, 1e-2, 0.1, 10, 1e2, 1e3, -1])  # a misplaced decimal point, a unit, a sign


class Suspect(NamedTuple):
    """A ``row`` that was set aside, and the value that the others lead one to expect there.

    ``slip`` says that it looks like that value with the decimal point or the sign wrong. Otherwise
    it could as well be a real peak, too narrow for its neighbours to show.
    """

    row: int
    expected: float
    slip: bool


def screened(start: Contest, rows: Rows) -> tuple[Contest, list[Suspect]]:
    """The contest without the gross errors, and those.

    The oddest rows are taken out one by one, since two errors can hide each other. As many stay
    out as makes the whole table most probable. An odd result that its neighbour confirms is a peak.
    """
    contest, kept = start.given(rows), np.arange(len(rows.y))
    best: tuple[float, Contest, list[Suspect]] = contest.leader.evidence, contest, []
    out: list[int] = []
    rest = rows
    while len(kept) >= FEWEST and len(out) < 3 and (odd := _oddest(contest.leader, rest)) >= 0:
        if _is_confirmed(rest, odd):
            rest.peaked = True
            peaked = start.given(rest)
            better = not out and peaked.leader.evidence > best[0]
            return (peaked, []) if better else best[1:]
        out, kept = [*out, int(kept[odd])], np.delete(kept, odd)
        rest = rows[kept]
        contest = start.given(rest)
        slip, other, expected = _error_densities(contest.leader, rest.y, rows.X[out], rows.y[out])
        evidence = contest.leader.evidence + np.log(GROSS_ERROR * (slip + other) / 2).sum()
        if evidence > best[0]:
            suspects = map(Suspect, out, expected.tolist(), (slip > 5 * other).tolist())
            best = evidence, contest, list(suspects)
    return best[1:]


def _oddest(fit: Fit, rows: Rows) -> int:
    """The row furthest from what the others predict, if it is far in both senses, or else −1.

    Its replicates count among the others. Far is over one SD of all the results, and over 3 of
    the prediction's once the row's own part in that is removed. The only run of a level is never
    odd: no other speaks for it, and a screen is run to find just such a result.
    """
    model, at, z = fit.model, rows.index, fit.warp.forward(rows.y)
    mean, variance = model.leave_one_out()
    counts, variance = model.data.counts[at], variance[at] + 1e-12
    precision = 1 / variance + (counts - 1) / model.noise
    predicted = (mean[at] / variance + (counts * model.data.y[at] - z) / model.noise) / precision
    known = np.broadcast_to(model.data.known, mean.shape)[at]
    squares = (z - predicted) ** 2 / (1 / precision + model.noise + known)
    squares *= (np.abs(z - predicted) > 1) & ~(rows.apart & (rows.error == 0)) & ~rows.alone
    odd = int(squares.argmax())
    total = model.data.y @ model.weights + model.data.scatter / model.noise
    return odd if squares[odd] * (len(z) - 1) > 3**2 * (total - squares[odd]) else -1


def _is_confirmed(rows: Rows, odd: int) -> bool:
    """Whether a result beside the odd one is nearer to it than to the usual results."""
    beside = ((rows.X - rows.X[odd]) ** 2).sum(axis=1) < BESIDE**2
    agrees = np.abs(rows.y - rows.y[odd]) < np.abs(rows.y[odd] - np.median(rows.y)) / 3
    return bool((beside & agrees).sum() > 1)


def _error_densities(fit: Fit, rest: Array, X: Array, y: Array) -> tuple[Array, Array, Array]:
    """The density of each y if it is one of the `SLIPS`, and if it is anything at all; and the
    value expected. Anything at all is a Cauchy distribution as wide as the other results."""
    mean, variance = fit.model.predict(X)
    sd, meant = np.sqrt(variance + fit.model.noise), SLIPS[:, None] * y
    normal = np.exp(-0.5 * ((fit.warp.forward(meant) - mean) / sd) ** 2) / (sd * np.sqrt(2 * np.pi))
    slip = (normal * fit.warp.slope(meant) * np.abs(SLIPS[:, None])).mean(axis=0)
    width = np.ptp(rest) or np.abs(y).max() or 1.0
    other = 1 / (np.pi * width * (1 + ((y - np.median(rest)) / width) ** 2))
    return slip, other, fit.warp.inverse(mean)
