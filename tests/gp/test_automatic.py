"""The automatic model, on simulated tables with the faults that real ones have."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from threadpoolctl import threadpool_info, threadpool_limits

from surrolab import AutomaticGP, designs
from surrolab.gp import automatic, priors
from surrolab.gp.censoring import stand_in
from surrolab.gp.warps import Warps, possible_range

SQUARE = [(0, 1)] * 2


def bowl(X):
    return ((X - [0.65, 0.4]) ** 2).sum(axis=1)


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def test_every_warp_keeps_order_inverts_and_has_its_slope(rng):
    y = rng.lognormal(size=30)
    warps, beyond = Warps(y), np.r_[y, y.min() - 5, y.max() + 50]
    assert_allclose(Warps(1e-6 * y + 3).z, warps.z, atol=1e-5)
    for k, z in enumerate(warps.z):
        warp = warps[k]
        assert (z.argsort() == y.argsort()).all() and z.std() == pytest.approx(1)
        assert_allclose(warp.inverse(warp.forward(beyond)), beyond, rtol=1e-6)
        slopes = (warp.forward(y + 1e-5) - warp.forward(y - 1e-5)) / 2e-5
        assert_allclose(warp.slope(y), slopes, rtol=1e-4)


@pytest.mark.parametrize("rival", priors.RIVALS)
def test_each_kernel_is_a_covariance_with_the_right_gradient(rival):
    rng = np.random.default_rng(0)
    levels, blocks = np.eye(3)[rng.integers(0, 3, 12)], rng.integers(-1, 2, 12)
    X = np.column_stack([rng.random(12), levels, rng.random(12), blocks])
    kernel, _ = priors.kernel_and_prior(rival, (0, 1, 1, 1, 2), True, 2)
    theta = rng.normal(0, 0.5, len(kernel.theta))
    K, steps = kernel.matrix(theta, X, X), 1e-6 * np.eye(len(theta))
    assert np.linalg.eigvalsh(K).min() > 0
    assert_allclose(K.diagonal(), kernel.diagonal(theta, X))
    slopes = [kernel.matrix(theta + h, X, X) - kernel.matrix(theta - h, X, X) for h in steps]
    assert_allclose(kernel.gradient(theta, X, X), np.array(slopes) / 2e-6, atol=1e-6)


def test_counts_are_modelled_about_as_well_as_their_logarithms(rng):
    X, new = designs.sobol(30, SQUARE, rng), rng.random((300, 2))
    y, truth = (10 ** (1 + 8 * bowl(U)) * rng.lognormal(0, 0.2, len(U)) for U in (X, new))
    raw, logged = AutomaticGP().fit(X, y), AutomaticGP().fit(X, np.log(y))
    low, high = raw.interval(new)
    errors = [
        np.abs(p - np.log(truth)).mean() for p in (np.log(raw.predict(new)), logged.predict(new))
    ]
    assert errors[0] < 1.5 * errors[1]
    assert low.min() >= 0 and ((low <= truth) & (truth <= high)).mean() > 0.85


def test_the_predictive_density_integrates_to_the_stated_interval(rng):
    X = rng.random((20, 1))
    model, x = AutomaticGP().fit(X, 5 + np.exp(rng.normal(4 * X[:, 0], 0.2))), np.array([[0.6]])
    low, high = model.interval(x, 0.8)[:, 0]
    mass = integrate.quad(lambda y: np.exp(model.log_density(x, np.array([y]))[0]), low, high)[0]
    assert mass == pytest.approx(0.8)


def test_a_percentage_stays_possible_unless_told_otherwise(rng):
    X, new = rng.random((16, 2)), 1.4 * rng.random((200, 2)) - 0.2
    y = 100 / (1 + np.exp(rng.normal(3 - 6 * X[:, 0] - 2 * X[:, 1], 0.2)))
    model = AutomaticGP(name="conversion (%)").fit(X, y)
    assert model.bounds_ == (0, 100) and np.ptp(model.interval(new)) == 100
    assert AutomaticGP(bounds=(None, np.inf), name="%").fit(X, y).interval(new).max() > 100


@pytest.mark.parametrize(
    ("y", "name", "bounds"),
    [
        ([3, 60], "titre", (0, np.inf)),
        ([3, 60], "Yield", (0, 100)),
        ([3, 160], "yield (kg)", (0, np.inf)),
        ([0.2, 0.9, 0.93, 0.99], "", (0, 1)),
        ([-3, -60], "yield", (-100, 0)),
        ([-1, 60], "%", (-np.inf, np.inf)),
        ([30, 60, 80], "yield (g/L)", (0, np.inf)),
        ([30, 60, 80], "yield strength", (0, np.inf)),
        ([30, 60, 80], "isolated_yield", (0, 100)),
        ([30, 60, 80], "yield (% w/w)", (0, 100)),
        ([88, 92, 97], "strength [MPa]", (0, np.inf)),
        ([88, 92, 97], "titre g/L", (0, np.inf)),
        ([88, 92, 97], "score (0-100)", (0, 100)),
    ],
)
def test_bounds_are_inferred(y, name, bounds):
    assert possible_range(np.array(y, dtype=float), name) == bounds


def test_a_trend_carries_over_to_a_level_and_beyond_the_data(rng):
    level, x = np.r_[rng.integers(0, 2, 20), 2, 2], np.r_[0.6 * rng.random(20), 0.1, 0.15]
    y = rng.normal(10 * x + np.array([0, 3, -2])[level], 0.3)
    model = AutomaticGP([0, 1, 1, 1]).fit(np.column_stack([x, np.eye(3)[level]]), y)
    low, high = model.interval(far := [[0.9, 0, 0, 1]])  # the level was seen only near −1
    assert model.predict(far) > 5 and low < 7 < high


@pytest.mark.parametrize("factor", [10, 0.1, 1000, -1])
def test_a_slip_is_named_and_changes_nothing(rng, factor):
    X = designs.sobol(24, SQUARE, rng)
    y = rng.normal(85 - 80 * bowl(X), 1)
    clean = AutomaticGP().fit(X[1:], y[1:])
    model = AutomaticGP().fit(X, y * np.r_[factor, [1] * 23])
    assert [suspect.row for suspect in model.suspects_] == [0]
    assert_allclose(model.predict(X), clean.predict(X))


def test_a_peak_that_a_repeat_confirms_stands(rng):
    X = designs.sobol(24, SQUARE, rng)[[0, *range(24)]]
    model = AutomaticGP().fit(X, rng.normal(85 - 80 * bowl(X) + 150 * (np.arange(25) < 2), 1))
    assert not model.suspects_ and model.predict(X).argmax() == 0 and model.predict(X)[0] > 190


def test_clean_tables_seldom_have_a_suspect_and_noise_is_seldom_taken_for_exact():
    rng = np.random.default_rng(0)
    tables = [(X := rng.random((25, 2)), rng.normal(k % 3 * 10 * bowl(X), 1)) for k in range(60)]
    models = [AutomaticGP().fit(*table) for table in tables]
    assert sum(bool(model.suspects_) for model in models) <= 2
    assert all(model.noisy_ for model in models)
    assert not AutomaticGP().fit(X, np.sin(3 * X).sum(axis=1)).noisy_


def test_each_row_is_weighed_by_its_own_error(rng):
    X, error = np.linspace(0, 1, 9)[:, None], np.r_[0.1, 0.1, 5, [0.1] * 6]
    truth = 20 - 15 * (X[:, 0] - 0.7) ** 2
    y = rng.normal(truth, 0.1) + 5 * (error > 1)
    model = AutomaticGP().fit(X, y, error=error)
    assert_allclose(model.predict(X), truth, atol=0.4)
    assert not model.suspects_


@pytest.mark.parametrize("side", [-1, 1])
def test_a_stand_in_gives_the_moments_of_the_truncated_normal(side):
    mean, variance, limit = np.array([0.3, -2, 2]), np.array([0.5, 2, 1]), 0.1
    value, spread = stand_in(mean, variance, limit, side)
    edge = (limit - mean) / np.sqrt(variance)
    ends = (edge, np.inf) if side > 0 else (-np.inf, edge)
    exact = stats.truncnorm(*ends, mean, np.sqrt(variance))
    assert_allclose(1 / (1 / variance + 1 / spread), exact.var())
    assert_allclose((mean / variance + value / spread) * exact.var(), exact.mean())


def test_a_censored_result_is_taken_to_lie_beyond_its_limit(rng):
    X = np.linspace(0, 1, 20)[:, None]
    y = rng.normal(10 + 10 * X[:, 0], 0.3)
    model = AutomaticGP().fit(X, y.clip(max=17), censored=y > 17)
    assert model.predict([[1.0]]) > 18 > AutomaticGP().fit(X, y.clip(max=17)).predict([[1.0]])


def test_offsets_are_found_where_there_are_some_and_not_where_there_are_none(rng):
    X, block = rng.random((36, 2)), np.arange(36) % 3
    y, offsets = rng.normal(50 - 40 * bowl(X), 0.5), np.array([-1, -6, 7])
    drifting = AutomaticGP().fit(X, y + offsets[block], block=block)
    assert_allclose(list(drifting.offsets().values()), offsets, atol=0.7)
    assert_allclose(drifting.predict(X), 50 - 40 * bowl(X), atol=1)
    steady = AutomaticGP().fit(X, y, block=block)
    assert np.ptp(steady.interval(X[:1])) < 4 < np.ptp(drifting.interval(X[:1])) / 4


def test_inputs_in_their_own_units_are_scaled(rng):
    X = np.vstack([[0, 0], [1, 1], rng.random((18, 2))])
    y, raw = rng.normal(bowl(X), 0.03), 1000 + X * [500, 3]
    assert_allclose(AutomaticGP().fit(raw, y).interval(raw), AutomaticGP().fit(X, y).interval(X))


def test_a_large_table_is_fitted_whole_and_a_larger_one_refused():
    rng = np.random.default_rng(0)
    X = rng.random((5001, 2))
    model = AutomaticGP().fit(X[:700], rng.normal(np.sin(9 * X[:700]).prod(axis=1), 0.1))
    assert model.noisy_ and np.std(model.predict(X) - np.sin(9 * X).prod(axis=1)) < 0.05
    with pytest.raises(ValueError, match="limit is 5,000"):
        AutomaticGP().fit(X, X[:, 0])


def test_scikit_learn_takes_it_for_a_regressor():
    X = np.random.default_rng(0).random((30, 2))
    y = np.sin(4 * X[:, 0]) + X[:, 1]
    search = GridSearchCV(
        make_pipeline(MinMaxScaler(), AutomaticGP()), {"automaticgp__noisy": [True, False]}, cv=3
    )
    model = search.fit(X, y).best_estimator_[-1]
    assert is_regressor(model) and search.best_score_ > 0.95
    assert model.score(X, y[::-1]) == r2_score(y[::-1], model.predict(X))
    with pytest.raises(NotFittedError):
        clone(model).predict(X)
    with pytest.raises(ValueError, match="no parameter 'kernel'"):
        model.set_params(kernel=None)


def test_a_fit_holds_numpys_own_blas_to_one_thread_and_then_lets_go(monkeypatch):
    def threads():
        return {
            Path(pool["filepath"]).parent.name: pool["num_threads"] for pool in threadpool_info()
        }

    during, screened = [], automatic.screened
    monkeypatch.setattr(automatic, "screened", lambda *a: during.append(threads()) or screened(*a))
    with threadpool_limits(2):
        before = threads()
        AutomaticGP().fit([[0.1], [0.5], [0.9]], [1.0, 2.0, 0.0])
        assert threads() == before
    assert during == [{name: 1 if "numpy" in name else n for name, n in before.items()}]


@pytest.mark.parametrize("width", [1e-3, 1e3])
def test_an_input_far_outside_the_cube_is_scaled_to_its_own_range(width):
    U, V = np.linspace(0, 1, 12)[:, None], np.array([[0.33], [0.71]])
    y = np.sin(9 * U[:, 0])
    far = AutomaticGP().fit(50 + width * U, y).predict(50 + width * V)
    assert far == pytest.approx(AutomaticGP().fit(U, y).predict(V), abs=1e-4)
