# %% [markdown]
# # Beyond expected improvement
#
# Expected improvement (EI) gives the right answer to one question: *if this exact measurement is
# my last, and I must adopt a setting that I have tested, where should it go?* What if that is not
# your question?
#
# Your measurements may be noisy, or come eight at a time, or differ in price. You may be willing to
# adopt a setting that you never tested. And at some point you must decide that you have finished.
# We change one part of the question at a time, derive the rule that answers it, and race the rules
# on equal terms. The chapter ends with [a table of which to use when](#which-rule-when).
#
# You need {doc}`gp_theory` and {doc}`expected_improvement`. Every function here is a test function
# or a random draw, and each `assert_allclose` ran when this page was built.

# %% tags=["parameters"]
# Seed of every random choice.
seed = 0  # range: (0, None)
# Standard deviation of the running example's measurement noise.
noise = 2.0  # range: (0.05, 10)
# Experiments allowed to each rule in the main race.
budget = 20  # range: (5, 100)
# Length scale of the random functions, on inputs that run from 0 to 1.
length_scale = 0.25  # range: (0.1, 1)
# The regret that the stopping rule will tolerate, in standard deviations of the function.
tolerance = 0.25  # range: (0.05, 2)
# Random functions behind each average.
repeats = 100  # range: (5, 2000); quick: 8

# %% tags=["hide-input"]
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats
from scipy.special import log_ndtr
from scipy.special import ndtr as Phi

from surrolab import GaussianProcess, page, plots
from surrolab.acquisitions import expected_improvement
from surrolab.kernels import Matern52, White
from surrolab.problems import forrester

plots.use_style()
rng = np.random.default_rng(seed)

# %% [markdown]
# ## A belief that we can update
#
# The rules of this chapter look at the *joint* posterior, so we need its covariances as well as its
# band. Let the domain be a finite list of candidates. A GP is then one normal vector, with a mean
# $\mu$ and a covariance matrix $\Sigma$, whose diagonal holds $\sigma^2$.
#
# Measure candidate $j$. The result $y$ has variance $\sigma_j^2 + \sigma_n^2$, and its covariance
# with the function is the column $\Sigma_j$. Conditioning, by {eq}`eq-gp_theory-condition`, needs
# no matrix inverse:
#
# $$
# \mu' = \mu + \frac{\Sigma_j\, (y - \mu_j)}{\sigma_j^2 + \sigma_n^2}, \qquad
# \Sigma' = \Sigma - \frac{\Sigma_j \Sigma_j^\top}{\sigma_j^2 + \sigma_n^2} .
# $$ (eq-beyond_ei-update)


# %%
class Belief(NamedTuple):
    mean: np.ndarray
    cov: np.ndarray
    noise: float
    tested: list
    results: list

    @property
    def sd(self):
        return np.sqrt(self.cov.diagonal())

    def told(self, tested, results):
        mean, cov = self.mean, self.cov
        for j, y in zip(tested, results, strict=True):
            gain = cov[j] / (cov[j, j] + self.noise**2)
            mean, cov = mean + gain * (y - mean[j]), cov - np.outer(gain, cov[j])
        return Belief(mean, cov, self.noise, [*self.tested, *tested], [*self.results, *results])

    def draws(self, n, rng):
        """n whole functions from the belief, one to a row."""
        L = np.linalg.cholesky(self.cov + 1e-9 * np.eye(len(self.cov)))
        return self.mean + rng.standard_normal((n, len(L))) @ L.T


def prior(K, noise):
    return Belief(np.zeros(len(K)), K, noise, [], [])


# %% [markdown]
# The running example is again the Forrester function, now measured with noise. A search has found
# the deep valley, and has measured it three times. We check the belief against the package.

# %%
line = np.linspace(0, 1, 101)[:, None]
kernel, truth = 36 * Matern52(0.15), forrester(line)
tested = [0, 14, 45, 60, 74, 76, 78, 100]
errors = np.array([0.3, -0.6, 0.4, 0.2, 0.9, -0.7, 0.3, -0.5])  # in units of the noise SD


def example(noise):
    return prior(kernel(line), noise).told(tested, truth[tested] + noise * errors)


def packaged(noise):
    raw = {"scale_inputs": None, "normalize_y": False, "fit_mean": False}
    return GaussianProcess(kernel + White(noise**2), method="fixed", **raw)


belief = example(noise)
gp = packaged(noise).fit(line[tested], belief.results)
assert_allclose(belief.mean, gp.predict(line), atol=1e-5)
assert_allclose(belief.cov, gp.covariance(line), atol=1e-5)

# %% [markdown]
# A rule gives every candidate a score, and we measure the highest. Here are the two that we know.
# This EI takes the model's incumbent as if it were exact, so it is called *plug-in* EI.


# %%
def plug_in_ei(belief, rng):
    return expected_improvement(belief.mean, belief.sd, belief.mean[belief.tested].min())


def lcb(belief, rng):
    return 2 * belief.sd - belief.mean


# %% [markdown]
# ## Thompson sampling: act on one guess
#
# The oldest rule is also the shortest {cite:p}`thompson1933`. Draw one function from the posterior,
# pretend that it is the truth, and measure where it is lowest.


# %%
def thompson(belief, rng):
    return -belief.draws(1, rng)[0]


# %% [markdown]
# The draw and the true function have the same distribution, given the data. So their minimisers
# do too, and the rule picks each candidate with exactly the probability that it is the best:
#
# $$ P(\text{measure } j) = P(x^\star = x_j \mid \text{data}). $$ (eq-beyond_ei-matching)
#
# It explores as much as it doubts, with no incumbent and nothing to tune. The draw must be *joint*.
# Neighbours rise and fall together, and separate draws at each would give a
# wide valley as many chances as it has candidates. To check, we keep three candidates. The first is
# the lowest if its two differences from the others are negative, and SciPy can integrate that.

# %%
functions, three = belief.draws(20_000, rng), [76, 70, 27]
D = np.array([[1, -1, 0], [1, 0, -1]])
gaps = stats.multivariate_normal(D @ belief.mean[three], D @ belief.cov[three][:, three] @ D.T)
assert_allclose((functions[:, three].argmin(axis=1) == 0).mean(), gaps.cdf([0, 0]), atol=0.015)


# %%
def show_belief(ax, belief):
    observed = line[belief.tested], belief.results
    plots.draw_posterior(
        ax, line, belief.mean, belief.sd, band="latent", observed=observed, truth=truth
    )
    ax.set(ylabel="$f(x)$", ylim=(-14, 19), xlim=(-0.01, 1.01))


fig, (top, bottom) = plt.subplots(2, sharex=True, height_ratios=[5, 2], figsize=(plots.WIDTH, 4.8))
show_belief(top, belief)
eight = functions[:8]
top.plot(line, eight.T, color=plots.POSTERIOR, linewidth=0.6, alpha=0.6)
lowest = line[eight.argmin(axis=1)], eight.min(axis=1)
top.scatter(*lowest, color=plots.NEXT, marker="v", zorder=4, label="minimum of a draw")
best_odds = np.bincount(functions.argmin(axis=1), minlength=len(line)) / len(functions)
bottom.bar(line[:, 0], best_odds, width=0.01, color=plots.NEXT)
bottom.set(xlabel="$x$", ylabel="chance to\nbe the best")
fig.legend(loc="outside upper center", ncols=3)
page.figure(
    "thompson",
    fig,
    caption=f"""Top: eight draws from the posterior, each with its minimum. Bottom: where the minima
        of {len(functions):,} draws fall. Thompson sampling picks from this distribution, which
        gives {best_odds[:55].sum():.0%} of its experiments to the left half.""",
    alt="Eight wavy curves with their lowest points marked, above a histogram with two humps.",
)

