# %% [markdown]
# # A benchmark study
#
# Anyone who sets up a search must choose a {term}`kernel`, a starting {term}`design` and its size.
# **Which of these choices matter?** On a real problem we could never tell, since we would not know
# the optimum. So we try every combination on test functions, as a
# [bachelor's thesis](https://github.com/trentisiete/surrogate_models) did with one random seed. We
# add more seeds, and random search as a control.

# %% tags=["parameters"]
# The first seed. The thesis used 42.
seed = 42  # range: (0, None)
# Consecutive seeds on which every function is run.
n_seeds = 3  # range: (1, 100); quick: 2
# Small functions are cheap: one with d inputs gets this many seeds over d, if that is more.
cheap_seeds = 12  # range: (0, 1000); quick: 4
# Test functions: forrester, branin, hartmann3, hartmann6, borehole, camel, or your own.
functions = ["forrester", "branin", "hartmann6", "borehole"]  # quick: ["forrester", "branin"]
# A Python file that registers functions of your own.
functions_file = ""  # file
# Kernels: linear, rbf, matern32, matern52, rbf_ard, matern52_ard.
kernels = ["linear", "rbf", "matern32", "matern52", "rbf_ard", "matern52_ard"]
# Starting designs.
samplers = ["sobol", "uniform"]  # choices: ["sobol", "uniform", "latin_hypercube"]
# Numbers of starting points, where d is the number of inputs.
sizes = ["1", "d", "4d"]  # quick: ["1", "4d"]
# Standard deviations of the measurement noise, in the units of each function.
noise = [0.0, 0.5, 1.0]  # range: (0, None); quick: [0.0, 1.0]
# Points that each search adds to its design.
infill = "5d"  # quick: "4d"
# The most observations in one search, its design included.
budget = 50  # range: (2, 500)
# The margin of expected improvement.
xi = 0.01  # range: (0, None)
# How the peak of EI is found. The thesis used evolution, which is far slower.
maximizer = "gradient"  # choices: ["gradient", "evolution"]
# Decisions on which the two maximisers are compared.
n_decisions = 150  # range: (5, 5000); quick: 20
# Processes to use; -1 for one on each core. The results do not depend on it.
n_jobs = -1  # range: (-1, None); quick: 1
# Address of a Dask scheduler, to run on a cluster.
scheduler = ""
# Keep finished searches on disk, so that an interrupted or extended study resumes.
resume = True

# %% tags=["hide-input"]
import runpy
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import stats

from surrolab import page, plots, problems
from surrolab.book.support import benchmark_plots as figures
from surrolab.book.support import thesis_benchmark as thesis
from surrolab.book.support.comparisons import at, each, geometric, holm, interval, written
from surrolab.studies import benchmark

plots.use_style()


@problems.register(bounds=[(-3, 3), (-2, 2)], minimum=-1.0316284535)
def camel(x):
    """Register a function of your own in this way, and put its name in `functions`."""
    a, b = x
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + (4 * b**2 - 4) * b**2


