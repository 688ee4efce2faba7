"""`conclude`, against truths that the tests make up and against closed forms."""

import base64
import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from scipy.stats import norm

from surrolab import conclude
from surrolab.campaign import Campaign
from surrolab.campaign.sweeps import plane
from surrolab.plots.campaign import effects_figure
from surrolab.report import write_report

SQUARE = {"a": (0, 10), "b": (0, 10)}


def hill(X):
    return 80 - (X["a"] - 6) ** 2 - 0.2 * (X["b"] - 4) ** 2


def table(n=40, noise=1.0, seed=0, f=hill):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(0, 10, (n, 2)).round(1), columns=list(SQUARE))
    return X.assign(y=f(X) + rng.normal(0, noise, n))


def test_a_finished_search_stops_within_its_tolerance():
    answer = conclude(table(), space=SQUARE, maximize="y")
    found = json.loads(answer.to_json())
    true, y = hill(found["setting"]), found["outcomes"]["y"]
    assert found["stop"] and 80 - true < found["tolerance"]["y"] < 3
    assert y["low"] < true < y["high"] and y["low"] < y["mean"] < y["high"]
    assert list(found["importance"]["y"]) == ["a", "b"]
    assert found["importance"]["y"] == pytest.approx({"a": 36, "b": 7.2}, rel=0.25)
    assert found["message"].count("?\n---") == 4


def test_it_goes_on_while_more_may_be_gained():
    finished = conclude(table(), space=SQUARE, maximize="y")
    corner = conclude(table(60).query("a < 3"), space=SQUARE, maximize="y")
    assert not corner.stop and corner.next_round["gain"]["y"] > 3 * finished.next_round["gain"]["y"]
    strict = conclude(table(), space=SQUARE, maximize="y", tolerance={"y": 0.02})
    assert strict.obstacle == "doubt" and strict.confirmation["runs"] > 1000
    assert conclude(table(6, 0, f=lambda X: X["a"]), ["a"], maximize="y").obstacle


def test_the_best_of_pure_noise_is_not_believed():
    covered = []
    for seed in range(8):
        rows = table(30, seed=seed, f=lambda X: 50)
        y = conclude(rows, space=SQUARE, maximize="y").outcomes["y"]
        assert y["mean"] - 50 < 0.8 * (rows["y"].max() - 50)
        covered.append(y["low"] < 50 < y["high"])
    assert sum(covered) >= 7


def test_units_and_sign_change_nothing():
    rows = table()
    one = conclude(rows, space=SQUARE, maximize="y", tolerance="y=2")
    other = conclude(
        rows.assign(y=-1000 * rows["y"]), space=SQUARE, minimize="y", tolerance="y=2000"
    )
    assert one.setting == other.setting and one.stop == other.stop
    assert other.outcomes["y"]["low"] == pytest.approx(-1000 * one.outcomes["y"]["high"], abs=200)


def test_the_gain_of_a_round_is_the_knowledge_gradient():
    """For two settings that is s (φ(u) + uΦ(u)), where s is the SD of the update to their gap."""
    decision = conclude(table(), space=SQUARE, maximize="y").decision
    normals = norm.ppf((np.random.default_rng(0).permutation(2000) + 0.5) / 2000)
    decision.draws = np.column_stack([np.full(2000, 10.0), 9.5 + 2 * normals])[..., None]
    decision.costs, decision.keeps = -decision.draws, np.ones((2000, 2), dtype=bool)
    decision.U, decision.tested = decision.U[:2], np.array([True, False])
    decision.noise, decision.best = np.full((2, 1), 4.0), 0
    for replicates in (1, 8):
        s = 4 / np.sqrt(4 + 16 / replicates)
        exact = s * norm.pdf(0.5 / s) - 0.5 * norm.cdf(-0.5 / s)
        assert decision.rehearse(1, replicates)[0][0] == pytest.approx(exact, abs=0.07)


