import numpy as np
import pytest

from surrolab import GaussianProcess, Goal, Optimizer, designs, minimize
from surrolab.plots.convergence import convergence
from surrolab.problems import branin, forrester, hartmann3


@pytest.mark.parametrize("f", [forrester, branin, hartmann3], ids=lambda f: f.name)
def test_finds_the_minimum_and_reports_what_it_measured(f):
    results = [minimize(f, f.bounds, n_steps=25, seed=seed) for seed in range(5)]
    assert np.median([result.fun for result in results]) - f.minimum < 2e-3
    for result in results:
        assert result.X.shape == (2 * f.dim + 2 + 25, f.dim)
        np.testing.assert_array_equal(result.y, f(result.X))
        assert result.fun == f(result.x) == result.y.min()


@pytest.mark.parametrize("acquisition", ["ei", "log_ei", "pi", "lcb"])
@pytest.mark.parametrize("maximizer", ["gradient", "evolution"])
def test_every_rule_descends_a_bowl(acquisition, maximizer):
    options = {"acquisition": acquisition, "maximizer": maximizer, "xi": 1e-3}
    assert minimize(lambda x: (x - 0.3) @ (x - 0.3), [(0, 1)] * 2, 10, **options).fun < 2e-3


def test_a_seed_fixes_the_run():
    first, again, other = (minimize(branin, branin.bounds, 4, seed=s).X for s in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("known", [False, True])
def test_a_design_of_ones_own_comes_first_and_is_not_measured_twice(known):
    X0, calls = designs.uniform(3, branin.bounds), []

    def f(x):
        calls.append(branin(x))
        x[:] = 0  # an objective that spoils its argument must not spoil the record
        return calls[-1]

    result = minimize(f, branin.bounds, 4, X0, branin(X0) if known else None)
    np.testing.assert_array_equal(result.X[:3], X0)
    np.testing.assert_array_equal(result.y, branin(result.X))
    assert len(calls) == (4 if known else 7)


@pytest.mark.parametrize("surrogate", [None, GaussianProcess])
def test_under_noise_the_reported_value_is_closer_than_the_lowest_draw(surrogate):
    errors = []
    for seed in range(5):
        noise = iter(np.random.default_rng(seed).normal(0, 0.3, 30))
        result = minimize(
            lambda x, noise=noise: np.sin(5 * x[0]) + next(noise),
            [(0, 1.2)],
            seed=seed,
            surrogate=surrogate and surrogate(),
        )
        errors.append(np.abs(np.array([result.fun, result.y.min()]) - np.sin(5 * result.x[0])))
    reported, lowest = np.mean(errors, axis=0)
    assert reported < lowest / 2


def test_the_search_leaves_a_region_that_keeps_failing():
    def f(x):  # the slope leads straight into the failing part
        return np.nan if x[0] > 0.6 else (x[0] - 0.9) ** 2 + (x[1] - 0.5) ** 2

    results = [minimize(f, [(0, 1)] * 2, n_steps=30, seed=seed) for seed in range(16)]
    failures = [np.isnan(result.y[-30:]).sum() for result in results]
    assert 1 <= np.mean(failures) <= 6  # single runs differ by processor; ignoring failure gives 27
    assert np.median([result.fun for result in results]) < f([0.53, 0.5])


def test_an_exception_is_a_recorded_failure():
    with pytest.warns(UserWarning, match="ZeroDivisionError"):
        result = minimize(lambda x: x[0] ** 2 if x[0] < 0.5 else 1 / 0, [(-1, 1)])
    np.testing.assert_array_equal(np.isnan(result.y), result.X[:, 0] >= 0.5)
    assert result.fun < 1e-4


@pytest.mark.filterwarnings("ignore")
def test_a_function_that_never_works_shows_its_error():
    with pytest.raises(IndexError):
        minimize(lambda x: x[5], [(0, 1)])


def test_ctrl_c_returns_every_evaluation_and_the_run_resumes():
    values = []

    def f(x):
        if len(values) == 9:
            raise KeyboardInterrupt
        values.append(branin(x))
        return values[-1]

    with pytest.warns(UserWarning, match="Interrupted"):
        result = minimize(f, branin.bounds)
    assert result.interrupted
    assert result.y.tolist() == branin(result.X).tolist() == values
    assert len(minimize(branin, branin.bounds, 3, result.X, result.y).y) == 12


def test_an_error_in_the_surrogate_carries_the_evaluations():
    with pytest.raises(ValueError, match="method") as caught:
        minimize(branin, branin.bounds, surrogate=GaussianProcess(method="wrong"))
    assert caught.value.result.y.tolist() == branin(caught.value.result.X).tolist()
    assert len(caught.value.result.y) == 6


def test_a_long_run_does_not_spend_itself_on_one_point():
    result = minimize(forrester, forrester.bounds, n_steps=60)
    assert (np.abs(result.X - result.x) < 1e-3).sum() < 20
    assert result.fun == result.y.min() < forrester.minimum + 1e-6


def test_an_earlier_result_outside_the_bounds_is_not_the_answer():
    result = minimize(lambda x: x[0], [(0, 1)], 5, X0=[[-1], [0.5], [2]])
    assert result.x == pytest.approx(0, abs=0.01)


@pytest.mark.filterwarnings("ignore")
def test_an_objective_with_several_values_is_refused():
    with pytest.raises(ValueError, match="one number for one point, not 2"):
        minimize(lambda x: x**2, [(0, 1)] * 2)


@pytest.mark.parametrize("penalty", [1e4, 1e10, 1e300])
def test_a_huge_penalty_does_not_hide_the_rest_of_the_objective(penalty):
    def f(x):
        return penalty if x[0] > 0.6 else (x - 0.3) @ (x - 0.3)

    results = [minimize(f, [(0, 1)] * 3, 25, seed=seed) for seed in range(3)]
    assert np.median([result.fun for result in results]) < 1e-3
    assert all(result.y.max() == penalty for result in results)  # the record keeps what f said


def test_a_capped_result_is_reported_as_it_was_told_and_keeps_no_limit():
    x = np.linspace(0, 1, 12)
    purity = np.where(x < 0.3, 0, 99 + x / 2)  # the four cheapest settings give nothing
    free = Optimizer([(0, 1)], goals=["maximize", "minimize"], noisy=True)
    free.tell(x, np.c_[purity, x])
    positions, values = free.front()
    assert values[positions == 0, 0] == 0 and free.models[0].predict([[0.0]]) < 50
    limited = Optimizer([(0, 1)], goals=[Goal("maximize", low=95), "minimize"], noisy=True)
    limited.tell(x, np.c_[purity, x])
    assert not {0, 1, 2, 3} & set(limited.front()[0])


def test_a_callback_can_stop_a_run_with_a_comparison_of_arrays_but_not_with_a_plot():
    assert len(minimize(branin, branin.bounds, callback=lambda r: r.y.min() < 1e9).y) == 1
    assert len(minimize(branin, branin.bounds, 2, callback=lambda r: ["a line"]).y) == 8


def test_a_quadratic_valley_across_the_axes_is_followed_to_its_floor():
    def f(x):
        return 100 * (x.sum() - 1) ** 2 + np.sum(np.diff(x) ** 2)

    assert np.median([minimize(f, [(-4, 5)] * 4, 25, seed=s).fun for s in range(3)]) < 1e-2


def test_an_exact_function_with_fine_ripples_is_not_reported_as_noisy():
    def f(x):
        return x @ x + np.sum(1 - np.cos(11 * x))

    for seed in range(4):
        result = minimize(f, [(-4, 6)] * 2, 24, seed=seed)
        assert result.fun == f(result.x) == result.y.min()
        assert len(result.X) == 30 and len(np.unique(result.X, axis=0)) >= 29


@pytest.mark.parametrize(("noisy", "distinct"), [(None, 29), (True, 30)])
def test_a_noisy_function_is_measured_twice_only_to_find_out(noisy, distinct):
    rng = np.random.default_rng(0)
    result = minimize(lambda x: x @ x + rng.normal(0, 0.3), [(-1, 1)] * 2, 24, noisy=noisy)
    assert len(np.unique(result.X, axis=0)) == distinct and result.fun > result.y.min()


def test_a_black_box_constraint_is_kept():
    goals = ["minimize", Goal(high=0)]
    result = minimize(lambda x: (x.sum(), 1 - x @ x), [(0, 2), (0.5, 2)], 25, goals=goals)
    assert result.y.shape == (31, 2) and result.fun[1] <= 0
    assert result.fun[0] == pytest.approx(1, abs=0.01)
    best = convergence(result).lines[-1].get_ydata()
    assert best[-1] == result.fun[0] and (np.diff(best[~np.isnan(best)]) <= 0).all()
    with pytest.warns(UserWarning, match="No point kept the limits"):
        assert minimize(lambda x: (x[0], 1 + x[0]), [(0, 1)], 3, goals=goals).x is None


def test_two_objectives_give_their_front():
    def f(x):  # the front is the segment from (0, 0) to (1, 0)
        return x @ x, -((x[0] - 1) ** 2 + x[1] ** 2)

    result = minimize(f, [(-2, 2)] * 2, 20, goals=["minimize", "maximize"])
    assert len(result.x) >= 12 and np.abs(result.x[:, 1]).max() < 0.1
    assert np.ptp(result.x[:, 0]) > 0.8
    np.testing.assert_allclose(result.fun, [f(x) for x in result.x])


def test_a_value_is_matched():
    assert minimize(branin, branin.bounds, 15, goals=[Goal(50)]).fun == pytest.approx(50, abs=0.2)


def test_batches_do_not_depend_on_the_workers_and_a_callback_can_stop_them():
    sizes = []

    def watch(result):
        sizes.append(len(result.y))
        return len(result.y) > 12

    alone = minimize(branin, branin.bounds, batch=4, callback=watch)
    together = minimize(branin, branin.bounds, 8, batch=4, n_jobs=2, budget=26)
    assert sizes == [4, 6, 10, 14]
    np.testing.assert_array_equal(alone.X, together.X)