# %% [markdown]
# The eight triangles in {numref}`fig-beyond_ei-thompson` are a batch, and it came free. Each draw
# has its own minimum, so nothing has to push the members apart, and none has to wait for another
# {cite:p}`kandasamy2018`. We will see below what that convenience costs.
#
# ## Noisy EI: the incumbent is uncertain too
#
# Plug-in EI has a flaw. At the incumbent itself it is $0.4\,\sigma$, which under noise is not zero.
# It expects the incumbent to improve on itself, because it treats one and the same number as
# uncertain when it is the challenger and as known when it is the champion.
#
# The repair is to be uncertain about both. The improvement that we care about is between *true*
# values, and **noisy EI** averages it over their joint posterior {cite:p}`letham2019`:
#
# $$
# \mathrm{NEI}(x) = \mathbb E\Big[\max\big(\min_{i \le n} f(x_i) - f(x),\; 0\big)\Big].
# $$ (eq-beyond_ei-nei)
#
# There is no closed form, but draws make it one line.


# %%
def noisy_ei(belief, rng, n=128):
    f = belief.draws(n, rng)
    return np.maximum(f[:, belief.tested].min(axis=1, keepdims=True) - f, 0).mean(axis=0)


# %% [markdown]
# There is a second way to read {eq}`eq-beyond_ei-nei`. If someone told us the true values at the
# tested settings, we would have a problem without noise, where ordinary EI is right. So draw those
# values, compute ordinary EI, and average. The two readings must agree.

# %%
scores = []
for values in functions[:1000, tested]:
    exact = packaged(1e-4).fit(line[tested], values).posterior(line)
    scores.append(expected_improvement(exact.mean, exact.sd, values.min()))

slack = 5 * stats.sem(scores).max() + 0.02  # both sides are averages of random draws
assert_allclose(noisy_ei(belief, rng, 50_000), np.mean(scores, axis=0), atol=slack)
assert_allclose(noisy_ei(belief, rng)[tested], 0)

# %% [markdown]
# Noisy EI is zero at every tested setting, so it never replicates. That is a flaw of its own. It
# rewards *having tested* a good setting, and gives nothing for finding out *which* one that was.
#
# ## The knowledge gradient: improve the answer
#
# Go back to what we want. When the search ends we will adopt the setting with the lowest posterior
# mean, tested or not, and we expect to get $\min \mu$ from it. A measurement is worth whatever it
# takes off that number. This is the **knowledge gradient** {cite:p}`frazier2009`:
#
# $$ \mathrm{KG}(x_j) = \min_i \mu_i - \mathbb E\big[\min_i \mu'_i\big]. $$ (eq-beyond_ei-kg)
#
# Before we measure, the surprise $y - \mu_j$ is $\sqrt{\sigma_j^2 + \sigma_n^2}$ times a standard
# normal $u$. Put that into {eq}`eq-beyond_ei-update`, and each candidate's next mean is a straight
# line in $u$:
#
# $$
# \mu'_i = \mu_i + b_i\, u, \qquad b_i = \frac{\Sigma_{ij}}{\sqrt{\sigma_j^2 + \sigma_n^2}} .
# $$ (eq-beyond_ei-lines)
#
# We will take the lowest line, whichever $u$ comes. So KG is an integral over one variable, and a
# coarse grid of $u$ does it well enough to rank the candidates.


# %%
def knowledge_gradient(belief, rng, nodes=17):
    u = np.linspace(-4, 4, nodes)
    weights = np.exp(-(u**2) / 2)
    b = belief.cov / np.hypot(belief.sd, belief.noise)  # column j: the slopes if we measure j
    lowest = [(belief.mean[:, None] + b * surprise).min(axis=0) for surprise in u]
    return belief.mean.min() - np.average(lowest, axis=0, weights=weights)


# %% [markdown]
# The check is the definition, done the slow way: hand the package each result that might come,
# and see where its mean is then lowest.

# %%
j = 83  # on the right-hand wall of the deep valley
outcomes = stats.norm(*gp.predict(line[[j]], return_std=True)).ppf((np.arange(500) + 0.5) / 500)
after = [gp.condition(line[[j]], [y]).predict(line).min() for y in outcomes]

slow = belief.mean.min() - np.mean(after)
assert_allclose(knowledge_gradient(belief, rng, nodes=201)[j], slow, rtol=0.03, atol=2e-3)
assert_allclose(knowledge_gradient(belief, rng)[j], slow, rtol=0.15, atol=2e-3)

# %%
u = np.linspace(-3, 3, 121)
lines = belief.mean[:, None] + np.outer(belief.cov[j] / np.hypot(belief.sd[j], noise), u)
fig, (left, right) = plt.subplots(1, 2, figsize=(plots.WIDTH, 3.6))
left.plot(u, lines.T, color=plots.MUTED, linewidth=0.5)
left.plot(u, lines[belief.mean.argmin()], color=plots.POSTERIOR, label="today's answer")
left.plot(u, lines.min(axis=0), color=plots.NEXT, label="the answer after measuring")
left.fill_between(u, lines.min(axis=0), lines[belief.mean.argmin()], color=plots.NEXT, alpha=0.25)
left.set(xlabel="surprise $u$", ylabel=r"next mean $\mu'_i$", xlim=(-3, 3))
left.set_ylim(lines.min() - 0.3, belief.mean.min() + 3)
right.plot(u, line[lines.argmin(axis=0)], ".", color=plots.NEXT, markersize=4)
right.axhline(line[belief.mean.argmin(), 0], color=plots.POSTERIOR, linewidth=1)
right.axhline(line[j, 0], color=plots.OBSERVED, linestyle=":", label="setting measured")
right.set(xlabel="surprise $u$", ylabel="setting adopted", xlim=(-3, 3))
fig.legend(loc="outside upper center", ncols=3)
page.figure(
    "lines",
    fig,
    caption=f"""What a measurement at $x = {line[j, 0]:.2f}$ could do. Left: each grey line is one
        candidate's next mean. KG is the shaded gap, averaged over a standard normal $u$. Right: the
        setting that we would then adopt. It is seldom the one measured, and a bad result ($u > 0$)
        helps too, by moving the answer the other way.""",
    alt="A fan of lines with their lower edge marked, and the adopted setting against surprise.",
)

