# %% [markdown]
# # Real campaigns
#
# Test functions are smooth, and are measured without mishap. A laboratory's table is skewed, half
# of its inputs are names, one cell says "< 0.05" and another has lost its decimal point.
# **Does the method work on real experiments?** We *replay* campaigns that others have finished: we
# hide their results, and reveal one only when a method asks for it.

# %% tags=["parameters"]
# Seed of every random choice. The recorded results do not depend on it.
seed = 0  # range: (0, None)
# Simulated tables behind each average. The searches use a quarter as many.
repeats = 40  # range: (8, 2000); quick: 8
# Live replays of each of the two held-out campaigns.
n_replays = 20  # range: (2, 200); quick: 2
# Experiments in a live replay, of which the first eight are random.
budget = 48  # range: (12, 200); quick: 20

# %% tags=["hide-input"]
import itertools

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

from surrolab import GaussianProcess, Optimizer, datasets, minimize, page, plots
from surrolab.book import support
from surrolab.book.support import campaign_figures as figures
from surrolab.book.support.comparisons import each, geometric, interval, written
from surrolab.gp import AutomaticGP, censoring, priors, terms
from surrolab.kernels import Matern52
from surrolab.loop import proposing, spacing, zoom
from surrolab.space import Candidates

plots.use_style()
rng = np.random.default_rng(seed)
line = np.linspace(0, 1, 201)[:, None]
n_searches = repeats // 4


def repeated(trial, n=repeats):
    """The figures that `trial(rng)` returns, in one row for each of n seeds."""
    rows = [trial(np.random.default_rng([seed, k])) for k in range(n)]
    return pd.DataFrame(rows).rename_axis("seed")


def rmse(predicted, truth):
    return np.sqrt(np.mean((predicted - truth) ** 2))


# %% tags=["remove-input"]
recorded = pd.read_csv(support.file("campaigns.csv"))
by_run = recorded.assign(rank=np.log(recorded["rank"])).groupby(["method", "campaign", "seed"])
by_run = by_run.agg({"rank": "mean", "top": "last", "seconds": "mean"})
by_seed = by_run.groupby(["method", "seed"]).mean().assign(rank=lambda t: np.exp(t["rank"]))
overall = by_seed.groupby("method").mean()
overall["rank"] = np.exp(by_run["rank"].groupby("method").mean())
versus = {
    peer: (by_seed.loc["surrolab"] / by_seed.loc[peer]).apply(geometric)
    for peer in ("BayBE", "extra trees", "random")
}

# %%
page.finding(
    "headline",
    f"""
    Yes. In recorded replays of ten published campaigns, our default found
    {overall.top["surrolab"]:.0%} of the top settings that a perfect search would find, and random
    search {overall.top["random"]:.0%}. BayBE, another GP package, did about as well, with
    {overall.top["BayBE"]:.0%}, although ours was designed on these very campaigns.
    """,
    page.claim(
        "The default finds twice as many top settings as random choice, and BayBE about as many",
        versus["random"].top["low"] > 2 and 0.9 < versus["BayBE"].top["mean"] < 1.15,
        see="fig-real_campaigns-recorded",
    ),
)
page.figure(
    "recorded",
    figures.recorded(recorded),
    caption=f"""**Recorded**, not computed by this build: averages of ten campaigns and
        {recorded["seed"].nunique()} seeds, with bands of two standard errors. Rank 1 is a table's
        best setting, and its top settings are the best 5%. Extra trees are a kind of random forest.
        The gap between any model and random choice is far wider than that between the two GPs,
        surrolab and BayBE. [The method is below](#ten-campaigns-replayed).""",
    alt="Two sets of curves against experiments. Random choice is worst, extra trees are better, "
    "and BayBE and surrolab are best and close together.",
)

# %% [markdown]
# Our model in that figure is not the plain GP of {doc}`gp_theory`. It is `AutomaticGP`, which
# stands behind `minimize`, `suggest`, `validate` and `conclude`. We build it up one fault at a
# time: the plain GP goes wrong, and we derive the repair. Then we take the ingredients out again to
# [see what each is worth](#what-each-ingredient-is-worth), and return to the real data, with
# [two campaigns on which nothing was tuned](#two-campaigns-held-out).
#
# The examples are **simulated**, so that we know the truth, and each is made to show its fault. The
# *plain GP* is `GaussianProcess()`, with its hyperparameters fitted. You need
# {doc}`expected_improvement` too. Each `assert_allclose` ran when this page was built.
#
# ## Skewed and bounded outcomes
#
# Counts, concentrations and lifetimes vary by factors, and their noise grows with their size. A
# plain GP has one noise level, and a band that is symmetric about its mean.


# %%
def titre(X):
    return np.exp(1 + 2 * np.sin(7 * X[:, 0] - 2.5))


def assay(X, rng):
    return titre(X) * rng.lognormal(0, 0.3, len(X))


X = np.linspace(0, 1, 24)[:, None]
y = assay(X, rng)
plain, default = GaussianProcess().fit(X, y), AutomaticGP().fit(X, y)

# %% tags=["remove-input"]
page.figure(
    "skew",
    figures.pair(plain, default, (X, y), titre, "titre", floor=0),
    caption="""The plain GP's band is too wide where the titre is low, and reaches below zero. The
        default's band grows with the titre, as the noise does.""",
    alt="Two fits to a peaked, positive outcome. The left band has one width and crosses zero.",
    simulated=True,
)

# %% [markdown]
# The old remedy is to model $z = g(y)$, for an increasing **warp** $g$ such as the logarithm. Which
# one? We would like the marginal likelihood, {eq}`eq-gp_theory-likelihood`, to choose. But the
# densities of different quantities can't be compared: divide $z$ by a thousand, and its density
# grows a thousandfold. Each must first be turned into a density of what we measured. An interval
# $dy$ holds the same probability as its image $dz = g'(y)\,dy$, so {cite:p}`snelson2004`
#
# $$
# \log p(y \mid g) = \log \mathcal N\big(g(y);\, 0,\, C\big) + \sum_i \log g'(y_i).
# $$ (eq-real_campaigns-jacobian)
#
# The last term, the log *Jacobian*, charges a warp for squeezing the results together.
# Standardising is part of the warp, so its factor belongs there too. The **evidence** for a model
# is this log probability, and its unit is the *nat*: one nat more is $e$ times as probable.


# %%
def evidence(z, slope):
    return GaussianProcess().fit(X, z).log_marginal_likelihood_ + np.log(slope / z.std()).sum()


straight, logarithm = evidence(y, np.ones(len(y))), evidence(np.log(y), 1 / y)
assert_allclose(evidence(y / 1000, np.full(len(y), 1 / 1000)), straight, atol=1e-3)

# %% [markdown]
# A logarithm needs a true zero, bends only one way, and has a pole beyond which nothing can be
# predicted. The package uses a family without those faults:
#
# $$
# g(y) = \operatorname{asinh}\frac{y - a}{c} + \operatorname{asinh}\frac{y - b}{c} .
# $$ (eq-real_campaigns-warp)
#
# Each term is straight within $c$ of its anchor, and logarithmic further off. With both anchors
# below the results, $g$ is like a logarithm, and with both above, like its mirror image. With one
# at each end it is like a logit, which suits a yield that crowds against 0 and 100%. Nine members
# are on offer: the straight line, three of each logarithm and two logits. Their anchors are placed
# from the results, so that units don't matter, and a bent one must win by 1.5 nats.
#
# Since $g$ is increasing, it keeps quantiles. So a prediction is the *median* $g^{-1}(\mu)$, and an
# interval is the image of the interval for $z$. We check that against the density.

# %%
x = np.array([[0.6]])
low, high = default.interval(x)[:, 0]
inside = integrate.quad(lambda v: np.exp(default.log_density(x, np.array([v]))[0]), low, high)[0]
assert_allclose(inside, 0.95, atol=0.025 * (low == 0) + 1e-6)  # a band stops at zero


# %% tags=["remove-input"]
def skew_trial(rng):
    y, new, peak = assay(X, rng), assay(line, rng), titre(line) > 10
    row = {}
    for name, model in {"plain": GaussianProcess(), "default": AutomaticGP()}.items():
        _, low, high = figures.band(model.fit(X, y), line)
        held = (low <= new) & (new <= high)
        row |= {f"{name}_peak": held[peak].mean(), f"{name}_negative": (low < 0).mean()}
    return row


skew = repeated(skew_trial).mean()
page.say(
    f"""
    Here the logarithm beats the straight line by {logarithm - straight:.0f} nats. Over {repeats}
    such tables, the plain GP's 95% band allows a negative titre at {skew.plain_negative:.0%} of
    settings. On the peak, which is where a search will go, it holds only {skew.plain_peak:.0%} of
    new measurements. The default's holds {skew.default_peak:.0%}.
    """,
    page.claim(
        "The evidence favours the logarithm, and the warp improves coverage on the peak",
        logarithm > straight + 5 and skew.default_peak > skew.plain_peak + 0.1,
        see="fig-real_campaigns-skew",
    ),
)

