"""The build, from the sources to the finished folder."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from surrolab.book import exercises, overview, pdf
from surrolab.book.cache import Cache, checksums, digest, environment
from surrolab.book.display import say
from surrolab.book.output_folder import INDEX, OutputFolder, reserved
from surrolab.book.runs import Job, Run
from surrolab.book.settings import choose_values, renamed
from surrolab.book.sources import Chapter, chapter_names, read_chapter, read_mapping
from surrolab.book.stage import make_html, stage

Data = tuple[dict[str, str], dict[str, str]]  # the measured files found; why others are missing


@dataclass(frozen=True)
class Request:
    """What to build: the arguments of ``surrolab build``."""

    source: Path
    out: Path
    chapters: Sequence[str]
    settings: Sequence[tuple[str, Any]]
    quick: bool
    edition: str
    alone: bool
    pdf: bool
    workers: int


def build_book(request: Request, find_data: Callable[[], Data]) -> Path:
    """Build the book and return the file to open."""
    names = chapter_names(request.source, among=request.chapters)
    chosen = [name for name in names if name in (request.chapters or names)]
    chapters = {n: read_chapter(request.source, n) for n in (chosen if request.alone else names)}
    config = read_mapping(request.source / "_config.yml")
    former = config.get("former_parameters") or {}
    settings = renamed(request.settings, former, say)
    values = choose_values([chapters[name] for name in chosen], settings, request.quick)
    for chapter in chapters.values():
        exercises.check_marks(chapter)
    if request.pdf:
        with pdf.chromium():
            pass  # a missing browser is reported before the chapters run, not after

    with reserved(request.out) as output:
        last = [(f"{c}.{n}", v) for c in output.values for n, v in output.values[c].items()]
        last = renamed(last, former, lambda note: None)
        options = {
            name: [Job(chapter, values[name])]
            if name in chosen
            else _stand_ins(chapter, last if name in output.values else None, request.quick)
            for name, chapter in chapters.items()
        }
        usual = {} if request.quick else config.get("seconds", {})
        runs = _runs(options, find_data(), request.workers, usual)
        notes = _publish(runs, request, output)
    for note in [*notes, *(line for run in runs for line in overview.summary(run))]:
        say(note)
    return request.out / ("book.pdf" if request.pdf else INDEX)


def _stand_ins(chapter: Chapter, last: list[tuple[str, Any]] | None, quick: bool) -> list[Job]:
    """Runs that will do for a chapter that was not named, the most fitting first."""
    if last is not None:
        own = [setting for setting in last if setting[0].startswith(f"{chapter.name}.")]
        with suppress(ValueError, FileNotFoundError):  # a value or a file is no longer valid
            return [Job(chapter, choose_values([chapter], own, False)[chapter.name])]
    return [Job(chapter, choose_values([chapter], [], q)[chapter.name]) for q in (quick, not quick)]


def _runs(options: dict[str, list[Job]], data: Data, workers: int, usual: dict) -> list[Run]:
    """For each chapter, the first of its options that is cached, or else a new run of the first."""
    cache, runs = Cache(data), dict[str, Run]()
    for name, jobs in options.items():
        if run := next(filter(None, map(cache.load, jobs)), None):
            runs[name] = run
            say(f"{name}: from the cache")
    keys = {name: cache.key(jobs[0]) for name, jobs in options.items() if name not in runs}

    def keep(run: Run) -> None:
        cache.store(run, keys[run.name])
        runs[run.name] = run

    if keys:
        from surrolab.book.execute import execute_all  # papermill is slow to import

        execute_all([options[name][0] for name in keys], workers, usual, data[1], keep)
    return [runs[name] for name in options]


def _publish(runs: list[Run], request: Request, output: OutputFolder) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="surrolab-") as scratch:
        staged, book = Path(scratch).resolve() / "stage", Path(scratch) / "book"
        pages = stage(request.source, runs, staged, request.edition, request.alone)
        values = {run.name: run.job.changed for run in runs}
        machinery = checksums(Path(__file__).parent, skip=["source"])
        stamp = digest(checksums(staged), environment(), machinery, values, request.pdf)
        if output.holds(stamp):
            return ["The book is up to date."]
        say("Making the pages")
        warnings = make_html(staged, book)
        if warnings and not request.alone:
            raise ValueError("\n".join(["The pages have faults:", *warnings]))
        if request.pdf:
            say("Printing the pages")
            solutions = request.edition == "instructor"
            pdf.print_book(book / "html", pages, book / "book.pdf", solutions=solutions)
        # A preview with warnings is never up to date, so that they are shown each time.
        return warnings + output.receive(book, "" if warnings else stamp, values)
