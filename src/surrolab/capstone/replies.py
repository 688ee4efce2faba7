"""Answer a round of requests, and score the final choices. Students' files are only ever read."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from surrolab.capstone.course import Course, lock
from surrolab.capstone.laboratory import Setting
from surrolab.capstone.sheets import read_columns, senders, whose
from surrolab.tables.cells import readings
from surrolab.tables.names import loose

# Those that can't be read are listed too, so that their senders are told.
SHEETS = ("", ".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".zip")


class Reply(NamedTuple):
    name: str
    text: str
    refused: bool = False


class Request(NamedTuple):
    """What one sheet asks for, and a remark on any results in it that are not the laboratory's."""

    sheet: pd.DataFrame
    new: Counter[Setting]
    remark: str


def answer(course: Course, inbox: Path, dry_run: bool = False) -> Iterator[Reply]:
    """Rear the new rows of each student's sheet in ``inbox``. A refused sheet costs nothing."""
    sheets, strays = defaultdict(list), []
    for path in sorted(filter(Path.is_file, inbox.rglob("*"))):
        name = path.relative_to(inbox)
        hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in name.parts)
        if hidden or path.suffix.lower() not in SHEETS:
            continue  # such as the rest of a returned folder, or a report
        if len(students := senders(course, name)) == 1:
            sheets[students.pop()].append(name)
        else:
            why = f"could be from {' or '.join(sorted(students))}." if students else ""
            strays.append(Reply(str(name), why or "not named after a student.", refused=True))
    with nullcontext() if dry_run else lock(course.folder):
        for student in course.students:
            try:
                yield Reply(student, _answer(course, student, inbox, sheets[student], dry_run))
            except (ValueError, OSError) as error:
                yield Reply(student, str(error), refused=True)
    yield from strays


def _answer(course: Course, student: str, inbox: Path, files: list[Path], dry_run: bool) -> str:
    if not files:
        return "no sheet."
    laboratory, ledger = course.laboratory(student), course.ledger(student)
    requests = {file: _request(laboratory, ledger, inbox / file) for file in files}
    file, (sheet, new, _) = max(requests.items(), key=lambda item: item[1].new.total())
    if any(other.new and other.new != new for other in requests.values()):
        rivals = " and ".join(str(file) for file in files if requests[file].new)
        raise ValueError(f"{rivals} ask for different batches. Remove all but one.")
    settings, text = list(new.elements()), "nothing new"
    left, number = course.budget - len(ledger), ledger["round"].nunique() + 1
    if settings:
        if number > course.rounds:
            raise ValueError(f"all {course.rounds} rounds are used.")
        if len(settings) > left:
            raise ValueError(f"asks for {len(settings)} more, with {left} left in the budget.")
        results = zip(settings, laboratory.rear(settings, number), strict=True)
        added = [(number, *setting, *result) for setting, result in results]
        ledger = pd.DataFrame([*ledger.itertuples(index=False), *added], columns=ledger.columns)
        text = f"round {number} of {course.rounds}: {len(added)} {'to be ' * dry_run}reared, "
        text += f"{left - len(added)} left"
    if not dry_run:
        course.record(student, ledger, like=sheet)
    return f"{text} ({file}).{''.join(request.remark for request in requests.values())}"


def _request(laboratory: Any, ledger: pd.DataFrame, path: Path) -> Request:
    sheet, inputs = read_columns(path, laboratory.inputs), list(laboratory.inputs)
    asked = {row: _setting(laboratory, sheet, row, path.name) for row in sheet.index}
    reared = [laboratory.read(*map(str, row)) for row in ledger[inputs].itertuples(index=False)]
    filled, edited = False, set()
    for outcome in laboratory.outcomes:
        recorded = set(zip(reared, ledger[outcome], strict=True))
        for row, cell in sheet.loc[:, sheet.columns.map(loose) == outcome].stack().items():
            values = {(asked[row[0]], value) for value in readings(cell).values()}
            filled |= bool(values)
            edited |= {row[0]} if values and not values & recorded else set()
    remark = f" EDITED: {path.name}, row {', '.join(map(str, sorted(edited)))}, has a result that"
    remark = f"{remark} the laboratory did not give; the ledger stands." * bool(edited)

    wanted = Counter(asked.values())
    past = [Counter(each) for _, each in pd.Series(reared, dtype=object).groupby(ledger["round"])]
    if not filled and any(name.endswith(("proposal", " predicted")) for name in sheet):
        # `suggest` wrote it, so it has only the new rows, and says which round they are for.
        stale = set(sheet.get("round", [])) & set(map(str, range(1, len(past) + 1)))
        if stale and wanted not in past:
            raise ValueError(
                f"{path.name} proposes round {min(stale)}, which has been reared. "
                "Run suggest on the latest sheet."
            )
        return Request(sheet, Counter() if wanted in past else wanted, remark)
    for setting in Counter(reared) - wanted:
        if wanted not in [sum(past[:count], Counter()) for count in range(len(past))]:
            raise ValueError(
                f"{path.name}: an earlier batch ({', '.join(map(str, setting))}) is missing. "
                "New rows must be added to the latest sheet."
            )
    return Request(sheet, wanted - Counter(reared), remark)


def _setting(laboratory: Any, table: pd.DataFrame, row: int, file: str) -> Setting:
    try:
        return laboratory.read(*table.loc[row, list(laboratory.inputs)])
    except ValueError as error:
        raise ValueError(f"{file}, row {row}: {error}") from None


def score(course: Course, choices: Path) -> pd.DataFrame:
    """A row for each student, and for each name that is nobody's. Each has a score or a note."""
    laboratory = course.laboratory("")
    table = read_columns(choices, ["student", *laboratory.inputs])
    owners = {row: whose(course, name) for row, name in table["student"].items()}
    rows = [
        _score(course, student, table.loc[[r for r in owners if owners[r] == [student]]], choices)
        for student in course.students
    ]
    rows += [
        {"student": table["student"][row], "note": f"row {row} is not one student of the class"}
        for row in owners
        if len(owners[row]) != 1
    ]
    chosen = [*laboratory.inputs, "true_value", *["true_fcr"] * (course.target == "blend")]
    best = [*(f"best_{name}" for name in laboratory.inputs), "best_value"]
    columns = ["student", "score", *chosen, *best, "batches", "note"]
    return pd.DataFrame(rows, columns=columns).round(3)


def _score(course: Course, student: str, chosen: pd.DataFrame, path: Path) -> dict[str, Any]:
    laboratory = course.laboratory(student)
    best = laboratory.optimum()
    fields = {f"best_{name}": value for name, value in zip(laboratory.inputs, best, strict=True)}
    fields |= {"student": student, "best_value": laboratory.truth([best])[0, 0]}
    fields["batches"] = len(course.ledger(student))
    try:
        settings = {_setting(laboratory, chosen, row, path.name) for row in chosen.index}
    except ValueError as error:
        return fields | {"note": str(error)}
    if len(settings) != 1:
        return fields | {"note": f"{len(settings)} choices" if settings else "no choice"}
    (setting,) = settings
    fields |= dict(zip(["true_value", "true_fcr"], laboratory.truth([setting])[0], strict=False))
    fields |= dict(zip(laboratory.inputs, setting, strict=True))
    return fields | {"score": laboratory.score(setting), "note": ""}