# %% [markdown]
# **Bounds** are a separate and simpler matter. If no result is negative, no prediction is. If the
# outcome is named like a percentage, or has no unit and results that crowd just under 100 or 1,
# that is its ceiling. These guesses only clip what is *reported*. The search works on $z$, where
# there is no bound, so a wrong guess can't hide a better result.
#
# ## Categories
#
# A kernel needs distances, and twelve ligands have none. To number them 1 to 12 is to claim that
# the sixth resembles the seventh, because of its place in a list. The usual remedy is *one-hot*
# coding: a column for each level, with 1 for that level and 0 for the others. But a plain GP then
# fits twelve length scales, each from the two or three runs that used its ligand.
#
# We make two changes. First, the columns of a category **share one length scale**. Any two levels
# are $\sqrt 2$ apart, so that one number says how much of what we learn about one ligand holds for
# another. Second, we add the model that a statistician would try first: a slope for each number,
# and an *effect* for each level. Let $u$ be the centred row, in which a number runs from −1 to 1,
# and a category's columns have $1/L$ subtracted if it has $L$ levels. Then $f = w^\top u$, and with
# independent weights of variance $1/d$, {eq}`eq-gp_theory-trick` gives
#
# $$
# k_\text{trend}(x, x') = \frac{u^\top u'}{d}
# = \frac1d \Big[ \sum_\text{numbers} u_a u'_a
#   + \sum_\text{categories} \big(\mathbb 1[x_a = x'_a] - 1/L_a\big) \Big].
# $$ (eq-real_campaigns-trend)
#
# Two runs with the same ligand are now correlated, however much else differs. The list `owners`
# says which input each column belongs to.

# %%
levels = np.array(list(itertools.product(range(12), range(4), np.linspace(0, 1, 5))))
ligand, solvent, heat = levels[:, 0].astype(int), levels[:, 1].astype(int), levels[:, 2]
one_hot = np.column_stack([np.eye(12)[ligand], np.eye(4)[solvent], heat])
owners = [0] * 12 + [1] * 4 + [2]

by_hand = (ligand[:, None] == ligand) - 1 / 12 + (solvent[:, None] == solvent) - 1 / 4
by_hand += np.outer(2 * heat - 1, 2 * heat - 1)
assert_allclose(terms.Trend(np.array(owners))(one_hot), by_hand / 3, atol=1e-12)

# %% [markdown]
# We try it on a screen of twelve ligands, four solvents and five temperatures.


# %%
def screen(rng):
    """Thirty runs of a screen with effects, an interaction, and a best temperature."""
    truth = rng.normal(0, 1, 12)[ligand] + rng.normal(0, 0.7, 4)[solvent] - 3 * (heat - 0.7) ** 2
    truth += rng.normal(0, 0.4, (12, 4))[ligand, solvent]
    tried, rest = np.split(rng.permutation(len(truth)), [30])
    y = rng.normal(truth[tried], 0.2)
    codings = {
        "Plain GP, levels numbered": (GaussianProcess(), levels),
        "Plain GP, one-hot": (GaussianProcess(), one_hot),
        "Default": (AutomaticGP(owners), one_hot),
    }
    return {
        name: rmse(model.fit(U[tried], y).predict(U[rest]), truth[rest]) / truth.std()
        for name, (model, U) in codings.items()
    }


screens = repeated(screen)


# %% tags=["remove-input"]
def errors_table(errors):
    """Each column's mean, and its ratio to the last column with a 95% interval."""
    ratios = errors.div(errors.iloc[:, -1], axis=0).apply(geometric).T
    table = ratios[["mean", "low", "high"]].rename(columns={"mean": "ratio"})
    table.insert(0, "error", errors.mean())
    return table.rename_axis("Model")


RATIOS = {"error": "Error", "ratio": "Ratio to the last row", "low": "95% from", "high": "to"}
DIGITS = dict.fromkeys(RATIOS, ".2f")
coded = errors_table(screens)
page.table(
    "categories",
    coded,
    caption=f"""RMSE at the untried settings of {repeats} screens, in standard deviations of the
        truth. An error of 1 is no better than the overall mean.""",
    headers=RATIOS,
    formats=DIGITS,
    simulated=True,
)
page.say(
    f"""
    With numbered levels the error is {coded.ratio.iloc[0]:.2f} times the default's, and with plain
    one-hot coding {coded.ratio.iloc[1]:.2f} times. No coding can say anything about a ligand that
    has never been tried. For that, describe the levels by numbers, such as their size or polarity.
    """,
    page.claim(
        "The default predicts a screen better than either plain coding",
        (coded.low.iloc[:2] > 1).all(),
        see="tab-real_campaigns-categories",
        full=True,
    ),
)

# %% [markdown]
# ## Trends and bowls
#
# A plain GP has to build a slope out of bumps, and returns to its mean away from the data. With a
# dozen runs in five inputs, nearly everywhere is away from the data. The trend kernel carries a
# slope across the whole box. In the same way, the quadratic of {doc}`classical_design` has a
# kernel:
#
# $$ k_\text{bowl}(x, x') = \big(1 + u^\top u' / d\big)^2 . $$ (eq-real_campaigns-bowl)
#
# Multiply it out, and it is the inner product of the features $1$, $u_a\sqrt{2/d}$ and
# $u_a u_b / d$. The cross terms let it follow a valley that runs *across* the axes, which no choice
# of length scales can do.

# %%
points = rng.random((6, 4))
u = 2 * points - 1
products = (u[:, :, None] * u[:, None]).reshape(6, -1)
features = np.column_stack([np.ones(6), u * np.sqrt(2 / 4), products / 4])
assert_allclose(terms.Quadratic()(points), features @ features.T)

# %% [markdown]
# ### Let the evidence choose
#
# One kernel with every term would have more hyperparameters than a small table can fix. So four
# **rivals** are fitted separately, each under its own best warp.
#
# | Rival | Kernel | Noise | Handicap |
# |---|---|---|---|
# | Trend | $k_\text{trend}$ + Matérn 5/2 | Fitted | 0 |
# | Blend | A blend of RBF and Matérn 3/2, like {eq}`eq-gp_theory-blend` | None | 4 nats |
# | Exact bowl | $k_\text{bowl}$ + a small RBF | None | 4 nats |
# | Noisy bowl | The same | Fitted | 1 nat |
#
# A rival's score is {eq}`eq-real_campaigns-jacobian`, less the penalty that
# {eq}`eq-gp_theory-map` puts on its hyperparameters, less its handicap. The highest score wins. The
# handicaps are prior odds: it is bold to claim that a measurement has no noise, and costly to be
# wrong. A rough enough function can also mimic any noise, so a noise-free rival pays half the sum
# of its leave-one-out variances as well. That is next to nothing if it really can predict.


# %%
def contest(shape, d, n, noise, rng):
    X, new = rng.random((n, d)), rng.random((300, d))
    truth = shape(2 * new - 1)
    y = rng.normal(shape(2 * X - 1), noise * truth.std())
    models = {"plain": GaussianProcess().fit(X, y), "default": AutomaticGP().fit(X, y)}
    errors = {name: rmse(model.predict(new), truth) / truth.std() for name, model in models.items()}
    return errors | {"winner": priors.RIVALS.index(models["default"].fit_.rival)}


def slopes(u):
    return u @ np.linspace(1, 0.4, u.shape[1]) + 0.5 * np.sin(3 * u[:, 0])


def waves(u):
    return np.sin(3 * u[:, 0]) + np.cos(2 * u[:, 1] + u[:, 0])


def trough(u):
    return (u @ [1, -1, 0.7, -0.7, 0.5][: u.shape[1]]) ** 2 + 0.2 * (u**2).sum(axis=1)


cases = {  # the truth, its inputs, the runs, and the noise as a share of the truth's SD
    "Noisy slopes, 5 inputs, 12 runs": (slopes, 5, 12, 0.2),
    "Exact waves, 3 inputs, 24 runs": (waves, 3, 24, 0),
    "Exact trough, 5 inputs, 30 runs": (trough, 5, 30, 0),
    "Noisy trough, 3 inputs, 24 runs": (trough, 3, 24, 0.1),
    "Noisy trough, 5 inputs, 30 runs": (trough, 5, 30, 0.1),
}
contests = {name: repeated(lambda rng, c=case: contest(*c, rng)) for name, case in cases.items()}

# %% tags=["remove-input"]
RIVALS = ["Trend", "Blend", "Exact bowl", "Noisy bowl"]
rivals = pd.DataFrame(
    [
        [*np.bincount(own.winner, minlength=4) / repeats, own.plain.mean(), own.default.mean()]
        for own in contests.values()
    ],
    pd.Index(contests, name="Truth"),
    [*RIVALS, "plain", "default"],
)
page.table(
    "rivals",
    rivals,
    caption=f"""How often each rival wins on {repeats} tables, and the RMSE at new settings,
        in standard deviations of the truth.""",
    headers={"plain": "Error, plain GP", "default": "Error, default"},
    formats=dict.fromkeys(RIVALS, ".0%") | {"plain": ".2f", "default": ".2f"},
    simulated=True,
)
page.say(
    f"""
    The evidence usually finds the right account. The gain is modest on the slopes, and negligible
    on the waves, which suit a plain GP. On the exact trough the error falls from
    {rivals.plain.iloc[2]:.2f} to nothing, and on the small noisy one from
    {rivals.plain.iloc[3]:.2f} to {rivals.default.iloc[3]:.2f}. The last row shows the limit. A
    quadratic in five inputs has 21 coefficients, and on 30 noisy runs the bowl wins only
    {rivals["Noisy bowl"].iloc[4]:.0%} of the time. The default then does worse than the plain GP,
    at {rivals.default.iloc[4]:.2f} against {rivals.plain.iloc[4]:.2f}. To choose one rival is to
    risk choosing the wrong one.
    """,
    page.claim(
        "The right rival wins the first four cases, and the default loses only the last",
        (rivals[RIVALS].to_numpy().argmax(axis=1)[:4] == np.arange(4)).all()
        and rivals.default.iloc[0] < rivals.plain.iloc[0]
        and rivals.default.iloc[2] < 0.005
        and rivals.default.iloc[3] < 0.7 * rivals.plain.iloc[3]
        and rivals.default.iloc[4] > rivals.plain.iloc[4],
        see="tab-real_campaigns-rivals",
        full=True,
    ),
)