# %% [markdown]
# How does this differ from EI? Take away the noise, and allow only tested settings as the answer.
# The old ones are known exactly, so their lines are flat, and the lowest is $f_\text{best}$. The
# new one has slope $\sigma_j$. With those two lines, {eq}`eq-beyond_ei-kg` is
# $\mathbb E[\max(f_\text{best} - \mu_j - \sigma_j u,\, 0)]$, which is EI. So EI is KG with all the
# other lines thrown away. It values a measurement only if *that setting* wins, whereas KG values
# whatever the measurement says about its neighbours.
#
# ## Entropy search: learn how low it goes
#
# A third view forgets gains, and asks for information. **Max-value entropy search** (MES) measures
# where the result says most about the optimal value $f^\star$, for us the minimum
# {cite:p}`wang2017`. Information is symmetric, so we can ask instead how much $f^\star$ would say
# about $f(x)$. One thing it says is that $f(x) \ge f^\star$, and MES keeps only that: it cuts off
# the lower tail of the normal distribution.
#
# Let $\gamma = (\mu - f^\star)/\sigma$. What remains has the density $\varphi(u)/\Phi(\gamma)$ for
# $u > -\gamma$. Write $h = \varphi(\gamma)/\Phi(\gamma)$. Integration by parts gives
# $\mathbb E[u] = h$ and $\mathbb E[u^2] = 1 - \gamma h$. The entropy is the average of minus the
# log density, $\frac12 \mathbb E[u^2] + \log \Phi(\gamma)$ plus a constant, so the cut lowers it by
#
# $$ \tfrac12 \gamma h - \log \Phi(\gamma). $$ (eq-beyond_ei-mes)
#
# We do not know $f^\star$, so we average over the minima of a few draws.
#
# This is information about $f(x)$, and under noise we get only $y$. The formula does not notice,
# and will go on measuring a setting whose doubt is far below the noise. But the cut shrinks the
# variance of $f(x)$ by the share $h(\gamma + h)$, and $f(x)$ makes up the share
# $\rho^2 = \sigma^2/(\sigma^2 + \sigma_n^2)$ of the variance of $y$. No distribution has more
# entropy than the normal of the same variance, so the information in $y$ is at least
#
# $$ -\tfrac12 \log\big(1 - \rho^2\, h\, (\gamma + h)\big). $$ (eq-beyond_ei-gibbon)
#
# We use this form, which is due to {cite:t}`moss2021`.


# %%
def hazard(gamma):
    return np.exp(-(gamma**2) / 2 - log_ndtr(gamma)) / np.sqrt(2 * np.pi)


def entropy_search(belief, rng, n=16):
    gamma = (belief.mean - belief.draws(n, rng).min(axis=1, keepdims=True)) / belief.sd
    h, rho2 = hazard(gamma), belief.sd**2 / (belief.sd**2 + belief.noise**2)
    return -np.log(1 - rho2 * h * (gamma + h)).mean(axis=0) / 2


gamma = 0.8
cut, h = stats.truncnorm(-gamma, 30), hazard(gamma)
assert_allclose(gamma * h / 2 - log_ndtr(gamma), stats.norm.entropy() - cut.entropy())
assert_allclose(h * (gamma + h), 1 - cut.var())

# %% [markdown]
# ## Four rules, one decision
#
# {numref}`fig-beyond_ei-rules` puts the same decision to each rule.


# %%
def choices(belief):
    return {
        "Plug-in EI": plug_in_ei(belief, None),
        "Noisy EI": noisy_ei(belief, np.random.default_rng(seed), 4000),
        "Knowledge gradient": knowledge_gradient(belief, None, 81),
        "Entropy search": entropy_search(belief, np.random.default_rng(seed), 500),
    }


def draw(level):
    fig, (top, *rows) = plt.subplots(
        5, sharex=True, height_ratios=[4, 1, 1, 1, 1], figsize=(plots.WIDTH, 6)
    )
    show_belief(top, example(level))
    for ax, (name, score) in zip(rows, choices(example(level)).items(), strict=True):
        ax.fill_between(line[:, 0], score / score.max(), color=plots.NEXT, alpha=0.45, linewidth=0)
        ax.axvline(line[score.argmax(), 0], color=plots.NEXT)
        ax.set(title=name, yticks=[], ylim=(0, 1.05))
    ax.set(xlabel="$x$")
    fig.legend(loc="outside upper center", ncols=4, columnspacing=1)
    return fig


page.slider(
    "rules",
    draw,
    [0.05, 0.5, 1, 2, 3, 5],
    label="noise SD",
    start=3,
    caption="""Each rule's score, scaled to its own peak, with its choice marked. Watch the three
        measurements in the deep valley as the noise grows: plug-in EI rises over them, while noisy
        EI stays at zero there. Within that valley the knowledge gradient prefers the walls, which
        say where the bottom is.""",
    alt="A posterior above four rows of hills, one for each rule, with the peak of each marked.",
)

# %% [markdown]
# ## The race
#
# To compare rules, and not models, we draw the true functions from the GP prior itself, on an
# 11 × 11 grid. They have a standard deviation of 1. Every rule meets the same functions, starts
# from the same random candidate, and ends by adopting the lowest posterior mean. In one more heat
# the model is wrong: the true functions wiggle twice as fast as it believes.

# %%
side = np.linspace(0, 1, 11)
square = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
K, K_rough = Matern52(length_scale)(square), Matern52(length_scale / 2)(square)


def search(choose, belief, f, budget, price, rng):
    """Measure the candidates that `choose` names, until it names none or we cannot pay."""
    batch = [rng.integers(len(f))]
    while batch and (not belief.tested or price[belief.tested + batch].sum() <= budget):
        belief = belief.told(batch, rng.normal(f[batch], belief.noise))
        batch = choose(belief, rng)
    return belief


def highest(rule):
    return lambda belief, rng: [rule(belief, rng).argmax()]


# %% [markdown]
# We keep two scores. The **final regret** is that of the setting adopted. The **running regret** is
# the average over all the experiments, which matters when each is a patient or a day's production.
#
# Regret is mostly luck: a rule either stumbles on a hidden valley or does not. We can average that
# luck away. A referee who knows the true kernel, and sees the same data, can work out the regret to
# *expect* over all the functions that fit them. This has the same mean as the actual regret and
# less scatter, so it separates the rules with fewer runs.


# %%
def trial(choose, noise, run, budget, K_true=K, price=1.0):
    rng, world = np.random.default_rng([seed, run]), prior(K_true, noise)
    f = world.draws(1, rng)[0]
    belief = search(choose, prior(K, noise), f, budget, np.broadcast_to(price, len(f)), rng)
    referee = world.told(belief.tested, belief.results)
    regret = referee.mean - referee.draws(100, rng).min(axis=1).mean()
    answer = belief.mean.argmin()
    return {
        "final": regret[answer],
        "running": regret[belief.tested].mean(),
        "actual": f[answer] - f.min(),
        "repeated": 1 - len(set(belief.tested)) / len(belief.tested),
    }


# %%
rules = {
    "Random": lambda belief, rng: rng.random(len(belief.mean)),
    "Thompson": thompson,
    "Plug-in EI": plug_in_ei,
    "LCB, κ = 2": lcb,
    "Noisy EI": noisy_ei,
    "Entropy search": entropy_search,
    "Knowledge gradient": knowledge_gradient,
}
heats = {
    "Noise 0.02": (0.02, K),
    "Noise 0.3": (0.3, K),
    "Noise 1": (1.0, K),
    "Noise 0.3, wrong model": (0.3, K_rough),
}
race = pd.DataFrame(
    {"heat": heat, "rule": name, "run": run} | trial(highest(rule), level, run, budget, K_true)
    for heat, (level, K_true) in heats.items()
    for name, rule in rules.items()
    for run in range(repeats)
)

luck = (race.actual - race.final).groupby(race.run).mean()
assert abs(luck.mean()) < 5 * luck.sem()  # the referee is unbiased


# %% tags=["hide-input"]
def summary(runs, by, score="final"):
    """The mean score of each group, and the half-width of its 95% interval."""
    groups = runs.groupby(by, sort=False)[score]
    half = stats.t.ppf(0.975, repeats - 1) * groups.sem()
    return pd.DataFrame({"mean": groups.mean(), "half": half})


def beats(first, second):
    """Whether `first` is lower, by a 95% interval of the difference on the same functions."""
    return stats.ttest_rel(first, second).confidence_interval().high < 0


