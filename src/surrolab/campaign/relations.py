"""Relations that nearly every row of a table keeps, though nobody stated them.

A relation is believed if it would seldom hold were the columns independent, allowing for how
many like it were tried. Below `find_relations`, X holds the distinct settings in random order.
"""

from collections.abc import Iterator
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtr, betainc, comb

from surrolab.arrays import Array
from surrolab.output.markup import listed
from surrolab.space.constraints import Constraint
from surrolab.space.inputs import decimals, round_step
from surrolab.tables.names import listing, rows_named
from surrolab.tables.rows import LIKELY, slips

SUBSETS = 16  # up to this many numeric inputs, every subset is tried for a fixed sum
WHOLES = (1.0, 100.0)
SELDOM = 0.005


def find_relations(X: pd.DataFrame, notes: list[str]) -> tuple[list[Constraint], Any]:
    """The rules that the rows keep, and any input that follows from others by no such rule.

    A rule on a label holds the level itself as its bounds. Rows that break a sum or stretch a
    range are noted.
    """
    settings = X.loc[:, X.nunique() > 1].drop_duplicates()
    if settings.empty:
        return [], None
    rules = list(own_ranges(settings))
    some = settings.sample(min(len(settings), 200), random_state=0)
    numeric, labels = some.select_dtypes("number"), some.select_dtypes(exclude="number")
    free = numeric = numeric.loc[:, numeric.nunique() > 1]
    by_level = {name for rule in rules if rule.low == rule.high for name in rule.weights}
    for rule, reach in fixed_sums(numeric):
        rules.append(rule)
        free = free.drop(columns=[*rule.weights][-1])
        if len(off := (sums := X[list(rule.weights)].sum(axis=1))[abs(sums - rule.low) > reach]):
            notes.append(
                f"The rows keep {rule.text}, except {rows_named(off.index)} "
                f"(summing to {listing(off.map('{:.6g}'.format), 12, str)}). Check for a slip."
            )
    for name in numeric:
        if far := slips(settings[name].to_numpy(), bar=LIKELY):
            notes.append(
                f"Check {rows_named(X.index[X[name].isin(far)])}: {name!r} is {far[0]:.10g}, far "
                "from the other values. It is taken to be right, and widens the range."
            )
    for name in free.columns[::-1]:
        if weighted := weighted_sum(free, name):
            rules.append(weighted)
            free = free.drop(columns=name)
    tied = by_level.union(*(rule.weights for rule in rules if not rule.when))
    untied = numeric.drop(columns=list(tied), errors="ignore")
    rules += few_at_once(numeric.drop(columns=list(by_level), errors="ignore"))
    rules += [*ceilings(untied), *moving_together(untied)]
    of_label = [n for n in free for k in labels if free[n].groupby(labels[k]).nunique().max() == 1]
    return rules, other_relation(free.drop(columns=of_label), labels)


def own_ranges(X: pd.DataFrame) -> Iterator[Constraint]:
    """Keep each level of a category to the values tried with it, for the inputs that go with it.

    An input goes with a category if some level never had any of it, or kept it fixed or apart from
    the other levels more than chance explains. A control, the only level with a dose of zero, ties
    every number to its category, since a dose then means something else for each level.
    """
    numeric = X.select_dtypes("number")
    for label, name in permutations(X, 2):
        if label in numeric:
            continue
        codes = X[name] if name in numeric else pd.Series(pd.factorize(X[name])[0], X.index)
        tried = codes.groupby(levels := X[label].to_numpy()).agg(["min", "max", "size"])
        (least, most, size), x = tried.to_numpy().T, np.sort(codes)
        shared = np.searchsorted(x, most, "right") - np.searchsorted(x, least) - size
        chance = ((shared + 0.5) / (len(x) - size + 1)) ** (size - 1)
        fixed, apart = least == most, (shared == 0) & (name in numeric)
        sure = fixed & ((chance.prod() if fixed.all() else chance) < SELDOM)
        sure |= apart & ((len(x) - size + 1) / comb(len(x), size) < 2 * SELDOM)
        never = fixed & (most == 0) & (size > 1) & ((size > 2) | (fixed | (least != 0)).all())
        if name not in numeric:
            ends = {k: (v, v) for k, v in X[name].groupby(levels).first()[sure].items()}
        elif (sure | never).any() or _has_control(numeric, levels):
            step = round_step(np.ptp(x), 100)  # a value with endless digits may be rounded
            slack = step * fixed * [decimals(value) > decimals(step) + 2 for value in least]
            ends = dict(zip(tried.index, np.c_[least - slack, most + slack], strict=True))
        else:
            continue
        text = f"each {label} only with the {name} tried with it"
        yield from (Constraint({name: 1.0}, a, b, text, (label, k)) for k, (a, b) in ends.items())


def _has_control(numeric: pd.DataFrame, levels: Array) -> bool:
    low, high = (numeric.groupby(levels).agg(end) for end in ("min", "max"))
    return (((low == 0) & (high == 0)).any() & ((low <= 0).sum() == 1) & (low < high).any()).any()


