"""The lecturer's commands: ``mark`` and ``capstone``."""

from pathlib import Path

import click

from surrolab.cli.options import EXISTING_FOLDER, FILE, FOLDER, source_option
from surrolab.output.files import check_writable, write_file

POSITIVE = click.IntRange(min=1)


@click.command()
@click.argument("folder", type=EXISTING_FOLDER)
@click.option("--out", type=Path, required=True, help="A new CSV or xlsx file for the table.")
@click.option("--run", is_flag=True, help="Run each answer on fresh inputs. This is no sandbox.")
@click.option("--seconds", type=POSITIVE, default=5, help="CPU time for an answer.  [default: 5]")
@click.option("--megabytes", type=POSITIVE, default=1000, help="Memory for one.  [default: 1000]")
@source_option
def mark(folder: Path, out: Path, run: bool, seconds: int, megabytes: int, source: Path) -> None:
    """Gather the answers in a FOLDER of handed-in notebooks.

    This writes a table, and a page beside it. Without --run no student's code is run, and the
    results are those that their notebooks show.
    """
    import pandas as pd

    from surrolab import marking
    from surrolab.marking.recheck import recheck
    from surrolab.tables.writing import check_format, write_table

    check_format(out)
    _check_new(out, page := out.with_suffix(".html"))
    answers, left_out = marking.collect(folder, source)
    if run:
        recheck(answers, seconds, megabytes)
    table = marking.table(answers, run)
    write_table(table, out)
    write_file(page, marking.overview(answers, run))
    for line in left_out:
        click.echo(f"Left out: {line}")
    click.echo(pd.crosstab(table["exercise"], table["result"]).to_string())
    click.echo(
        "Each answer was checked again, on fresh inputs."
        if run
        else "No code was run: these results are the students' own. --run checks them again."
    )
    click.echo(f"Students: {len({answer.student for answer in answers})}. Wrote {out} and {page}")


@click.group()
def capstone() -> None:
    """Give each student a simulated laboratory, and score their work."""


@capstone.command()
@click.argument("course", type=FOLDER)
@click.argument("class_list", type=FILE)
@click.option("--column", default="student", show_default=True, help="The column of identifiers.")
@click.option(
    "--target",
    type=click.Choice(["blend", "chitin", "protein", "fcr"]),
    help="The full laboratory, or one dose of one by-product for this outcome.  [default: blend]",
)
@click.option("--budget", type=click.IntRange(1), help="Batches.  [default: 48; for a dose, 24]")
@click.option("--rounds", type=click.IntRange(min=1), help="Rounds a student.  [default: 4]")
@click.option("--secret", help="Seeds the laboratories; keep it hard to guess.  [default: random]")
def assign(course: Path, class_list: Path, column: str, **settings: str | int | None) -> None:
    """Write every student's assignment.

    COURSE is a new folder. Run this again with a longer CLASS_LIST to add late students.
    """
    from surrolab.capstone import Course
    from surrolab.capstone.sheets import read_class

    students = Course.assign(course, read_class(class_list, column), **settings).students
    click.echo(f"Students: {len(students)}. Give each their own folder from {course / 'handouts'}.")
    click.echo(f"Keep {course / 'course.yml'} private, and keep a copy: it holds the secret.")


@capstone.command()
@click.argument("course", type=EXISTING_FOLDER)
@click.argument("inbox", type=EXISTING_FOLDER)
@click.option("--dry-run", is_flag=True, help="Say what would be reared, and change nothing.")
def answer(course: Path, inbox: Path, dry_run: bool) -> None:
    """Answer a round of requests.

    INBOX holds each student's sheet, or folder, named after them. Running this twice does no harm.
    """
    from surrolab.capstone import Course, answer

    refused = 0
    for reply in answer(Course.load(course), inbox, dry_run):
        click.echo(f"{reply.name}: {'REFUSED: ' * reply.refused}{reply.text}")
        refused += reply.refused
    done = f"The sheets to return are in {course / 'handouts'}."
    click.echo("This was a dry run: nothing has changed." if dry_run else done)
    if refused:
        raise click.ClickException(f"Refused: {refused}. Correct the sheets and run this again.")


@capstone.command()
@click.argument("course", type=EXISTING_FOLDER)
@click.argument("choices", type=FILE)
@click.option("--out", type=Path, help="A new CSV or xlsx file.")
def score(course: Path, choices: Path, out: Path | None) -> None:
    """Score the final choices.

    CHOICES is a table with the column student, and a column for each input.
    """
    from surrolab.capstone import Course, score
    from surrolab.tables import write_table

    if out:
        _check_new(out)
    scores = score(Course.load(course), choices)
    if out:
        write_table(scores, out)
    click.echo(scores.to_string(index=False, na_rep="", float_format="{:g}".format))


def _check_new(*paths: Path) -> None:
    for path in paths:
        if path.exists():  # it may hold the lecturer's own marks by now
            raise FileExistsError(f"{path} exists. Give --out a new name.")
        check_writable(path)