final = summary(race, ["heat", "rule"])
fig, axes = plt.subplots(2, 2, sharey=True, figsize=(plots.WIDTH, 5.2))
for ax, heat in zip(axes.flat, heats, strict=True):
    shown = final.loc[heat]
    colours = [plots.MUTED] + [plots.POSTERIOR] * (len(rules) - 1)
    ax.barh(shown.index, shown["mean"], xerr=shown.half, color=colours, alpha=0.75, height=0.65)
    ax.set(title=heat, xlabel="final regret")
    ax.grid(axis="y", visible=False)
ax.invert_yaxis()
page.figure(
    "race",
    fig,
    caption=f"""Mean regret of the setting adopted after {budget} experiments, with 95% intervals
        over {repeats} functions. Shorter is better, and each panel has its own scale.""",
    alt="Four panels of bars. That of random search is the longest in each.",
)
page.save("race", race, caption="Every run of the race.")

# %% tags=["remove-input"]
each = race.pivot(index="run", columns=["heat", "rule"], values="final")
exact, noisy, very_noisy, wrong = (each[heat] for heat in heats)
aware = ["Noisy EI", "Entropy search", "Knowledge gradient"]
habits = race[race.heat == "Noise 0.3"].groupby("rule", sort=False).mean(numeric_only=True)
seen = {"see": "fig-beyond_ei-race", "full": True}
noise_matters = page.claim(
    "Under noise, each rule that allows for it beats plug-in EI",
    all(
        beats(heat[name], heat["Plug-in EI"])
        for heat in (noisy, very_noisy, wrong)
        for name in aware
    ),
    **seen,
)
page.say(
    f"""
    **With nearly exact measurements, EI is hard to beat.** It cuts the regret of random search from
    {exact.Random.mean():.2f} to {exact["Plug-in EI"].mean():.2f}, and the best rule of all gets to
    {exact.mean().min():.2f}.
    """,
    page.claim(
        "With little noise, no rule gains on EI even a tenth of what EI gains on random search",
        10 * (exact["Plug-in EI"].mean() - exact.mean().min())
        < (exact.Random - exact["Plug-in EI"]).mean(),
        **seen,
    ),
)
page.say(
    f"""
    **With noise, plug-in EI falls behind.** At a noise of 0.3 it ends at
    {noisy["Plug-in EI"].mean():.2f}, and the knowledge gradient at
    {noisy["Knowledge gradient"].mean():.2f}. The cause is the flaw that we found: it spends
    {habits.repeated["Plug-in EI"]:.0%} of its budget on settings that it has already tested. The
    three rules that allow for noise all beat it, and it matters much less which of them you take.
    The humble LCB is close behind them. Thompson sampling is not: a draw's minimum is often
    in a place that is merely unknown.
    """,
    noise_matters,
    page.claim(
        "Plug-in EI repeats most, and trails LCB and the new rules by more than they differ",
        habits.repeated.idxmax() == "Plug-in EI"
        and np.ptp(close := noisy[[*aware, "LCB, κ = 2"]].mean())
        < noisy["Plug-in EI"].mean() - close.max(),
        **seen,
    ),
    page.claim(
        "At noise 0.3, the rules that allow for noise beat Thompson sampling",
        all(beats(noisy[name], noisy.Thompson) for name in aware),
        **seen,
    ),
)
page.say(
    f"""
    **No rule makes up for the problem.** On functions twice as wiggly as the model believes, the
    best rule ends at {wrong.mean().min():.2f}, and in heavy noise at {very_noisy.mean().min():.2f}.
    Even plug-in EI did better than that in the second heat. A more precise
    assay can be worth more than any choice in this chapter.
    """,
    page.claim(
        "The best rule in a harder heat does worse than every model-based rule at noise 0.3",
        min(wrong.mean().min(), very_noisy.mean().min()) > noisy.mean().drop("Random").max(),
        **seen,
    ),
)
page.finding(
    "headline",
    f"""Expected improvement is hard to beat on exact measurements. On noisy ones it repeats itself:
    in simulations, a rule that values what each experiment teaches ended with a regret of
    {noisy["Knowledge gradient"].mean():.2f} against its {noisy["Plug-in EI"].mean():.2f}.""",
    noise_matters,
    show=False,
)
running = summary(race, ["heat", "rule"], "running").loc["Noise 0.3"]
PLUS_MINUS = {"mean": ".2f", "half": lambda half: f"± {half:.2f}"}
page.table(
    "running",
    running.assign(repeated=habits.repeated).rename_axis("Rule"),
    caption="The cost of the experiments themselves, in the heat with noise 0.3.",
    headers={"mean": "Running regret", "half": "95% interval", "repeated": "Repeats"},
    formats=PLUS_MINUS | {"repeated": ".0%"},
)
page.say(
    """
    **Change the score, and the order changes.** In {numref}`tab-beyond_ei-running` plug-in EI's
    vice is a virtue, because it keeps returning to a good setting. The knowledge gradient will
    gladly run an experiment that it expects to be bad. Decide what you are paying for before you
    choose a rule.
    """,
    page.claim(
        "Plug-in EI and LCB have a lower running regret than noisy EI and the knowledge gradient",
        running["mean"][["Plug-in EI", "LCB, κ = 2"]].max()
        < running["mean"][["Noisy EI", "Knowledge gradient"]].min(),
        see="tab-beyond_ei-running",
    ),
)

# %% [markdown]
# ## Batches
#
# Now let the experiments come eight at a time. Thompson sampling draws eight functions. The
# believer of {doc}`the last chapter <expected_improvement>` chooses one setting, pretends that it
# returned its mean, and chooses again; it works with any rule. The naive way takes the eight
# highest scores.


# %%
def thompson_batch(belief, rng):
    return list(belief.draws(8, rng).argmin(axis=1))


def believer(rule):
    def choose(belief, rng):
        for _ in range(8):
            j = rule(belief, rng).argmax()
            belief = belief.told([j], [belief.mean[j]])
        return belief.tested[-8:]

    return choose


batchers = {
    "Eight highest EI": lambda belief, rng: list(plug_in_ei(belief, rng).argsort()[-8:]),
    "Thompson": thompson_batch,
    "Believer, plug-in EI": believer(plug_in_ei),
    "Believer, knowledge gradient": believer(knowledge_gradient),
    "Knowledge gradient, one at a time": highest(knowledge_gradient),
}
batches = pd.DataFrame(
    {"rule": name, "run": run} | trial(choose, 0.3, run, budget=25)
    for name, choose in batchers.items()
    for run in range(repeats)
)

# %% tags=["remove-input"]
by_batch = summary(batches, "rule").rename_axis("Way of choosing")
page.table(
    "batches",
    by_batch,
    caption="One random experiment and then three rounds of eight, with noise of SD 0.3.",
    headers={"mean": "Final regret", "half": "95% interval"},
    formats=PLUS_MINUS,
)
naive, sampled, _, believed, singly = (
    runs.final for _, runs in batches.groupby("rule", sort=False)
)
page.say(
    f"""
    Working in batches costs little if they are chosen well. With the knowledge gradient, three
    rounds reach {believed.mean():.2f}, where 24 rounds reach {singly.mean():.2f}. Thompson's free
    batch reaches {sampled.mean():.2f}. Its draws cannot see one another, so several may ask the
    same question. Its place is where batches are huge, or results arrive at odd times. A believer
    is only as good as its rule: under noise, a pretended result does not flatten plug-in EI's hill.
    """,
    page.claim(
        "A believer with the knowledge gradient beats the naive and Thompson's batches, and is "
        "nearer than they to a search that goes one at a time",
        beats(believed, sampled)
        and beats(believed, naive)
        and believed.mean() - singly.mean() < sampled.mean() - believed.mean(),
        see="tab-beyond_ei-batches",
        full=True,
    ),
)

