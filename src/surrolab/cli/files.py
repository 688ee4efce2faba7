"""The files that a table's commands read, and the guards on those that they write."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from surrolab.output.files import check_writable
from surrolab.output.markup import listed

if TYPE_CHECKING:
    import pandas as pd

    from surrolab.campaign import Campaign

ELSEWHERE = "Choose another name."
REPORT_FOOTER = b"<footer>Made by surrolab"


def load_campaign(
    tables: tuple[Path, ...],
    inputs: tuple[str, ...],
    space: Path | None,
    candidates: Path | None,
    sheet: str | None,
    decimal: str | None,
    encoding: str | None,
    **options: Any,
) -> Campaign:
    """The campaign that the options describe. Any further keyword goes to `Campaign`."""
    if not (inputs or space):
        raise click.UsageError("Name each input column with -x.")
    if not (tables or space or candidates):
        raise click.UsageError("Name a TABLE or, to start from nothing, a --space.")
    if tables and not any(options[goal] for goal in ("maximize", "minimize", "match", "limits")):
        raise click.UsageError("Name a goal with --maximize, --minimize, --match or --limit.")
    from surrolab.campaign import Campaign
    from surrolab.campaign.goals import named_in
    from surrolab.space import Space
    from surrolab.tables import read_table, read_tables
    from surrolab.tables.names import loose

    declared = Space.read(space) if space else None
    names = list(inputs or (declared.inputs if declared else ()))
    reading = {"decimal": decimal, "encoding": encoding}
    columns = [*names, *named_in(**options), *filter(None, [options["group"]])]
    known = {loose(name) for name in declared.known} if declared else ()
    columns = [name for name in columns if loose(name) not in known]
    frame = read_tables(tables, columns, sheet, **reading) if tables else None
    same = candidates and tables and candidates.samefile(tables[0])
    listed = candidates and read_table(candidates, names, sheet=sheet if same else None, **reading)
    return Campaign(frame, names, space=declared, candidates=listed, **options)


def report_writer(path: Path | None, options: Mapping[str, Any]) -> Callable[[Campaign, Any], None]:
    """Check now that ``path`` holds at most an earlier report, and give its writer."""
    if path is None:
        return lambda campaign, answer: None
    old = _old_content(path, options)
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{path.name}: end the report's name in .html.")
    if old and REPORT_FOOTER not in old:
        raise ValueError(f"{path} exists, and is not an earlier report. {ELSEWHERE}")
    from surrolab.report import write_report

    title = listed([table.name for table in options["tables"]] or ["a new campaign"])
    return partial(write_report, path=path, title=title)


def sheet_writer(
    path: Path | None, campaign: Campaign, options: Mapping[str, Any]
) -> Callable[[pd.DataFrame], None]:
    """Check now that ``path`` may be replaced, and give the function that writes a sheet there."""
    from surrolab.campaign.sheets import is_untouched
    from surrolab.tables.writing import check_format, write_table

    if path is None:
        return lambda sheet: None
    old, table = _old_content(path, options), campaign.table
    check_format(path)
    if old and not is_untouched(path, campaign):
        raise ValueError(f"{path} exists, and holds more than untried proposals. {ELSEWHERE}")

    def check() -> None:
        if _old_content(path, options) != old:
            raise ValueError(f"{path} was changed meanwhile, and is left alone. {ELSEWHERE}")

    def write(sheet: pd.DataFrame) -> None:
        first = list(table) if options["tables"] else []  # so that its rows can be pasted back
        columns = first + [name for name in sheet if name not in first]
        write_table(sheet.reindex(columns=columns), path, table, check)

    return write


def _old_content(path: Path, options: Mapping[str, Any]) -> bytes:
    sources = [*options["tables"], *filter(None, [options["space"], options["candidates"]])]
    if path.exists() and any(map(path.samefile, sources)):
        raise ValueError(f"{path} is an input, and is never overwritten. {ELSEWHERE}")
    if not path.parent.is_dir():
        raise ValueError(f"The folder {path.parent} does not exist.")
    check_writable(path)
    return path.read_bytes() if path.exists() else b""
