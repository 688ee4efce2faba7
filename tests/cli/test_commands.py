"""`surrolab validate` and `surrolab suggest`, and the examples in their manual."""

import base64
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner

from surrolab.campaign import Campaign
from surrolab.cli import main

ROOT = Path(__file__).parents[2]
SUGGEST = "suggest runs.csv -x dose -x kind --maximize y"


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [(d, k, d / 10 + k + e) for d in (10, 30, 50, 90) for k in (1, 2) for e in (0, 0.2)]
    frame = pd.DataFrame(rows, columns=["dose", "kind", "y"])
    frame.to_csv("runs.csv", index=False)
    return frame


def run(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_validate_keeps_replicates_together():
    line = "validate runs.csv -x dose -x kind --categorical kind --target Y"
    scores = json.loads(run(f"{line} --json"))
    assert (scores["n_rows"], scores["n_groups"]) == (16, 8)
    assert scores["mae"] < scores["baseline_mae"] and 0 < scores["coverage95"] <= 1
    assert "4 groups" in run(f"{line} --group dose")


@pytest.mark.parametrize("name", ["next.csv", "next.xlsx"])
def test_the_sheet_is_filled_in_and_read_back(name):
    read, write = (pd.read_csv, "to_csv") if name == "next.csv" else (pd.read_excel, "to_excel")
    for _ in range(2):  # an untouched sheet may be replaced
        run(f"{SUGGEST} --batch 3 --out {name}")
    sheet = read(name).assign(y=[7.5, "failed", None])
    getattr(sheet, write)(name, index=False)
    assert "17 measured, 1 pending, 1 failed" in run(f"{SUGGEST} {name} --batch 3 --out more.csv")
    assert pd.read_csv("more.csv").merge(sheet, on=["dose", "kind"]).empty
    assert "holds more than untried proposals" in run(f"{SUGGEST} --out {name}", 1)
    getattr(sheet.assign(y="oops"), write)(name, index=False)
    assert f"Row 2 of {name}, column 'y'" in run(f"{SUGGEST} {name}", 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out ./runs.csv", "never overwritten"),
        ("--report runs.csv", "never overwritten"),
        ("--out next.doc", "end the name"),
        ("--out nowhere/next.csv", "does not exist"),
        ("runs.csv", "named twice"),
        ("-x dos", "Did you mean 'dose'"),
        ("--candidates runs.csv", "exhausted"),
        ("--sheet one", "not a workbook"),
    ],
)
def test_a_mistake_is_named_and_costs_nothing(arguments, message):
    before = Path("runs.csv").read_bytes()
    assert message in run(f"{SUGGEST} {arguments}", 1)
    assert [path.read_bytes() for path in Path().iterdir()] == [before]


def test_the_report_stands_alone_and_keeps_text_as_text(runs):
    name, level = "<b>$y_{</b> $", "<i>$\\x$ 酵"
    runs = runs.assign(kind=runs["kind"].map({1: "=A1", 2: level}), cost=runs["dose"] ** 0.5)
    runs.rename(columns={"y": name}).to_csv("runs.csv", index=False)
    run(f"suggest runs.csv -x dose -x kind --maximize '{name}' --minimize cost --report r.html")
    page = BeautifulSoup(Path("r.html").read_text(encoding="utf-8"), "html.parser")
    assert not page.select("b, i, script, link") and level in page.text
    assert name in page.select(".verdict")[1].text
    drawn = [
        "".join(ElementTree.fromstring(base64.b64decode(image["src"].split(",")[1])).itertext())
        for image in page.select("img")
    ]
    assert f"measured {name}" in drawn[-1] and any(level in text for text in drawn)


@pytest.mark.parametrize("rows", ["", "1,u,2\n", "1,u,failed\n2,v,\n"])
def test_a_report_needs_no_results(rows):
    Path("runs.csv").write_text(f"dose,kind,y\n{rows}")
    Path("space.yml").write_text("dose: [0, 10]\nkind: [u, v]\n")
    assert "starting design" in run(f"{SUGGEST} --space space.yml --batch 4 --report r.html")
    assert "starting design" in Path("r.html").read_text(encoding="utf-8")