# %% [markdown]
# ### Priors learnt from other campaigns
#
# After eight runs the data say little about a length scale, and its prior decides. We can do
# better than to guess that prior, since other people's campaigns are draws from it. Fit many small
# tables. Table $t$ gives a log hyperparameter a posterior, with some mean $\hat\theta_t$ and
# variance $v_t$. The normal prior that gives those posteriors the highest expected log density has
#
# $$
# m = \operatorname{mean}_t \hat\theta_t, \qquad
# \tau^2 = \operatorname{mean}_t \big[(\hat\theta_t - m)^2 + v_t\big].
# $$ (eq-real_campaigns-em)
#
# Refit under that prior, and repeat: this is the EM algorithm. Without $v_t$ the prior would shrink
# at every round, because it pulls the estimates together and then takes their agreement for
# knowledge. We check the recipe where the answer is known. If each table measures its $\theta$ with
# a normal error of variance 1, the estimates scatter with variance $\tau^2 + 1$.

# %%
measured, m, tau2 = rng.normal(rng.normal(-1, 0.8, 500), 1), 0, 1
for _ in range(300):
    v = 1 / (1 / tau2 + 1)
    estimates = v * (m / tau2 + measured)
    m, tau2 = estimates.mean(), estimates.var() + v
assert_allclose([m, tau2], [measured.mean(), measured.var() - 1], atol=1e-3)

# %% tags=["remove-input"]
learnt = pd.DataFrame(priors.LEARNT, ["median", "tau"]).T
learnt = learnt.assign(
    low=learnt["median"] * np.exp(-1.96 * learnt.tau),
    high=learnt["median"] * np.exp(1.96 * learnt.tau),
).drop(columns="tau")
MEANINGS = {
    "number": "A number's length scale, over √d",
    "category": "A category's length scale, over √d",
    "signal": "Variance of the Matérn term",
    "trend": "Variance of the trend",
    "noise": "Variance of the noise",
}
page.table(
    "priors",
    learnt.rename(MEANINGS).rename_axis("Hyperparameter"),
    caption="""The trend rival's priors, as the package holds them. They come from three rounds of
        EM on five random tables of 36 settings from each of the ten campaigns. Inputs run from 0 to
        1, and the warped outcome has variance 1.""",
    headers={"median": "Median", "low": "95% from", "high": "to"},
    formats=dict.fromkeys(learnt, ".2g"),
)
alike = Matern52(2 * priors.LEARNT["category"][0])(np.eye(2))[0, 1]
page.say(f"""
    So with four inputs, we expect a change of ligand to leave the Matérn term correlated at
    {alike:.2f}. We expect noise with {priors.LEARNT["noise"][0] ** 0.5:.0%} of the outcome's
    standard deviation, but would not be surprised by a fifth or five times as much.
""")

# %% [markdown]
# ## Gross errors
#
# Under normal noise a result ten standard deviations out is all but impossible. A GP that meets one
# must shorten its length scale or inflate its noise, and either spoils the fit everywhere.


# %%
def hill(X):
    return 20 + 30 * np.exp(-(((X[:, 0] - 0.3) / 0.22) ** 2))


X, odd = np.linspace(0, 1, 21)[:, None], 16
clean = rng.normal(hill(X), 1.5)


def mistyped(y, factor):
    return np.where(np.arange(len(y)) == odd, factor * y, y)


# %% tags=["remove-input"]
def draw_slip(factor):
    y = mistyped(clean, factor)
    models = GaussianProcess().fit(X, y), AutomaticGP().fit(X, y)
    return figures.pair(*models, (X, y), hill, "yield (g)", limits=(-10, 110))


page.slider(
    "slip",
    draw_slip,
    [1, 1.3, 1.6, 2, 3, 4.5],
    label="the result at 0.8 is multiplied by",
    start=4,
    caption="""Drag the slider. Both models put up with a small error. Past a certain size the
        default sets the result aside, and its fit returns to what the other twenty say.""",
    alt="Two fits to a hill with one high result. The left is distorted; the right rings the "
    "result and ignores it.",
    simulated=True,
)

# %% [markdown]
# Give the data a second explanation. With a small probability $\pi$, a result is a **gross error**,
# drawn from a wide density $q$ that has nothing to do with the setting. By Bayes's rule, the odds
# that result $i$ is such an error are
#
# $$
# \frac{\pi\, q(y_i)\; p(y_{-i})}{(1 - \pi)\; p(y)}
# = \frac{\pi}{1 - \pi} \cdot \frac{q(y_i)}{p(y_i \mid y_{-i})},
# $$ (eq-real_campaigns-odds)
#
# where $y_{-i}$ is the rest of the table. The package takes $\pi = 0.005$. Half of its $q$ is a
# Cauchy density as wide as the other results. The other half is for *slips*: the value that was
# expected, with the wrong sign, or with its decimal point up to three places out. Here is the
# right-hand form, with the Cauchy half alone.


# %%
def log_odds(y, i):
    rest = np.delete(y, i)
    mean, sd = GaussianProcess().fit(np.delete(X, i, axis=0), rest).predict(X[[i]], return_std=True)
    anything = stats.cauchy.logpdf(y[i], np.median(rest), np.ptp(rest))
    return np.log(0.005 / 0.995 / 2) + anything - stats.norm.logpdf(y[i], mean[0], sd[0])


tripled = mistyped(clean, 3)
suspects = AutomaticGP().fit(X, tripled).suspects_
assert odd in [suspect.row for suspect in suspects]
assert log_odds(tripled, odd) > 0 > log_odds(tripled, odd - 1)

# %% [markdown]
# The package uses the left-hand form, and refits the rivals with and without the result. That is
# more lenient, since a new warp or length scale gets the chance to explain it. To save fits, it
# tries only the result with the largest leave-one-out residual, if that exceeds three standard
# errors and one standard deviation of all the results. It goes on to a second and a third, since
# two errors can hide each other. It never tries the only run of a level, such as the one active
# compound in a screen, because no other row can speak for that level. Whatever it sets aside, it
# names.
#
# ### Or is it a discovery?
#
# A narrow peak that one run happens to hit gives *exactly the same table* as an error. No statistic
# can tell them apart, and a search that discards its best result has failed at its one job. Only
# another experiment can decide. So if a result that was set aside would be the best of all, and is
# not a clear slip, the next proposal goes right beside it. If a result within 0.03 agrees with the
# odd one, neither is set aside. The kernel is offered a further term instead, an RBF with a length
# scale near 0.05, so that it can describe the peak without forgetting the hill.


# %%
def spike(X):
    return hill(X) + 45 * np.exp(-(((X[:, 0] - 0.8) / 0.02) ** 2))


def follow_up(truth, y, rng):
    """Tell the table, run four more experiments, and ask for the best setting."""
    search = Optimizer([(0, 1)], goals="maximize", seed=rng)
    search.tell(X, y)
    aside = bool(search.models[0].suspects_)
    for _ in range(4):
        x = search.ask()
        search.tell(x, rng.normal(truth(x), 1.5))
    checked, named = abs(search.U[[len(X), search.best()[0]], 0] - 0.8) < 0.03
    return {"aside": aside, "checked": checked, "named": named}


stories = {
    "Nothing amiss": lambda rng: follow_up(hill, rng.normal(hill(X), 1.5), rng),
    "An error at 0.8": lambda rng: follow_up(hill, rng.normal(spike(X), 1.5), rng),
    "A real peak at 0.8": lambda rng: follow_up(spike, rng.normal(spike(X), 1.5), rng),
}
verdicts = pd.DataFrame({name: repeated(story).mean() for name, story in stories.items()}).T

# %% tags=["remove-input"]
page.table(
    "peak",
    verdicts.rename_axis("Truth"),
    caption=f"""Shares of {repeats} searches. The last two rows start from identical tables, and
        differ only in what further experiments return.""",
    headers={
        "aside": "A result is set aside",
        "checked": "The next run is at 0.8",
        "named": "0.8 is named best in the end",
    },
    formats=dict.fromkeys(verdicts, ".0%"),
    simulated=True,
)
page.say(
    f"""
    The check costs one run. After it, the error is named best in {verdicts.named.iloc[1]:.0%} of
    searches, and the real peak in {verdicts.named.iloc[2]:.0%}. Two kinds of error still escape:
    one so small that the noise could have made it, and one that recurs beside the first, and so
    passes for a peak.
    """,
    page.claim(
        "Clean tables are left alone, a suspect is checked, and a real peak is usually kept",
        verdicts.aside.iloc[0] < 0.1
        and verdicts.checked.iloc[1] > 0.9
        and verdicts.named.iloc[1] < 0.1
        and verdicts.named.iloc[2] > 0.7,
        see="tab-real_campaigns-peak",
        full=True,
    ),
)