def grid(models, preset="thesis"):
    """Every run of these models. A function gets more seeds the fewer inputs it has."""
    seeds = range(seed, seed + max(n_seeds, cheap_seeds))
    settings = samplers, sizes, noise, seeds, infill, budget, preset, xi, maximizer
    return [
        run
        for run in benchmark.grid(functions, models, *settings)
        if run.seed - seed < max(n_seeds, cheap_seeds // problems.PROBLEMS[run.function].dim)
    ]


if functions_file:
    runpy.run_path(functions_file)
if set(kernels) - set(benchmark.KERNELS):
    raise ValueError(f"kernels must be among {benchmark.KERNELS}; the controls are always run")
kernel = "matern52_ard" if "matern52_ard" in kernels else kernels[-1]  # for the last section
rivals = grid([kernel], "priors") + [run for run in grid([kernel], "latent_sd") if run.noise]
everything = benchmark.run_study(
    grid([*kernels, "random", "default"]) + rivals,
    n_jobs=n_jobs,
    scheduler=scheduler,
    store=benchmark.default_store() if resume else None,
)
observations = everything.query("preset == 'thesis' and model != 'default'")

# Each table has one row a search, and one index level for each choice.
runs = thesis.tabulate(observations, sizes)
results, random = runs.query("model != 'random'"), runs.xs("random", level="model")
nonlinear = results.query("model != 'linear'")
FLOOR = 1e-4  # a smaller regret counts as this


def by_noise(values):
    """The same series, with a level that says whether there was any noise."""
    noisy = pd.Index(values.index.get_level_values("noise") > 0, name="noisy")
    return values.to_frame("value").set_index(noisy, append=True).value


# %% tags=["remove-input"]
closer = by_noise((random.regret.clip(FLOOR) / results.regret.clip(FLOOR)).dropna())
smooth = closer.drop("linear", level="model", errors="ignore")
exact, noisy = (each(geometric, at(smooth, noisy=flag), "function") for flag in (False, True))
plane = each(geometric, at(closer, model="linear"), "function")
leeway = nonlinear.improvement.groupby(["function", "model"]).mean().groupby("function").agg(np.ptp)

ANSWER = {"see": "fig-benchmark_study-answer", "full": True}
beats_chance = page.claim(
    "Without noise, the nonlinear kernels beat random search on every function",
    len(exact) and (exact.low > 1).all(),
    **ANSWER,
)
kernels_alike = page.claim(
    "On each function, the nonlinear kernels differ by under 0.1 in mean improvement",
    (leeway < 0.1).all(),
    **ANSWER,
)
noise_erases = page.claim(
    "With noise, they are not shown to beat random search on Forrester or Hartmann6",
    (noisy.low.reindex(["forrester", "hartmann6"]) < 1).all(),
    **ANSWER,
)
gamble = page.claim(
    "The linear kernel beats random search on Borehole, and loses to it on every other function",
    plane.low.get("borehole", 0) > 1 and (plane.high < 1).sum() == len(plane) - 1,
    **ANSWER,
)
page.say(
    f"""
    **The function and its noise matter most; the choice among smooth kernels seldom matters.**
    Without noise they end closer to the minimum than random search on all four functions, by a
    factor of about {exact["mean"].min():.0f} or more. Noise erases that lead on two. Only the
    linear kernel is a real gamble.
    """,
    *(beats_chance, kernels_alike, noise_erases, gamble),
)
lead = each(geometric, closer, "function", "noisy", "model")
page.figure(
    "answer",
    figures.closer_than_random(lead),
    caption="""Right of the line, the search beats random search from the same start. Dots are
    geometric means, lines are 95% intervals, and $d$ is the number of inputs. Each panel has its
    own scale. With one input there is no ARD.""",
    alt="Intervals for six kernels on four functions. The nonlinear kernels' intervals overlap.",
)

# %% [markdown]
# ## The protocol
#
# The four standard functions {cite:p}`surjanovic2013` are hard in different ways.
#
# | Function | Inputs | Character |
# |---|--:|---|
# | Forrester {cite:p}`forrester2008` | 1 | A shallow valley that distracts from a deep one |
# | Branin {cite:p}`dixon1978` | 2 | Three equal minima on a curved floor between high walls |
# | Hartmann6 {cite:p}`dixon1978` | 6 | A plain with narrow wells, the deepest only 3.3 deep |
# | Borehole {cite:p}`morris1993` | 8 | A steady slope, lowest at a corner |
#
# Borehole is a physical model: the flow of water, in m³ a year, down a hole between two aquifers.
#
# $$
# f = \frac{2\pi T_u (H_u - H_l)}{(1 + T_u/T_l) \ln(r/r_w) + 2 L T_u / (r_w^2 K_w)}.
# $$ (eq-benchmark_study-borehole)
#
# The hole has radius $r_w$, length $L$ and hydraulic conductivity $K_w$, and draws water from a
# radius $r$. The upper and lower aquifers have transmissivities $T_u, T_l$ and heads $H_u, H_l$.
#
# One search starts from 1, $d$ or $4d$ points, placed by a {term}`Sobol sequence` or uniformly at
# random. It then takes $5d$ steps of {term}`expected improvement <EI>`, or stops sooner at 50
# measurements in all. Each has Gaussian noise of SD 0, 0.5 or 1. The kernel is linear,
# {term}`RBF` or {term}`Matérn <Matérn kernel>`, with one length scale or with one for each input
# ({term}`ARD`).
#
# The model is the thesis's, and plainer than the package's default. Its kernel has amplitude 1, and
# is fitted afresh at each step by {term}`maximum likelihood <ML-II>` with three restarts. Its EI
# sets the SD of a *measurement* against the lowest measurement so far. Before averaging anything,
# watch one search.

# %%
(example,) = benchmark.grid(["forrester"], ["matern52"], ["sobol"], sizes=[4], noise=[0])
one = benchmark.run_study([example])

# %% tags=["remove-input"]
replay = figures.Replay(example, one)
page.slider(
    "forrester",
    replay.draw,
    replay.steps,
    label="step",
    caption=f"""Forrester from four Sobol points, with a Matérn 5/2 kernel and no noise. The best
        value falls from ${one.y[:4].min():.3f}$ to ${one.y.min():.3f}$; the minimum is
        ${problems.forrester.minimum:.3f}$. The kernel is refitted at each step, so watch the band
        change its character as well as its width.""",
    alt="A posterior and its expected improvement, closing in on the Forrester function's minimum.",
)

whole = results.query("seed < @seed + @n_seeds")
peaks = thesis.peaks_of_ei(observations.query("model != 'random'"), n_decisions, seed)
as_high = (peaks.gradient >= 0.9 * peaks.evolution).mean()
page.say(
    f"""
    All the combinations make {len(whole) // n_seeds} searches a seed. We run {n_seeds} seeds on
    every function and more on the small ones, which are cheap: {len(results):,} searches in all.
    They take only minutes, thanks to one departure from the thesis. It finds each peak of EI by
    differential evolution {{cite:p}}`storn1997`. We score a few hundred points and climb from the
    best. Given the same model, the climb reaches at least nine-tenths of evolution's peak in
    {as_high:.0%} of {n_decisions} decisions.
    """,
    page.claim("The climb matches evolution in nine decisions of ten", as_high >= 0.9, full=True),
)

# %% [markdown]
# ## A test that anything passes
#
# Let $g_t$ be the {term}`regret` after $t$ steps: the best *noise-free* value among the settings
# tried, less the minimum. The thesis scores a search by its **improvement**, the share of the
# starting regret that it has removed:
#
# $$
# I_t = \frac{g_0 - g_t}{g_0}.
# $$ (eq-benchmark_study-improvement)
#
# On Borehole the thesis has no minimum to subtract, and uses the relative fall of the best value.
# We know the minimum, so we score all four functions alike.
#
# Does the loop work? It is tempting to test whether the final improvement is above zero. Try that
# on our searches, and on the control, which starts from the same designs and then guesses.

# %%
# `results` and `random` have one row a search, indexed by its function, seed, kernel and so on.
gains = each(interval, results.improvement, "function")  # a mean and 95% interval for each
guessed = each(interval, random.improvement, "function")

# %% tags=["remove-input"]
CURVES = "fig-benchmark_study-improvement"
improves = page.claim(
    "The loop improves on its start everywhere", (gains.low > 0).all(), see=CURVES
)
page.say(
    f"""
    The loop passes on every function, with improvements from {gains["mean"].min():.2f} to
    {gains["mean"].max():.2f}. So does guessing, with {guessed["mean"].min():.2f} to
    {guessed["mean"].max():.2f}. A best-so-far value *cannot* get worse, so any method will pass.
    The useful question is how far a curve of {{numref}}`{CURVES}` lies above the control's.
    """,
    improves,
    page.claim("So does random search", (guessed.low > 0).all(), see=CURVES, full=True),
)
by_step = thesis.mean_curves(observations, "improvement")
page.figure(
    "improvement",
    figures.by_step(by_step, "improvement $I_t$", ylim=(-0.03, 1.03)),
    caption="Mean improvement over all starts and noise levels. The dotted control rises too.",
    alt="Rising curves of improvement for each kernel and for random search, a panel a function.",
)
page.say(
    """
    The linear kernel shows what an assumption is worth. A plane is always lowest at a corner, so
    that is where it looks. On Borehole this is exactly right. On the other three it is worse than
    guessing.
    """,
    gamble,
)

# %% [markdown]
# Improvement also saturates: 0.99 and 0.9999 look alike, though one leaves a hundred times the
# regret of the other. That is why {numref}`fig-benchmark_study-answer` divides one regret by
# another, counting any below $10^{-4}$ as $10^{-4}$. Many searches find Borehole's corner exactly,
# so the size of its ratios depends on that floor.
#
# ## Counting the evidence
#
# We have many searches, but far fewer independent results. Searches with the same function, sampler
# and seed share their first points and their noise. If that design lands near the optimum, they are
# all lucky together.
#
# Suppose that each of $G$ designs has $m$ runs, with variance $s^2$ and correlation $\rho$. Adding
# up the $m$ variances and $m(m - 1)$ covariances within each design gives
#
# $$
# \operatorname{var}(\text{mean}) = \frac{s^2}{G m}\, \big[1 + (m - 1)\rho\big].
# $$ (eq-benchmark_study-clusters)
#
# A test that treats runs as independent leaves out the bracket. With $m = 54$ and a modest
# $\rho = 0.2$, it understates the variance more than tenfold. Ecologists call this
# **pseudoreplication** {cite:p}`hurlbert1984`. A placebo catches it in the act: compare each seed
# with the next, run for run, as if the seed were a method.

# %%
placebo = [
    stats.ttest_1samp(at(group, seed=a) - at(group, seed=b), 0).pvalue  # `at` picks one level
    for _, group in results.improvement.groupby(["function", "sampler"])
    for a, b in pairwise(group.index.unique("seed"))
]
alarms = sum(p < 0.05 for p in placebo)

# %% tags=["remove-input"]
page.say(
    f"""
    Of these {len(placebo)} comparisons, {alarms} are "significant" at 5%, where a valid test would
    give about {0.05 * len(placebo):.0f}. The repair is to average within each design first, and to
    treat the *designs* as the sample. Here are both ways, for the lead of the nonlinear kernels
    over random search on the first function, with all noise levels pooled.
    """,
    page.claim("Counting runs finds effects of the seed", alarms > len(placebo) / 5, full=True),
)

# %%
ratios = random.regret.clip(FLOOR) / nonlinear.regret.clip(FLOOR)
logs = np.log(at(ratios, function=functions[0]).dropna())
designs = logs.groupby(["sampler", "seed"]).mean()


def student(sample):
    half = stats.t.ppf(0.975, len(sample) - 1) * sample.sem()
    return np.exp([sample.mean() - half, sample.mean() + half])


by_run, by_design = student(logs), student(designs)

# %% tags=["remove-input"]
ours = geometric(np.exp(logs))[["low", "high"]]
page.say(
    f"""
    Counting {len(logs)} runs, the GP ends {by_run[0]:.1f} to {by_run[1]:.1f} times closer: a clear
    win. Counting {len(designs)} designs, the interval is {by_design[0]:.1f} to {by_design[1]:.1f},
    and the win is not shown. Every interval in this chapter, drawn or in brackets, is a 95%
    interval of the second kind. Where one covers several functions, each has equal weight.
    """,
    page.claim("Only the count of runs shows a win", by_design[0] < 1 < by_run[0], full=True),
    page.claim("The chapter's intervals count designs", np.allclose(ours, by_design)),
)

# %% [markdown]
# ## Which choices matter?
#
# For each choice, the grid holds pairs of runs that differ in that choice alone, so that most of a
# design's luck cancels in their difference. But among many tests, some succeed by chance.
# {cite:t}`holm1979` corrects for that: multiply the smallest of $m$ p-values by $m$, the next by
# $m - 1$, and so on, never letting them decrease or pass 1. The chance of any false alarm then
# stays below 5%.

# %% tags=["hide-input"]
GAIN, CLOSER, ACCURATE = "added improvement", "times closer", "times more accurate"
differences = {
    GAIN: thesis.contrasts(results.improvement, sizes),
    CLOSER: thesis.contrasts(-np.log(results.regret.clip(FLOOR)), sizes),
    ACCURATE: thesis.contrasts(-np.log(results.mae), sizes),
}
effects = pd.DataFrame(
    {
        (outcome, choice): interval(pairs) if outcome == GAIN else geometric(np.exp(pairs))
        for outcome, choices in differences.items()
        for choice, pairs in choices.items()
    }
).T.rename_axis(["outcome", "choice"])
effects["holm_p"] = holm(effects.p)

# %% tags=["remove-input"]
EFFECTS = {"see": "fig-benchmark_study-effects", "full": True}
page.figure(
    "effects",
    figures.effects(effects),
    caption="""What each choice does to the search (left, middle) and to the model's mean absolute
    error (right). Right of the line is better. Filled dots are significant after Holm's correction;
    the 95% intervals are not corrected.""",
    alt="Dots with intervals for five choices and three outcomes.",
)


def effect(outcome, choice):
    """A row of the figure, and the same function by function."""
    pairs = differences[outcome].get(choice, results.improvement[:0])
    summary, pairs = (interval, pairs) if outcome == GAIN else (geometric, np.exp(pairs))
    return summary(pairs), each(summary, pairs, "function")


quiet, quiet_on = effect(GAIN, f"No noise, not SD {max(noise):g}")
harms = page.claim("Noise harms the search", quiet.low > 0, **EFFECTS)
uneven = page.claim(
    "Noise costs far more on Hartmann6 than on Borehole",
    quiet_on.low.get("hartmann6", 0) > 5 * quiet_on.high.get("borehole", 1),
    **EFFECTS,
)
page.say(
    f"""
    **Noise does the clearest harm.** An SD of {max(noise):g} costs {quiet["mean"]:.2f} of
    improvement on average, but the average hides the lesson. The same noise is a ripple on
    Borehole, where it costs {quiet_on["mean"].min():.2f}, and drowns most of Hartmann6, where it
    costs {quiet_on["mean"].max():.2f}. What counts is the noise beside the differences that the
    search must see.
    """,
    *(harms, uneven),
)

(ard_error, _), (ard_gain, _) = effect(ACCURATE, "ARD"), effect(GAIN, "ARD")
ard_closer, ard_on = effect(CLOSER, "ARD")
ard_predicts = page.claim("ARD predicts better", ard_error.low > 1, **EFFECTS)
ard_in_places = page.claim(
    "ARD adds under 0.1 to improvement, and is shown to cut regret on Borehole alone",
    ard_gain.high < 0.1 and list(ard_on.index[ard_on.low > 1]) == ["borehole"],
    **EFFECTS,
)
page.say(
    f"""
    **ARD helps the model, but the search only in places.** It makes predictions
    {ard_error["mean"]:.2f} times as accurate, yet adds only {ard_gain["mean"]:.2f} to improvement.
    On average it ends {ard_closer["mean"]:.1f} times closer, but taken function by function that
    gain is shown only on Borehole. There one input dominates and several hardly matter, which is
    just what a length scale for each input can learn.
    """,
    *(ard_predicts, ard_in_places),
)

sobol, sobol_on = effect(CLOSER, "Sobol, not uniform")
no_sampler = page.claim(
    "Sobol points are ahead on some functions, behind on others, and not shown to help overall",
    sobol.low < 1 < sobol.high and sobol_on["mean"].min() < 1 < sobol_on["mean"].max(),
    **EFFECTS,
)
page.say(
    f"""
    **Sobol points show no gain** over uniform ones: they end {written(sobol, ".1f")} times closer.
    The interval is wide because a change of sampler changes the design, so here luck does not
    cancel. A modest gain could hide in it.
    """,
    no_sampler,
)

start = f"{sizes[-1]} starting points, not {sizes[0]}"
page.say(
    """
    **The best starting size depends on the score.** A larger start leaves a much better model
    and tends to end closer to the minimum, but it has had more experiments. It shows no more
    improvement, because a single random point is usually dreadful, and
    {eq}`eq-benchmark_study-improvement` rewards a bad start. Neither score is fair;
    {ref}`an exercise <ex-benchmark_study-3>` compares the sizes at equal cost.
    """,
    page.claim(
        "A larger start lowers error and regret, but is not shown to raise improvement",
        effect(ACCURATE, start)[0].low > 1
        and effect(CLOSER, start)[0]["mean"] > 1
        and effect(GAIN, start)[0].low < 0,
        **EFFECTS,
    ),
)

# %% [markdown]
# To set these choices side by side, take the mean improvement at each level of a factor, and see
# how far the best level lies from the worst.


# %%
def spread(runs, factor):
    """The range of mean improvement over a factor's levels, averaged over the functions."""
    means = runs.improvement.groupby(["function", factor]).mean()
    return means.groupby("function").agg(np.ptp).mean()


# %% tags=["remove-input"]
FACTORS = {"model": "Kernel", "noise": "Noise", "size": "Starting size", "sampler": "Sampler"}
ranges = pd.DataFrame(
    {"Function": part.improvement.groupby("function").mean().agg(np.ptp)}
    | {name: spread(part, factor) for factor, name in FACTORS.items()}
    for part in (results, nonlinear)
).set_axis(["All kernels", "Without the linear"])
page.table(
    "ranges",
    ranges.T.rename_axis("Factor"),
    caption="""The range of mean improvement over each factor's levels. Nearly all of the kernel's
    range is due to the linear one.""",
    formats=dict.fromkeys(ranges.index, ".2f"),
)

# %% [markdown]
# ## A good search need not leave a good model
#
# A search puts its points where $f$ is low, not where the model is poor. So after each step we also
# test the model on 200 new points, against their noise-free values. The {term}`MAE` scores its
# mean. The {term}`NLPD` and the {term}`coverage` of its 95% band score its error bars too. The
# {term}`baseline` to beat predicts the average measurement everywhere.

# %% tags=["remove-input"]
PREDICTION = {"see": "tab-benchmark_study-prediction", "full": True}
measures = {
    "MAE / baseline's": (geometric, results.mae / results.baseline_mae),
    "MAE fell": (interval, results.mae_gain > 0),
    "NLPD fell": (interval, results.nlpd_change < 0),
    "Coverage": (interval, results.coverage95),
}
prediction = pd.DataFrame({name: each(*how, "function")["mean"] for name, how in measures.items()})
page.table(
    "prediction",
    prediction.rename(index=str.capitalize).rename_axis("Function"),
    caption="""The final models, over all kernels. The middle columns give the share of searches in
    which a score fell between the first step and the last.""",
    formats=dict.fromkeys(measures, ".0%") | {"MAE / baseline's": ".2f"},
)
on_baseline = each(*measures["MAE / baseline's"], "function")
fell = {score: interval(measures[f"{score} fell"][1]) for score in ("MAE", "NLPD")}
beats_baseline = page.claim(
    "The model beats the baseline on every function", (on_baseline.high < 1).all(), **PREDICTION
)
both_fall = page.claim(
    "MAE and NLPD each fall in most searches", all(f.low > 0.5 for f in fell.values()), **PREDICTION
)
page.say(
    f"""
    The model beats the baseline on every function, and usually gets better as the search goes on.
    But only usually: {1 - fell["MAE"]["mean"]:.0%} of searches leave it with a *larger* error than
    it began with ({{numref}}`fig-benchmark_study-mae`).
    """,
    *(beats_baseline, both_fall),
)
mae_by_step = thesis.mean_curves(observations.query("model != 'random'"), "relative_mae", log=True)
page.figure(
    "mae",
    figures.by_step(mae_by_step, "MAE / first MAE", level=1),
    caption="""Test error relative to step 0, as a geometric mean. Above 1, the search has made the
    model worse over the domain as a whole.""",
    alt="Curves of relative error by step for each kernel, a panel a function.",
)

rbf_over_linear = {
    score: geometric(at(v, model="rbf") / at(v, model="linear"))
    for score, values in {"mae": results.mae, "regret": results.regret.clip(FLOOR)}.items()
    for v in [at(values, function="borehole")]
}
reversal = page.claim(
    "On Borehole, RBF predicts better than the linear kernel and searches worse",
    rbf_over_linear["mae"].high < 1 < rbf_over_linear["regret"].low,
    **ANSWER,
)
page.say(
    f"""
    Nor is the better predictor always the better searcher. On Borehole the RBF kernel has
    {written(rbf_over_linear["mae"])} times the error of the linear one, yet
    {written(rbf_over_linear["regret"], ".0f")} times its regret. A search needs to know only which
    way is down.
    """,
    reversal,
)

covered = each(interval, results.coverage95, "function", "model").high.groupby("function").max()
too_sure = page.claim(
    "Every kernel's bands cover too little on Borehole and Branin",
    (covered.reindex(["borehole", "branin"]) < 0.95).all(),
    **PREDICTION,
)
page.say(
    f"""
    The error bars deserve less trust than the means. On Borehole, where the means are best, the 95%
    bands cover only {prediction.Coverage.min():.0%} of the test points, and NLPD falls in only
    {prediction["NLPD fell"].min():.0%} of searches. On Branin, too, every kernel covers too little.
    And the test is lenient, since it sets the band of a *measurement* against values without noise.
    These are maximum-likelihood fits to a few clustered points, the case that
    {{doc}}`the chapter on GPs <gp_theory>` warned of.
    """,
    too_sure,
)
page.figure(
    "calibration",
    figures.calibration(results),
    caption="""The final model of every search. Left of the line it beats the baseline. Dark dots
    have bands that cover too little, and NLPD can punish them by orders of magnitude even where
    their MAE is good.""",
    alt="Scatter plots of NLPD against relative error; the highest dots are the darkest.",
)

# %% [markdown]
# ## The thesis's conclusions
#
# The thesis draws nine conclusions, and words them with care: "tends to", "not always", "can". We
# test each at that strength. It also lists a winning kernel for each function, but as an
# observation on its one seed. Those winners, and the numbers that go with them, stand beside
# ours in {doc}`reproduction`.

# %% tags=["hide-input"]
means = whole.groupby(["function", "seed", "model"])[["improvement", "mae_gain"]].mean()
winners = means.groupby(["function", "seed"]).idxmax().map(lambda key: key[-1])
apart = winners.improvement != winners.mae_gain
fickle = winners.improvement.groupby("function").nunique() > 1
everyone, curved = ranges.loc["All kernels"], ranges.loc["Without the linear"]
stalls = (results.improvement < 0.1).groupby(["function", "noise"]).mean().groupby("noise").mean()

Conclusion = page.Conclusion
verdicts = [
    Conclusion(
        "The loop improves on its starting design on every function",
        f"By {gains['mean'].min():.2f} or more; random search passes this test too",
        held=improves,
        see=CURVES,
    ),
    Conclusion(
        "The GP beats a constant on every function, most clearly on Borehole and Hartmann6",
        f"""Its error is {on_baseline["mean"].min():.2f} to {on_baseline["mean"].max():.2f} of the
        constant's. Borehole stands out; by our reading of the baseline, Hartmann6 does not""",
        held=beats_baseline,
        contradicted=(on_baseline.low > 1).any(),
        see=PREDICTION["see"],
    ),
    Conclusion(
        "The best predictor is not always the best searcher",
        f"""They differ in {apart.sum()} of {len(apart)} cases of function and seed. On Borehole,
        RBF and linear swap places beyond chance""",
        held=apart.any() and reversal,
        see=ANSWER["see"],
    ),
    Conclusion(
        "Searching tends to lower MAE and NLPD. Every model under-covers on Borehole and Branin",
        f"""MAE falls in {fell["MAE"]["mean"]:.0%} of searches and NLPD in
        {fell["NLPD"]["mean"]:.0%}. No kernel's coverage reaches 95% on those two""",
        held=both_fall and too_sure,
        see=PREDICTION["see"],
    ),
    Conclusion(
        "As a pattern, the function matters most, then the starting size, then the kernel",
        "The function comes first. Size comes before kernel only without the linear one",
        held=everyone.Function > everyone["Starting size"] > everyone.Kernel,
        contradicted=curved.Kernel > curved["Starting size"],
        see="tab-benchmark_study-ranges",
    ),
    Conclusion(
        "No kernel wins outright. RBF and Matérn are consistent; linear shines only in places",
        f"""The winner changes with the seed on {fickle.sum()} of {len(fickle)} functions. Linear
        beats random search only on Borehole""",
        held=fickle.any() and kernels_alike and gamble,
        see=ANSWER["see"],
    ),
    Conclusion(
        "ARD does not improve the search systematically, but can help prediction",
        f"It cuts regret only on Borehole, and is {written(ard_error)} times as accurate",
        held=ard_predicts and ard_in_places,
        contradicted=len(ard_on) and (ard_on.low > 1).all(),
        see=EFFECTS["see"],
    ),
    Conclusion(
        "The sampler's effect is secondary and irregular; Sobol has no clear advantage",
        f"Sobol ends {written(sobol, '.1f')} times closer, ahead on some functions only",
        held=no_sampler and everyone.idxmin() == "Sampler",
        contradicted=sobol.low > 1,
        see=EFFECTS["see"],
    ),
    Conclusion(
        "Noise makes the search less stable and can harm it, though not uniformly",
        f"""It costs {quiet_on["mean"].min():.2f} to {quiet_on["mean"].max():.2f} of improvement.
        Searches that gain under 0.1 rise from {stalls.iloc[0]:.0%} to {stalls.iloc[-1]:.0%}""",
        held=harms and uneven and stalls.iloc[-1] > stalls.iloc[0],
        contradicted=quiet.high < 0,
        see=EFFECTS["see"],
    ),
]

# %% tags=["remove-input"]
n_held = sum(bool(verdict.held) for verdict in verdicts)
all_but_one = page.claim(
    "Every conclusion holds but the order of starting size and kernel, which is not shown",
    n_held == len(verdicts) - 1 and verdicts[4].verdict() == "not shown",
    see="tab-benchmark_study-ranges",
    full=True,
)
in_part = page.claim(
    "The gain on the baseline stands out on Borehole alone",
    list(on_baseline.index[on_baseline.low < 0.5]) == ["borehole"],
    **PREDICTION,
)
page.say(
    f"""
    Of the {len(verdicts)} conclusions, {n_held} hold. The exception is the order of importance,
    which depends on whether the linear kernel counts as a serious choice. The second holds in its
    main point only: the GP beats a constant everywhere, but its lead stands out on Borehole alone.
    The thesis was right not to crown a kernel: on most functions, our seeds disagree on the winner.
    """,
    all_but_one,
    page.claim("The winning kernel changes with the seed", fickle.mean() > 0.5, **ANSWER),
    in_part,
)
page.conclusions(
    "conclusions",
    verdicts,
    source="The thesis, on test functions",
    caption="The thesis's conclusions about its benchmark, tested on all our seeds.",
)
page.finding(
    "headline",
    f"""On four test functions without noise, a smooth GP ends closer to the optimum than random
    search, by a factor of about {exact["mean"].min():.0f} or more. Noise erases that lead on two.
    Of the thesis's {len(verdicts)} conclusions, {n_held} hold on further seeds, one of them only in
    part, and none is contradicted.""",
    *(beats_chance, noise_erases, all_but_one, in_part),
    see=ANSWER["see"],
    show=False,
)

first_seed = {run._replace(maximizer="gradient") for run in grid(kernels) if run.seed == seed}
if first_seed == set(benchmark.grid(seeds=[seed])):
    thesis.publish(whole)
page.published(
    "published_decision",
    [
        page.Row("Setting chosen", 0.763, one.x1.iloc[-1], 0.02, ".3f"),
        page.Row("Its EI", 1.519, replay.steps[5][-1], 0.1, ".3f"),
        page.Row("Best value before", -4.364, one.y[:-1].min(), 0.1, ".3f"),
        page.Row("Best value after", -6.004, one.y.min(), 0.1, ".3f"),
        page.Row("Minimum", -6.021, problems.forrester.minimum, 0.001, ".3f"),
    ],
    caption="""Step 5 of one Forrester search. One different fit early on changes every later
        decision, so only the destination can be expected to agree.""",
    show=False,
)

# %% [markdown]
# ## From the thesis's settings to ours
#
# If the kernel matters so little, what would make a search better? The earlier chapters argued for
# a fitted {term}`amplitude` with {term}`priors <prior>` on the hyperparameters, and for giving EI
# the SD of the {term}`latent function`. Arguments are cheap, so we make those changes in turn, for
# one kernel, and repeat its searches. Last comes the package's default optimiser, which also learns
# a scale for the results and takes the value to beat from its model.

# %% tags=["hide-input"]
RUNGS = {"priors": "With priors", "latent_sd": "And the latent SD", "default": "Our defaults"}
changed = everything.query("preset != 'thesis' or model == 'default'")
changed = changed.assign(model=changed.model.where(changed.preset == "thesis", changed.preset))
its_runs = {(run.function, run.model) for run in grid([kernel])}
before = results.regret[results.index.droplevel([1, 2, 3, 4]).isin(its_runs)].droplevel("model")
after = thesis.tabulate(changed, sizes).regret.clip(FLOOR)
bought = by_noise((before.clip(FLOOR) / after).dropna())

# %% tags=["remove-input"]
LADDER = {"see": "fig-benchmark_study-ladder", "full": True}
ladder = each(geometric, bought, "model", "noisy")
ladder = ladder.reindex(list(RUNGS), level="model").rename(index=RUNGS, level="model")
ladder = ladder.rename_axis(["settings", "noisy"])
page.figure(
    "ladder",
    figures.ladder(ladder),
    caption=f"""Each row against the thesis's settings with the {figures.NAMES[kernel]} kernel, over
    all functions, with 95% intervals. The second row includes the priors of the first. It is tried
    only with noise, since noise is all that the latent SD leaves out.""",
    alt="Intervals for three settings. The defaults without noise lie far to the right.",
)
priors = geometric(at(bought, model="priors"))
page.say(
    f"""
    **Priors pay.** Over exact and noisy searches together, they end {written(priors, ".1f")} times
    closer to the minimum. Given a handful of points, maximum likelihood can settle on an absurd
    length scale, or call everything noise, and the step that follows is wasted. A prior makes such
    fits rare, and needs no restarts.
    """,
    page.claim("Over all noise levels, priors cut regret", priors.low > 1, **LADDER),
)
latent = geometric(at(after, model="priors") / at(after, model="latent_sd"))
repeats = [
    thesis.near_repeats(changed.query("model == @rung and noise > 0"))
    for rung in ("priors", "latent_sd")
]
page.say(
    f"""
    **The latent SD does not, here.** It does what it promises: steps that nearly repeat an earlier
    point fall from {repeats[0]:.0%} to {repeats[1]:.0%}. Yet no further gain is shown: the
    search ends {written(latent)} times closer than with priors alone. One possible reason is our
    score. Regret credits the best setting *tried*, even if noise hides it from the experimenter, so
    a small step near the leader is a free lottery ticket. In a laboratory you must also know which
    ticket won.
    """,
    page.claim("The latent SD cuts near-repeats", repeats[1] < 0.75 * repeats[0], **LADDER),
    page.claim(
        "The latent SD is not shown to change regret", latent.low < 1 < latent.high, **LADDER
    ),
)
calm, rough = (geometric(at(bought, model="default", noisy=flag)) for flag in (False, True))
defaults_win = page.claim(
    "The defaults gain much without noise, and less than half as much with it",
    calm.low > 1.5 and rough["mean"] < calm["mean"] / 2,
    **LADDER,
)
page.say(
    f"""
    **Our defaults end {calm["mean"]:.0f} times closer without noise.** With noise, most of that
    gain is lost: {written(rough, ".1f")} times. Care in modelling buys the last digits of
    an exact function, but cannot recover what the measurements do not contain. We had these four
    functions in view while we developed the defaults, so expect less on yours.
    """,
    defaults_win,
)
page.finding(
    "second",
    f"""Without noise, this book's default optimiser ends {calm["mean"]:.0f} times closer to the
    optimum than the thesis's settings, but it was developed with these functions in view. With
    noise the factor falls to {written(rough, ".1f")}.""",
    defaults_win,
    show=False,
)

# %% [markdown]
# ## Takeaways
#
# If you are setting up a search:
#
# - Take a smooth kernel, with ARD if some inputs may hardly matter, and give it priors. Then spend
#   your effort on reducing the noise.
# - Do not trust the model, and still less its error bars, far from where the search has looked.
#
# If you are comparing methods:
#
# - A best-so-far curve never worsens. Compare it with random search, not with its own start.
# - Runs that share a design are one piece of evidence. Count designs, and correct for many tests.
# - Before you name a winner, change the seed.
#
# These are four smooth functions and short searches, so none of this is a ranking for your problem.
# Register a function that resembles it, as the first folded cell does for `camel`, and find out.
#
# ### The numbers behind the figures

# %% tags=["remove-input"]
page.save("trajectories", whole, caption="Every search on the seeds that all functions share.")
page.save("further_trajectories", results.drop(whole.index), caption="Those on further seeds.")
page.save("controls", random, caption="The random searches.")
page.save("answer", lead, caption="Times closer than random search, by kernel.")
page.save("improvement_by_step", by_step, caption="Mean improvement, with a column a step.")
page.save("mae_by_step", mae_by_step, caption="Relative MAE, with a column a step.")
page.save("effects", effects, caption="The effects of the choices, with their p-values.")
page.save("ladder", ladder, caption="Times closer than the thesis's settings.")
page.save("maximisers", peaks, caption="The peaks of EI that the two maximisers found.")

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### More runs, or more seeds?
#
# By {eq}`eq-benchmark_study-clusters`, how many independent runs are $G$ designs of $m$ runs worth?
# Code it. Then, with $\rho = 0.2$, compare doubling $m$ from 54 with doubling $G$ from 6.


# %% tags=["exercise"]
def worth(G, m, rho):
    # BEGIN SOLUTION
    return G * m / (1 + (m - 1) * rho)
    # END SOLUTION


# %% tags=["exercise"]
page.check(
    worth,
    lambda G, m, rho: 1 / np.kron(np.eye(G), rho + (1 - rho) * np.eye(m)).mean(),
    inputs=lambda rng: (rng.integers(2, 9), rng.integers(3, 12), rng.uniform(0.1, 0.8)),
    hint="Find the $n$ for which $s^2/n$ is the same variance.",
    mistakes={"That is the limit for very many runs a design.": lambda G, m, rho: G / rho},
)

# %% [markdown] tags=["solution"]
# They are worth $Gm / [1 + (m - 1)\rho]$, which never exceeds $G/\rho$. Six designs of 54 runs are
# worth 28, and six of 108 are worth 29. Twelve of 54 cost the same, and are worth 56. Once a design
# has been used a few times, only new designs add evidence.

# %% [markdown] tags=["exercise"]
# ### Holm's correction
#
# Code the correction described above. Return the adjusted p-values in the order given.


# %% tags=["exercise"]
def my_holm(p):
    # BEGIN SOLUTION
    scaled = np.sort(p) * np.arange(len(p), 0, -1)
    adjusted = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted[np.argsort(np.argsort(p))]
    # END SOLUTION


# %% tags=["exercise"]
page.check(
    my_holm,
    holm,
    inputs=lambda rng: (rng.permutation([*rng.uniform(0.01, 0.06, 4), *rng.uniform(0.4, 0.9, 2)]),),
    hint=r"Sort, multiply by $m, m - 1, \dots$, take a running maximum, cap at 1, and unsort.",
    mistakes={
        "That is Bonferroni's correction: all times $m$.": lambda p: np.minimum(len(p) * p, 1),
        "Put them back in the order given.": lambda p: np.sort(holm(p)),
    },
)

# %% [markdown] tags=["solution"]
# Why it works: suppose that $m_0$ of the hypotheses are true. The first of them that we reach has
# at least $m_0$ tests left, so it is rejected only if its p-value is below $0.05/m_0$. The chance
# that any of the $m_0$ is that small is at most 0.05.

# %% [markdown] tags=["exercise"]
# ### A fair comparison of starting sizes
#
# Write a function that gives the regret of one search after its first $n$ experiments, design
# included. It receives the noise-free values in order. Then, in the chapter's notebook, compare the
# starting sizes at the largest $n$ that they all reach.


# %% tags=["exercise"]
def regret_after(values, minimum, n):
    # BEGIN SOLUTION
    return np.min(values[:n]) - minimum
    # END SOLUTION


# %% tags=["exercise"]
page.check(
    regret_after,
    lambda values, minimum, n: np.minimum.accumulate(values - minimum)[n - 1],
    inputs=lambda rng: (rng.normal(20 - np.arange(8), 3), rng.uniform(2, 5), rng.integers(2, 5)),
    hint="Take the best of the first $n$ values, and subtract the minimum.",
    mistakes={"That uses one too many.": lambda values, minimum, n: min(values[: n + 1]) - minimum},
)

# %% tags=["solution"]
smooth_runs = observations.query("model not in ['linear', 'random']")
shortest = (smooth_runs.n_start + smooth_runs.n_steps).groupby(smooth_runs.function).min()
fair = smooth_runs.groupby([*thesis.FACTORS[:3], "n_start", "noise", "model"], sort=False).f.agg(
    lambda f: regret_after(f.to_numpy(), 0, shortest[smooth_runs.function[f.index[0]]])
)
fair -= fair.index.get_level_values("function").map(lambda name: problems.PROBLEMS[name].minimum)
equal_cost = each(geometric, fair.clip(FLOOR), "function", "n_start").drop(columns="p")
page.table(
    "equal_cost",
    equal_cost.rename(index=str.capitalize, level="function"),
    caption="Regret of the nonlinear kernels at equal cost: geometric means, with 95% intervals.",
    headers={"function": "Function", "n_start": "Starting points", "mean": "Regret"}
    | {"low": "From", "high": "To"},
    formats=dict.fromkeys(equal_cost, ".2g"),
)
by_function = equal_cost.sort_index().groupby("function")
clearly_worst = by_function.low.last() > by_function.high.min()
page.say(
    """
    At equal cost the intervals overlap on three functions: the larger start's lead came from its
    extra experiments. On Borehole the largest start is clearly worst, because a few points already
    show the slope, and the rest of the design only delays the descent.
    """,
    page.claim(
        "At equal cost, the largest start is clearly worst on Borehole, and only there",
        list(clearly_worst.index[clearly_worst]) == ["borehole"],
        see="tab-benchmark_study-equal_cost",
        full=True,
    ),
)

# %% [markdown] tags=["exercise"]
# ### Noise in proportion
#
# What noise on Borehole would be as harmful as an SD of 1 is on Hartmann6? Estimate it from the
# functions' own spread. Then, in the chapter's notebook, set `functions = ["borehole"]`, put that
# value in `noise`, and run it again.

# %% tags=["solution"]
rng = np.random.default_rng(seed)
hartmann6, borehole = (
    f(rng.uniform(*f.bounds.T, (2000, f.dim))).std()
    for f in (problems.hartmann6, problems.borehole)
)
page.say(f"""
    Over its domain, Hartmann6 has a standard deviation of {hartmann6:.2f} and Borehole one of
    {borehole:.0f}. To match an SD of 1 on the first, the second would need about
    {borehole / hartmann6:.0f}. An average over functions at one absolute noise level mixes very
    different experiments.
""")

# %% [markdown]
# ## Further reading
#
# - {cite:t}`beiranvand2017` is a guide to designing and reporting a comparison of optimisers.
# - {cite:t}`demsar2006` explains the rank tests that the thesis uses, for many methods on many
#   problems.
# - {cite:t}`leriche2021` study the same choices of kernel and starting size on a far larger set of
#   functions.
# - {cite:t}`picheny2013` compare acquisition rules made for noise, where this chapter's EI is weak.