def fixed_sums(X: pd.DataFrame) -> Iterator[tuple[Constraint, float]]:
    """Sets of columns with one sum in four rows of five, and how far weighing may take it off."""
    values, (n, d) = X.to_numpy(dtype=float), X.shape
    subsets = _runs(d) if d > SUBSETS else (np.arange(2**d)[:, None] >> np.arange(d) & 1) > 0
    subsets, shuffled = subsets[subsets.sum(axis=1) > 1], _shuffled(values)
    middle, scatter = _scatter(values[:40] @ subsets.T)
    share = scatter / (_scatter(shuffled[:40] @ subsets.T)[1] + 1e-300)
    whole = np.isclose(middle[:, None], WHOLES, rtol=0.01).any(axis=1)
    steady = (share < np.where(whole & (n >= 8), 0.5, 0.1)) & (scatter < 0.05 * abs(middle))
    merit = (share + 1e-6) * 1.15 ** subsets.sum(axis=1)  # a further part must earn its place
    used = np.zeros(d, dtype=bool)
    for chosen in subsets[steady][merit[steady].argsort()][:500]:
        parts = values[:, chosen]
        sums, tiny = parts.sum(axis=1), 1e-9 * abs(parts).max()
        (centre, error), last_digit = _scatter(sums), 10.0 ** -decimals(*parts[:50].ravel())
        rounding = min(0.5 * chosen.sum() * last_digit, 0.021 * abs(centre))
        kept = abs(sums - centre) <= (reach := max(4 * error, rounding) + tiny)
        near = max(error, min(rounding, 2 * np.ptp(sums[kept]))) + tiny
        rounded = (float(f"{centre:.{digits}g}") for digits in range(1, 16))
        total = next(t for t in rounded if abs(t - centre) <= near)  # thirds of 33.3 make 100
        off, by_chance = (abs(s - centre) > near for s in (sums, shuffled @ chosen))
        chance = bdtr(min(off.sum(), n - 1), n - 1, by_chance.mean())
        rare = chance < (0.1 if total in WHOLES else SELDOM / len(subsets))
        exact = (n > 2 or total in WHOLES) and np.ptp(sums) <= 2 * rounding
        if (exact or rare) and np.ptp(parts[kept], axis=0).all() and not used[chosen].any():
            names, used = list(X.columns[chosen]), used | chosen
            text = f"{' + '.join(map(str, names))} == {total:.12g}"
            yield Constraint(dict.fromkeys(names, 1.0), total, total, text), reach + near


def weighted_sum(X: pd.DataFrame, name: Any) -> Constraint | None:
    """The rule, if this column is a weighted sum of others, as a recipe's protein is."""
    y, others = X[name].to_numpy(), X.drop(columns=name)
    if not (fit := _fit(y, others.to_numpy())):
        return None
    terms = dict(zip(others.columns[fit.columns], (-fit.weights).tolist(), strict=True))
    step = max(10.0 ** -max(decimals(*y), 0), round_step(np.ptp(y), 1000))
    text, total = f"{name} follows from {listed(terms)}", fit.constant
    return Constraint({name: 1.0} | terms, total, total, text, slack=0.500001 * step)


def other_relation(X: pd.DataFrame, labels: pd.DataFrame) -> Any:
    """A column that follows from the rest in a way that no constraint can say, or None.

    It is a product of their powers, or a sum whose weights depend on a label, or it rises or
    falls with one of them without exception.
    """
    logs, ranks = np.log(X.loc[:, (X > 0).all()]), X.loc[:, X.nunique() >= 10].corr("spearman")
    for name in X.columns[::-1]:
        y, rest = X[name].to_numpy(), np.c_[np.ones(len(X)), X.drop(columns=name)]
        levels = (pd.get_dummies(column).to_numpy() for _, column in labels.items())
        split = ((own[:, :, None] * rest[:, None]).reshape(len(X), -1) for own in levels)
        fits = [_fit(y, A) for A in split if len(y) >= A.any(axis=0).sum() + 5]
        if name in logs:
            fits.append(_fit(logs[name].to_numpy(), logs.drop(columns=name).to_numpy()))
        if any(fits) or (name in ranks and (abs(ranks[name]) > 0.999).sum() > 1):
            return name
    return None


def moving_together(X: pd.DataFrame) -> Iterator[Constraint]:
    """A column that has risen and fallen with an earlier one keeps as near to their line."""
    r, (n, d) = X.corr().to_numpy(), X.shape
    for j in range(1, d):
        i = int(abs(r[j, :j]).argmax())
        if abs(r[j, i]) > 0.9 and max(1 - r[j, i] ** 2, 1e-4) ** (n / 2 - 1) < 2 * SELDOM / d**2:
            (a, x), (b, y) = X.iloc[:, [i, j]].items()
            slope = r[j, i] * y.std() / x.std()
            low, high = np.quantile(y - slope * x, [0, 1]) + 0.02 * y.std() * np.array([-1, 1])
            yield Constraint({b: 1.0, a: -slope}, low, high, f"{b} moves with {a}")


