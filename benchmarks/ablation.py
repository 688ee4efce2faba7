"""What each ingredient of the default is worth: the same runs with it and without it.

    python benchmarks/ablation.py functions|campaigns [--out FILE.csv]

``functions`` needs ``ioh``. The defaults were chosen on these cases, with other seeds.
A ratio above 1 means that the search is worse without the ingredient. Intervals are 95%, over runs.
"""

import argparse
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
import pandas as pd
from campaigns import defaults, direct, scores
from priors import VAGUE

from surrolab.datasets.campaigns import CAMPAIGNS
from surrolab.gp import AutomaticGP, outliers, priors, selection, warps
from surrolab.loop import Optimizer, proposing, spacing


def unchanged(first, *_):
    return first


def only(keep):
    return patch.object(priors, "RIVALS", tuple(filter(keep, priors.RIVALS)))


def budget_unknown():
    return patch.object(Optimizer, "budget", property(lambda _: None, unchanged), create=True)


WITHOUT = {
    "functions": {
        "local steps": lambda: patch.object(proposing.Proposer, "_is_local", return_value=False),
        "local steps when rugged": lambda: patch.object(selection.Contest, "may_be_exact", False),
        "local finish": budget_unknown,
        "wary mean": lambda: patch.object(AutomaticGP, "wary", unchanged),
        "no near-repeats": lambda: patch.object(spacing, "avoiding_repeats", unchanged),
        "warps": lambda: patch.object(warps, "BEND", np.inf),
        "bowls": lambda: only(lambda rival: rival.shape != "bowl"),
        "noise-free rivals": lambda: only(lambda rival: rival.noisy),
    },
    "campaigns": {
        "confidence bound": lambda: patch.object(proposing, "SCREENING", None),
        "learnt priors": lambda: defaults(VAGUE),
        "warps": lambda: patch.object(warps, "BEND", np.inf),
        "rivals": lambda: only(lambda rival: rival.shape == "trend"),
        "gross errors": lambda: patch.object(outliers, "FEWEST", np.inf),
        "believer": lambda: patch.object(proposing, "believing", unchanged),
        "spreading": lambda: patch.object(spacing, "spreading_out", unchanged),
    },
}


def on_functions():
    """Each run's log regret."""
    from bbob import case
    from functions import TUNING
    from optimisers import run

    def bbob(dim, seeds):
        return [(case(n, 1 + s % 3, dim), s) for n in range(1, 25) for s in range(600, 600 + seeds)]

    sets = {
        "exact functions": [(c, s) for c in TUNING if not c.noise for s in range(600, 612)],
        "noisy functions": [(c, s) for c in TUNING if c.noise for s in range(600, 700)],
        "BBOB, 2 inputs": bbob(2, 24),
        "BBOB, 5 inputs": bbob(5, 39),
    }
    return {k: np.log([run("surrolab", *pair)["regret"] for pair in sets[k]]) for k in sets}


def on_campaigns():
    """Each run's mean log rank; and the share of the top, negated and over its mean."""

    def choose(*arguments):
        return direct(*arguments, shortlist=1 if proposing.SCREENING is None else None)

    rank, top = np.concatenate([scores(name, choose, range(200, 232)) for name in CAMPAIGNS]).T
    return {"campaigns, rank": rank, "campaigns, top": -np.log(top.mean()) - top / top.mean()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=WITHOUT)
    parser.add_argument("--out")
    options, rows = parser.parse_args(), []
    for ingredient, without in {None: nullcontext, **WITHOUT[options.what]}.items():
        with without():
            found = {"functions": on_functions, "campaigns": on_campaigns}[options.what]()
        if ingredient is None:
            whole = found
            continue
        for cases, logs in found.items():
            change = pd.Series(logs - whole[cases])
            ends = np.exp(change.mean() + np.array([0, -1.96, 1.96]) * change.sem()).round(3)
            rows.append([ingredient, cases, len(change), *ends.tolist()])
            print(*rows[-1], flush=True)
    if options.out:
        columns = ["ingredient", "cases", "runs", "ratio", "low", "high"]
        pd.DataFrame(rows, columns=columns).to_csv(options.out, index=False)


if __name__ == "__main__":
    main()
