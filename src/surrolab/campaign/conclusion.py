"""The end of a campaign: what to adopt, how to confirm it, whether to go on, and what matters."""

import json
import math
import textwrap
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from surrolab.arrays import Array
from surrolab.campaign.brief import MAX_REPLICATES
from surrolab.campaign.decision import SAFE, Decision
from surrolab.campaign.goals import read_matches
from surrolab.campaign.rounds import Campaign
from surrolab.campaign.sheets import CONTROL, PROPOSAL
from surrolab.campaign.sweeps import swings
from surrolab.campaign.wording import verdicts
from surrolab.tables import find_column
from surrolab.tables.cells import is_number, plain, tidy
from surrolab.tables.names import Names

SURE = 0.9  # the chance, needed to stop, that nothing is better by more than the tolerance


def template(name: str) -> Any:
    """One of the package's HTML templates, in which a user's text stays text."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    pages = Environment(loader=PackageLoader("surrolab", ""), autoescape=True)
    pages.undefined = StrictUndefined
    pages.filters["cell"] = lambda value: plain(value, 10) if is_number(value) else tidy(value)
    return pages.get_template(name)


class Conclusion:
    """What `conclude` found. Printing it gives the four answers in words.

    Attributes
    ----------
    setting, outcomes
        The setting to adopt; and each outcome's ``measured`` average there, its true ``mean``, and
        the ``low`` and ``high`` ends of that mean's 95% interval.
    adopted, alternatives
        Those two again, with the ``runs`` measured and ``failed``, ``chance_within_limits`` and a
        candidate's ``label``; the same for other trade-offs; then runners-up, by ``chance_better``.
    control
        Its ``setting``, and each outcome's ``difference`` from it; or None.
    stop, obstacle
        Whether to stop and, if not, why: "limits", "doubt", "few" settings or a "suspect" result.
    tolerance, chance_converged, shortfall
        For each outcome, the smallest gain that counts; the chance that no setting is better by
        more; and for each target, the most by which one is better, with 90% probability.
    """

    def __init__(
        self, campaign: Campaign, tolerance: Names | Mapping = None, batch: int | None = None
    ) -> None:
        data, encode, self.names = campaign.data, campaign.domain.encode, campaign.goals.outcomes
        if campaign.starting or campaign.flat:
            raise ValueError("A conclusion needs results for at least 3 settings, not all equal.")
        try:
            pairs = read_matches(tolerance)
        except ValueError:
            raise ValueError(f'Write the tolerance like "FCR=0.05", not {tolerance!r}.') from None
        given = {self.names.index(find_column(data.Y, n)): v for n, v in pairs}
        if min([*given.values(), 1 if batch is None else batch]) <= 0:
            raise ValueError("A tolerance, and the size of a round, must be above zero.")
        self.campaign, self.done, self._rows = campaign, data.measured, encode(data.X)
        self.X, self.Y, self.U = data.X[self.done], data.Y[self.done], self._rows[self.done]
        control = self.U[:0] if campaign.control is None else encode(campaign.control)
        self.decision = d = Decision(campaign.optimizer, given, control, campaign.seed)
        self.targets, self._batch = [self.names[j] for j in d.targets], batch
        self.models = {name: d.models[self.names.index(name)] for name in campaign.models}
        self.tolerance = dict(zip(self.names, d.tolerance.tolist(), strict=True))

        self.adopted = self._describe(d.best)
        self.setting, self.outcomes = self.adopted["setting"], self.adopted["outcomes"]
        ahead = [(d.costs < d.costs[:, [a]]).any(axis=2) for a in d.front if self.targets]
        better = np.all([d.keeps, *ahead], axis=0).mean(axis=0) * d.tested
        close = [i for i in np.argsort(-better) if better[i] >= 0.05 and i not in d.front]
        self.alternatives, self.n_close = [self._describe(i) for i in d.front[1:]], len(close)
        self.alternatives += [self._describe(i) | {"chance_better": better[i]} for i in close[:4]]
        self.compared = bool((control != d.U[d.best]).any())
        self._gaps = d.draws[:, d.best] - d.control.sum(axis=1)
        self.control = None
        if campaign.control is not None:
            difference = self._summary(self._gaps)
            self.control = {"setting": self._shown(campaign.control), "difference": difference}

        regret, told = d.regret(), campaign.optimizer.record.Y
        self.chance_converged = float((regret <= 1).mean())
        self.shortfall = {n: self.tolerance[n] * np.quantile(regret, SURE) for n in self.targets}
        obstacles = {
            "limits": self.adopted["chance_within_limits"] < SAFE,
            "doubt": self.chance_converged < SURE,
            "few": len(self.X if d.tested.all() else d.run) < max(10, 3 * self.X.shape[1]),
            "suspect": any(  # a result that was set aside may be a narrow peak
                d.goals[j].cost(told[run, j]) < np.median(d.goals[j].cost(d.draws[:, d.best, j]))
                for run, j in d.suspects
                if j in d.targets
            ),
        }
        self.obstacle = next((name for name, stands in obstacles.items() if stands), None)
        self.stop = not self.obstacle

    @cached_property
    def confirmation(self) -> dict[str, Any]:
        """How many ``runs`` of the setting, and of any control; and where their ``average``, and
        its ``difference`` from the control's, should fall.

        So many pin each mean down to its tolerance, and have an 80% chance to show a target's
        gain on the control, or a gain of one tolerance if that is larger.
        """
        d, noise = self.decision, self.decision.noise[self.decision.best]
        gain = np.maximum(np.abs(np.median(self._gaps, axis=0)), d.tolerance)
        to_show = self.compared * (1 + 2 * (2.8 * noise / gain) ** 2)[d.targets]
        runs = math.ceil(max(2, *(1.96 * noise / d.tolerance) ** 2, *to_show))
        models = map(self.models.get, self.names)
        drift = np.array([m.block_variance() / m.noise_variance() if m else 0 for m in models])
        means = d.rng.normal(d.draws[:, d.best], noise * np.sqrt(1 / runs + drift))
        average = self._summary(means.clip(*np.transpose([m.bounds_ for m in d.models])))
        gaps = self._summary(d.rng.normal(self._gaps, noise * np.sqrt(2 / runs)))
        return {"runs": runs, "average": average, "difference": gaps if self.compared else None}

    @cached_property
    def next_round(self) -> dict[str, Any]:
        """For a round like the last: each target's expected ``gain``, and the chance that some
        setting is then known to keep the limits."""
        X, rounds = self.campaign.data.X, self.campaign.data.round
        counts = (X if rounds is None else X[(rounds == rounds.max()).to_numpy()]).value_counts()
        batch, runs = self._batch or (4 if rounds is None else len(counts)), int(counts.median())
        gain, chance = self.decision.rehearse(batch, runs)
        gains = dict(zip(self.targets, gain.tolist(), strict=True))
        return {"batch": batch, "replicates": runs, "gain": gains, "chance_within_limits": chance}

    @cached_property
    def importance(self) -> dict[Any, dict[Any, float]]:
        """For each modelled outcome, how far each input moves it, the largest first."""
        domain, X = self.campaign.domain, self.X.drop_duplicates()
        return {name: swings(domain, X, model) for name, model in self.models.items()}

    def sheet(self) -> pd.DataFrame:
        """The runs of the `confirmation`, as a sheet to fill in."""
        control = self.campaign.control if self.compared else None
        both = pd.concat([self._row(self.decision.best), control])
        sheet = self.campaign.sheet(both, min(self.confirmation["runs"], MAX_REPLICATES))
        return sheet.replace({PROPOSAL: {"2": CONTROL}})

    @cached_property
    def anchors(self) -> pd.DataFrame:
        """The setting to adopt, then the tested ones in order of merit."""
        order = cdist(self.decision.U[self.decision.tested], self.U).argmin(axis=1)
        return pd.concat([self._row(self.decision.best), self.X.iloc[order]])[list(self.X)]

    def to_json(self) -> str:
        """The attributes as one JSON object, with the words under ``message``."""
        keys = ["alternatives", "control", "confirmation", "stop", "obstacle", "tolerance"]
        keys += ["chance_converged", "shortfall", "next_round", "importance"]
        found = self.adopted | {key: getattr(self, key) for key in keys} | {"message": str(self)}
        return json.dumps(found, indent=2, default=tidy)

    def number(self, value: float, name: Any) -> str:
        """A value of an outcome, to the digits that its tolerance and its interval deserve."""
        width, step = self.outcomes[name]["high"] - self.outcomes[name]["low"], self.tolerance[name]
        places = 1 - math.floor(math.log10(np.clip(width, step / 10, step)))
        return f"{value:z.{max(places, 0)}f}"

    def _repr_html_(self) -> str:
        page = template("campaign/conclusion.html")
        return page.render(c=self, part="everything", verdicts=verdicts(self.campaign))

    def __repr__(self) -> str:
        from bs4 import BeautifulSoup

        blocks = []
        for tag in BeautifulSoup(self._repr_html_(), "html.parser")(["h2", "p", "table"]):
            text = textwrap.fill(" ".join(tag.text.split()), 80, break_on_hyphens=False)
            if tag.name == "table":
                head, *rows = ([cell.text for cell in row(["th", "td"])] for row in tag("tr"))
                table = pd.DataFrame([r[1:] for r in rows], [f"  {r[0]}" for r in rows], head[1:])
                text = table.to_string(line_width=110)
            blocks.append(text + f"\n{'-' * len(text)}" * (tag.name == "h2"))
        return "\n\n".join(blocks)

    def _row(self, i: int) -> pd.DataFrame:
        """One of the decision's settings: as the choices list it, or else as it was run."""
        u, domain = self.decision.U[[i]], self.campaign.domain
        own, choice = self.X[(u == self.U).all(axis=1)], domain.decode(u)
        return own[:1] if len(own) and (domain.encode(choice) != u).any() else choice

    def _describe(self, i: int) -> dict[str, Any]:
        data, outcomes = self.campaign.data, self._summary(self.decision.draws[:, i])
        here = (self.decision.U[i] == self._rows).all(axis=1)
        for name, y in (own := data.Y[here & self.done]).items():
            known = y.count() and not data.censored[name][here].any()  # bounds have no average
            outcomes[name]["measured"] = float(y.mean()) if known else None
        row = self._shown(self._row(i))
        found = {"setting": {n: row[n] for n in self.X}, "outcomes": outcomes, "runs": len(own)}
        found["failed"] = int((here & data.failed & ~self.done).sum())
        found["label"] = next((v for n, v in row.items() if n not in [*self.X, *self.Y]), None)
        return found | {"chance_within_limits": float(self.decision.keeps[:, i].mean())}

    def _summary(self, draws: Array) -> dict[Any, dict[str, Any]]:
        ends = np.quantile(draws, [0.5, 0.025, 0.975], axis=0)
        return pd.DataFrame(ends, ["mean", "low", "high"], self.names).to_dict()

    def _shown(self, row: pd.DataFrame) -> dict[Any, Any]:
        shown = self.campaign.shown(row).astype(object)
        return shown.where(shown.notna(), None).to_dict("records")[0]


def conclude(
    frame: pd.DataFrame,
    inputs: Names = None,
    *,
    tolerance: Names | Mapping[Any, float] = None,
    batch: int | None = None,
    **options: Any,
) -> Conclusion:
    """What to adopt from a table, how to confirm it, whether to go on, and which inputs matter.

    >>> print(conclude(frame, ["byproduct", "inclusion"], minimize="FCR"))  # doctest: +SKIP

    ``tolerance`` is the smallest gain that matters, as ``{"FCR": 0.05}``: by default the SD of one
    measurement, kept within 5% to 15% of the results' range. ``batch`` is the size of the round in
    question, by default that of the last. The other options are those of `Campaign`.
    """
    return Conclusion(Campaign(frame, inputs, **options), tolerance, batch)
