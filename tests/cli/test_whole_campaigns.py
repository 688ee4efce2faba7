"""Two campaigns from nothing to their conclusion, through commands and sheets alone."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner

from surrolab.cli import main

ROOT = Path(__file__).parents[2]
DIETS = """
inputs:
  byproduct: [none, pomace, husk, spent grain]
  inclusion: {low: 0, high: 60, step: 5}
  moisture: {low: 55, high: 80, step: 5}
constraints:
  - inclusion == 0 if byproduct == none
  - inclusion >= 10 if byproduct == pomace
  - inclusion >= 10 if byproduct == husk
  - inclusion >= 10 if byproduct == spent grain
"""
RECIPE = """
inputs:
  resin: {low: 20, high: 50, step: 0.5}
  pigment: {low: 5, high: 25, step: 0.5}
  filler: {low: 0, high: 35, step: 0.5}
  solvent: {low: 0, high: 15, step: 0.5}
  thickener: {low: 0, high: 4, step: 0.5}
  water: {low: 10, high: 50, step: 0.5}
constraints:
  - resin + pigment + filler + solvent + thickener + water == 100
known:
  cost: 0.032*resin + 0.045*pigment + 0.004*filler + 0.015*solvent + 0.08*thickener
"""
PRICES = {"resin": 0.032, "pigment": 0.045, "filler": 0.004, "solvent": 0.015, "thickener": 0.08}


def fcr(X):
    """Least, at 1.59, for 35% of spent grain at 70% moisture."""
    dose = X["inclusion"] / 60
    gain = X["byproduct"].map({"none": 0, "pomace": 0.3, "husk": 0.6, "spent grain": 1.4})
    return 2 - gain * dose + 1.2 * dose**2 + ((X["moisture"] - 70) / 25) ** 2


def paint(X):
    solids = X["pigment"] + X["filler"]
    return {
        "viscosity": 40 + 2.2 * solids + 1.5 * X["resin"] + 22 * X["thickener"] - 2 * X["solvent"],
        "hiding": 100 * (1 - np.exp(-(X["pigment"] + 0.2 * X["filler"]) / 9)),
        "scrub": 900 * X["resin"] / (X["resin"] + solids) + 4 * X["solvent"],
    }


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def fill(path, measure):
    """Enter a sheet's results, as the laboratory would."""
    excel = path.endswith(".xlsx")
    sheet = pd.read_excel(path) if excel else pd.read_csv(path)
    sheet = sheet.assign(**measure(sheet))
    (sheet.to_excel if excel else sheet.to_csv)(path, index=False)
    return sheet


def test_a_diet_trial_in_triplicate_with_drift():
    rng, drift, sheets = np.random.default_rng(0), [0.0, 0.25, -0.15, 0.1, 0.3], ""
    Path("diets.yml").write_text(DIETS)
    control = '--control "byproduct=none, inclusion=0, moisture=70"'
    goal = f"--space diets.yml --minimize FCR {control}"

    def rear(X):
        offset = drift[X["round"][0] - 1]
        return {"FCR": (fcr(X) + offset + rng.normal(0, 0.08, len(X))).round(2)}

    for number, batch in enumerate([9, 4, 4, 4], 1):
        run(f"suggest {sheets} {goal} --batch {batch} --replicates 3 --out {number}.xlsx")
        assert len(fill(f"{number}.xlsx", rear)) == 3 * (batch + 1)
        sheets += f" {number}.xlsx"
    answer = json.loads(run(f"conclude {sheets} {goal} --json --out 5.xlsx --report diet.html"))

    true = fcr(pd.DataFrame([answer["setting"]]))[0]
    assert true - 1.59 < answer["tolerance"]["FCR"] < 0.12
    found, gap = answer["outcomes"]["FCR"], answer["control"]["difference"]["FCR"]
    assert found["low"] < true + np.mean(drift[:4]) < found["high"]
    assert gap["low"] < true - 2 < gap["high"] < 0
    page = BeautifulSoup(Path("diet.html").read_text(encoding="utf-8"), "html.parser")
    assert "byproduct = spent grain" in page.select_one(".headline").text

    means = fill("5.xlsx", rear).groupby("proposal")["FCR"].mean()
    expected = answer["confirmation"]["difference"]["FCR"]
    assert expected["low"] < means["1"] - means["control"] < expected["high"]
    assert "The choice is better in FCR." in " ".join(
        run(f"conclude {sheets} 5.xlsx {goal}").split()
    )


def test_six_ingredients_to_a_specification_at_least_cost():
    rng, sheets = np.random.default_rng(0), ""
    Path("paint.yml").write_text(RECIPE)
    limits = '--limit "150<=viscosity<=190" --limit "hiding>=85" --limit "scrub>=450"'
    goal = f"--space paint.yml --minimize cost {limits}"

    def mix(X):
        return {n: (y * rng.normal(1, 0.01, len(X))).round(1) for n, y in paint(X).items()}

    for number, batch in enumerate([14, 6, 6, 6, 6, 6, 6], 1):
        run(f"suggest {sheets} {goal} --batch {batch} --out {number}.csv")
        fill(f"{number}.csv", mix)
        sheets += f" {number}.csv"
        if number > 3 and (answer := json.loads(run(f"conclude {sheets} {goal} --json")))["stop"]:
            break
    run(f"conclude {sheets} {goal} --report paint.html")

    def keeps(y):
        return (abs(y["viscosity"] - 170) <= 20) & (y["hiding"] >= 85) & (y["scrub"] >= 450)

    recipe = pd.Series(answer["setting"])
    assert recipe.sum() == 100 and keeps(paint(recipe))
    cost = recipe[list(PRICES)] @ pd.Series(PRICES)
    assert answer["outcomes"]["cost"]["mean"] == pytest.approx(cost)
    grid = np.meshgrid(*(np.arange(*r, 0.5) for r in [(20, 35), (5, 25), (0, 35), (0, 15)]), [0, 1])
    every = pd.DataFrame(np.reshape(grid, (5, -1)).T, columns=list(PRICES))
    possible = keeps(paint(every)) & every.sum(axis=1).between(50, 90)
    regret = cost - (every[possible] @ pd.Series(PRICES)).min()
    assert answer["stop"] and regret < answer["tolerance"]["cost"]
    assert next(iter(answer["importance"]["hiding"])) == "pigment"


def test_the_manuals_example_is_confirmed_beside_its_control():
    shutil.copytree(ROOT / "data", "data")
    manual = (ROOT / "docs" / "concluding.md").read_text(encoding="utf-8")
    printed = run(re.search(r"(?m)^surrolab (.+)", manual.replace("\\\n", ""))[1])
    assert "How do I confirm it?" in printed and Path("answer.html").exists()
    assert set(pd.read_excel("confirm.xlsx")["flour"]) == {"wheat", "rye blend"}
