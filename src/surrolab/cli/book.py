"""The commands that make the book: ``build``, ``params`` and ``copy``."""

import json
import os
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import click

from surrolab.cli.options import FILE, FOLDER, source_option


@click.command()
@click.argument("chapters", nargs=-1, metavar="[CHAPTER]...")
@click.option(
    "-p",
    "--parameter",
    "pairs",
    multiple=True,
    metavar="NAME=VALUE",
    help="Set a parameter in every chosen chapter that has it; CHAPTER.NAME sets it in one.",
)
@click.option("-f", "--file", type=FILE, help="Read parameters from a YAML file.")
@click.option("--quick", is_flag=True, help="Use fewer seeds and smaller grids.")
@click.option(
    "--out",
    type=FOLDER,
    help="Where to put the book.  [default: _build; with --alone, _build/preview]",
)
@click.option(
    "--edition",
    type=click.Choice(["default", "student", "instructor"]),
    default="default",
    help="Solutions are folded by default, absent for students and open for instructors.",
)
@click.option("--pdf", is_flag=True, help="Also print the book as book.pdf.")
@click.option("--alone", is_flag=True, help="Preview the named chapters without the rest.")
@click.option(
    "-j",
    "--jobs",
    "workers",
    type=click.IntRange(min=1),
    default=os.cpu_count() or 1,
    help="Chapters to run at once.  [default: one a core]",
)
@source_option
def build(pairs: tuple[str, ...], file: Path | None, out: Path | None, **options: Any) -> None:
    """Run the chapters and build the book.

    Parameters apply to the chapters that you name, or to all if you name none. A chapter runs
    only if the cache has no result for its present code, data and parameters.
    """
    from surrolab.book.build import Request, build_book
    from surrolab.book.settings import read_settings

    if options["alone"] and not options["chapters"]:
        raise click.UsageError("--alone needs the name of a chapter.")
    out = out or Path("_build/preview" if options["alone"] else "_build")
    request = Request(out=out, settings=read_settings(file, pairs), **options)
    click.echo(f"Open {build_book(request, find_data).resolve()}")


def find_data() -> tuple[dict[str, str], dict[str, str]]:
    """Fetch the measured files side by side: the paths of those found, and why the rest are not."""
    from surrolab.datasets import REGISTRY, Unavailable, locate

    found, missing = {}, {}
    with ThreadPoolExecutor() as pool:
        fetches = {name: pool.submit(locate, name) for name in REGISTRY}
        if wait(fetches.values(), timeout=2).not_done:
            click.echo("Downloading the measured data; SURROLAB_OFFLINE=1 builds without them.")
        for name, fetch in fetches.items():
            try:
                found[name] = str(fetch.result().resolve())
            except Unavailable as error:
                missing[name] = str(error)
    return found, missing


@click.command()
@click.argument("chapters", nargs=-1, metavar="[CHAPTER]...")
@source_option
def params(chapters: tuple[str, ...], source: Path) -> None:
    """List the chapters' parameters, with defaults and meanings.

    The list is YAML: save it, edit it, and give it to `surrolab build -f`.
    """
    from surrolab.book.sources import chapter_names, read_chapter

    names = chapter_names(source, among=chapters)
    for name in chapters or names:
        click.secho(f"{name}:", bold=True)
        for parameter in read_chapter(source, name).parameters.values():
            rules = parameter.allowed
            if parameter.quick is not None:
                rules += f"; {json.dumps(parameter.quick)} with --quick"
            comment = f"{parameter.meaning} ({rules})"
            click.secho(click.wrap_text(comment, 88, "  # ", "  # "), dim=True)
            click.echo(f"  {parameter.name}: {json.dumps(parameter.default, ensure_ascii=False)}")
        click.echo()


@click.command()
@click.argument("folder", type=FOLDER)
def copy(folder: Path) -> None:
    """Copy the chapters and pages into FOLDER, for editing. Nothing is overwritten."""
    from surrolab.book.sources import copy_sources

    copy_sources(folder)
    click.echo(f"The chapters are in {folder / 'notebooks'}. Run `surrolab build` in {folder}.")