def test_a_match_may_be_a_setting_that_was_never_run():
    answer = conclude(
        table(14, 0.2, f=lambda X: 30 * X["a"] + 3 * X["b"]), space=SQUARE, match="y=150"
    )
    assert 30 * answer.setting["a"] + 3 * answer.setting["b"] == pytest.approx(150, abs=2)
    assert answer.adopted["runs"] == 0 and "not been run" in " ".join(str(answer).split())


def test_limits_are_kept_or_said_to_be_out_of_reach():
    rows = table().assign(z=lambda X: X["a"] + np.random.default_rng(1).normal(0, 0.2, 40))
    kept = conclude(rows, space=SQUARE, maximize="y", limits="z<=3")
    assert 2.3 < kept.setting["a"] <= 3 and kept.adopted["chance_within_limits"] >= 0.95
    alone = conclude(rows, space=SQUARE, limits=["z<=3", "y>=60"])
    assert alone.stop and alone.adopted["runs"] and hill(alone.setting) > 60 and str(alone)
    hopeless = conclude(rows, space=SQUARE, maximize="y", limits="z>=30")
    assert hopeless.obstacle == "limits" and str(hopeless).startswith("Don't adopt yet")


def test_trade_offs_span_the_front():
    answer = conclude(table().assign(z=lambda X: X["a"]), space=SQUARE, maximize="y", minimize="z")
    offered = [
        other["setting"]["a"] for other in answer.alternatives if "chance_better" not in other
    ]
    assert min(offered) < 1 < answer.setting["a"] < 4.5 < max(offered) < 6.5


def test_the_control_is_compared_within_rounds():
    rng = np.random.default_rng(0)
    levels = {"old": 50, "lucky": 49, "good": 53, "poor": 45}
    plan = {1: ["old", "good", "poor"], 2: ["old", "lucky", "poor"]}
    rows = [(r, k, levels[k] + 10 * r) for r, kinds in plan.items() for k in kinds * 4]
    frame = pd.DataFrame(rows, columns=["round", "kind", "y"])
    frame["y"] += rng.normal(0, 1, len(frame))
    answer = conclude(frame, ["kind"], maximize="y", control="kind=old")
    gain = answer.control["difference"]["y"]
    assert answer.setting == {"kind": "good"} and 0 < gain["low"] < 3 < gain["high"] < 6
    runs = answer.sheet().groupby(["round", "proposal", "kind"]).size().to_dict()
    assert runs == dict.fromkeys(
        [(3, "1", "good"), (3, "control", "old")], answer.confirmation["runs"]
    )


def test_replicates_do_not_put_off_the_stop():
    """Each of endless untried settings has an effect of its own, and one of those is large."""
    rows = pd.concat([table(30, 0)] * 3, ignore_index=True)
    rows["y"] += np.random.default_rng(0).normal(0, 1.5, 90)
    assert conclude(rows, space=SQUARE, maximize="y").stop


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (table(2), {}, "at least 3 settings"),
        (table().assign(y=1.0), {}, "not all equal"),
        (table(), {"tolerance": "y=0"}, "above zero"),
        (table(), {"tolerance": "why=1"}, "why"),
        (table(), {"tolerance": "2"}, "tolerance"),
        (table(), {"batch": 0}, "above zero"),
    ],
)
def test_what_cannot_be_concluded_is_named(rows, options, message):
    with pytest.raises(ValueError, match=message):
        conclude(rows, space=SQUARE, maximize="y", **options)


def test_a_mixture_is_mapped_on_its_triangle():
    parts = np.random.default_rng(0).dirichlet([1, 1, 1], 25).round(2) * 100
    rows = (
        pd.DataFrame(parts[:, :2], columns=["a", "b"]).eval("c = 100 - a - b").eval("y = a + 2*b")
    )
    campaign = Campaign(rows, list("abc"), maximize="y")
    X = campaign.data.X
    values = plane(campaign.domain, X, X[:1], list("abc"), campaign.models["y"]).dropna()
    grid = values.index.to_frame()
    assert np.allclose(grid.sum(axis=1), 100) and np.allclose(values, grid @ [1, 2, 0], atol=3)