def test_a_report_replaces_only_an_earlier_report():
    Path("runs.csv").write_text("dose,kind,y\n1,u,\n9,v,\n")
    for _ in range(2):
        run(f"{SUGGEST} --report r.html")
    Path("r.html").write_text("<p>My notes</p>")
    assert "not an earlier report" in run(f"{SUGGEST} --report r.html", 1)
    assert Path("r.html").read_text() == "<p>My notes</p>"


def test_a_sheet_and_a_space_from_the_first_release_still_open():
    """Both are as release 0.1.0 wrote and documented them, with two results typed in."""
    Path("space.yml").write_text(
        "inputs:\n  dose: {low: 0, high: 100, step: 5}\n  kind: {categories: [1, 2]}\n"
        "constraints:\n  - dose <= 80 if kind == 2\n"
    )
    old = (
        "dose,kind,y,y predicted,y low,y high,chance within limits,chance to beat best\r\n"
        "100,1,{},10.53,9.18,11.88,0.986,0.187\r\n"
        "80,2,{},10.33,9.34,11.31,1,0.053\r\n"
        "85,1,,9.72,8.78,10.67,1,0.001\r\n"
    )
    Path("filled.csv").write_text(old.format(11.1, 10.2), newline="")
    Path("next.csv").write_text(old.format("", ""), newline="")
    said = run("suggest runs.csv filled.csv --space space.yml --maximize y --out next.csv")
    assert "18 measured, 1 pending" in said and "held 2 of 2 results" in said
    assert "dose <= 80 if kind == 2" in said and len(pd.read_csv("next.csv")) == 1


def test_a_result_typed_meanwhile_is_not_overwritten(monkeypatch):
    run(f"{SUGGEST} --out next.csv")
    propose = Campaign.propose

    def slowly(*arguments):
        pd.read_csv("next.csv").assign(y=7.5).to_csv("next.csv", index=False)
        return propose(*arguments)

    monkeypatch.setattr(Campaign, "propose", slowly)
    assert "changed meanwhile" in run(f"{SUGGEST} --out next.csv", 1)
    assert pd.read_csv("next.csv")["y"].tolist() == [7.5]


@pytest.mark.parametrize("option", ["--out next.csv", "--report r.html"])
def test_an_unwritable_destination_is_refused_before_any_fit(monkeypatch, option):
    def denied(path, **_):  # file modes would not stop a test that runs as root
        raise PermissionError(13, "Permission denied", str(path))

    monkeypatch.setattr(Path, "touch", denied)
    monkeypatch.delattr(Campaign, "optimizer")
    assert f"{option.split()[1]}: Permission denied" in run(f"{SUGGEST} {option}", 1)


def test_a_sheet_has_the_tables_columns_and_a_remark_in_it_is_kept(runs):
    runs.assign(remark="")[["y", "remark", "kind", "dose"]].to_csv("runs.csv", index=False)
    said = run(f"{SUGGEST} --out next.csv")
    assert "Verdict on y: useful" in said and "Proposing" not in said
    sheet = pd.read_csv("next.csv")
    assert list(sheet)[:5] == ["y", "remark", "kind", "dose", "y predicted"]
    sheet.assign(remark="started").to_csv("next.csv", index=False)
    assert "holds more" in run(f"{SUGGEST} --out next.csv", 1)


def test_a_column_that_the_list_leaves_empty_may_have_been_filled_by_hand():
    Path("list.csv").write_text("dose,kind,code,purity\n20,1,p,\n70,2,q,\n")
    for _ in range(2):
        run(line := f"{SUGGEST} --candidates list.csv --out next.csv")
    pd.read_csv("next.csv").assign(purity=98).to_csv("next.csv", index=False)
    assert "holds more" in run(line, 1)


def test_printing_never_fails(runs):
    runs.rename(columns={"y": "CO₂ (%)"}).to_csv("runs.csv", index=False)
    for line in ("suggest --out next.csv --maximize", "validate --target"):
        arguments = [*line.split(), "CO₂ (%)", "runs.csv", "-x", "dose"]
        result = CliRunner(charset="cp1252").invoke(main, arguments)
        assert result.exit_code == 0 and "CO\\u2082" in result.output
    assert "CO₂ (%)" in pd.read_csv("next.csv")


