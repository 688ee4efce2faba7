"""What to adopt and whether to stop, by counting among joint draws of the true means.

Each draw is one world that fits the results. Every setting is shrunk towards what the others say
before any is picked, so the winner's interval needs no further correction for its luck.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from surrolab.arrays import Array, Seed, generator
from surrolab.gp.threads import scipy_threads_only
from surrolab.loop import Optimizer
from surrolab.loop.beliefs import Record
from surrolab.loop.goals import Known
from surrolab.loop.pareto import on_front
from surrolab.loop.scoring import unwarped
from surrolab.loop.spacing import SAME, chance_of_success, distance

DRAWS, POOL = 2000, 3000  # worlds, and random settings among which contenders are sought
SAFE, Z_SAFE = 0.95, 1.645  # the chance of keeping the limits that an adopted setting needs
REAL = 0.4  # the chance given to a bad result that was set aside, until it is repeated
MOST_OFFERED = 10  # trade-offs


class Decision:
    """The worlds that fit an optimiser's results, and the choice that they support.

    ``U`` holds the settings in contention, of which some are ``tested``. ``draws`` has their true
    means, as (worlds, settings, outcomes); ``control`` the same for a row of the cube, or for none.
    ``front`` lists the settings worth adopting, from the ``best``. ``tolerance`` maps an outcome's
    position to the smallest gain that matters, and ``noise`` is a measurement's SD at each setting.
    ``models`` has the likeliest account of each outcome, and ``suspects`` the `_unanswered`.
    """

    @scipy_threads_only()
    def __init__(
        self, optimizer: Optimizer, tolerance: Mapping[int, float], control: Array, seed: Seed = 0
    ) -> None:
        self.goals, self.rng = optimizer.goals, generator(seed)
        accounts = [model.accounts() for model in optimizer.models]
        self.models = [models[chances.argmax()] for models, chances in accounts]
        self.targets = [j for j, goal in enumerate(self.goals) if goal.aim is not None]
        done = ~optimizer.record.failed
        self.run, V = np.unique(optimizer.U[done], axis=0), optimizer.space.sample(POOL, self.rng)
        self.U = self._contenders(optimizer, V, optimizer.U[~done])
        both, n = np.concatenate([self.U, control]), len(self.U)
        untried = distance(both, self.run) >= SAME
        alike = untried & (len(V) == POOL)  # a finite domain has given all its settings
        drawn = zip(*(self._draw(each, both, alike) for each in accounts), strict=True)
        draws, noise = (np.stack(each, axis=-1) for each in drawn)
        self.suspects = list(_unanswered(optimizer))
        doubted = self._heed(optimizer.record, both, draws, noise)[:n]
        self.draws, self.control = np.split(draws, [n], axis=1)
        self.noise, self.tested = noise[:n], ~untried[:n]
        self.costs, self.keeps = self.cost(self.draws), self.within(self.draws)

        chance = self.keeps.mean(axis=0)
        safe = np.flatnonzero(chance >= min(SAFE, chance.max()))
        usual = [self._usual(j, y, safe[0]) for j, y in enumerate(optimizer.record.Y.T)]
        self.tolerance = np.array([tolerance.get(j, t) for j, t in enumerate(usual)])
        # What is untried or in doubt is judged by a pessimistic value, and must win by a margin.
        median, gloomy = np.quantile(self.costs, [0.5, 0.9], axis=0) / self.tolerance[self.targets]
        margin = np.clip(self.noise[safe[0]] / self.tolerance, 0.2, 1)[self.targets] / 2
        merit = np.where((self.tested & ~doubted)[:, None], median, gloomy + margin)
        merit = merit if self.targets else (~self.tested - chance)[:, None]
        self.front = safe[_offered(merit[safe])]
        self.best = int(self.front[0])

    def cost(self, values: Array, sd: Array | None = None) -> Array:
        """The targets among the values, signed so that lower is better, or as distances."""
        costs = np.empty((*values.shape[:-1], len(self.targets)))
        for t, j in enumerate(self.targets):
            costs[..., t] = self.goals[j].cost(values[..., j], 0 if sd is None else sd[..., j])
        return costs

    def within(self, values: Array, margin: Array | float = 0) -> Any:
        """Whether the values keep the limits, with this margin to spare."""
        low, high = np.array([goal[1:3] for goal in self.goals]).T
        return ((low + margin <= values) & (values <= high - margin)).all(axis=-1)

    def regret(self) -> Array:
        r"""In each world, how far the `front` falls short of the best settings, in tolerances.

        :math:`\max_x \min_a \max_t [c_t(a) - c_t(x)] / \epsilon_t`, over the settings x that keep
        the limits and the members a. With one target, that is :math:`c(a) - \min c` over ε.
        """
        costs = self.costs / self.tolerance[self.targets]
        short = [(costs[:, [a]] - costs).max(axis=2, initial=0) for a in self.front]
        return (np.min(short, axis=0) * self.keeps).max(axis=1)

    def rehearse(self, batch: int, replicates: int) -> tuple[Array, float]:
        """Each target's expected gain from one more round, at no cost in the others; and the
        chance that some setting is then safely within the limits.

        The round is run in every world, with noise. Regressing the true means on its results, in
        half of the worlds, gives the updated beliefs. The other half choose by those, among the
        settings that have then been run, and are paid.
        """
        B, half, mean = self._promising(batch), DRAWS // 2, self.draws.mean(axis=0)
        results = self.rng.normal(self.draws[:, B] - mean[B], self.noise[B] / replicates**0.5)
        belief = np.empty_like(self.draws[half:])
        for j, (f, y) in enumerate(zip((self.draws - mean).T, results.T, strict=True)):
            belief[..., j] = mean[:, j] + y.T[half:] @ np.linalg.lstsq(y.T[:half], f.T[:half])[0]
        sd = (self.draws[half:] - belief).std(axis=0)
        safe, costs = self.within(belief, Z_SAFE * sd), self.cost(belief, sd)
        run = self.tested | np.isin(np.arange(len(self.U)), B)
        allowed = safe & run & (costs <= costs[:, [self.best]]).all(axis=2)
        allowed[:, self.best] = True
        chosen = np.where(allowed[..., None], costs, np.inf).argmin(axis=1)
        paid = np.take_along_axis(self.costs[half:], chosen[:, None], axis=1)[:, 0]
        return (self.costs[half:, self.best] - paid).mean(axis=0).clip(0), safe.any(axis=1).mean()

    def _promising(self, batch: int) -> list[int]:
        """Settings that each add the most, on average, to the best of those before."""
        costs = (self.costs / self.tolerance[self.targets]).sum(axis=2)
        gains = self.keeps * ((costs[:, [self.best]] - costs).clip(0) + ~self.keeps[:, [self.best]])
        chosen: list[int] = []
        for _ in range(min(batch, 50)):  # more add little, and would overfit the regression
            chosen.append(int(gains.mean(axis=0).argmax()))
            gains = (gains - gains[:, chosen[-1:]]).clip(0)
        return chosen

    def _draw(self, weighed: tuple[list, Array], U: Array, alike: Array) -> tuple[Array, Array]:
        """The true means at U in every world, and the SD of a measurement there.

        An outcome's accounts share the worlds, each by its chance.
        """
        accounts, chances = weighed
        if isinstance(accounts[0], Known):
            return np.tile(accounts[0].predict(U), (DRAWS, 1)), np.zeros(len(U))
        counts = self.rng.multinomial(DRAWS, chances)
        drawn = [self._worlds(a, U, alike, n) for a, n in zip(accounts, counts, strict=True) if n]
        means, noise = zip(*drawn, strict=True)
        return self.rng.permutation(np.concatenate(means)), counts[counts > 0] @ noise / DRAWS

    def _worlds(self, model: Any, U: Array, alike: Array, n: int) -> tuple[Array, Array]:
        """`_draw`, in n worlds of one account.

        The rows marked ``alike`` share one setting effect. Were each to have its own, the best of
        them would improve without end as more were drawn from a continuous range.
        """
        twins = model.covariance(U[0] + np.outer([1e-11, 1e-12], 0.5 - U[0]))
        shared = (twins[0, 0] - twins[0, 1]) * (np.outer(alike, alike) - np.diag(1.0 * alike))
        z, sd, C = model.posterior(U).mean, model.noise_variance() ** 0.5, model.covariance(U)
        worlds = self.rng.multivariate_normal(z, C + shared, n, "ignore", method="eigh")
        grid = np.linspace(worlds.min(), worlds.max(), 4000)  # far fewer values than the worlds'
        means = np.interp(worlds, grid, model.true_mean(grid))
        return means, (model.restore(z + sd) - model.restore(z - sd)) / 2

    def _heed(self, record: Record, U: Array, draws: Array, noise: Array) -> Array:
        """Make the `suspects` come true in some of the draws; and say which rows of U they touch.

        Bad news may be a cliff, so it counts around its run as a failure would. Good news waits for
        a repeat. A control, which follows the contenders in U, is meant to stand apart.
        """
        doubted, n = np.zeros(len(U), dtype=bool), len(self.U)
        for run, j in self.suspects:
            u, y, goal = record.U[[run]], record.Y[run, j], self.goals[j]
            usual = np.median(draws[:, (gaps := distance(U, u)).argmin(), j])
            worse = goal.aim is not None and goal.cost(y) > goal.cost(usual)
            bad = worse or not goal.low <= y <= goal.high
            near = 1 - chance_of_success(self.U, self.run, distance(self.run, u) < SAME)
            share = np.r_[REAL * bad * near, gaps[n:] < SAME]
            real, doubted = self.rng.random((DRAWS, 1)) < share, doubted | (share > 0.01)
            draws[..., j][real] = self.rng.normal(y, noise[:, j], real.shape)[real]
        return doubted

    def _usual(self, j: int, y: Array, at: int) -> float:
        """The default tolerance: a measurement's SD, kept within 5% to 15% of the results' range.

        A skewed outcome's range would swamp its good values, so 10% of the warped range may do.
        """
        model = self.models[j]
        span = np.ptp(y[~np.isnan(y)][getattr(model, "kept_", ...)])
        z, here = model.posterior(self.run).mean, model.posterior(self.U[[at]]).mean
        warped = np.ptp(unwarped(model, here + np.ptp(z) * np.array([-0.05, 0.05])))
        step = np.clip(self.noise[at, j], min(0.05 * span, warped), 0.15 * span)
        return float(f"{step:.2g}") or 1e-12

    def _contenders(self, optimizer: Optimizer, V: Array, failed: Array) -> Array:
        """The best settings that have been run; and the untried ones that are best while safely
        within the limits, or have the most expected improvement.

        Those are sought in V, then ever closer to the best found. One that lies nearer to a failed
        run than to any other is left out.
        """
        scorer = optimizer.beliefs().scorer
        old = self.run if optimizer.incumbents is None else optimizer.incumbents
        score = scorer.gain(*(latent := scorer.latent(old)))
        found = [old[scorer.ranking(*latent)[0][:200]]]
        for radius, n in ((0.15, 120), (0.07, 50), (0.03, 40), (0.02, 20), (0, 20)):
            V = np.concatenate([V[distance(V, failed) >= distance(V, self.run)], found[0][:1]])
            mean, sd = scorer.latent(V := np.unique(V, axis=0))
            order = scorer.ranking(mean, sd)[0]
            safe = order[scorer.log_within(mean, 1.4 * sd)[order] > np.log(SAFE)]
            found.append(V[np.r_[safe[:10], np.argsort(-score(V))[:n]]])
            centres = np.concatenate([found[0][:10], found[-1][:25]]).repeat(25, axis=0)
            V = optimizer.space.neighbours(centres, np.full((len(centres), 1), radius), self.rng)
        U = np.concatenate(found)
        return U[np.sort(np.unique(U.round(10) + 0.0, axis=0, return_index=True)[1])]


def _unanswered(optimizer: Optimizer) -> Iterator[tuple[int, int]]:
    """The run and the outcome of each result set aside that no replicate contradicts."""
    for j, (model, y) in enumerate(zip(optimizer.models, optimizer.record.Y.T, strict=True)):
        runs = np.flatnonzero(~np.isnan(y))
        for run in (runs[suspect.row] for suspect in model.suspects_):
            if distance(optimizer.U[[run]], optimizer.U[runs[model.kept_]])[0] >= SAME:
                yield run, j


def _offered(costs: Array) -> Array:
    """Undominated rows, in tolerances: the nearest to the ideal, then whichever differs most from
    those before, while any is better than they are by half a tolerance."""
    front = np.flatnonzero(on_front(costs))
    costs = costs[front] - costs[front].min(axis=0)
    chosen = [((costs / (costs.max(axis=0) + 1)) ** 2).sum(axis=1).argmin()]
    while len(chosen) < MOST_OFFERED:
        gaps = (costs[chosen][:, None] - costs).max(axis=2).min(axis=0)
        if gaps.max() < 0.5:
            break
        chosen.append(gaps.argmax())
    return front[chosen]
