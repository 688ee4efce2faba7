"""Does `conclude` keep its promises? Whole simulated campaigns, concluded after every round.

    python benchmarks/conclusions.py [--first 1000] [--campaigns 200] [--out rows.csv]

Each seed draws its own response surface, size and noise, for one of ten kinds of campaign. A
campaign ends at the first "stop", or after eight rounds. Then come single tables in which noise
makes up more and more of the variance. The surfaces are not drawn from the model's prior, and the
method was chosen on seeds below 1,000.
"""

import argparse
import time

import numpy as np
import pandas as pd

from surrolab import Space, conclude, suggest

KINDS = "plain exact replicated blocks skewed levels match limit recipe two".split()  # noqa: SIM905
ROUNDS = 8
SHARES = (0.03, 0.1, 0.3, 0.6, 0.9, 1.0)  # of a single table's variance that is noise


def surface(rng, d):
    """A hill, several hills, a tilted ridge, waves or saturating doses, on the unit cube."""
    shape, centre = rng.integers(5), rng.uniform(0.1, 0.9, (3, d))
    weight, turn = rng.uniform(0.2, 1, d), np.linalg.qr(rng.normal(size=(d, d)))[0]
    waves, phases = rng.normal(0, 4 / d**0.5, (6, d)), rng.uniform(0, 2 * np.pi, 6)
    return [
        lambda U: np.exp(-6 * (U - centre[0]) ** 2 @ weight / d**0.5),
        lambda U: np.exp(-14 * (U[:, None] - centre) ** 2 @ weight / d**0.5) @ [1, 0.8, 0.6],
        lambda U: -np.sqrt(0.02 + ((U - centre[0]) @ turn) ** 2 @ weight**2),
        lambda U: np.cos(U @ waves.T + phases).sum(axis=1),
        lambda U: (U / (U + 0.3 * centre[0]) - centre[1] * U**2) @ weight,
    ][shape]