def few_at_once(X: pd.DataFrame) -> Iterator[Constraint]:
    """The most ingredients that a row uses, among neighbouring columns that are often 0."""
    used = (X.loc[:, (X == 0).mean() >= 0.2] != 0).astype(float)
    runs = _runs(used.shape[1])
    counts, by_chance = used.to_numpy() @ runs.T, _shuffled(used.to_numpy()) @ runs.T
    least, most = counts.min(axis=0), np.quantile(counts, 0.95, axis=0, method="higher")
    unusual = ((by_chance > most) | (by_chance < least)) & (by_chance > most).any(axis=0)
    for i in _clearest(counts > most, unusual):
        names = used.columns[runs[i]]
        text = f"at most {most[i]:g} of {listed(names)}"
        yield Constraint(dict.fromkeys(names, 1.0), -np.inf, most[i], text, counts=True)


def ceilings(X: pd.DataFrame) -> Iterator[Constraint]:
    """Parts that never exceed a whole, whose filler is not listed; and a column below another."""
    values, names = X.to_numpy(), X.columns
    shuffled, runs = _shuffled(values), _runs(len(names))
    for whole in WHOLES:
        own = runs[~runs[:, ((values < 0) | (values > whole)).any(axis=0)].any(axis=1)]
        for i in _clearest(values @ own.T > 1.005 * whole, shuffled @ own.T > 1.005 * whole):
            text = f"{' + '.join(map(str, names[own[i]]))} <= {whole:g}"
            yield Constraint(dict.fromkeys(names[own[i]], 1.0), -np.inf, whole, text)
    a, b = np.nonzero(~np.eye(len(names), dtype=bool))
    for i in _clearest(values[:, a] > values[:, b], shuffled[:, a] > shuffled[:, b]):
        low, high = names[a[i]], names[b[i]]
        yield Constraint({low: 1.0, high: -1.0}, -np.inf, 0.0, f"{low} <= {high}")


def _clearest(broken: Array, by_chance: Array) -> list[int]:
    """Of some rules, one to a column, the best one that 95% of rows keep beyond chance, if any."""
    n, seen, share = len(broken), broken.sum(axis=0), by_chance.mean(axis=0)
    chance = np.where(seen <= n // 20, bdtr(seen, n, share), 1.0)
    tried = max((abs(share - 0.25) < 0.2).sum(), 1)  # only these could pass by luck
    return [int(chance.argmin())] if chance.min(initial=1) < 0.05 / tried else []


class _Fit(NamedTuple):
    constant: float
    weights: Array
    columns: Array


def _fit(y: Array, A: Array) -> _Fit | None:
    """The fewest columns of A that give y almost exactly, each row from the others; or None.

    The worst twentieth of the rows may be left out. For independent columns, the share of y's
    variance that is left has a beta distribution, which gives the chance of so close a fit.
    """
    columns, d, spare = np.flatnonzero(A.any(axis=0)), A.shape[1], 1 + len(y) // 20
    while (free := len(y) - len(columns) - 1) > 0 and len(columns) and np.ptp(y):
        inverse = np.linalg.pinv(B := np.c_[np.ones(len(y)), A[:, columns]])
        weights = inverse @ y
        residuals = (y - B @ weights) / y.std()
        errors, left = residuals / (1 + 1e-6 - (B * inverse.T).sum(axis=1)), residuals @ residuals
        gains = (weights[1:] / y.std()) ** 2 / (inverse[1:] ** 2).sum(axis=1)
        if left / free > 0.06**2:
            if not spare or free < 5 or np.median(abs(errors)) > 0.3:
                break
            y, A = (np.delete(each, abs(errors).argmax(), axis=0) for each in (y, A))
            spare -= 1
        elif gains.min() < 10 * left / free + 1e-12:
            columns = np.delete(columns, gains.argmin())
        else:
            rounding = (np.diff(np.unique(y)).min() / y.std()) ** 2 / 120
            chance = betainc(free / 2, len(columns) / 2, left / len(y) + rounding)
            rare = chance * d * comb(d, len(columns)) < SELDOM and np.mean(errors**2) < 0.06**2
            return _Fit(weights[0], weights[1:], columns) if rare else None
    return None


def _scatter(sums: Array) -> tuple[Any, Any]:
    """The median of each column, and the distance from it that four rows in five keep within."""
    middle = np.median(sums, axis=0)
    return middle, np.quantile(abs(sums - middle), 0.8, axis=0, method="higher")


def _shuffled(values: Array) -> Array:
    """300 rows, in which each column takes its values without regard to the others."""
    rows = np.random.default_rng(0).integers(len(values), size=(300, values.shape[1]))
    return np.take_along_axis(values, rows, axis=0)


def _runs(d: int) -> Array:
    """Every stretch of two or more neighbouring columns, as a row of booleans."""
    first, last = np.triu_indices(d, 1)
    return (first[:, None] <= np.arange(d)) & (np.arange(d) <= last[:, None])