# %% [markdown]
# ## Censored results
#
# An instrument reports "below the detection limit". To drop that row is to forget that the result
# was low. To enter the limit is to claim a flat floor, measured as precisely as anything else.
#
# What we know is the event $y < c$. Suppose that the other rows predict
# $y \sim \mathcal N(\mu, s^2)$. Given the event, $y$ has a truncated normal distribution. Write
# $t = (c - \mu)/s$ and $\lambda = \varphi(t)/\Phi(t)$. The integrals are those of
# {eq}`eq-expected_improvement-integral`, and give
#
# $$
# \mathbb E[y \mid y < c] = \mu - \lambda s, \qquad
# \operatorname{var}(y \mid y < c) = s^2 \big(1 - \lambda(\lambda + t)\big).
# $$ (eq-real_campaigns-truncated)
#
# A GP can't digest an inequality. But we can ask *which ordinary measurement would have had the
# same effect*. A value $\tilde y$ with an error variance $\tilde v$ removes the share
# $s^2/(s^2 + \tilde v)$ of the variance, and moves the mean by that share of $\tilde y - \mu$. Set
# the share equal to $\lambda(\lambda + t)$, and the move to $-\lambda s$:
#
# $$
# \tilde y = \mu - \frac{s}{\lambda + t}, \qquad
# \tilde v = s^2 \Big(\frac{1}{\lambda(\lambda + t)} - 1\Big).
# $$ (eq-real_campaigns-standin)
#
# If the model already expected a result far below the limit, $\tilde v$ is huge: the row is no
# news. With several censored rows, each stand-in changes what is predicted for the others, so we go
# round until they settle. This is **expectation propagation** {cite:p}`minka2001`.


# %%
def stand_in(mean, variance, limit):
    s = np.sqrt(variance)
    t = (limit - mean) / s
    ratio = stats.norm.pdf(t) / stats.norm.cdf(t)
    return mean - s / (ratio + t), variance * (1 / (ratio * (ratio + t)) - 1)


def propagate(C, limit):
    """The mean of y ~ N(0, C), given that every entry is below the limit."""
    values, variances = np.full(len(C), limit), np.ones(len(C))
    for i in list(range(len(C))) * 10:
        P = np.linalg.inv(C + np.diag(variances))  # leave row i out, as in the chapter on GPs
        mean, variance = values[i] - P[i] @ values / P[i, i], 1 / P[i, i] - variances[i]
        values[i], variances[i] = stand_in(mean, variance, limit)
    return C @ np.linalg.solve(C + np.diag(variances), values)


# %% [markdown]
# It is an approximation, so we check it against the exact answer: draw from the prior, and keep
# only the draws that lie below the limit.

# %%
C = Matern52(0.3)(np.array([[0], [0.1], [0.3], [0.6]])) + 0.05 * np.eye(4)
draws = rng.multivariate_normal(np.zeros(4), C, 200_000)
assert_allclose(propagate(C, -0.3), draws[(draws < -0.3).all(axis=1)].mean(axis=0), atol=0.025)
assert_allclose(stand_in(0.4, 2.0, -0.3), censoring.stand_in(0.4, 2.0, -0.3, side=-1))

# %% [markdown]
# Now measure an impurity at 21 settings, with an assay that can't see the bottom of the valley.


# %%
def impurity(X):
    return 1.5 * np.cos(6 * X[:, 0] + 0.2) + 0.5 * X[:, 0]  # its logarithm, that is


def detected(rng, limit=-0.5):
    y = np.maximum(rng.normal(impurity(X), 0.15), limit)
    below = y == limit
    return y, {
        "Plain GP, limit entered": GaussianProcess().fit(X, y),
        "Plain GP, rows dropped": GaussianProcess().fit(X[~below], y[~below]),
        "Default, censored": AutomaticGP().fit(X, y, censored=-1 * below),
    }


# %% tags=["remove-input"]
def errors_of(example, truth):
    def trial(rng):
        return {name: rmse(m.predict(line), truth(line)) for name, m in example(rng)[1].items()}

    return errors_table(repeated(trial))


y, fits = detected(rng)
entered, _, told = fits.values()
page.figure(
    "censored",
    figures.pair(entered, told, (X, y), impurity, "log impurity", below=y == y.min()),
    caption="""Given the limit as a result, the plain GP is sure of a floor that is not there. The
        default lets the curve pass below it, and widens its band where nothing was seen.""",
    alt="A valley cut off by a detection limit. The left fit is flat along the limit; the right "
    "dips beneath it.",
    simulated=True,
)
limited = errors_of(detected, impurity)
page.table(
    "censored",
    limited,
    caption=f"RMSE against the true curve, over {repeats} tables.",
    headers=RATIOS,
    formats=DIGITS,
    simulated=True,
)
page.say(
    f"""
    Entering the limit makes the error {limited.ratio.iloc[0]:.1f} times as large, and dropping the
    rows {limited.ratio.iloc[1]:.1f} times. The depth of the valley is still an extrapolation from
    its sides. If the best settings all lie below the limit, only a better assay can rank them.
    """,
    page.claim(
        "Censoring beats entering the limit, and dropping the rows",
        (limited.low.iloc[:2] > 1).all(),
        see="tab-real_campaigns-censored",
        full=True,
    ),
)

# %% [markdown]
# ## Results of unequal precision
#
# Some rows are a quick reading and others a careful one, and the table says so, with a standard
# error $s_i$ for each. The errors are independent, so they add to the diagonal:
#
# $$
# C = K + \sigma_n^2 I + \operatorname{diag}\big(g'(y_i)^2 s_i^2\big).
# $$ (eq-real_campaigns-errors)
#
# The slope $g'$ carries each error over to the warped scale. We still fit $\sigma_n$, since a
# stated error seldom covers all that varies between runs. For a constant function with a vague
# prior, this is the familiar mean weighted by $1/s_i^2$.

# %%
values, s = np.array([3.0, 5.0, 4.2]), np.array([0.2, 2.0, 0.5])
K = np.full((3, 3), 1e6)
posterior_mean = K[0] @ np.linalg.solve(K + np.diag(s**2), values)
assert_allclose(posterior_mean, np.average(values, weights=s**-2), rtol=1e-5)

# %% [markdown]
# In the package, the errors are an argument of `fit`.


# %%
def mixed(rng):
    error = np.where(np.arange(len(X)) % 2, 8.0, 1.0)  # every other reading is a quick one
    y = rng.normal(hill(X), error)
    return y, {"plain": GaussianProcess().fit(X, y), "default": AutomaticGP().fit(X, y, error)}


# %% tags=["remove-input"]
weighed = errors_of(mixed, hill)
page.say(
    f"""
    On the hill, with every other reading eight times as noisy, the plain GP's RMSE averages
    {weighed.error["plain"]:.1f} g over {repeats} simulated tables. It has to distrust all the rows
    alike. Told the errors, the default reaches {weighed.error["default"]:.1f} g.
    """,
    page.claim("Stated errors improve the fit", weighed.low["plain"] > 1),
)

# %% [markdown]
# ## Drift between rounds
#
# A new lot of reagent raises every result of a round. In a planned experiment, randomising turns
# that into noise ({doc}`classical_design`). A search can't randomise, since its later rounds go to
# new places on purpose. So it takes a good week for a good region.
#
# Give each of the $B$ rounds, or **blocks**, an offset $o_b \sim \mathcal N(0, v)$. A shift common
# to all of them can't be told from the level of $f$, so we subtract their mean, and $f$ is the
# response in the average block. The offsets are then one more term of the kernel:
#
# $$
# \operatorname{cov}(o_b - \bar o,\; o_{b'} - \bar o) = v\, \big(\mathbb 1[b = b'] - 1/B\big).
# $$ (eq-real_campaigns-blocks)
#
# It is the effect of a category, {eq}`eq-real_campaigns-trend`, with one difference: we leave it
# out when we predict, because we can't choose last week again. The prior on $v$ is small and very
# wide, so that rounds which agree cost little.


# %%
def plateau(X):
    return 40 + 10 * np.exp(-(((X[:, 0] - 0.25) / 0.35) ** 2))


block = np.repeat([0, 1, 2], 8)
marching = (0.38 * block + np.tile(np.linspace(0, 0.24, 8), 3))[:, None]  # each round moves on
controlled = marching.copy()
controlled[[3, 4, 11, 12, 19, 20]] = 0.12  # two runs of each round go to a control


def drifting(X, rng):
    return rng.normal(plateau(X) + 7 * (block - 1), 1)


def drift_trial(rng):
    y, checked = drifting(marching, rng), drifting(controlled, rng)
    models = {
        "Plain GP": GaussianProcess().fit(marching, y),
        "Plain GP, with controls": GaussianProcess().fit(controlled, checked),
        "Default with blocks": AutomaticGP().fit(marching, y, block=block),
        "Default with blocks and controls": AutomaticGP().fit(controlled, checked, block=block),
    }
    return {name: rmse(model.predict(line), plateau(line)) for name, model in models.items()}


drifts = repeated(drift_trial)

# %% tags=["remove-input"]
y = drifting(controlled, rng)
fits = GaussianProcess().fit(controlled, y), AutomaticGP().fit(controlled, y, block=block)
page.figure(
    "drift",
    figures.pair(*fits, (controlled, y), plateau, "yield (g)", block=block, latent=True),
    caption="""Each round reads 7 g higher than the last. The controls at 0.12 show it, but only the
        model with blocks can use them: the plain GP takes their spread for noise.""",
    alt="Three rounds of results climb to the right while the true curve falls. The left fit "
    "follows the results, and the right the truth.",
    simulated=True,
)
drift = errors_table(drifts)
page.table(
    "drift",
    drift,
    caption=f"RMSE in grams against the true curve, over {repeats} campaigns of 24 runs.",
    headers=RATIOS,
    formats=DIGITS,
    simulated=True,
)
page.say(
    f"""
    Controls alone do little for the plain GP, whose error goes from {drift.error.iloc[0]:.1f} to
    {drift.error.iloc[1]:.1f} g. Blocks alone leave {drift.error.iloc[2]:.1f} g: where rounds don't
    overlap, an offset is hard to tell from a slope. Together they reach {drift.error.iloc[3]:.1f}
    g. So record the round, *and* repeat a control in each.
    """,
    page.claim(
        "Blocks and controls together beat either alone",
        (drift.low.iloc[:3] > 1).all(),
        see="tab-real_campaigns-drift",
        full=True,
    ),
)

