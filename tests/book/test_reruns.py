"""The real chapters, run again: by a student, with other parameters, and at full size."""

import json
import re
from pathlib import Path

import nbformat
import papermill
import pytest

from surrolab.book.exercises import BLANK
from surrolab.book.runs import records

pytestmark = pytest.mark.slow

PROSE = "section > p, .simulated-text > p, .unheld > p"
CHANGES = {
    "surrogates": ["n_design=12", "noise=0.2"],
    "gp_theory": ["n_points=14", "length_scale=0.3", "noise=0.4"],
    "expected_improvement": ["start=0.1,0.5,0.9", "xi=0.5", "n_steps=5"],
    "beyond_ei": ["noise=0.5", "budget=8", "tolerance=0.5"],
    "classical_design": ["noise=1.0", "wide=0.8", "gradient=0"],
    "benchmark_study": ["functions=forrester,camel", "kernels=rbf,matern52"],
    "hermetia_case": ["targets=protein", "features=reduced", "step=5"],
    "mixture_of_gps": ["n_points=60", "tasks=wells"],
    "real_campaigns": ["budget=14", "n_replays=3"],
    "next_round": ["batch=2", "fcr_limit=2.0", "prices=250,0,0,90", "weigh_cost=true"],
    "your_data": ["batch=5"],
}


@pytest.fixture(scope="module")
def students(book, build_book):
    return build_book("--quick", "--edition", "student")


def test_no_sentence_of_a_solution_is_in_the_student_edition(book, students, each_chapter):
    page = book.page(each_chapter)
    solutions = [solution.extract() for solution in page.select("details.solution")]
    pieces = {text.strip() for solution in solutions for text in solution.strings}
    lines = {line for piece in pieces for line in piece.splitlines() if len(line) > 60}
    secrets = {line for line in lines if line not in page.text}
    files = [f"{each_chapter}.html", f"notebooks/{each_chapter}.ipynb"]
    published = "".join((students.html / name).read_text(encoding="utf-8") for name in files)
    assert secrets
    assert [s for s in secrets if s in published or json.dumps(s)[1:-1] in published] == []
    assert not students.page(each_chapter).select("details.solution")


def test_the_students_notebook_runs_and_every_check_fails_on_the_blank(
    book, students, each_chapter, tmp_path
):
    path = students.html / "notebooks" / f"{each_chapter}.ipynb"
    assert any(BLANK in cell.source for cell in nbformat.read(path, 4).cells)
    notebook = papermill.execute_notebook(path, None, cwd=tmp_path, progress_bar=False)
    checks = records(notebook.cells, "check")
    assert len(checks) == book.text(each_chapter).count("✓ Correct.") > 0
    assert not any(check["passed"] for check in checks)


@pytest.fixture(scope="module")
def other(book, build_book):
    changes = [f"-p{chapter}.{change}" for chapter, own in CHANGES.items() for change in own]
    return build_book("--quick", "-pseed=11", *changes)


def test_its_numbers_and_sentences_follow_its_parameters(book, other, each_chapter):
    assert other.record["chapters"][each_chapter]["parameters"]["seed"] == 11
    before, after = (built.page(each_chapter) for built in (book, other))
    assert "11 (default" in after.select_one("details.parameters").text
    assert not after.select(".printed.stderr")
    prose = [{p.text for p in page.select(PROSE)} for page in (before, after)]
    assert prose[0] != prose[1]
    assert [text for text in prose[1] if re.search(r"\bnan\b", text)] == []


@pytest.fixture(scope="module")
def offline(book, build_book):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SURROLAB_DATA", raising=False)
        return build_book("--quick")


@pytest.mark.parametrize("chapter", ["hermetia_case", "next_round"])
def test_without_the_measured_files_every_result_is_marked(offline, chapter):
    page = offline.page(chapter)
    assert page.select(".admonition.simulated") and "SURROLAB_DATA" in page.text
    assert all("Simulated data" in caption.text for caption in page.select("figcaption, caption"))
    tables = sorted((offline.folder / "results" / chapter).glob("*.csv"))
    assert tables
    for path in tables:
        assert set(offline.table(chapter, path.stem)["data_source"]) == {"SIMULATED"}, path.name
    # A paragraph without the mark is typed text, so it is the same on any data.
    source = (Path(__file__).parents[2] / "notebooks" / f"{chapter}.py").read_text("utf-8")
    for paragraph in page.select("section > p"):
        if "Simulated data" not in paragraph.text:
            for link in paragraph.select("a"):
                link.extract()
            assert [n for n in re.findall(r"\d+\.\d+", paragraph.text) if n not in source] == []


def test_without_the_measured_files_only_the_recorded_replays_are_shown(offline):
    assert "SURROLAB_DATA" in offline.text("real_campaigns")
    results = offline.folder / "results" / "real_campaigns"
    assert (results / "recorded.csv").exists() and not (results / "live.csv").exists()


def test_without_the_measured_files_nothing_is_presented_as_reproduced(offline):
    front = offline.page("index")
    assert "Simulated data stand in" in front.text
    for finding in front.select(".findings dd"):
        if finding.select('a[href^="hermetia_case"], a[href^="next_round"]'):
            assert "Simulated data" in finding.text
    section = offline.page("reproduction").select_one("#eleven-diets-for-a-fly")
    assert {verdict.text for verdict in section.select(".verdict")} == {"– not comparable"}


def test_the_default_book_bears_out_its_claims(build_book):
    """It does not ask for `book`, so that another worker can run it beside the quick builds."""
    for name, chapter in build_book().record["chapters"].items():
        claims = [c for c in chapter["claims"] if not (c["full"] and chapter["simulated"])]
        assert [claim["statement"] for claim in claims if not claim["holds"]] == [], name