def test_every_target_is_validated(runs):
    runs.assign(z=-runs["y"]).to_csv("runs.csv", index=False)
    scores = json.loads(run("validate runs.csv -x dose -x kind --target y --target z --json"))
    assert [each["target"] for each in scores] == ["y", "z"]


def test_a_campaign_from_nothing_through_its_sheets_alone():
    Path("space.yml").write_text("dose: [0, 10]\nkind: [u, v]\n")
    line = "suggest --space space.yml --maximize y --replicates 2 --control 'dose=0, kind=u'"
    for k in (1, 2, 3):
        earlier = " ".join(f"{j}.csv" for j in range(1, k))
        said = run(f"{line} {earlier} --batch 4 --out {k}.csv")
        sheet = pd.read_csv(f"{k}.csv")
        assert sheet["round"].tolist() == [k] * 10
        drift, scatter = 3 * (k == 2), sheet.index % 3 / 10
        sheet["y"] = 20 - (sheet["dose"] - 7) ** 2 / 4 + (sheet["kind"] == "v") + drift + scatter
        sheet.to_csv(f"{k}.csv", index=False)
    assert re.search(r"offset in y: 1: -1\.\d, 2: \+1\.\d", said)
    assert re.search(r"Best so far.*\n.*\n1 +[67][\d.]* +v", said)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize(("locale", "code", "mark"), [("en-US", 1033, "."), ("de-DE", 1031, ",")])
def test_the_whole_loop_through_libreoffice(tmp_path, locale, code, mark):
    """Type a table, ask, fill in, paste back, save as a workbook and as text, and ask again."""
    (profile := tmp_path / "profile" / "user").mkdir(parents=True)
    (profile / "registrymodifications.xcu").write_text(
        '<oor:items xmlns:oor="http://openoffice.org/2001/registry">'
        '<item oor:path="/org.openoffice.Setup/L10N"><prop oor:name="ooSetupSystemLocale">'
        f"<value>{locale}</value></prop></item></oor:items>"
    )

    def save(name, to, *options):
        office = ["soffice", f"-env:UserInstallation={profile.parent.as_uri()}", "--headless"]
        subprocess.run(
            [*office, *options, "--convert-to", to, "--outdir", "saved", name], check=True
        )

    rows = [f"{w}%;{t};{40 + w / 2 - abs(t - 2):.2f}%" for w in (20, 32.5, 45) for t in (1, 2.5, 4)]
    Path("runs.csv").write_text("\n".join(["water;time;yield", *rows]).replace(".", mark))
    save("runs.csv", "xlsx", f"--infilter=CSV:59,34,76,1,,{code},false,true")
    line = "-x water -x time --maximize yield --limit water<=40% --batch 2"
    run(f"suggest saved/runs.xlsx {line} --out next.xlsx")

    table, sheet = map(openpyxl.load_workbook, ["saved/runs.xlsx", "next.xlsx"])
    assert table.active["A2"].value == 0.2
    for row, cells in enumerate(sheet.active.iter_rows(min_row=2), 11):
        assert 0.2 <= cells[0].value <= 0.4
        cells[2].value = 0.4 + cells[0].value / 2
        for cell in cells:  # the predictions too, which have no header there
            table.active.cell(row, cell.column, cell.value).number_format = cell.number_format
    table.save("pasted.xlsx")
    save("pasted.xlsx", "xlsx")
    save("pasted.xlsx", "csv:Text - txt - csv (StarCalc):59,34,76")
    assert f"32{mark}5" in Path("saved/pasted.csv").read_text()
    said = [run(f"suggest saved/pasted.{suffix} {line}") for suffix in ("xlsx", "csv")]
    assert said[0] == said[1] and "11 measured" in said[0] and "water: 20 to 45" in said[0]


def test_the_manuals_space_file_is_valid():
    manual = (ROOT / "docs" / "spreadsheets.md").read_text(encoding="utf-8")
    Path("space.yml").write_text(re.findall(r"(?s)```yaml\n(.+?)```", manual)[0])
    run("suggest --space space.yml --maximize gain --minimize cost --out first.csv")
    sheet = pd.read_csv("first.csv")
    cost = sheet.eval("0.2*bran + 0.05*pomace + 4") + 3 * (sheet["strain"] == "bred")
    assert len(sheet) == 20 and sheet["cost"].tolist() == pytest.approx(cost.tolist())