# %% [markdown]
# ## Runs that fail
#
# The culture dies, or the mixture sets solid, and there is no number. Drop the row, and the model
# is as curious about that setting as before, so it asks for a neighbour. Enter a bad value, and the
# model must fit a cliff, which spoils it along the edge, where the best setting often lies.
#
# Failure is a second outcome, so we treat it as we did a limit in
# {eq}`eq-expected_improvement-constrained`, and multiply EI by a chance of success. For that we
# take the share of runs that worked, weighted by nearness {cite:p}`shepard1968`:
#
# $$
# p(x) = \frac{4 + \sum_i w_i\, \mathbb 1[\text{run } i \text{ worked}]}{4 + \sum_i w_i},
# \qquad w_i = \|x - x_i\|^{-4} .
# $$ (eq-real_campaigns-shepard)
#
# The 4 is four imagined successes at distance 1, which give untried regions the benefit of the
# doubt. There is no length scale to fit, so the edge sharpens as the runs crowd in.
#
# The product $p \cdot \mathrm{EI}$ would be right if the model of $f$ were. But that model has no
# data where runs fail, so it goes on promising most just there. The package therefore uses
# $p^{30}\,(\mathrm{EI} + e^{-5})$, in which the small constant stands for what any success would
# teach. It also lets the model believe its own prediction at each failure, as it does for a pending
# run. These constants were tuned, not derived.


# %%
def chance(V, U, failed):
    weights = ((V[:, None] - U) ** 2).sum(axis=2) ** -2
    return (4 + weights @ ~failed) / (4 + weights.sum(axis=1))


V, U, failed = rng.random((50, 2)), rng.random((12, 2)), np.arange(12) < 4
assert_allclose(chance(V, U, failed), spacing.chance_of_success(V, U, failed))

# %% [markdown]
# We race it against the two simple treatments, on a function whose best setting is on the edge.


# %%
def brittle(x):
    """A bowl whose bottom lies where runs fail. The best that can be had is 0.02, on the edge."""
    return np.nan if x.sum() > 1.2 else ((x - 0.7) ** 2).sum()


def plain_search(start, enter_worst):
    U, y = start, np.array([brittle(x) for x in start])
    while len(U) < 24:
        ran = ~np.isnan(y) | enter_worst
        search = Optimizer([(0, 1)] * 2, surrogate=GaussianProcess(n_restarts=0), n_initial=1)
        search.tell(U[ran], np.nan_to_num(y, nan=np.nanmax(y))[ran])
        U = np.vstack([U, search.ask()])
        y = np.append(y, brittle(U[-1]))
    return U, y


def three_searches(rng):
    start = np.vstack([0.5 * rng.random((2, 2)), rng.random((4, 2))])
    ours = minimize(brittle, [(0, 1)] * 2, 18, start, seed=rng, progress=False)
    return {
        "Plain GP, failures dropped": plain_search(start, False),
        "Plain GP, worst value entered": plain_search(start, True),
        "Default": (ours.X, ours.y),
    }


searches = repeated(three_searches, n_searches)

# %% tags=["remove-input"]
page.figure(
    "failures",
    figures.failures(searches.iloc[0], chance),
    caption="""One search by each method. Runs fail above the dashed line, and the star is the best
        setting that works. On the left, most of the crosses lie on top of one another. The shading
        on the right is the default's chance of failure.""",
    alt="Three squares of experiments. On the left failures pile up at one spot; in the other two "
    "the runs gather near the edge of the failing region.",
    simulated=True,
)
failures = pd.DataFrame(
    {
        "failed": searches.map(lambda run: np.isnan(run[1][6:]).mean()).mean(),
        "regret": searches.map(lambda run: np.nanmin(run[1]) - 0.02).median(),
    }
)
page.table(
    "failures",
    failures.rename_axis("Method"),
    caption=f"{n_searches} searches, each of 18 proposals after the same six random runs.",
    headers={"failed": "Proposals that fail", "regret": "Median regret"},
    formats={"failed": ".0%", "regret": ".4f"},
    simulated=True,
)
page.say(
    f"""
    With failures dropped, {failures.failed.iloc[0]:.0%} of proposals fail. Entering the worst value
    is a fair remedy, and loses only {failures.failed.iloc[1]:.0%}. The default loses
    {failures.failed.iloc[2]:.0%}, and ends closer to the best setting, though it also has a
    different model and the local steps of the next section. If a failure is dangerous and not
    merely wasteful, exclude the region yourself.
    """,
    page.claim(
        "Dropping failures wastes most runs; the default wastes under half, and ends closest",
        failures.failed.iloc[0] > 0.7
        and failures.failed.iloc[1:].max() < 0.5
        and failures.regret.argmin() == 2,
        see="tab-real_campaigns-failures",
        full=True,
    ),
)

# %% [markdown]
# ## A valley across the axes
#
# The remaining repairs are to the search. Suppose that two inputs must be kept in balance, so that
# the good settings lie in a narrow diagonal valley. Both length scales must be as short as the
# valley is narrow, and then the model can't see *along* it. The bowl helps only if the whole
# function is nearly quadratic.
#
# But the good results so far trace the valley out. Let $\delta_i$ be their offsets from the best
# one, and $w_i$ weights that sum to 1 and fall with rank. Their second moment is
#
# $$ S = \sum_i w_i\, \delta_i \delta_i^\top = A R^2 A^\top, $$ (eq-real_campaigns-cloud)
#
# where the columns of $A$ are the axes of the cloud, and the diagonal matrix $R$ holds its radii.
# In the coordinates $R^{-1} A^\top \delta$ the second moment is
# $R^{-1} A^\top S A R^{-1} = I$. The cloud is round, and so, roughly, is the valley. The evolution
# strategy CMA-ES learns its steps in this way {cite:p}`hansen2016`.
#
# A **local step** fits the bowls and the blend afresh in those coordinates, to the nearby results
# alone. It then maximises EI within one radius along each axis. As the results converge the cloud
# shrinks, and so it serves as a *trust region*, like that of {cite:t}`eriksson2019`.


# %%
def valley(x):
    return np.hypot(x[0] + x[1] - 1.1, 10 * (x[0] - x[1] - 0.1))