class Laboratory:
    """One campaign's space, goals and truth. The outcomes y and z run from 20 to 80."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.kind = kind = KINDS[seed % len(KINDS)]
        d = int(rng.integers(3, 5) if kind == "recipe" else rng.integers(1, 6))
        d = min(d, 3) if kind in ("levels", "two") else d
        inputs = {f"x{k}": (0, 100) for k in range(d)}
        self.prices = pd.Series(rng.uniform(0.2, 0.8, d).round(2), list(inputs))
        cost = {"cost": " + ".join(f"{price}*{name}" for name, price in self.prices.items())}
        rules = [" + ".join(inputs) + " == 100"] if kind == "recipe" else []
        self.space = Space(
            inputs | ({"level": list("abcd")} if kind == "levels" else {}), rules, cost
        )
        U = self.space.sample(20_000, rng)
        self.surfaces = [surface(rng, self.space.dim) for _ in range(2)]
        self.ranges = [np.percentile(f(U), [0, 100]) for f in self.surfaces]
        replicates = 3 if kind in ("replicated", "blocks") else 1
        self.noise = (kind != "exact") * rng.choice([0.6, 2, 5]) * replicates**0.5
        self.start, self.batch = 2 * d + 4 + 4 * (kind == "levels"), int(rng.integers(3, 7))
        self.everywhere, self.drift = self.truth(self.space.decode(U)), []
        self.aim, self.least = round(rng.uniform(35, 70)), -np.inf
        if kind in ("limit", "recipe"):
            self.least = round(self.everywhere["z"].quantile(rng.uniform(0.4, 0.8)), 1)
        self.options = {"space": self.space, "replicates": replicates, "seed": seed} | {
            "blocks": {"maximize": "y", "control": dict.fromkeys(inputs, 50)},
            "skewed": {"minimize": "y"},
            "match": {"match": {"y": self.aim}},
            "limit": {"maximize": "y", "limits": f"z>={self.least}"},
            "recipe": {"minimize": "cost", "limits": f"z>={self.least}"},
            "two": {"maximize": ["y", "z"]},
        }.get(kind, {"maximize": "y"})

    def truth(self, X, errors=None):
        """The true means or, given their errors, measurements."""
        U, pairs = self.space.encode(X), zip(self.surfaces, self.ranges, strict=True)
        Y = np.column_stack([20 + 60 * (f(U) - low) / (high - low) for f, (low, high) in pairs])
        if self.kind == "skewed":  # a count, with log-normal errors
            Y = np.exp(
                (90 - Y) / 10 + ((self.noise / 10) ** 2 / 2 if errors is None else errors / 10)
            )
        elif errors is not None:
            Y += errors
        cost = X[self.prices.index] @ self.prices
        return pd.DataFrame(Y, X.index, ["y", "z"]).assign(cost=cost)

    def run(self, sheet):
        self.drift.append(self.rng.normal(0, 6) * (self.kind == "blocks"))
        errors = self.rng.normal(self.drift[-1], self.noise, (len(sheet), 2))
        return sheet.assign(**self.truth(sheet, errors)[["y", "z"]])

    def costs(self, Y, targets):
        if self.kind == "match":
            return abs(Y[targets].to_numpy() - self.aim)
        return Y[targets].to_numpy() * (1 if "minimize" in self.options else -1)


def campaign(seed):
    """One row for each conclusion, set against the truth."""
    laboratory, table = Laboratory(seed), None
    sheet = suggest(batch=laboratory.start, **laboratory.options)
    for number in range(1, ROUNDS + 1):
        table = pd.concat([table, laboratory.run(sheet)], ignore_index=True)
        answer = conclude(table, batch=laboratory.batch, **laboratory.options)
        offers = [answer.adopted, *(a for a in answer.alternatives if "chance_better" not in a)]
        true = laboratory.truth(pd.DataFrame([offer["setting"] for offer in offers]))
        rivals = laboratory.everywhere[laboratory.everywhere["z"] >= laboratory.least]
        unit = np.array([answer.tolerance[name] for name in answer.targets])
        ours, theirs = (laboratory.costs(Y, answer.targets) for Y in (true, rivals))
        mean = true.iloc[0] + np.mean(laboratory.drift)  # an average round, of those so far
        held = [o["low"] <= mean[n] <= o["high"] for n, o in answer.outcomes.items() if n != "cost"]
        yield {
            "seed": seed,
            "kind": laboratory.kind,
            "round": number,
            "covered": np.mean(held),
            "stop": answer.stop,
            "regret": ((ours[:, None] - theirs) / unit).max(axis=2).min(axis=0).max(),
            "keeps": true["z"][0] >= laboratory.least,
            "safe": np.isfinite(laboratory.least) and answer.obstacle != "limits",
            "tolerance": unit[0],
            "cost": ours[0, 0],
            "expected": answer.next_round["gain"][answer.targets[0]],
        }
        if answer.stop:
            return
        sheet = answer.campaign.propose(laboratory.batch)


def single_table(seed):
    """The conclusion from 10 to 40 runs, mostly unreplicated, of which the first is a control."""
    rng, share = np.random.default_rng(seed), SHARES[seed % len(SHARES)]
    inputs = {f"x{k}": (0, 100) for k in range(rng.integers(1, 5))}
    space = Space(inputs | ({"level": list("abc")} if rng.random() < 0.4 else {}))
    n, replicates, shape = rng.integers(10, 41), rng.choice([1, 1, 2]), surface(rng, space.dim)
    everywhere = shape(space.sample(5000, rng))

    def truth(U):
        return 50 + 10 * (1 - share) ** 0.5 * (shape(U) - everywhere.mean()) / everywhere.std()

    U = space.design(n // replicates, rng).repeat(replicates, axis=0)
    X = space.decode(U)
    table = X.assign(y=rng.normal(truth(U), 10 * share**0.5))
    answer = conclude(table, space=space, maximize="y", control=X.iloc[0].to_dict())
    true, y = truth(space.encode(answer.setting))[0], answer.outcomes["y"]
    gain, claimed = true - truth(U[:1])[0], answer.control["difference"]["y"]
    return {
        "share": share,
        "covered": y["low"] <= true <= y["high"],
        "gain covered": claimed["low"] - 1e-9 <= gain <= claimed["high"] + 1e-9,
        "called better": claimed["low"] > 0,
    }


def summary(rows):
    last = rows.drop_duplicates("seed", keep="last")
    within = (last["regret"] <= 1) & last["keeps"]
    return pd.Series(
        {
            "campaigns": len(last),
            "rounds": last["round"].mean(),
            "covered at the end": last["covered"].mean(),
            "in any round": rows["covered"].mean(),
            "stopped": last["stop"].sum(),
            "rightly": within[last["stop"]].mean(),
            "converged": within.sum(),
            "and stopped": last["stop"][within].mean(),
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1000)
    parser.add_argument("--campaigns", type=int, default=200)
    parser.add_argument("--out")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.campaigns)
    rows = pd.DataFrame(row for seed in seeds for row in campaign(seed))
    if arguments.out:
        rows.to_csv(arguments.out, index=False)
    kinds = {kind: summary(own) for kind, own in rows.groupby("kind", sort=False)}
    print(pd.DataFrame(kinds | {"all": summary(rows)}).T.round(3).to_string())
    first, safe = rows[rows["round"] == 1], rows[rows["safe"]]
    print(f"Covered after the first round: {first['covered'].mean():.1%}")
    print(f"Limits kept, of {len(safe)} choices called safe: {safe['keeps'].mean():.1%}")
    rows["gained"] = rows["cost"] - rows.groupby("seed")["cost"].shift(-1)
    free = rows[~rows["kind"].isin(["two", "limit", "recipe", "skewed"])].dropna()
    print("A further round's gain:", free[["expected", "gained"]].mean().round(2).to_dict())
    tables = pd.DataFrame(map(single_table, range(seeds.start, seeds.start + 3 * len(seeds))))
    print(tables.groupby("share").mean().round(2).to_string())
    print(f"{time.process_time():.0f} CPU seconds")
