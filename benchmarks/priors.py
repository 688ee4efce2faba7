"""Learn the automatic model's priors, and the κ for lists, from the ten finished campaigns.

    python benchmarks/priors.py

It prints what all ten give, which is what the package holds, and writes to ``left_out.json`` what
they give without each in turn. The two Buchwald tables are left out together.
"""

import json
from collections import defaultdict

import numpy as np
from campaigns import LEFT_OUT, defaults, direct, scores
from joblib import Parallel, delayed

from surrolab.datasets.campaigns import CAMPAIGNS, load_campaign
from surrolab.gp.fitting import laplace
from surrolab.gp.priors import RIVALS
from surrolab.gp.selection import Contest, Rows
from surrolab.loop.domain import owners_of
from surrolab.space import Encoding

VAGUE = {
    "number": (0.3, 1.0),
    "category": (0.8, 1.0),
    "signal": (1.0, 1.0),
    "trend": (0.3, 1.5),
    "noise": (0.05, 2.0),
}
KAPPAS = (1.0, 1.5, 2.0)


def samples(name):
    """Five random tables of 36 settings."""
    campaign = load_campaign(name)
    pool = campaign.pool()
    encoding = Encoding.of(pool[campaign.inputs])
    tables = [pool.sample(36, random_state=100 + k) for k in range(5)]
    owners = owners_of(encoding)
    return [Rows(encoding.encode(t), t[campaign.target].to_numpy(), owners=owners) for t in tables]


def learn(tables):
    """Three rounds of EM: each prior takes the mean and variance of its Laplace posteriors."""
    learnt = VAGUE
    for _ in range(3):
        found = defaultdict(list)
        with defaults(learnt):
            for rows in tables:
                fit, levels = Contest(RIVALS[:1]).given(rows).leader, np.bincount(rows.owners)
                kinds = ["signal", *np.where(levels > 1, "category", "number"), "trend", "noise"]
                logs = fit.model.theta - np.r_[0, [np.log(len(levels)) / 2] * len(levels), 0, 0]
                variances = (laplace(fit.model, fit.prior) ** 2).sum(axis=1)
                for kind, *pair in zip(kinds, logs, variances, strict=True):
                    found[kind].append(pair)
        moments = {kind: np.transpose(found[kind]) for kind in VAGUE}
        learnt = {
            kind: (round(np.exp(m.mean()).item(), 3), round(np.sqrt(m.var() + v.mean()).item(), 1))
            for kind, (m, v) in moments.items()
        }
    return learnt


def tried(kappa, learnt):
    """Each campaign's mean log rank and share of the top, under the priors learnt without it."""
    found = {}
    for name in CAMPAIGNS:
        with defaults(learnt[name], kappa):
            found[name] = scores(name, direct, range(100, 148)).mean(axis=0)
    return found


def main():
    tables = {name: samples(name) for name in CAMPAIGNS}
    others = {n: [m for m in CAMPAIGNS if m[:8] != n[:8]] for n in CAMPAIGNS}
    learnt = {n: learn([rows for m in others[n] for rows in tables[m]]) for n in CAMPAIGNS}
    merit = Parallel(-1)(delayed(tried)(kappa, learnt) for kappa in KAPPAS)

    def best(names):
        """The κ with the least rank over share of the top."""
        means = np.array([np.mean([found[n] for n in names], axis=0) for found in merit])
        return KAPPAS[(means[:, 0] - np.log(means[:, 1])).argmin()]

    print(learn([rows for name in CAMPAIGNS for rows in tables[name]]), best(CAMPAIGNS))
    chosen = {n: json.dumps({"learnt": learnt[n], "kappa": best(others[n])}) for n in CAMPAIGNS}
    LEFT_OUT.write_text("{\n" + ",\n".join(f'"{n}": {chosen[n]}' for n in CAMPAIGNS) + "\n}\n")


if __name__ == "__main__":
    main()