def cloud(offsets, y):
    good = offsets[y.argsort()[1 : 1 + len(y) // 2]]  # the better half, after the best itself
    weights = np.log((len(good) + 0.5) / np.arange(1, len(good) + 1))
    variances, axes = np.linalg.eigh(weights * good.T @ good / weights.sum())
    return axes, np.sqrt(variances + 1e-3 * variances[-1])  # never quite flat


U = rng.random((13, 2))
y = np.array([valley(x) for x in U])
axes, radii = cloud(U - U[y.argmin()], y)
_, their_axes, their_radii = zoom.cloud(U - U[y.argmin()], y)
assert_allclose(axes * radii**2 @ axes.T, their_axes * their_radii**2 @ their_axes.T)

# %% [markdown]
# To tell the search's part from the model's, we also run the default model with textbook EI.


# %%
def descents(rng):
    start, box = rng.random((6, 2)), [(0, 1)] * 2
    options = {
        "plain GP": {"surrogate": GaussianProcess(n_restarts=0)},
        "default model, EI alone": {"acquisition": "log_ei"},
        "default": {},
    }
    return {
        name: minimize(valley, box, 24, start, seed=rng, progress=False, **own)
        for name, own in options.items()
    }


descended = repeated(descents, n_searches)

# %% tags=["remove-input"]
page.figure(
    "valley",
    figures.valley(valley, descended),
    caption=f"""Left: the first 18 runs of one default search, and the region of a local step from
        there. Right: the median regret of {n_searches} searches, with its quartiles.""",
    alt="A thin rectangle lies along a diagonal valley. Beside it, the default's regret falls well "
    "below that of the two other searches.",
    simulated=True,
)
depth = descended.map(lambda result: result.fun).median()
page.say(
    f"""
    After 30 runs the plain GP's median regret is {depth.iloc[0]:.2g}. The default model with
    textbook EI reaches {depth.iloc[1]:.2g}, and the full default {depth.iloc[2]:.2g}. So nearly all
    of the gain comes from the search, and little from the model.
    """,
    page.claim(
        "The default search ends far lower in the valley than EI on either model",
        depth.iloc[2] < depth.iloc[:2].min() / 3,
        see="fig-real_campaigns-valley",
        full=True,
    ),
)

# %% [markdown]
# The step needs a ranking that can be trusted. So it is taken only in a box of numbers, with one
# target and no limit, when the noise is under 1% of the variance or the results may be exact. Two
# steps in three are then local, and the third looks everywhere; in a batch, only the first is
# local. If the budget is known, the last $3d$ are all local. With more noise it does not run,
# and it has no part in the replays.
#
# ## Three habits of the search
#
# **Expect little of the unknown.** Far from the data a GP returns to its mean, with its largest
# variance. Most of a cube is near its surface: in six inputs, $1 - 0.8^6 = 74\%$ of it lies within
# 0.1 of a face. So EI is drawn to the corners. With one target in a box, the default searches with
# the prior mean moved to the *worst* result so far. Reported predictions don't use that mean.
#
# **Don't nearly repeat.** Under noise, plug-in EI keeps returning to its incumbent
# ({doc}`beyond_ei`). Near a minimum $f$ rises as the square of the distance $r$, so a step shows
# through the noise only if $r^2$ is of the order of $\sigma_n$. Within $r_0 = 0.12\sqrt{\sigma_n}$
# of a measured setting, EI is multiplied by $(r/r_0)^3$. The square root follows from that
# argument, and the two constants were tuned.

# %%
page.say(rf"""
    **In a list, use a confidence bound.** EI values nothing but a new record. Whoever screens a
    list usually wants several good candidates, since the best may fail a later test. So a list is
    searched by {{eq}}`eq-expected_improvement-lcb` with $\kappa = {proposing.SCREENING:g}$, which
    goes on choosing good settings after the best has been found. With limits, failures or several
    targets, it is EI again.
""")

# %% [markdown]
# ## What each ingredient is worth
#
# Every example so far was built to make its repair look good. An **ablation** is a fairer test: run
# the whole default on a fixed set of problems, take out one ingredient, and run it again from the
# same starts.

# %% tags=["remove-input"]
ablation = pd.read_csv(support.file("ablation.csv"))
page.figure(
    "ablation",
    figures.ablation(ablation),
    caption="""**Recorded** by `benchmarks/ablation.py`. To the right of 1, the search is worse
        without the ingredient. Lines are 95% intervals over paired runs, with no allowance for the
        number of comparisons. BBOB is a standard suite of 24 test functions.""",
    alt="Ratios with intervals for each ingredient, on test functions and on the campaigns.",
)
worth = ablation.set_index(["ingredient", "cases"]).rename(columns={"ratio": "mean"})
bbob, exact, noisy, top = (
    worth.xs(cases, level="cases")
    for cases in ("BBOB, 2 inputs", "exact functions", "noisy functions", "campaigns, top")
)
supported = set(ablation.loc[ablation.low > 1, "ingredient"])
unsupported = {"wary mean", "bowls", "rivals", "gross errors", "spreading"}
page.say(
    f"""
    **On BBOB**, which has no noise, the local steps matter most. Without them the regret with two
    inputs is {written(bbob.loc["local steps"], ".1f")} times as large. That suite also supports the
    noise-free rivals, and two details: taking local steps when a function is too rugged to tell
    from noise, and finishing with them. Warps help on the exact functions, by a factor of
    {written(exact.loc["warps"], ".1f")}.
    """,
    page.claim(
        "Local steps matter most on BBOB, and warps help on the exact functions",
        bbob["mean"].idxmax() == "local steps"
        and (bbob.low[["noise-free rivals", "local steps when rugged", "local finish"]] > 1).all()
        and exact.low["warps"] > 1,
        see="fig-real_campaigns-ablation",
    ),
)
page.say(
    f"""
    **With noise**, marking down near-repeats is worth a factor of
    {written(noisy.loc["no near-repeats"], ".1f")}, at a small price on BBOB. But two ingredients
    do harm in these runs. Without the local finish, which trusts a ranking that noise has shuffled,
    the regret would be {written(noisy.loc["local finish"])} of what it is. If you know that your
    results are noisy, `noisy=True` turns every local step off. Without warps it would be
    {written(noisy.loc["warps"])}, perhaps because these functions have the same noise everywhere,
    which a warp makes uneven. Trust that figure less: in repeats with other seeds, not recorded
    here, the harm of warps was too small to tell from none.
    """,
    page.claim(
        "Under noise, marking down near-repeats helps, and warps and the local finish do harm",
        noisy.low["no near-repeats"] > 1
        and set(noisy.index[noisy.high < 1]) == {"warps", "local finish"},
        see="fig-real_campaigns-ablation",
    ),
)
page.say(
    f"""
    **On the campaigns**, no single ingredient measurably improves the rank of the best setting. The
    confidence bound finds more of the top settings, by a factor of
    {written(top.loc["confidence bound"])}, as it was meant to. The believer adds
    {top["mean"]["believer"] - 1:.0%}, the warps {top["mean"]["warps"] - 1:.0%} and the learnt
    priors {top["mean"]["learnt priors"] - 1:.0%}, though those were learnt from these very tables.

    **The ablation does not support** the pessimistic ("wary") mean, the bowls, the contest of
    rivals on the campaigns, the screening for gross errors, or the spreading of a batch. The first
    two may be worth a little: most of their estimates lie above 1, but every interval includes it.
    For the other three the intervals are narrow, and any gain is a few percent. And with
    {len(worth)} intervals, expect one to clear the line by chance.
    """,
    page.claim(
        "Five ingredients show no gain, the others show one, and none improves a campaign's rank",
        set(ablation.ingredient) - supported == unsupported
        and (worth.xs("campaigns, rank", level="cases").low < 1).all()
        and top["mean"].idxmax() == "confidence bound",
        see="fig-real_campaigns-ablation",
    ),
)
page.save("ablation", ablation, caption="The recorded ratios and their numbers of runs.")

# %% [markdown]
# Censoring, stated errors, blocks and failures are absent from the figure, because these problems
# have none. Like the screening for gross errors, they are there to give the right answer when a
# table does have the fault, and the examples above are the evidence for that. The defaults were
# chosen on these same problems, with other seeds, so the gains may be smaller on yours.
#
# ## Ten campaigns, replayed
#
# The tables come from the Olympus collection {cite:p}`hase2021`. We average the replicates of each
# setting, and take the first outcome where there are several. We could not confirm the two original
# sources that are marked "perhaps".
#
# :::{list-table}
# :header-rows: 1
#
# * - Campaign
#   - Goal
#   - Inputs
#   - Settings
#   - Source
# * - `alkox`
#   - High conversion in an enzymatic oxidation
#   - 4 numbers
#   - 104
#   - {cite:t}`hase2021`
# * - `buchwald_a`, `buchwald_c`
#   - High yield of a C–N coupling
#   - 4 categories
#   - 792 each
#   - {cite:t}`ahneman2018`
# * - `colors_bob`
#   - A mixture of dyes close to a given green
#   - 5 numbers
#   - 161
#   - Olympus; perhaps {cite:t}`roch2020`
# * - `fullerenes`
#   - Much of the wanted adducts, in a flow reactor
#   - 3 numbers
#   - 216
#   - {cite:t}`walker2017`
# * - `hplc`
#   - A large peak in automated chromatography
#   - 6 numbers
#   - 1,007
#   - {cite:t}`roch2020`
# * - `lnp3`
#   - High drug loading of lipid nanoparticles
#   - 4 numbers, 1 category
#   - 768
#   - Olympus; perhaps {cite:t}`hickman2023`
# * - `oer_plate_3496`
#   - Low overpotential of an oxide catalyst
#   - 6 numbers
#   - 2,121
#   - {cite:t}`rohr2020`
# * - `perovskites`
#   - A low band gap; **computed**, not measured
#   - 3 categories
#   - 192
#   - {cite:t}`kim2017`
# * - `photo_pce10`
#   - Little fading of a solar cell's polymer blend
#   - 4 numbers
#   - 1,020
#   - {cite:t}`langner2020`
# :::
#
# A replay starts from eight random settings, the same for every method. It then asks for batches of
# four from the rest of the table, up to 48 experiments, or 32 for the small `alkox`. We score two
# things. The **rank** is that of the best setting found so far, as a geometric mean over the
# rounds, so that finding it early counts. The **top share** is how many of the table's best 5% were
# found, out of as many as the budget could hold.
#
# :::{admonition} These results are recorded
# :class: note
# The peers are not dependencies of this book, so `benchmarks/campaigns.py` ran them, with
# seeds 0 to 15, and this page reads its output. **BayBE** 0.15.0 {cite:p}`fitzner2025` ran its
# default `BotorchRecommender` on BoTorch 0.18.1, with categories as plain labels and no chemical
# descriptors. **Extra trees** are 60 trees of scikit-learn 1.9.1, and choose by their mean and one
# standard deviation. **surrolab** ran `suggest`, with priors and $\kappa$ chosen *without* the
# campaign being replayed. The two Buchwald tables were left out together. All four methods ran
# side by side. These seeds are not quite fresh: $\kappa$ was chosen on others, but after a first
# result on these had been seen.
# :::

# %% tags=["remove-input"]
METHODS = ["surrolab", "BayBE", "extra trees", "random"]
page.table(
    "recorded",
    overall.loc[METHODS].rename_axis("Method"),
    caption="**Recorded.** Averages over the ten campaigns. Times are for one thread.",
    headers={"rank": "Rank", "top": "Top share", "seconds": "CPU seconds a batch"},
    formats={"rank": ".1f", "top": ".0%", "seconds": ".3f"},
)
page.figure(
    "campaigns",
    figures.campaigns(by_run),
    caption="**Recorded.** Each campaign on its own, with 95% intervals over seeds.",
    alt="The rank and the top share of four methods, in one row for each campaign.",
)
baybe, trees = versus["BayBE"], versus["extra trees"]
per_campaign = by_run["rank"].groupby(["method", "campaign"]).mean()
gaps = per_campaign["surrolab"] - per_campaign["BayBE"]
across = np.exp(stats.t.interval(0.95, len(gaps) - 1, gaps.mean(), gaps.sem()))
page.say(
    f"""
    Our rank is {written(baybe["rank"])} times BayBE's, with a 95% interval over seeds. Our top
    share is {written(baybe.top)} times as large, for {baybe.seconds["mean"]:.0%} of the processor
    time. Against extra trees the two ratios are {written(trees["rank"])} and {written(trees.top)}.

    Those intervals describe these ten tables. Ours has the better rank on {(gaps < 0).sum()} of
    them. If we treat the ten as a sample of the campaigns that you might run, the interval for the
    ratio of ranks is {across[0]:.2f} to {across[1]:.2f}. We had aimed for a ratio of 0.8, and have
    not shown it. The fair summary is that the two search about equally well, and that ours is much
    cheaper to run, which matters little beside a week in the laboratory.
    """,
    page.claim(
        "Our rank can't be told from BayBE's, and takes under a fifth of the time",
        across[0] < 1 < across[1] and baybe["rank"]["low"] > 0.8 and baybe.seconds["mean"] < 0.2,
        see="tab-real_campaigns-recorded",
    ),
)
shares = by_run["top"].groupby(["campaign", "method"]).mean().unstack()
others = shares.drop("lnp3").mean()
page.say(
    f"""
    The averages hide two things. Our small edge in top share vanishes without `lnp3`: on the other
    nine, ours is {others["surrolab"]:.0%} and BayBE's {others["BayBE"]:.0%}. And on `alkox` no
    model has a better rank than random choice, while ours finds the fewest top settings of all. A
    model can't help on every table.
    """,
    page.claim(
        "Without lnp3 our top share is level with BayBE's; on alkox random choice ranks best",
        abs(others["surrolab"] - others["BayBE"]) < 0.015
        and per_campaign.xs("alkox", level="campaign").idxmin() == "random"
        and shares.loc["alkox"].idxmin() == "surrolab",
        see="fig-real_campaigns-campaigns",
    ),
)
page.save("runs", recorded, caption="Every recorded round of every replay.")

# %% [markdown]
# Could a cleverer model do much better? We tried other kernels, ranks in place of warps, averages
# over hyperparameters, heavy-tailed noise and Monte Carlo batches, and saw no gain. Nor did it help
# to fit the hyperparameters on 300 settings of the very table being replayed. Those trials were
# exploratory and are not recorded, so take them as a hint: the limit seems to be how little a few
# dozen runs can say about a thousand settings. More is likely to come from knowing more, such as
# descriptors of the ligands, or the results of a related campaign.
#
# A replay has limits of its own. It can choose only what was measured, and its "best" setting is
# partly a lucky measurement. And where a table was itself gathered by a search,
# even a random row of it is better than a random setting.
#
# ## Two campaigns held out
#
# Leaving a table out of the priors does not undo all that we learnt from it. The form of the
# kernel, and the use of a confidence bound, were chosen while looking at all ten, though with other
# seeds. So here are two more, on which nothing in the present default was chosen. They were not
# unseen, however: we replayed them three times while the default was changing. The replays below
# are **live**, and ran when this page was built.
#
# - **Crossed barrel**: the toughness of 600 printed structures, with four numeric inputs and three
#   replicates, which we average {cite:p}`gongora2020,liang2021`.
# - **Direct arylation**: the yield of 1,728 reactions, over base, ligand, solvent, concentration
#   and temperature {cite:p}`shields2021`.


# %%
def replay(candidates, y, method, seed):
    """The positions of the settings tried, in order. Higher y is better."""
    tried = np.random.default_rng(seed).permutation(len(y))
    if method == "random":
        return tried[:budget]
    surrogate = GaussianProcess(n_restarts=0) if method == "plain GP" else None
    search = Optimizer(candidates, goals="maximize", surrogate=surrogate, n_initial=0, seed=seed)
    batch, tried = candidates.frame.iloc[tried[:8]], list(tried[:8])
    while len(tried) < budget:
        search.tell(batch, y[batch.index])
        batch = search.ask(min(4, budget - len(tried)))
        tried += list(batch.index)
    return tried


held_out = {
    "crossed barrel": datasets.load_crossed_barrel(),
    "direct arylation": datasets.load_direct_arylation(),
}
held_out = {name: data for name, data in held_out.items() if not data.simulated}
ranks = {}
for name, data in held_out.items():
    *inputs, target = data.table.columns.drop("entry", errors="ignore")
    pool = data.table.groupby(inputs, as_index=False)[target].mean()
    candidates, order = Candidates(pool[inputs]), pool[target].rank(ascending=False, method="min")
    for method, k in itertools.product(["surrolab", "plain GP", "random"], range(n_replays)):
        tried = replay(candidates, pool[target], method, seed + k)
        ranks[name, method, k] = order[tried].to_numpy(), round(0.05 * len(pool))

# %% tags=["remove-input"]
for name, data in held_out.items():
    page.data(data.path, f"The {name} campaign")
if len(held_out) < 2:
    page.finding(
        "held_out",
        """
        The live replays of two further campaigns are missing from this copy, which could not get
        their files.
        """,
    )
    page.say("""
        To see them, build the book with a network connection, or put `crossed_barrel.csv` and
        `direct_arylation.csv` in the folder that `SURROLAB_DATA` names. `data/README.md` gives
        their sources. The recorded results above do not need them.
    """)
else:
    index = pd.MultiIndex.from_tuples(ranks, names=["campaign", "method", "seed"])
    found = pd.DataFrame([np.cumsum(own <= n_top) for own, n_top in ranks.values()], index)
    best = pd.DataFrame([np.minimum.accumulate(own) for own, _ in ranks.values()], index)
    rounds = [*range(11, budget - 1, 4), budget - 1]
    mean_rank = np.exp(np.log(best[rounds]).mean(axis=1))
    live = pd.DataFrame({"found": found[budget - 1], "rank": mean_rank})
    summary = live.groupby(["campaign", "method"], sort=False).agg(
        found=("found", "mean"), error=("found", "sem"), rank=("rank", stats.gmean)
    )
    ours, theirs = (live.xs(method, level="method") for method in ("surrolab", "plain GP"))
    lead = each(interval, ours.found - theirs.found, "campaign")
    ratio = each(geometric, ours["rank"] / theirs["rank"], "campaign")
    page.figure(
        "live",
        figures.live(found),
        caption=f"""Means of {n_replays} live replays, with bands of two standard errors. The plain
            GP has one-hot inputs, and chooses by EI. The models take over after the eighth run.""",
        alt="Top settings found against experiments, for three methods on two campaigns.",
    )
    page.table(
        "live",
        summary.rename_axis(["Campaign", "Method"]).reset_index(),
        caption=f"After {budget} experiments. The rank is averaged over the rounds, as above.",
        headers={"found": "Top 5% found", "error": "Standard error", "rank": "Rank"},
        formats=dict.fromkeys(summary, ".1f"),
    )
    counts = summary.found.unstack()
    as_plain = page.claim(
        "The default beats random choice on both, and the plain GP on the reactions alone",
        (counts["surrolab"] > 2 * counts["random"]).all()
        and lead.low.iloc[0] < 0 < lead["mean"].iloc[1],
        see="tab-real_campaigns-live",
        full=True,
    )
    by_rank = page.claim(
        "Its rank is worse than the plain GP's on the barrels, and better on the reactions",
        ratio["mean"].iloc[0] > 1 > ratio["mean"].iloc[1],
        see="tab-real_campaigns-live",
        full=True,
    )
    page.finding(
        "held_out",
        f"""
        On two further campaigns, on which it was not tuned, the default found
        {counts["surrolab"].sum():.0f} top settings in all, a plain GP
        {counts["plain GP"].sum():.0f}, and random search {counts["random"].sum():.0f}. On one of
        the two, the plain GP got nearer to the best setting.
        """,
        as_plain,
        by_rank,
    )
    page.say(
        f"""
        Start for start, and with 95% intervals, its lead on the plain GP is
        {written(lead.iloc[0], ".1f")} top settings on the barrels, and
        {written(lead.iloc[1], ".1f")} on the reactions. Its rank is {written(ratio.iloc[0])} times
        the plain GP's on the barrels, which is worse, and {written(ratio.iloc[1])} times on the
        reactions, where it has categories to exploit; but that interval includes 1.
        These are clean tables, with the replicates averaged and no row censored or failed. On such
        tables, most of the gain comes from using a GP at all.
        """,
        as_plain,
        by_rank,
    )

# %% [markdown]
# ## The small rules
#
# This is the rest of what the default does. Distances are in the unit cube.
#
# :::{list-table}
# :header-rows: 1
#
# * - When
#   - The default
#   - Because
# * - There are fewer than $2d + 2$ results, or all are equal
#   - Takes the design's point that is furthest from those tried
#   - A model has nothing to go on
# * - Three or more runs repeat a setting
#   - Gives each setting an effect of its own, beside the noise
#   - Replicates can tell the two apart
# * - No repeat of any setting differs from its first result
#   - Counts each setting once
#   - Rows pasted twice would prove the outcome exact
# * - It reports an interval
#   - Adds the doubt of {eq}`eq-gp_theory-propagate`, and a new block's variance; uses Student's $t$
#     with $2 + n/2$ degrees of freedom for $n$ settings
#   - The scale and the hyperparameters are estimates
# * - It ranks warps
#   - Gives no credit for stretching the lowest and highest results
#   - The anchors were placed beside them
# * - There are fewer than five distinct results, or ten rows
#   - Does not warp, or sets nothing aside
#   - Any of so few could look odd
# * - A huge penalty, such as $10^{10}$, stands for a bad run
#   - Lowers it, for the search alone, to twice the others' range above the best
#   - It would hide their differences
# * - A few results are added
#   - Refits the leader and one rival, from their last fits; all four after 30% more data
#   - It saves most of the time
# * - There are over 150 settings
#   - Chooses the rival on 150 and its hyperparameters on 600; predicts from all, up to 5,000
#   - A fit costs $n^3$
# * - It proposes a batch
#   - Uses the kriging believer, and bars a ball of radius up to $0.08\sqrt d$ round each pending
#     run
#   - Under noise the believer hardly moves
# * - Sixteen or more runs are pending
#   - Chooses the rest of the batch from one random sample of about 12,000 settings
#   - A setting's last digits then matter less than the wait
# * - There are limits
#   - Tries to beat the best setting that is 90% sure to keep them, if there is one; with one
#     target, pending runs don't raise that bar
#   - A doubtful incumbent would hide the safe settings
# * - No setting is believed to keep the limits
#   - Maximises the chance of keeping them
#   - There is no incumbent
# * - There are several targets
#   - Maximises the expected gain in hypervolume ({doc}`next_round`)
#   - With one target, that is EI
# * - With one target, log EI is below −14 everywhere in a box
#   - Goes to the largest gap
#   - A model so sure is more likely wrong than finished
# * - The cloud's radius is below $10^{-4}$
#   - Takes no local step
#   - That minimum has been found
# * - It maximises a score
#   - Scores every row of a list; otherwise scores random points, some near the best runs, and
#     climbs from the highest
#   - EI's sharpest peaks lie beside good runs
# * - It names the best setting
#   - Takes the best result if the outcome is exact, and otherwise the best posterior mean
#   - The best noisy result is partly luck
# :::
#
# ## Takeaways
#
# - On real tables, a model usually finds good settings several times as often as random choice.
#   Which good GP you use matters far less.
# - Most repairs are one idea: say how the data arose, and let the evidence weigh it. Warps can be
#   compared only with their Jacobian.
# - The repairs for faulty tables earn their place by right answers on such tables. They do not
#   speed up a search on a clean one.
# - Record what you know: "< 0.05" and not 0.05, a failure and not a blank, the standard error, the
#   round. Repeat a control in every round.
# - An error and a discovery look alike. Only another experiment can tell them apart.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### A density in the outcome's units
#
# A model says that $z = \log(y - a)$ is normal, with the given `mean` and `sd`. Return the log
# density of a result `y`. Is the most probable result above or below the median?


# %% tags=["exercise"]
def log_density(y, a, mean, sd):
    # BEGIN SOLUTION
    return stats.norm.logpdf(np.log(y - a), mean, sd) - np.log(y - a)
    # END SOLUTION


# %% tags=["exercise"]
page.check(
    log_density,
    lambda y, a, mean, sd: stats.lognorm.logpdf(y, sd, a, np.exp(mean)),
    inputs=lambda rng: (rng.uniform(4, 9), *rng.uniform(0.3, 2, 3)),
    hint="Add the logarithm of $dz/dy$ to the log density of $z$.",
    mistakes={
        "That is the density of $z$. It lacks the Jacobian.": lambda y, a, mean, sd: (
            stats.norm.logpdf(np.log(y - a), mean, sd)
        ),
        "The Jacobian is $dz/dy$, not $dy/dz$.": lambda y, a, mean, sd: (
            stats.norm.logpdf(np.log(y - a), mean, sd) + np.log(y - a)
        ),
    },
)

# %% [markdown] tags=["solution"]
# Below. The Jacobian $1/(y - a)$ favours low values, and moves the mode to
# $a + e^{\mu - \sigma^2}$. The median is $a + e^\mu$, and the mean is $a + e^{\mu + \sigma^2/2}$.
# If you are paid by the total over many batches, the mean is the one that you want.

# %% [markdown] tags=["exercise"]
# ### How far out is too far?
#
# The other rows predict a result with standard deviation `sd`. A gross error has the probability
# `prior`, and is uniform over a range of the given `width`. At how many standard deviations from
# the prediction are the odds of {eq}`eq-real_campaigns-odds` even? Try a prior of 0.005 and a width
# of 50 standard deviations, and then a prior ten times as small.


# %% tags=["exercise"]
def threshold(sd, width, prior):
    # BEGIN SOLUTION
    return np.sqrt(2 * np.log((1 - prior) / prior * width / (sd * np.sqrt(2 * np.pi))))
    # END SOLUTION


# %% tags=["exercise"]
page.check(
    threshold,
    lambda sd, width, prior: optimize.brentq(
        lambda t: (1 - prior) * stats.norm.pdf(t * sd, 0, sd) - prior / width, 0, 20
    ),
    inputs=lambda rng: (rng.uniform(1.5, 3), rng.uniform(30, 90), rng.uniform(0.02, 0.2)),
    hint=r"Set $(1 - \pi)\,\varphi(t)/\sigma$ equal to $\pi$ over the width, and solve for $t$.",
    mistakes={
        "The normal density has a factor of one over `sd`.": lambda sd, width, prior: np.sqrt(
            2 * np.log((1 - prior) / prior * width / np.sqrt(2 * np.pi))
        ),
    },
)

# %% [markdown] tags=["solution"]
# About 4.1, and then 4.6. The prior enters under a logarithm and a root, so its exact value hardly
# matters. The standard deviation matters a great deal, which is why it must come from a fit that
# leaves the suspect out.

# %% [markdown] tags=["exercise"]
# ### Half the detection limit
#
# A common rule enters half the limit for a result that was not detected. Suppose that the
# *logarithm* of the result is predicted to be normal, with the given `mean` and `sd`. Return the
# median of the result itself, given that it is below `limit`. When is the rule about right?


# %% tags=["exercise"]
def median_below(mean, sd, limit):
    # BEGIN SOLUTION
    below = stats.norm.cdf(np.log(limit), mean, sd)
    return np.exp(stats.norm.ppf(below / 2, mean, sd))
    # END SOLUTION


# %% tags=["exercise"]
page.check(
    median_below,
    lambda mean, sd, limit: np.exp(
        stats.truncnorm.median(-np.inf, (np.log(limit) - mean) / sd, mean, sd)
    ),
    inputs=lambda rng: (rng.uniform(0.2, 0.8), rng.uniform(1.2, 2), rng.uniform(2.5, 5)),
    hint="Half of the probability below the limit lies below that median.",
    mistakes={
        "That is the median of the logarithm.": lambda mean, sd, limit: stats.truncnorm.median(
            -np.inf, (np.log(limit) - mean) / sd, mean, sd
        ),
    },
)

# %% [markdown] tags=["solution"]
# If the prediction is centred on the limit, the median is $e^{-0.67\sigma}$ times the limit, which
# is a half when $\sigma \approx 1$. If the model expected far more than the limit, the result is
# probably just under it. If it expected far less, the limit is irrelevant. No fixed fraction suits
# all three, and none says how uncertain the value is.

# %% [markdown] tags=["exercise"]
# ### What a control buys
#
# One setting is run `m` times in one round, and another `m` times in the next. The noise has
# variance `noise`, and the rounds have independent offsets of variance `v`. A control, whose true
# value is unknown, is run `c` times in each round. Return the posterior variance of the difference
# between the two settings, if all three have flat priors.


# %% tags=["exercise"]
def variance_of_difference(noise, v, m, c):
    # BEGIN SOLUTION
    return 2 * noise / m + 2 / (1 / v + c / noise)
    # END SOLUTION


# %% tags=["exercise"]
def by_least_squares(noise, v, m, c):
    F, rounds = np.eye(3)[[0, 2, 1, 2]], np.array([0, 0, 1, 1])
    C = v * (rounds[:, None] == rounds) + np.diag(noise / np.array([m, c, m, c]))
    return [1, -1, 0] @ np.linalg.inv(F.T @ np.linalg.solve(C, F)) @ [1, -1, 0]


page.check(
    variance_of_difference,
    by_least_squares,
    inputs=lambda rng: (*rng.uniform(1.5, 4, 2), rng.integers(5, 9), rng.integers(2, 5)),
    hint="The controls measure the difference of the offsets. Add their precision to its prior's.",
    mistakes={
        "That ignores the controls.": lambda noise, v, m, c: 2 * noise / m + 2 * v,
        "That ignores the offsets' prior.": lambda noise, v, m, c: 2 * noise / m + 2 * noise / c,
    },
)

# %% [markdown] tags=["solution"]
# The difference of the offsets has prior variance $2v$, and the controls measure it with variance
# $2\sigma_n^2/c$. Precisions add. What remains is added to the $2\sigma_n^2/m$ of the two means.
# Without controls, no number of replicates brings the total below $2v$. With one control a round,
# the drift can never add more than $2\sigma_n^2$, however large it is.

# %% [markdown] tags=["exercise"]
# ### Why the fourth power?
#
# Runs are spread evenly through $d$ inputs, and {eq}`eq-real_campaigns-shepard` weighs them by
# $r^{-k}$. For which $k$ do the nearest runs decide the chance of success, however many distant
# ones there are? What does that say about the package's $k = 4$?

# %% [markdown] tags=["solution"]
# The number of runs between $r$ and $r + dr$ grows as $r^{d-1}dr$, so together they weigh
# $r^{d-1-k}dr$. The integral is dominated by small $r$ only if $k > d$. So with four inputs or
# more, evenly spread runs pull $p$ towards the overall rate, except very near a run. A search's
# runs cluster, which helps, and the power of 30 magnifies what contrast is left. Still, expect a
# failing region to be learnt more slowly in many inputs.

# %% [markdown]
# ## Further reading
#
# - {cite:t}`snelson2004` learn a warp together with the kernel, from a more flexible family.
# - {cite:t}`minka2001` introduces expectation propagation. {cite:t}`rasmussen2006` work it through
#   for GP classification in section 3.6, with nearly the same algebra as ours.
# - {cite:t}`hansen2016` explains how to learn a valley's shape from ranks alone, and
#   {cite:t}`eriksson2019` take trust regions to many inputs and large budgets.
# - {cite:t}`hase2021` describe Olympus. {cite:t}`liang2021` and {cite:t}`rohr2020` replay other
#   methods on materials campaigns, and discuss how to score them.
# - {cite:t}`fitzner2025` describe BayBE, whose chemical descriptors and transfer between campaigns
#   go beyond anything here.
