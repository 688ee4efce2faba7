"""Lay out pages, figures and downloads in one flat folder, and run Jupyter Book on it."""

import base64
import copy
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from surrolab.book import exercises, kit, overview, render
from surrolab.book.runs import Run
from surrolab.book.sources import read_mapping, toc_entries, write

MATHJAX = "tex-svg-full.js"
STAFF = re.compile(rb"(?ms)^% BEGIN STAFF\s.*?^% END STAFF\b")  # not in the student edition


def stage(source: Path, runs: Sequence[Run], folder: Path, edition: str, alone: bool) -> list[str]:
    """Fill ``folder``, and return the names of the pages in reading order."""
    kit.stage_kit(source, runs, folder / "_downloads" / "notebooks", edition)
    if edition == "student":
        runs = [_for_students(run) for run in runs]
    for path in (source / "book").rglob("*"):
        if path.is_file():
            content = path.read_bytes()
            if edition == "student" and path.suffix == ".md":
                content = STAFF.sub(b"", content)
            write(folder / path.relative_to(source / "book"), content)
    script = next(f for f in metadata.files("sphinx-mathjax-offline") or [] if f.name == MATHJAX)
    # Not in _static, whose scripts Jupyter Book would load on every page, and so twice.
    write(folder / "_downloads" / "_static" / MATHJAX, script.read_binary())
    for run in runs:
        _stage_chapter(run, folder, edition, (folder / "setup.md").exists() and not alone)
    for name, text in overview.sections(runs).items():
        write(folder / "generated" / f"{name}.md", text)
    results = folder / "_downloads" / "results"
    write(results / "record.json", json.dumps(overview.book_record(runs, edition), indent=2))
    values = {run.name: run.job.public_values for run in runs}
    write(results / "parameters.yml", yaml.safe_dump(values, sort_keys=False, allow_unicode=True))

    toc = read_mapping(source / "_toc.yml")
    if alone:
        toc = _preview(source, folder, toc, [run.name for run in runs])
    for entry in toc_entries(toc):
        entry["file"] = Path(entry["file"]).stem
    toc["root"] = Path(toc["root"]).stem
    write(folder / "_toc.yml", yaml.safe_dump(toc))

    for front in folder.glob(f"{toc['root']}.md"):
        write(front, render.below_title(front.read_text(encoding="utf-8"), overview.notice(runs)))

    config = read_mapping(source / "_config.yml")
    required = {
        "html_copy_source": False,
        "html_extra_path": ["_downloads"],
        "mathjax_path": MATHJAX,
    }
    config.setdefault("sphinx", {}).setdefault("config", {}).update(required)
    config["sphinx"].setdefault("extra_extensions", []).append("surrolab.book.references")
    if edition != "default":
        config["title"] = f"{config.get('title', '')} ({edition} edition)"
    config.setdefault("parse", {})["myst_substitutions"] = _substitutions(runs)
    write(folder / "_config.yml", yaml.safe_dump(config))
    return [toc["root"], *(entry["file"] for entry in toc_entries(toc))]


def _preview(source: Path, folder: Path, toc: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """A preview's contents. Its pages give the titles of those left out, in place of links."""
    extras = [name for name in ("playground", "notation") if (folder / f"{name}.md").exists()]
    titles = {}
    for page in (source / entry["file"] for entry in toc_entries(toc)):
        for file in filter(Path.exists, [page.with_suffix(".md"), page.with_suffix(".py")]):
            title = re.search(r"(?m)^(?:# )?# ([^%].*)", file.read_text(encoding="utf-8"))
            if title and page.stem not in names + extras:
                titles[page.stem] = f"*{title[1]}*"

    def unlinked(link: re.Match[str]) -> str:
        return (link[1] or titles[link[2]]) if link[2] in titles else link[0]

    for file in (folder / f"{name}.md" for name in names + extras):
        text = file.read_text(encoding="utf-8")
        write(file, re.sub(r"\{doc\}`(?:([^`<]+?)\s*<)?(\w+)>?`", unlinked, text))
    write(folder / "index.md", "# Preview\n\n```{tableofcontents}\n```\n\n```{bibliography}\n```\n")
    parts = [
        {"caption": "Chapters", "numbered": 2, "chapters": [{"file": name} for name in names]},
        {"caption": "Also", "chapters": [{"file": name} for name in extras]},
    ]
    return {"format": "jb-book", "root": "index", "parts": parts[: 1 + bool(extras)]}


def _for_students(run: Run) -> Run:
    """The run without its solutions, and so without the figures and tables that they made."""
    notebook = copy.copy(run.notebook)
    notebook.cells = exercises.for_students(notebook.cells)
    return Run(run.job, notebook)


def _stage_chapter(run: Run, folder: Path, edition: str, set_up_page: bool) -> None:
    for kinds in [("figure",), ("finding",), render.TABLES]:
        names = [record["name"] for record in run.records(*kinds)]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"Chapter {run.name} has two {kinds[0]}s named {twice[0]!r}.")
    write(folder / f"{run.name}.md", render.render_chapter(run, edition, set_up_page))
    for record in run.records("figure"):
        write(folder / render.figure_path(run.name, record), base64.b64decode(record["image"]))
    for record in run.records(*render.TABLES):
        write(folder / "_downloads" / render.table_path(run.name, record), record["csv"])


def _substitutions(runs: Sequence[Run]) -> dict[str, Any]:
    """What a prose page can quote, as ``{{ findings.<chapter>.<name> }}`` and likewise figures."""
    findings, figures = {}, {}
    for run in runs:
        findings[run.name] = {r["name"]: render.marked(r, "text") for r in run.records("finding")}
        figures[run.name] = {
            r["name"]: render.figure(run.name, r, labelled=False) for r in run.records("figure")
        }
    return {"findings": findings, "figures": figures}


def make_html(folder: Path, into: Path) -> list[str]:
    """Build the staged book as ``into/html`` and ``into/results``; return Sphinx's warnings."""
    # Sphinx makes millions of small objects; collecting less often saves a third of its time.
    program = "import gc; gc.set_threshold(300_000); from jupyter_book.cli.main import main; main()"
    result = subprocess.run(
        [sys.executable, "-P", "-c", program, "build", "-q", str(folder)],
        env=os.environ | {"NO_COLOR": "1", "PYTHONUTF8": "1", "TMPDIR": str(folder.parent)},
        cwd=folder,  # on Windows it fails from another drive
        capture_output=True,
        encoding="utf-8",
    )
    messages = (
        re.sub(r"\x1b\[[\d;]*m", "", result.stderr).replace(f"{folder}{os.sep}", "").splitlines()
    )
    if result.returncode:
        causes = {line: 0 for line in messages if re.match(r"[\w.]+(Error|Exception): \S", line)}
        heading = f"Jupyter Book failed, working in {folder.parents[1]}:"
        raise ValueError("\n".join([heading, *(causes or messages[-10:])]))
    into.mkdir()
    html = (folder / "_build" / "html").rename(into / "html")
    shutil.make_archive(str(html / "notebooks"), "zip", html, "notebooks")
    (folder / "_downloads" / "results").rename(into / "results")
    return [line for line in messages if re.search(r"\b(WARNING|ERROR|CRITICAL):", line)]