def test_the_report_shows_a_dose_response_when_the_control_is_best(tmp_path):
    diets = [("control", 0)] + [(kind, dose) for kind in ("leaf", "husk") for dose in (10, 30, 50)]
    frame = pd.DataFrame(diets * 2, columns=["feed", "dose"])
    frame["y"] = frame["dose"] / 10 + np.random.default_rng(0).normal(2, 0.1, 14)
    answer = conclude(frame, ["feed", "dose"], minimize="y")
    write_report(answer.campaign, answer, tmp_path / "r.html")
    page = BeautifulSoup((tmp_path / "r.html").read_text(encoding="utf-8"), "html.parser")
    assert "feed = control" in page.select_one("h1 + p").text
    effects = base64.b64decode(page.select_one("img[alt^='The effect']")["src"].split(",")[1])
    assert {"dose", "feed"} <= set(ElementTree.fromstring(effects).itertext())


def test_a_report_that_would_be_too_large_gives_up_figures(tmp_path, monkeypatch):
    monkeypatch.setattr("surrolab.report.MAX_BYTES", 60_000)
    answer = conclude(table(12), space=SQUARE, maximize="y")
    write_report(answer.campaign, answer, path := tmp_path / "r.html")
    assert path.stat().st_size < 60_000 and "To keep this page small" in path.read_text("utf-8")


def agents(effect, runs, seed=0):
    """Three agents at four doses, and a control with none. ``effect`` takes a dose from 0 to 1."""
    rows = [("none", 0)] + [(agent, dose) for agent in "ABC" for dose in (1, 2, 4, 8)]
    X = pd.DataFrame(rows * runs, columns=["agent", "dose"])
    return X.assign(y=effect(X["dose"].to_numpy() / 8, np.random.default_rng(seed)))


def kill(dose, rng):
    return (dose > 0) * rng.normal(99 + dose / 2, 0.08)


def test_a_control_far_from_every_treatment_is_not_taken_for_a_penalty():
    answer = conclude(agents(kill, 3), ["agent", "dose"], maximize="y", control="none")
    assert answer.control["difference"]["y"]["mean"] == pytest.approx(99.5, abs=0.3)
    assert answer.setting["dose"] == 8
    assert answer.outcomes["y"]["mean"] == pytest.approx(99.5, abs=0.1)


def test_a_control_counts_although_its_one_result_is_set_aside():
    dose = np.arange(13.0)
    frame = pd.DataFrame({"dose": dose, "y": kill(dose / 12, np.random.default_rng(0))})
    answer = conclude(frame, "dose", maximize="y", control="dose=0")
    assert answer.models["y"].suspects_
    assert answer.control["difference"]["y"]["mean"] == pytest.approx(99.5, abs=0.3)


def test_the_luckiest_of_unreplicated_noise_is_not_called_better_than_the_control():
    tables = [agents(lambda dose, rng: rng.normal(50, 2, len(dose)), 1, s) for s in range(10)]
    answers = [conclude(t, ["agent", "dose"], maximize="y", control="none") for t in tables]
    assert sum(a.outcomes["y"]["low"] < 50 < a.outcomes["y"]["high"] for a in answers) >= 8
    assert sum(a.control["difference"]["y"]["low"] > 0 for a in answers) <= 1


def test_the_one_hit_of_a_screen_is_adopted_and_not_taken_for_a_slip():
    y = np.random.default_rng(1).uniform(4, 10, 16)
    frame = pd.DataFrame({"catalyst": list("ABCDEFGHIJKLMNOP"), "y": np.r_[72, y[1:]]})
    answer = conclude(frame, "catalyst", maximize="y")
    assert answer.setting == {"catalyst": "A"} and not answer.models["y"].suspects_