# %% [markdown]
# ## Replicate or explore?
#
# Laboratories run triplicates by habit. The mean of $m$ replicates is one measurement with noise
# $\sigma_n/\sqrt m$, so the habit buys fewer and better measurements. Is that a good trade?
#
# For the model alone it cannot be. A rule that is free to choose each measurement can repeat a
# setting when that is best, and a neighbour averages the noise almost as well while it also reveals
# a slope. But a new setting often has a price of its own: a diet must be mixed, or an oven must
# cool. If that set-up costs as much as $c$ measurements, and is paid at every visit, a budget $B$
# buys $B/(c + m)$ visits.
# We give KG a budget of 48, in noise as large as the function's own spread.

# %%
replicated = pd.DataFrame(
    {"m": m, "run": run, "set_up": c}
    | trial(highest(knowledge_gradient), 1 / np.sqrt(m), run, budget=48, price=c + m)
    for c in (0, 4)
    for m in (1, 2, 4, 8)
    for run in range(repeats)
)

# %%
by_m = summary(replicated, ["set_up", "m"])
fig, ax = plt.subplots(figsize=(plots.WIDTH, 3.3))
for c, style, label in (0, "o-", "set-up is free"), (4, "s--", "set-up costs four measurements"):
    shown = by_m.loc[c]
    ax.errorbar(shown.index, shown["mean"], shown.half, fmt=style, capsize=3, label=label)
ax.set(xlabel="replicates of each setting, $m$", ylabel="final regret", ylim=(0, None))
ax.set_xticks(shown.index)
fig.legend(loc="outside upper center", ncols=2)
page.figure(
    "replicates",
    fig,
    caption=f"""The same budget, spent on more replicates of fewer settings. Bars are 95% intervals
        over {repeats} functions.""",
    alt="One curve of regret rises with the replicates. A higher one dips first, and then rises.",
)
free, dear = (replicated.query(f"set_up == {c}").set_index(["m", "run"]).final for c in (0, 4))
page.say(
    f"""
    When set-up is free, replicating by habit gains nothing. Duplicates do little harm, but fours
    raise the regret from {free[1].mean():.2f} to {free[4].mean():.2f}. When set-up is dear, a lone
    measurement wastes it, and two to four replicates do best. Eight replicates of a few settings
    are too many in both cases.
    """,
    page.claim(
        "Fours lose to single measurements when set-up is free, and duplicates win when it is dear",
        beats(free[1], free[4])
        and free[1].mean() < free[2].mean() + by_m.half[0, 2]
        and beats(dear[2], dear[1])
        and by_m["mean"][4].idxmin() in (2, 4)
        and by_m["mean"][4].idxmax() == by_m["mean"][0].idxmax() == 8,
        see="fig-beyond_ei-replicates",
        full=True,
    ),
)

# %% [markdown]
# This race knew the noise level. Real campaigns do not, and only replicates measure it without
# leaning on the model. A few are worth having for that reason alone, and more if the noise differs
# from place to place {cite:p}`binois2019`.
#
# ## Experiments of unequal cost
#
# If a long fermentation costs ten times as much as a short one, the budget is money and not a
# count. A shopper with a fixed purse ranks goods by value for money, and the usual rule does the
# same {cite:p}`snoek2012`:
#
# $$ \frac{\mathrm{EI}(x)}{\operatorname{cost}(x)} . $$ (eq-beyond_ei-cost)
#
# We let the price rise from 1 to 30 across the first input, make the measurements nearly exact, and
# give both rules the same purse.

# %%
price = 30 ** square[:, 0]
shoppers = {"EI": plug_in_ei, "EI per cost": lambda belief, rng: plug_in_ei(belief, rng) / price}
priced = pd.DataFrame(
    {"rule": name, "run": run, "purse": purse}
    | trial(highest(rule), 0.02, run, budget=purse, price=price)
    for name, rule in shoppers.items()
    for purse in (40, 120, 240)
    for run in range(repeats)
)

# %%
by_purse = summary(priced, ["rule", "purse"])
fig, ax = plt.subplots(figsize=(plots.WIDTH, 3.3))
for name, style in zip(shoppers, ["o-", "s--"], strict=True):
    shown = by_purse.loc[name]
    ax.errorbar(shown.index, shown["mean"], shown.half, fmt=style, capsize=3, label=name)
ax.set(xlabel="budget", ylabel="final regret", xticks=shown.index, ylim=(0, None))
fig.legend(loc="outside upper center", ncols=2)
page.figure(
    "cost",
    fig,
    caption=f"""Regret for equal spending, with 95% intervals over {repeats} functions. The average
        candidate costs {price.mean():.0f}.""",
    alt="Two falling curves. That for EI per cost starts lower, and the two then meet.",
)
spent = priced.set_index(["rule", "purse", "run"]).final.sort_index()
page.say(
    f"""
    With a purse of 40, dividing by the cost cuts the regret from {spent["EI", 40].mean():.2f} to
    {spent["EI per cost", 40].mean():.2f}: the rule learns what it can where lessons are cheap. With
    240 the two cannot be told apart, since both must in the end pay to look at the dear side.
    """,
    page.claim(
        "EI per cost beats EI with the smallest budget, and not with the largest",
        beats(spent["EI per cost", 40], spent["EI", 40])
        and not beats(spent["EI per cost", 240], spent["EI", 240]),
        see="fig-beyond_ei-cost",
        full=True,
    ),
)

# %% [markdown]
# The ratio has a weakness. Goods add up and improvements do not, because we keep only the best. So
# it can fritter a budget away on cheap experiments that could never win by much. An exercise below
# builds a rule without that fault. And this is the cost of *testing* a setting. The cost of
# *using* it afterwards is a second outcome, which {doc}`next_round` weighs against the first.
#
# ## What a regret bound promises
#
# Races cover the cases that we ran. A theorem would cover them all, and the most famous is short
# enough to prove. It concerns the lower confidence bound, with a $\kappa$ that grows slowly.
#
# ```{prf:theorem} Regret of the confidence bound
# Let $f$ be drawn from the model's own prior on $N$ candidates, with prior variance at most 1. At
# step $t$, measure where $\mu - \kappa_t \sigma$ is lowest, with
# $\kappa_t^2 = 2 \log(N t^2 \pi^2 / 6\delta)$. With probability at least $1 - \delta$, for every
# $t$, the running regret of the first $t$ steps is at most
#
# $$
# \kappa_t \sqrt{\frac{8\, I_t}{t \log(1 + \sigma_n^{-2})}}, \qquad
# I_t = \frac12 \sum_{s=1}^t \log\Big(1 + \frac{\sigma^2(x_s)}{\sigma_n^2}\Big),
# $$
#
# where $\sigma(x_s)$ is taken just before step $s$
# {cite:p}`srinivas2010`.
# ```
#
# The proof has three steps.
#
# 1. **The band holds.** A normal variable strays beyond $\kappa$ standard deviations with
#    probability below $e^{-\kappa^2/2}$. Add that up over all candidates and steps: $\kappa_t$ was
#    chosen to make the sum $\delta$.
# 2. **Regret needs doubt.** We chose $x_t$ because its lower bound was below that of $x^\star$, and
#    so below $f(x^\star)$. And $f(x_t)$ is under its own upper bound. So this step's regret is at
#    most the width of the band, $2\kappa_t \sigma(x_t)$.
# 3. **Doubt runs out.** For $\sigma \le 1$, the concavity of the logarithm gives
#    $\sigma^2 \le \log(1 + \sigma^2/\sigma_n^2) / \log(1 + \sigma_n^{-2})$. Sum over the steps, and
#    use the fact that a mean is at most the root mean square.
#
# $I_t$ is the information that the measurements carry about $f$. Smooth functions have little to
# give, so it grows more slowly than $t$, and the bound falls to zero. How fast?

