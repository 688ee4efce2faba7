"""The examples in the README, the manual and the book's own pages work as written.

The chapter in ``docs/contributing.md`` is built by ``tests/machinery/test_editions.py``.
"""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from surrolab.book.settings import choose_values, read_settings
from surrolab.book.sources import chapter_names, read_chapter
from surrolab.cli import main

ROOT = Path(__file__).parents[1]
MANUAL = ["README.md", "data/README.md", *sorted(f"docs/{p.name}" for p in ROOT.glob("docs/*.md"))]
PAGES = [*MANUAL, *sorted(f"book/{p.name}" for p in ROOT.glob("book/*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(examples(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("surrolab ")]


@pytest.fixture(autouse=True)
def the_readers_files(tmp_path, monkeypatch):
    """A folder with the files that the examples take for granted."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "data", "data")
    bread = pd.read_csv("data/simulated_bread.csv")
    bread.rename(columns=lambda name: name.split()[0]).to_excel("runs.xlsx", index=False)
    for name in ("settings.yml", "parameters.yml"):
        Path(name).write_text(examples("book/rerunning.md", "yaml")[0])
    Path("class.csv").write_text("student\nana\n")
    choice = "student,leaf,pomace,quinoa,temperature,moisture\nana,20,10,5,27,68\n"
    Path("choices.csv").write_text(choice)
    for name in ("inbox", "handed-in"):
        Path(name).mkdir()
    Path("inbox/ana.csv").write_text(choice)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_a_pages_commands_run_in_order(page):
    """Building and marking have tests of their own; here their arguments have to be valid."""
    for name, *arguments in commands(page):
        if name not in ("build", "mark"):
            result = CliRunner().invoke(main, [name, *arguments])
            assert result.exit_code == 0, result.output
            written = re.findall(r"--(?:out|report) (\S+)", " ".join(arguments))
            assert all(Path(file).is_file() for file in written)
            continue
        given = main.commands[name].make_context(name, arguments).params
        if name == "build":
            names = given["chapters"] or chapter_names(ROOT)
            chapters = [read_chapter(ROOT, chapter) for chapter in names]
            assert choose_values(chapters, read_settings(given["file"], given["pairs"]), False)


@pytest.mark.parametrize("page", ["README.md", "docs/optimiser.md"])
def test_the_optimisers_examples_find_their_minima(page):
    assert examples(page, "python")
    for code in examples(page, "python"):
        names = {}
        exec(code, names)
        assert np.ravel(names["result"].fun)[0] < 0.41


RESULTS = {
    "data/README.md": lambda names: names["diets"].table["diet"].nunique() == 11,
    "docs/concluding.md": lambda names: names["answer"].setting["flour"] == "wheat",
    "docs/spreadsheets.md": lambda names: len(names["batch"]) == 3 and len(names["first"]) == 12,
    "docs/validation.md": lambda names: names["check"].n_groups == names["held"].fold.nunique(),
}


@pytest.mark.parametrize("page", RESULTS)
def test_a_pages_python_runs_in_order(page):
    names = {}
    exec("\n".join(examples(page, "python")), names)
    assert RESULTS[page](names)


def test_no_page_of_the_manual_has_python_that_is_left_out():
    tested = {"README.md", "docs/optimiser.md", "docs/contributing.md", *RESULTS}
    assert {page for page in MANUAL if examples(page, "python")} == tested


@pytest.mark.parametrize("page", MANUAL)
def test_links_lead_to_files_and_headings(page):
    text = (ROOT / page).read_text("utf-8")
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text("utf-8"))
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
