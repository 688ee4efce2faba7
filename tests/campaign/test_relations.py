"""Without a declared space, a proposal looks like an experiment that this laboratory could run."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from surrolab.campaign import Campaign
from surrolab.campaign.relations import find_relations


def allowed(X, n=300):
    """The campaign for these settings, and many of the settings that it could propose."""
    campaign = Campaign(X.assign(y=np.arange(len(X))), list(X), maximize="y")
    domain = campaign.domain
    return campaign, campaign.shown(domain.decode(domain.sample(n, np.random.default_rng(0))))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("total", "error", "n", "shape"),
    [
        (100, 0.05, 40, 0.4),
        (100, 0.4, 12, 2),
        (1, 0.004, 20, 1),
        (250, 1, 15, 2),
        (100, 0.2, 25, 400),
    ],
)
def test_a_sum_survives_weighing_error_and_a_bad_row(total, error, n, shape, seed):
    rng = np.random.default_rng(seed)
    parts = total * rng.dirichlet([shape] * 5, n) + rng.normal(0, error / 2, (n, 5))
    X = pd.DataFrame(abs(parts).round(4), columns=list("abcde"))
    X.insert(2, "t", rng.uniform(20, 80, n).round())
    X.loc[3, "b"] += 0.1 * total
    campaign, settings = allowed(X)
    assert_allclose(settings[list("abcde")].sum(axis=1), total)
    assert "except row 3 " in campaign.notes[0] and settings["t"].nunique() > 10


def test_two_sums_and_a_sparse_one():
    rng = np.random.default_rng(0)
    share, blend = rng.integers(1, 10, 30) / 10, np.zeros((30, 10))
    for row, s in zip(blend, rng.integers(10, 90, 30), strict=True):
        row[rng.choice(10, 2, replace=False)] = s, 100 - s
    X = pd.DataFrame(blend).assign(p=share, q=1 - share)
    settings = allowed(X)[1]
    assert_allclose(settings[list(range(10))].sum(axis=1), 100)
    assert_allclose(settings["p"] + settings["q"], 1)
    assert (settings[list(range(10))] > 0).sum(axis=1).max() == 2


def test_an_input_that_follows_from_a_recipe_keeps_doing_so():
    rng = np.random.default_rng(0)
    X = pd.DataFrame((100 * rng.dirichlet([2] * 3, 20)).round(1), columns=list("abc"))
    X = X.assign(protein=(X @ [0.44, 0.09, 0.16]).round(1), t=rng.uniform(20, 30, 20).round())
    X.loc[5, "protein"] += 4
    settings = allowed(X)[1]
    assert_allclose(settings["protein"], settings[list("abc")] @ [0.44, 0.09, 0.16], atol=0.15)
    assert_allclose(settings[list("abc")].sum(axis=1), 100)


@pytest.mark.parametrize(
    "formula", ["a * b", "a / b", "exp(a / 3)", "a * (k == 'u') + (10 - a) * (k == 'v')"]
)
def test_a_relation_that_cannot_be_kept_is_asked_about(formula):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 9, (24, 2)).round(1), columns=["a", "b"]).assign(
        k=["u", "v"] * 12
    )
    campaign = allowed(X.assign(c=X.eval(formula, engine="python").round(2)))[0]
    with pytest.raises(ValueError, match="'c' follows from the other inputs"):
        campaign.propose()


@pytest.mark.parametrize("rule", ["a + b + c <= 100", "a <= b"])
def test_a_ceiling_that_every_row_keeps_is_kept(rule):
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 90, (400, 3)), columns=list("abc"))
    assert allowed(X.query(rule).head(25))[1].eval(rule).all()


def test_inputs_that_move_together_stay_near_their_line():
    x = np.arange(12.0) * 8
    X = pd.DataFrame({"dose": x, "protein": 18 - x / 20 + np.tile([0.4, -0.5, 0.1], 4)})
    assert abs(allowed(X)[1].eval("protein + dose / 20 - 18")).max() < 0.7


def test_each_level_keeps_to_its_own_inputs():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(20, 60, (12, 3)), columns=["urea", "potash", "water"])
    X["crop"] = ["maize", "beans"] * 6
    beans = X["crop"] == "beans"
    X = X.assign(urea=X["urea"] * ~beans, potash=X["potash"] * beans)
    X["depth"] = np.where(beans, 3.25, rng.integers(4, 9, 12))
    X["supplier"] = np.where(beans, "north", "south")
    settings = allowed(X)[1]
    beans, maize = (settings[settings["crop"] == crop] for crop in ("beans", "maize"))
    assert set(zip(beans["urea"], beans["depth"], beans["supplier"], strict=True)) == {
        (0, 3.25, "north")
    }
    assert set(maize["potash"]) == {0} and maize["urea"].min() >= 20 and maize["urea"].nunique() > 9


@pytest.mark.parametrize("off", ["none", 0])
@pytest.mark.parametrize("space", [None, {"dose": {"low": 0.1, "high": 9, "log": True}}])
def test_an_input_that_does_not_apply_stays_empty(off, space):
    on = "PEG" if off else 1
    X = pd.DataFrame(
        {"k": [off] * 3 + [on] * 4, "dose": [None] * 3 + [1, 2, 4, 5], "t": range(20, 90, 10)}
    )
    X["brand"] = [None] * 3 + list("uvuv")
    campaign = Campaign(X.assign(y=[9, 10, 9, 3, 2, 2, 1]), list(X), maximize="y", space=space)
    sheet = campaign.propose(4)
    without = sheet["k"] == off
    assert without.any() and sheet[["dose", "brand"]].isna().eq(without, axis=0).all(axis=None)
    assert_allclose(campaign.predict(sheet)["y predicted"], sheet["y predicted"])


@pytest.mark.parametrize("seed", range(3))
def test_eight_rows_show_a_sum_a_weighted_sum_and_a_ratio(seed):
    rng = np.random.default_rng(seed)
    parts = (500 * rng.dirichlet([2] * 4, 8) + rng.normal(0, 1, (8, 4))).round(1)
    assert_allclose(allowed(pd.DataFrame(parts))[1].sum(axis=1), 500, rtol=0.005)
    X = pd.DataFrame(rng.integers(5, 40, (8, 3)), columns=list("abc"))
    assert allowed(X.eval("d = a + 2*b"))[1].eval("abs(d - a - 2*b) < 0.6").all()
    assert allowed(X.eval("d = a / b").round(2))[0].tie == "d"


def test_a_level_gets_none_of_what_it_never_had_though_others_went_without_too():
    X = pd.DataFrame({"k": list("uuuvvv"), "a": [0, 0, 0, 0, 0, 50], "t": [1, 5, 3, 2, 6, 4]})
    assert not allowed(X)[1].query("k == 'u'")["a"].any()


def test_a_value_that_may_be_a_slip_is_kept_and_named():
    campaign, settings = allowed(pd.DataFrame({"a": [0, 5, 10, 15, 20, 25, 100]}))
    assert campaign.notes[0].startswith("Check row 6: 'a' is 100") and settings["a"].max() == 100


def test_independent_inputs_are_seldom_given_a_rule():
    rng, ruled = np.random.default_rng(0), 0
    for n in [5, 8, 12, 20, 40] * 8:
        X = pd.DataFrame(rng.uniform(0, [100, 100, 1, 50], (n, 4)).round(2))
        X = X.assign(level=rng.choice([20, 40, 60], n), k=rng.choice(list("uvw"), n))
        ruled += find_relations(X, []) != ([], None)
    assert ruled <= 3
