"""The commands on a table of experiments: ``validate``, ``suggest`` and ``conclude``."""

from __future__ import annotations

import json
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from surrolab.cli.files import load_campaign, report_writer, sheet_writer
from surrolab.cli.options import CAMPAIGN, TABLE, having

if TYPE_CHECKING:
    import pandas as pd

    from surrolab.campaign import Campaign
    from surrolab.tables.names import Names

File = Path | None


@click.command()
@having(TABLE)
@click.option("--target", "targets", metavar="COLUMN", required=True, multiple=True,
              help="An outcome to predict.")  # fmt: skip
@click.option("--folds", type=click.IntRange(2), help="By default one a group, or 5 to 10 if many.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object, or a list of several.")
def validate(tables: tuple, inputs: tuple, targets: tuple, as_json: bool, **options: Any) -> None:
    """Test how well a model predicts a table of experiments.

    Each setting is predicted by a model that has seen none of its replicates, and the error is
    compared with that of the plain average. To hold out whole blocks, name them as --group too.

    \b
    surrolab validate runs.xlsx -x flour -x water --target volume
    """
    if not (tables and inputs):
        raise click.UsageError("Name a TABLE, and each input column with -x.")
    from surrolab.tables import read_tables
    from surrolab.tables.names import loose
    from surrolab.validation import validate

    reading = {name: options.pop(name) for name in ("sheet", "decimal", "encoding")}
    frame = read_tables(tables, [*inputs, *targets, *filter(None, [options["group"]])], **reading)
    errors, checks = options.pop("error"), []
    if len(targets) > 1 and not all("=" in error for error in errors):
        raise click.UsageError('With several targets, write --error "OUTCOME=COLUMN".')
    for target in targets:
        own = [e for e in errors if len(targets) == 1 or loose(e).startswith(f"{loose(target)}=")]
        checks.append(validate(frame, inputs, target, error=own, **options))
    scores = [check.scores for check in checks]
    text = json.dumps(scores if len(scores) > 1 else scores[0], indent=2)
    say(text if as_json else "\n\n".join(check.message for check in checks))


@click.command()
@having(CAMPAIGN)
@click.option("--batch", type=int, help="How many settings.  [default: 1; 2d + 2 to start]")
@click.option("--replicates", type=int, default=1, help="How many runs of each setting.")
@click.option("--repeat", is_flag=True, help="Allow settings that have been measured already.")
@click.option("--shortlist", type=int, metavar="K", help="Aim to beat the K-th best setting.")
def suggest(batch: int | None, out: File, report: File, **options: Any) -> None:
    """Propose the next experiments from a table, or the first ones.

    A TABLE is CSV, TSV or xlsx. An empty result is pending, and the word "failed" is a failed run.
    Without --space or --candidates, proposals keep to the ranges and levels in the table. Fill in
    the sheet from --out, then paste it into your table or name it as a second TABLE.

    \b
    surrolab suggest --space space.yml --maximize volume --replicates 3 --out first.xlsx
    surrolab suggest runs.xlsx -x flour -x water --maximize volume --batch 3 --out next.xlsx
    """
    report_on, campaign = report_writer(report, options), load_campaign(**options)
    write = sheet_writer(out, campaign, options)
    try:
        write(sheet := campaign.propose(batch))
        report_on(campaign, sheet)
    except ValueError:  # how the table was read may explain it
        say("\n".join([campaign.data.summary(), *campaign.data.notes]))
        raise
    say("\n".join(_account(campaign, sheet)))
    for path in filter(None, [out, report]):
        say(f"Wrote {path}")


@click.command()
@having(CAMPAIGN)
@click.option("--tolerance", metavar='"COLUMN=VALUE"', multiple=True,
              help="The least gain that matters.  [default: about the noise]")  # fmt: skip
@click.option("--batch", type=int, help="The size of another round.  [default: as the last]")
@click.option("--json", "as_json", is_flag=True, help="Print the answers as one JSON object.")
def conclude(
    tolerance: Names, batch: int | None, as_json: bool, out: File, report: File, **options: Any
) -> None:
    """Say what to adopt from a table, and whether to go on.

    Give it the tables, inputs and goals that you gave to suggest. It also says which inputs matter,
    and how to confirm the choice; --out writes those runs.

    \b
    surrolab conclude runs.xlsx -x flour -x water --maximize volume --report answer.html
    """
    from surrolab.campaign import Conclusion

    report_on, campaign = report_writer(report, options), load_campaign(**options)
    write, conclusion = sheet_writer(out, campaign, options), Conclusion(campaign, tolerance, batch)
    if out:
        write(conclusion.sheet())
    report_on(campaign, conclusion)
    say(conclusion.to_json() if as_json else str(conclusion))
    for path in () if as_json else filter(None, [out, report]):
        say(f"Wrote {path}")


def _account(campaign: Campaign, sheet: pd.DataFrame) -> list[str]:
    from surrolab.campaign.sheets import PROPOSAL, distinct
    from surrolab.campaign.wording import LEGEND, readable, verdicts

    goals, settings = campaign.goals, distinct(sheet)
    lines = [campaign.data.summary()] * len(campaign.data.X[:1]) + campaign.notes
    lines += [f"Goal: {goals}." if goals.outcomes else "Add a column for each result to the sheet."]
    lines += [f"Choosing from {campaign.domain}."]
    if len(front := campaign.front()):
        titles = ["Likeliest to keep the limits so far", "Best so far, by the model's estimate"]
        title = titles[len(goals.targets)] if len(goals.targets) < 2 else "Pareto front so far"
        lines += [f"\n{title}:", laid_out(readable(campaign.shown(front)))]
    title = "Run next"
    if PROPOSAL in sheet:
        title += f", in round {campaign.round} (runs: {len(sheet)})"
    lines += [f"\n{title}:", laid_out(readable(settings, len(goals.targets))), ""]
    return lines + [*verdicts(campaign), click.wrap_text(LEGEND, 100)] * bool(campaign.models)


def say(text: str) -> None:
    """Print, with an escape for any character that the output's encoding lacks."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding))


def laid_out(table: pd.DataFrame) -> str:
    """A setting to a row or, if that is too wide for the terminal and this is not, to a column."""
    table = table.set_axis(range(1, len(table) + 1))
    layouts = table.to_string(), table.T.to_string()
    room = shutil.get_terminal_size((120, 24)).columns
    return min(layouts, key=lambda text: len(text.partition("\n")[0]) > room)