# %%
steps = np.arange(1, 1001)
kappa = np.sqrt(2 * np.log(len(K) * steps**2 * np.pi**2 / (6 * 0.05)))
bounds, actual, blind = [], [], []
for f in prior(K, 0.3).draws(max(repeats // 10, 3), rng):
    state, doubts = prior(K, 0.3), []
    for weight in kappa:
        j = (state.mean - weight * state.sd).argmin()
        doubts.append(state.cov[j, j])
        state = state.told([j], [rng.normal(f[j], 0.3)])
    information = np.cumsum(np.log(1 + np.array(doubts) / 0.3**2)) / 2
    bounds.append(kappa * np.sqrt(8 * information / (steps * np.log(1 + 0.3**-2))))
    actual.append(np.cumsum(f[state.tested] - f.min()) / steps)
    blind.append(f.mean() - f.min())

first = state.tested[:50]  # the information is also a determinant, whatever the order
assert_allclose(information[49], np.linalg.slogdet(np.eye(50) + K[first][:, first] / 0.3**2)[1] / 2)

# %%
fig, ax = plt.subplots()
ax.loglog(steps, np.transpose(bounds), "--", color=plots.SERIES[1], linewidth=0.9)
ax.plot(steps, np.transpose(actual), color=plots.POSTERIOR, linewidth=0.9)
guess = ax.axhline(np.mean(blind), color=plots.OBSERVED, linestyle=":")
ax.set(xlabel="experiments $t$", ylabel="running regret", xlim=(1, steps[-1]), ylim=(0.03, 15))
ax.set_yticks([0.1, 1, 10], ["0.1", "1", "10"])
ax.set_xticks([1, 10, 100, 1000], ["1", "10", "100", "1,000"])
labels = ["the bound", "what happened", "choosing at random"]
fig.legend([ax.lines[0], ax.lines[-2], guess], labels, loc="outside upper center", ncols=3)
page.figure(
    "bound",
    fig,
    caption=f"""The theorem at work on {len(bounds)} functions, with noise of SD 0.3 and
        $\\delta = 0.05$. Both axes are logarithmic.""",
    alt="Dashed curves fall slowly, far above solid ones, and cross a level line late.",
)
bound = np.mean(bounds, axis=0)
page.say(
    f"""
    The bound holds, and at a laboratory's budget it says nothing. After 20 experiments it promises
    a regret below {bound[19]:.1f}, where choosing at random gives {np.mean(blind):.1f}. After a
    thousand, on a domain of only {len(K)} candidates, the bound is still
    {bound[-1]:.1f}. And the $\\kappa$ that it needs, about {kappa[19]:.0f}, is far above the 2 that
    did well in the race.
    """,
    page.claim(
        "The bound holds, but after 20 experiments it is weaker than choosing at random",
        (np.array(actual) <= bounds).all() and bound[19] > np.mean(blind),
        see="fig-beyond_ei-bound",
    ),
)

# %% [markdown]
# So read a regret bound as a certificate that a rule cannot stay stuck for ever, and as an account
# of what makes a problem hard: $I_t$, which grows with roughness and with dimension. It does not
# rank rules at twenty experiments. And it assumes that the kernel is known. With hyperparameters
# fitted in the usual way, {cite:t}`bull2011` shows that EI can fail to converge at all.
#
# ## When to stop, and what to claim
#
# A campaign ends with four questions. How good is the winner? Could anything be much better? Is
# another round worth its price? And how do we convince someone who does not trust our model?
#
# ### An interval for the winner
#
# The usual error bar, $y \pm 1.96\,\sigma_n$, is right for a setting named in advance. It is wrong
# for the lowest of many results, which was chosen for its luck: the winner's curse again.
#
# The posterior interval $\mu \pm 1.96\,\sigma$ needs no such correction {cite:p}`smith2006`. It
# holds 95% of the probability *given the data*. Which setting we pick, which experiments we ran and
# when we stopped are all functions of those data, so they add nothing to condition on. The
# posterior has already discounted a lucky result, by shrinking it towards its neighbours and the
# prior. The catch is that this is an average over functions from the prior, and is only as good as
# the prior is.
#
# ### A rule for stopping
#
# It is tempting to stop when the record has stood for a while. But a search that is stuck looks
# just like one that has finished. Ask the posterior instead. Name a **tolerance** $\epsilon$, the
# smallest gain that you would care about, and stop when the setting $\hat x$ that you would adopt
# is probably within it of the best {cite:p}`wilson2024`:
#
# $$
# P\big(f(\hat x) - \min_x f(x) \le \epsilon \mid \text{data}\big) \ge 0.9 .
# $$ (eq-beyond_ei-stop)
#
# Each joint draw has a regret of its own, so the probability is a count.


# %%
def probably_done(belief, rng):
    f = belief.draws(200, rng)
    return (f[:, belief.mean.argmin()] - f.min(axis=1) <= tolerance).mean() >= 0.9


def record_stands(belief, rng):
    return np.argmin(belief.results) < len(belief.results) - 10


# %% [markdown]
# We test both rules and both intervals on campaigns in noise of SD 0.3. They go by entropy search,
# ask after every fifth experiment whether to stop, and give up at 200.


# %%
def campaign(stop, K_true, run):
    rng = np.random.default_rng([seed, run])
    f = prior(K_true, 0.3).draws(1, rng)[0]

    def choose(belief, rng):
        if len(belief.tested) % 5 == 0 and stop(belief, rng):
            return []
        return [entropy_search(belief, rng).argmax()]

    belief = search(choose, prior(K, 0.3), f, 200, np.ones(len(f)), rng)
    answer, lucky = belief.mean.argmin(), np.argmin(belief.results)
    return {
        "experiments": len(belief.tested),
        "within": f[answer] - f.min() <= tolerance,
        "posterior": abs(belief.mean[answer] - f[answer]) <= 1.96 * belief.sd[answer],
        "usual": abs(belief.results[lucky] - f[belief.tested[lucky]]) <= 1.96 * 0.3,
    }


stopped = pd.DataFrame(
    {"Model": model, "Stop when": name} | campaign(stop, K_true, run)
    for model, K_true in {"right": K, "wrong": K_rough}.items()
    for name, stop in {"the record stands": record_stands, "probably done": probably_done}.items()
    for run in range(2 * repeats)
)

# %% tags=["remove-input"]
ends = stopped.groupby(["Model", "Stop when"], sort=False).mean()
page.table(
    "stopping",
    ends,
    caption=f"""Averages of {2 * repeats} campaigns, with a tolerance of {tolerance:g}. The record
        "stands" after ten experiments without a new one. A share near 90% is good to about
        ± {196 * np.sqrt(0.09 / (2 * repeats)):.0f} points.""",
    headers={
        "experiments": "Experiments",
        "within": "Within tolerance",
        "posterior": "Posterior interval covers",
        "usual": "Usual interval covers",
    },
    formats=dict.fromkeys(ends, ".0%") | {"experiments": ".0f"},
)
patient, sure, _, fooled = (row for _, row in ends.iterrows())
page.say(
    f"""
    With the right model the posterior keeps both its promises: {sure.within:.0%} of the campaigns
    that it stops are within tolerance, and {sure.posterior:.0%} of its intervals cover the truth.
    The usual interval around the lowest result covers {sure.usual:.0%}. Waiting for the record to
    stand takes about as many experiments on average, and is right only {patient.within:.0%} of the
    time: it cannot tell an easy function from a hard one.
    """,
    page.claim(
        "With the right model, the stopping rule and the posterior interval are right nine times "
        "in ten, and the usual interval and the standing record are not",
        min(sure.within, sure.posterior) >= 0.9 > max(sure.usual, patient.within),
        see="tab-beyond_ei-stopping",
        full=True,
    ),
)
page.say(
    f"""
    With the wrong model, the posterior's rule is right only {fooled.within:.0%} of the time. It
    believes the function smooth, and so rules out narrow valleys that it has never looked into.
    """,
    page.claim(
        "With the wrong model, the stopping rule is right less than nine times in ten",
        fooled.within < 0.9,
        see="tab-beyond_ei-stopping",
        full=True,
    ),
)

# %% [markdown]
# ### Is another round worth it?
#
# The stopping rule says how much there may be left to gain. One more round will collect only part
# of that, and the knowledge gradient says how much. Its definition, {eq}`eq-beyond_ei-kg`, holds
# for a batch as it stands. Rehearse the round: draw a function, measure it with noise, update the
# mean, and see what we would then adopt. The gain is in the units of $f$, so it can be set against
# the price of the round.


# %%
def worth(belief, batch, rng, n=40_000):
    f = belief.draws(n, rng)
    surprise = rng.normal(f[:, batch], belief.noise) - belief.mean[batch]
    C = belief.cov[batch][:, batch] + belief.noise**2 * np.eye(len(batch))
    adopted = (belief.mean + surprise @ np.linalg.solve(C, belief.cov[batch])).argmin(axis=1)
    return (f[:, belief.mean.argmin()] - f[np.arange(n), adopted]).mean()


assert_allclose(worth(belief, [27], rng), knowledge_gradient(belief, rng, 201)[27], atol=0.05)

one, eight = (worth(belief, believer(knowledge_gradient)(belief, rng)[:k], rng) for k in (1, 8))
left = (functions[:, belief.mean.argmin()] - functions.min(axis=1)).mean()

page.say(
    f"""
    In the running example we expect a regret of {left:.2f} if we stop now. One more experiment
    would take {one:.2f} off that, and a round of eight {eight:.2f}. Later experiments are worth
    less than the first, and no round can be worth more than the regret that is left.
    """,
    page.claim(
        "Eight experiments are worth one to eight times the first, and less than the regret",
        one < eight < min(8 * one, left),
    ),
)

# %% [markdown]
# ### Confirming the winner
#
# All of this leans on the model, so end with a test that owes nothing to it. Name the winner, then
# run $m$ *new* replicates of it beside $m$ of the current practice, in random order. These results
# played no part in the choice, so there is no curse, and the usual interval is right again. Their
# difference has the standard error $\sigma_n \sqrt{2/m}$. To detect a gain $\delta$ four times in
# five, it must be 2.8 standard errors, as {doc}`the next chapter <classical_design>` shows. So
#
# $$ m \approx 16\, \sigma_n^2 / \delta^2 . $$ (eq-beyond_ei-confirm)
#
# Take $\delta$ from the model, not from the lucky result. If luck has doubled the apparent gain,
# you will plan a quarter of the replicates that you need, and a true winner will probably fail its
# test. Confirmation shows that the winner is good. It cannot show that nothing is better.
#
# ### What `conclude` does
#
# `surrolab conclude` is this section, applied to your table; {doc}`your_data` shows it at work. It
# makes 2,000 joint draws at the settings in contention. From them it reads the winner's interval,
# tests {eq}`eq-beyond_ei-stop`, and rehearses a round, and it plans the confirmation by
# {eq}`eq-beyond_ei-confirm`. Its tolerance, unless you name one, is about the noise of one
# measurement.
#
# Here we knew the noise. `conclude` must estimate it, and a small table without replicates fits two
# stories: a wiggly surface measured well, and a flat one measured badly. Under the first nothing is
# shrunk, and the curse is back. So the draws are shared between the best fit and three noisier
# ones, each in proportion to its evidence.
#
# A fitted kernel is still never exactly right, so there are two more cautions. It will not stop on
# a handful of settings, and it adopts an untried one only if a pessimistic estimate of it still
# wins. None of this can reveal a narrow valley that no run has touched.
#
# ## Which rule when
#
# These are the lessons of small problems with a fixed kernel. They are a place to start. The
# package itself uses plug-in EI, which is cheap and extends to limits and several targets, and
# curbs its flaw by marking down near-repeats. {doc}`real_campaigns` measures what that is worth.
#
# | Your situation | Use | Because |
# |---|---|---|
# | Nearly exact measurements | EI | It is cheap, and little is left to gain |
# | Noise; only the answer counts | KG or entropy search | They value what a result teaches |
# | Noise; the answer must have been run | Noisy EI | It is built for that question |
# | Noise; no time for any of this | LCB, κ = 2 | It was near the best on both scores |
# | Every experiment's result counts | Plug-in EI or LCB | They stay near good settings |
# | Batches of a few | A believer on the rule above | Each member knows of the others |
# | Huge or ragged batches | Thompson sampling | One draw for each, with no waiting |
# | Set-up costs more than measuring | Two to four replicates | They share the set-up |
# | Unequal prices, tight budget | EI per cost | It learns where lessons are cheap |
#
# ## Takeaways
#
# - A rule answers a question. Say what you will adopt and what you pay for, and the rule follows.
# - EI is the knowledge gradient for exact measurements and a tested answer. Under noise, the
#   plug-in version wastes much of its budget on repeats.
# - Replicate when set-up is dear, or to learn the noise; otherwise measure a neighbour.
# - A regret bound says that a rule converges, and nothing about twenty experiments.
# - Stop when the answer is probably within your tolerance. That promise rests on the model, so
#   confirm the winner with new runs.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### Thompson's choice between two
#
# Two candidates have the posterior means `mean` and the 2 × 2 covariance matrix `cov`. Return the
# probability that Thompson sampling measures the first. What happens to it as their correlation
# nears 1, if their variances are equal and their means are not?


# %% tags=["exercise"]
def chance_of_first(mean, cov):
    # BEGIN SOLUTION
    return Phi((mean[1] - mean[0]) / np.sqrt(cov[0, 0] + cov[1, 1] - 2 * cov[0, 1]))
    # END SOLUTION


# %% tags=["exercise"]
page.check(
    chance_of_first,
    lambda mean, cov: stats.norm.cdf(0, mean @ [1, -1], np.sqrt([1, -1] @ cov @ [1, -1])),
    inputs=lambda rng: (rng.normal(0, 0.5, 2), np.cov(rng.normal(0, 1.5, (2, 6)))),
    hint="The difference of the two values is normal. Find its mean and variance.",
    mistakes={
        "That treats the two as independent.": lambda mean, cov: Phi(
            (mean[1] - mean[0]) / np.sqrt(cov.trace())
        ),
        "We minimise: the first is chosen when it is the lower.": lambda mean, cov: Phi(
            (mean[0] - mean[1]) / np.sqrt(cov.trace() - 2 * cov[0, 1])
        ),
    },
)

# %% [markdown] tags=["solution"]
# The difference $f_1 - f_2$ has variance $\sigma_1^2 + \sigma_2^2 - 2\Sigma_{12}$, which then falls
# to zero. The lower mean is chosen every time. We may know very little about either value, and
# still be sure of their order.

# %% [markdown] tags=["exercise"]
# ### The knowledge gradient of a lone candidate
#
# A candidate with posterior `mean` and `sd` is independent of all the others, whose lowest mean is
# `rival`. Find a closed form for its KG under the given `noise`. It may be better or worse than the
# rival. You can use `expected_improvement(mean, sd, best)`.


# %% tags=["exercise"]
def lone_kg(mean, sd, noise, rival):
    # BEGIN SOLUTION
    slope = sd**2 / np.hypot(sd, noise)
    return expected_improvement(abs(mean - rival), slope, 0)
    # END SOLUTION


# %% tags=["exercise"]
def by_quadrature(mean, sd, noise, rival):
    def lowest(y):
        updated = (mean / sd**2 + y / noise**2) / (sd**-2 + noise**-2)
        return min(updated, rival) * stats.norm.pdf(y, mean, np.hypot(sd, noise))

    tie = rival + (rival - mean) * noise**2 / sd**2
    return min(mean, rival) - integrate.quad(lowest, -30, 30, points=[tie])[0]


page.check(
    lone_kg,
    by_quadrature,
    inputs=lambda rng: (rng.uniform(0, 2), *rng.uniform(0.8, 2, 2), rng.uniform(0.5, 1.5)),
    rtol=1e-5,
    hint="There are two lines: one flat, and one with the slope $b_j$.",
    mistakes={
        "The mean moves by less than `sd`: part of the surprise is noise.": (
            lambda mean, sd, noise, rival: expected_improvement(abs(mean - rival), sd, 0)
        ),
        "If the candidate leads already, its lead is no gain from measuring.": (
            lambda mean, sd, noise, rival: expected_improvement(
                mean, sd**2 / np.hypot(sd, noise), rival
            )
        ),
    },
)

# %% [markdown] tags=["solution"]
# Only its own line moves, with slope $b = \sigma^2/\sqrt{\sigma^2 + \sigma_n^2}$. We gain only if
# it crosses the rival's, from whichever side. So KG is the EI of a candidate with standard
# deviation $b$ that lies $|\mu - \text{rival}|$ above its target. Once $\sigma$ is well below the
# noise, $b \approx \sigma^2/\sigma_n$ is far smaller than $\sigma$. That is why KG loses interest
# in a well-measured incumbent long before plug-in EI does.

# %% [markdown] tags=["exercise"]
# ### A fair price
#
# Let `cost` be in the units of $f$. An experiment is just worth running if its EI equals its cost.
# Return the incumbent $g$ at which that happens, with `optimize.brentq` and
# `expected_improvement`; it lies within 20 of the mean. Then compare two candidates with mean 0,
# against an incumbent of 0: one with SD 0.1 and cost 0.001, and one with SD 3 and cost 0.1. Which
# has the higher EI per cost, and which the lower $g$?


# %% tags=["exercise"]
def fair_incumbent(mean, sd, cost):
    # BEGIN SOLUTION
    def surplus(g):
        return expected_improvement(mean, sd, g) - cost

    return optimize.brentq(surplus, mean - 20, mean + 20)
    # END SOLUTION


# %% tags=["exercise"]
def by_newton(mean, sd, cost):
    z = optimize.newton(lambda z: z * Phi(z) + stats.norm.pdf(z) - cost / sd, 1.0, Phi)
    return mean + sd * z


page.check(
    fair_incumbent,
    by_newton,
    inputs=lambda rng: (rng.uniform(1, 4), rng.uniform(0.5, 2), rng.uniform(0.02, 0.6)),
    atol=1e-6,
    hint="Find the root of EI less the cost, as a function of the incumbent.",
    mistakes={
        "That is for a maximum. A cheap experiment has its $g$ below its mean.": (
            lambda mean, sd, cost: 2 * mean - by_newton(mean, sd, cost)
        ),
    },
)

# %% tags=["solution"]
sds, costs = np.array([0.1, 3]), np.array([0.001, 0.1])
ratios = expected_improvement(0, sds, 0) / costs
fair = [fair_incumbent(0, sd, cost) for sd, cost in zip(sds, costs, strict=True)]
assert ratios[0] > ratios[1] and fair[1] < fair[0]
page.say(f"""
    EI per cost prefers the cheap one, by {ratios[0]:.0f} to {ratios[1]:.0f}. But $g$ is
    ${fair[0]:.2f}$ for it and ${fair[1]:.2f}$ for the bold one, which should go first: if it wins,
    the cheap one need never be run. For independent candidates and exact measurements, it is
    optimal to run the lowest $g$, and to stop once the incumbent is below every $g$ that remains.
    This is the Gittins index of Pandora's box {{cite:p}}`xie2024`.
""")

# %% [markdown] tags=["exercise"]
# ### Entropy search in disguise
#
# Suppose that the measurements are exact, and that MES uses a single draw of $f^\star$. Show that
# it chooses the same setting as the probability of improvement with a certain target, and as an
# LCB with a certain $\kappa$. You may take it that {eq}`eq-beyond_ei-mes` falls as $\gamma$ grows.

# %% [markdown] tags=["solution"]
# MES then picks the smallest $\gamma = (\mu - f^\star)/\sigma$. The probability of beating the
# target $f^\star$ is $\Phi(-\gamma)$, which is highest at the same place. Now let $\kappa$ be that
# smallest $\gamma$. Then $\mu - \kappa\sigma \ge f^\star$ everywhere, with equality at MES's
# choice, so the LCB is lowest there. MES is a way to set $\xi$ or $\kappa$ afresh at each step.

# %% tags=["solution"]
gammas = (belief.mean - belief.draws(1, rng).min()) / belief.sd
mes = gammas * hazard(gammas) / 2 - log_ndtr(gammas)
assert mes.argmax() == (belief.mean - gammas.min() * belief.sd).argmin()

# %% [markdown] tags=["exercise"]
# ### The price of certainty
#
# In the chapter's notebook, set `tolerance = 0.1` and run it again. Before you look, predict what
# happens to each column of {numref}`tab-beyond_ei-stopping`.

# %% [markdown] tags=["solution"]
# To tell apart two settings that differ by $\epsilon$ takes a number of measurements that grows as
# $1/\epsilon^2$, so campaigns with a near tie run much longer, and the average nearly doubles. The
# posterior rule stays right about nine times in ten. The standing record does not know the
# tolerance: it stops when it did before, and is within tolerance less often. The usual interval
# gets worse in the longer campaigns, since their lowest result is the luckiest of more.

# %% [markdown]
# ## Further reading
#
# - {cite:t}`garnett2023` derives all these rules from decision theory in chapters 5 to 8, and
#   surveys the regret bounds in chapter 10. Read it next.
# - {cite:t}`frazier2018` is a short tutorial that explains the knowledge gradient on continuous
#   domains, and experiments that come in several fidelities.
# - {cite:t}`gramacy2020` treats replication, and noise that varies, in chapter 10.
# - {cite:t}`picheny2013` race ten rules under noise, with fitted hyperparameters.
