"""What gathers every chapter: the sections that pages include from ``generated/``, the record of
the build in ``results/record.json``, and its summary.
"""

import platform
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import metadata
from itertools import chain
from typing import Any

from surrolab.book import exercises, render
from surrolab.book.cache import checksum
from surrolab.book.kit import download_link
from surrolab.book.render import show_value
from surrolab.book.runs import Record, Run
from surrolab.output.markup import badge, fenced, literal, pipe_table, reference

NUMERICAL = ["surrolab", "numpy", "scipy", "pandas", "scikit-learn", "matplotlib", "seaborn"]
LIBRARIES = [*NUMERICAL, "jupytext", "papermill", "jupyter-book", "sphinx"]


def sections(runs: Sequence[Run]) -> dict[str, str]:
    blocks = {
        "tally": _tally(runs),
        "published": _published(runs),
        "parameters": _parameters(runs),
        "provenance": _provenance(runs),
        "downloads": _downloads(runs),
        "exercises": _exercises(runs),
    }
    return {name: "\n\n".join(parts) + "\n" for name, parts in blocks.items()}


def notice(runs: Sequence[Run]) -> str:
    """A warning for the front page, unless the book ran with its defaults on measured data."""
    lines = []
    # A simulated chapter that offers no finding is an invented example by design, and no stand-in.
    if simulated := [_link(run) for run in runs if run.simulated and run.records("finding")]:
        lines.append(f"Simulated data stand in for measurements in: {'; '.join(simulated)}.")
    if changed := [_link(run) for run in runs if run.job.changed]:
        which = "every chapter" if len(changed) == len(runs) else "; ".join(changed)
        lines.append(f"Parameters differ from their defaults in: {which}.")
    options = {"class": "warning"}
    return fenced("{admonition} About this copy", "\n\n".join(lines), options) if lines else ""


def _link(run: Run) -> str:
    return f"{{doc}}`{run.name}`"


def _tally(runs: Sequence[Run]) -> Iterator[str]:
    """The picture of what held: a tile for each conclusion, then for each published figure."""
    tables = [(run, table) for run in runs for table in run.records("published")]
    sources = [_tiles(run, t["source"], t["verdicts"]) for run, t in tables if "source" in t]
    figures = []
    for run in runs:
        own = [t["verdicts"] for r, t in tables if r is run and "source" not in t]
        if verdicts := sorted(chain(*own)):
            figures.append(_tiles(run, literal(run.job.chapter.title), verdicts))
    for kind, rows in {"conclusions": sources, "figures": figures}.items():
        if rows:
            yield fenced(f"{{div}} tally {kind}", "\n\n".join([f"**Published {kind}**", *rows]))


def _tiles(run: Run, title: str, verdicts: list[str]) -> str:
    tiles = "".join(badge(verdict, short=True) for verdict in verdicts)
    counts = ", ".join(f"{verdict}: {n}" for verdict, n in Counter(verdicts).most_common())
    link = f"{{ref}}`{title} <published-{run.name}>`"
    return f'{link} <span class="tiles" aria-hidden="true">{tiles}</span> *{counts}*'


def _published(runs: Sequence[Run]) -> Iterator[str]:
    for run in filter(lambda run: run.records("published"), runs):
        yield f"(published-{run.name})=\n## {run.job.chapter.title}"
        if run.job.changed:
            names = ", ".join(f"`{name}`" for name in run.job.changed)
            yield (
                f"**This run of {_link(run)} departs from the defaults** in {names}, "
                "so a difference may be due to that."
            )
        else:
            yield f"From {_link(run)}, run with its default parameters."
        for table in sorted(run.records("published"), key=lambda table: "source" not in table):
            yield render.table(run.name, table, labelled=False)


def _parameters(runs: Sequence[Run]) -> Iterator[str]:
    for run in runs:
        rows = []
        for name, parameter in run.job.chapter.parameters.items():
            rules = literal(parameter.allowed)
            if parameter.quick is not None:
                rules += f"; {show_value(parameter.quick)} with `--quick`"
            meaning = f"{literal(parameter.meaning)} *({rules})*"
            rows.append([f"`{name}`", show_value(parameter.default), meaning])
        notebook = download_link(f"notebooks/{run.name}.ipynb", f"{run.name}.ipynb")
        yield f"### {literal(run.name)}"
        yield f"{_link(run)}. Notebook: {notebook}"
        yield fenced("{div} parameters", pipe_table(["Parameter", "Default", "Meaning"], rows))


