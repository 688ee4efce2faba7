"""Argument types and options that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _default_source() -> Path:
    from surrolab.book.sources import default_source

    return default_source()


source_option = click.option(
    "--source",
    type=EXISTING_FOLDER,
    default=_default_source,
    help="The folder with _toc.yml.  [default: this one if it has a book, else the installed book]",
)


def _many(*names: str, metavar: str = "COLUMN", help: str) -> Any:
    return click.option(*names, metavar=metavar, multiple=True, help=help)


TABLE = [
    click.argument("tables", metavar="TABLE...", type=FILE, nargs=-1),
    _many("-x", "--input", "inputs", help="An input column. Give it once for each input."),
    _many("--categorical", help="An input whose numbers are only labels."),
    click.option("--block", metavar="COLUMN", callback=lambda _, __, v: v != "none" and v,
                 help="Rounds, days or trials, each with an offset; or none.  [default: round]"),
    _many("--error", help='A column of standard errors, or "OUTCOME=COLUMN".'),
    click.option("--group", metavar="COLUMN", help="Rows that validation holds out together."),
    click.option("--sheet", help="The workbook's sheet, if several have the named columns."),
    click.option("--decimal", type=click.Choice([".", ","]),
                 help="The decimal mark, if numbers such as 1,234 leave it in doubt."),
    click.option("--encoding", help="For text that is not UTF-8, UTF-16 or Windows-1252."),
    click.option("--seed", type=click.IntRange(0), default=0, help="Seed of every random choice."),
]  # fmt: skip
CAMPAIGN = [
    *TABLE[:2],
    _many("--maximize", "--maximise", help="A target to raise."),
    _many("--minimize", "--minimise", help="A target to lower."),
    _many("--match", metavar='"COLUMN=VALUE"', help="A target to bring to a value."),
    _many("--limit", "limits", metavar='"COLUMN<=VALUE"',
          help="A bound on an outcome or an input; == fixes an input. Put it in quotes."),
    _many("--bounds", metavar='"0<=COLUMN<=120"',
          help='What an outcome can possibly be, or "COLUMN=none".  [default: inferred]'),
    click.option("--space", type=FILE, help="A YAML file of ranges, levels and constraints."),
    click.option("--candidates", type=FILE, help="A table of the settings to choose from."),
    _many("--control", metavar="SETTING", help='The control, as in "additive=none, temp=30".'),
    *TABLE[2:],
    click.option("--out", type=NEW, help="Write a sheet to fill in: .csv, .tsv or .xlsx."),
    click.option("--report", type=NEW, help="Write one HTML page with the evidence."),
]  # fmt: skip


def having(options: list[Any]) -> Callable[[Any], Any]:
    """Decorate a command with all these options, in their order."""
    return lambda command: reduce(lambda inner, option: option(inner), options[::-1], command)