def test_a_setting_whose_only_result_broke_a_limit_is_not_adopted_as_safe():
    frame = pd.DataFrame([(a, b) for a in range(5) for b in range(5)], columns=["a", "b"])
    noise = np.random.default_rng(1).normal(size=(2, 25))
    frame["y"] = 40 + 5 * frame["a"] + 4 * frame["b"] + 0.5 * noise[0]
    frame["impurity"] = np.r_[0.7 + 0.05 * frame["a"][:-1] + 0.03 * noise[1, :-1], 4.7]
    options = {"inputs": ["a", "b"], "maximize": "y", "limits": "impurity<=2"}
    answer = conclude(frame, **options)
    assert answer.models["impurity"].suspects_ and not answer.stop
    assert answer.setting != {"a": 4, "b": 4}
    repeated = pd.concat([frame, frame[-1:].assign(y=76.2, impurity=0.9)], ignore_index=True)
    assert conclude(repeated, **options).setting == {"a": 4, "b": 4}


def test_a_best_result_that_looks_like_a_slip_must_be_checked_before_stopping():
    frame = table()
    frame.loc[3, "y"] *= 10
    answer = conclude(frame, space=SQUARE, maximize="y")
    assert answer.models["y"].suspects_[0].slip and answer.obstacle == "suspect"


def test_rows_that_were_pasted_twice_change_nothing_and_are_named():
    frame = table(14, noise=4)
    once = conclude(frame, space=SQUARE, maximize="y")
    twice = conclude(pd.concat([frame, frame[8:]], ignore_index=True), space=SQUARE, maximize="y")
    assert twice.setting == once.setting and twice.outcomes == once.outcomes
    assert "may be copies" in str(twice) and "may be copies" not in str(once)


def test_dilutions_with_a_blank_are_searched_and_drawn_on_a_log_scale():
    dose = np.repeat([0, 0.01, 0.1, 1, 10, 100, 1000], 3)
    peak = np.exp(-((np.log10(dose + 1e-9) + 0.5) ** 2))  # at a dose of 0.32
    frame = pd.DataFrame({"dose": dose, "y": np.random.default_rng(1).normal(20 + 60 * peak, 2)})
    campaign = Campaign(frame, "dose", maximize="y")
    places = campaign.domain.encode(frame[::3]).ravel()
    np.testing.assert_allclose(places, np.linspace(0, 1, 7), atol=0.01)
    assert campaign.domain.decode(places[:, None])["dose"].tolist() == dose[::3].tolist()
    assert 0.2 < campaign.propose(1)["dose"][0] < 0.5
    figure = effects_figure(conclude(frame, "dose", maximize="y"), "y")
    assert figure.axes[0].get_xscale() == "symlog"


def test_a_setting_beyond_a_cliff_is_not_adopted_for_the_trend_before_it():
    temp = np.arange(20, 44, 2)
    growth = np.r_[np.random.default_rng(1).normal(10 + 2 * temp[:-1], 1), 0.4]
    answer = conclude(pd.DataFrame({"temp": temp, "y": growth}), "temp", maximize="y")
    assert answer.models["y"].suspects_ and answer.setting["temp"] < 40.8
    assert answer.alternatives[0]["outcomes"]["y"]["low"] < 5


def test_the_failures_of_the_choice_are_in_the_headline():
    frame = pd.DataFrame([(a, b) for a in range(4) for b in range(3)] * 3, columns=["a", "b"])
    frame["y"] = np.random.default_rng(0).normal(5 * frame["a"] + 10 * frame["b"]).astype(object)
    frame.loc[[11, 23], "y"] = "failed"
    answer = conclude(frame, ["a", "b"], maximize="y")
    assert answer.setting == {"a": 3, "b": 2} and answer.adopted["failed"] == 2
    assert "2 of its 3 runs failed" in " ".join(str(answer).split("\n\n")[0].split())


def test_a_detection_limit_is_not_shown_as_what_was_measured():
    frame = table(20, 0.05, f=lambda X: np.exp(2 - 0.5 * X["a"]))
    frame["y"] = [f"{y:.2f}" if y > 0.5 else "<0.5" for y in frame["y"]]
    answer = conclude(frame, ["a", "b"], minimize="y")
    assert answer.adopted["runs"] == 1 and answer.outcomes["y"]["measured"] is None
    assert answer.campaign.front()["y measured"].isna().all()