def _provenance(runs: Sequence[Run]) -> Iterator[str]:
    yield "## Parameters"
    for run in runs:
        changes = [f"`{n}` = {show_value(run.job.public_values[n])}" for n in run.job.changed]
        files = [literal(file["file"]) for file in data_files(run)]
        files += ["**simulated**"] * bool(run.simulated)
        parameters = f"Changed: {', '.join(changes)}." if changes else "Default parameters."
        yield f"{_link(run)}\n: {parameters}" + f" Data: {', '.join(files)}." * bool(files)
    read = {file["sha256"]: file for run in runs for file in data_files(run)}
    yield "## Data files" + "\n\nNone was read." * (not read)
    for file in read.values():
        description = literal(file["description"].rstrip("."))
        yield f"{literal(file['file'])}\n: {description}. SHA-256: `{file['sha256']}`"
    yield "## Versions"
    yield pipe_table(["Program", "Version"], versions().items())
    yield "## Conclusions checked"
    yield "Each chapter tests its main conclusions against the numbers that it has just computed."
    for run in runs:
        rows = [
            [
                literal(claim["statement"]),
                "holds" if claim["holds"] else "**does not hold**",
                reference(claim["see"]) if claim["see"] else "",
            ]
            for claim in run.records("claim")
        ]
        if rows:
            yield pipe_table([_link(run), "In this run", "Evidence"], rows)


def _downloads(runs: Sequence[Run]) -> Iterator[str]:
    for run in runs:
        items = [
            download_link(render.table_path(run.name, table), f"{table['name']}.csv")
            + " (simulated)" * table["simulated"]
            for table in run.records(*render.TABLES)
        ]
        if items:
            yield f"{_link(run)}\n: {', '.join(items)}"


def _exercises(runs: Sequence[Run]) -> Iterator[str]:
    for run in runs:
        cells = filter(exercises.opens_exercise, run.notebook.cells)
        items = [
            f"{{numref}}`%s <ex-{run.name}-{number}>` {exercises.title(cell)}"
            for number, cell in enumerate(cells, 1)
        ]
        if items:
            yield f"{_link(run)}\n: {'<br>'.join(items)}"


def versions() -> dict[str, str]:
    return {"Python": platform.python_version()} | {n: metadata.version(n) for n in LIBRARIES}


def data_files(run: Run) -> list[Record]:
    """The files that the chapter declared and those that its parameters name, each once."""
    named = [
        {"file": path.name, "sha256": checksum(path), "description": f"The parameter {name}"}
        for name, path in run.job.files.items()
    ]
    declared = _fields(run, "data", "file", "sha256", "description")
    return list({file["sha256"]: file for file in named + declared}.values())


def book_record(runs: Sequence[Run], edition: str) -> dict[str, Any]:
    chapters = {
        run.name: {
            "parameters": run.job.public_values,
            "changed": list(run.job.changed),
            "simulated": run.simulated,
            "data": data_files(run),
            "findings": {finding["name"]: finding["text"] for finding in run.records("finding")},
            "claims": _fields(run, "claim", "statement", "holds", "see", "full"),
        }
        for run in runs
    }
    return {"edition": edition, "versions": versions(), "chapters": chapters}


def summary(run: Run) -> Iterator[str]:
    """What the person who built the book should know about a chapter."""
    if run.simulated:
        yield f"{run.name}: ran on simulated data. {run.simulated}"
    for claim in run.records("claim"):
        if not claim["holds"] and not (claim["full"] and (run.job.changed or run.simulated)):
            yield f"{run.name}: not borne out by this run: {claim['statement']}"
    for cell in run.notebook.cells:
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr" and output.text.strip():
                yield f"{run.name}: {cell.id} warned: {output.text.strip().splitlines()[0]}"


def _fields(run: Run, kind: str, *names: str) -> list[Record]:
    return [{name: record[name] for name in names} for record in run.records(kind)]
