"""Turn an executed chapter into one page of MyST Markdown."""

import ast
import json
import re

from nbformat import NotebookNode

from surrolab.book import exercises, kit
from surrolab.book.runs import Job, Record, Run, record_of, records
from surrolab.book.sources import tags
from surrolab.book.statements import page_call, rewritten
from surrolab.output.markup import fenced, literal, pipe_table, simulated_text

TABLES = ("table", "download", "published")
SIMULATED = "**Simulated data.** "


def render_chapter(run: Run, edition: str, set_up_page: bool) -> str:
    help_link, blocks = " ({doc}`set-up <setup>`)" * set_up_page, []
    where = (
        f"Work on these in {kit.links(f'{run.name}_exercises')}, which checks your code"
        f"{help_link}. To change a parameter, use the whole chapter: {kit.links(run.name)}."
    )
    for part in exercises.parts(run.name, run.notebook.cells):
        if isinstance(part, exercises.Exercise):
            blocks += [where] * part.name.endswith("-1") + [_exercise(run, part, edition)]
        elif "parameters" in tags(part):
            blocks.append(_parameters(run.job, edition, help_link))
        else:
            blocks += _cell(run, part)
    text = "\n\n".join(blocks) + "\n"
    if not run.simulated:
        return text
    options = {"class": "warning simulated"}
    return below_title(text, fenced("{admonition} Simulated data", literal(run.simulated), options))


def below_title(page: str, block: str) -> str:
    return re.sub(r"(?m)^# .*\n", lambda title: f"{title[0]}\n{block}\n\n", page, count=1)


def show_value(value: object) -> str:
    """A parameter's value as it would be written in a YAML file."""
    return literal(json.dumps(value, ensure_ascii=False))


def folded(title: str, body: str, kind: str, *, is_open: bool = False) -> str:
    start = f'<details class="{kind}"{" open" * is_open}><summary>{title}</summary>'
    return f"{start}\n\n{body}\n\n</details>"


def _parameters(job: Job, edition: str, help_link: str) -> str:
    rows = []
    for name, parameter in job.chapter.parameters.items():
        value = show_value(job.public_values[name])
        if name in job.changed:
            value = f"**{value}** (default {show_value(parameter.default)})"
        rows.append([f"`{name}`", value, literal(parameter.meaning)])
    name = job.chapter.name
    command = f"run `surrolab build {name} -p NAME=VALUE`, or " * (edition != "student")
    body = pipe_table(["Parameter", "Value", "Meaning"], rows)
    body += f"\n\nTo change one, {command}open {kit.links(name)} in Jupyter{help_link}."
    state = f"{len(job.changed)} changed from the defaults" if job.changed else "the defaults"
    return folded(f"Parameters of this run: {state}", body, "parameters")


def _cell(run: Run, cell: NotebookNode) -> list[str]:
    if "remove-cell" in tags(cell) or cell.cell_type == "raw":
        return []
    if cell.cell_type == "markdown":
        return [cell.source]
    outputs = [] if "remove-output" in tags(cell) else render_outputs(run, cell)
    code = rewritten(exercises.solved(cell.source), _without_reporting)
    if not code or "remove-input" in tags(cell):
        return outputs
    block = fenced("python", code)
    draws = bool(records([cell], "figure"))
    if "hide-input" in tags(cell) or (draws and "show-input" not in tags(cell)):
        block = folded("Plotting code" if draws else "Code", block, "code")
    return [block, *outputs]


def _exercise(run: Run, exercise: exercises.Exercise, edition: str) -> str:
    """The question, with blanks; then everything that answers it, in one fold."""
    heading, *cells = exercise.cells
    question, answer = [heading.source.partition("\n")[2]], []
    for cell in cells:
        if "solution" in tags(cell):
            answer += _cell(run, cell)
        elif exercises.has_blank(cell) or exercises.BLANK in cell.source:
            question.append(fenced("python", exercises.blanked(cell.source)))
            answer += _cell(run, cell)
        elif exercises.has_check(cell):
            answer += render_outputs(run, cell)
        elif answer and cell.cell_type == "code":  # its output depends on the answer
            question.append(fenced("python", cell.source))
            answer += render_outputs(run, cell)
        else:
            question += _cell(run, cell)
    if answer and edition != "student":
        is_open = edition == "instructor"
        question.append(folded("Solution", "\n\n".join(answer), "solution", is_open=is_open))
    options = {"label": f"ex-{exercise.name}"}
    return fenced(f"{{exercise}} {exercises.title(heading)}", "\n\n".join(question), options)


def _without_reporting(node: ast.stmt) -> str | None:
    """Drop a statement that only calls ``page``: the reader sees its result instead."""
    call = page_call(ast.Expr(node.value) if isinstance(node, ast.Assign) else node)
    return "" if call and (call[0] == "claim" or isinstance(node, ast.Expr)) else None


def figure_path(chapter: str, record: Record) -> str:
    return f"figures/{chapter}-{record['name']}.{record['format']}"


def table_path(chapter: str, record: Record) -> str:
    return f"results/{chapter}/{record['name']}.csv"


def marked(record: Record, field: str) -> str:
    return SIMULATED * record["simulated"] + record[field]


def figure(chapter: str, record: Record, *, labelled: bool = True) -> str:
    options = {"alt": json.dumps(record["alt"], ensure_ascii=False), "figclass": "result"}
    body = marked(record, "caption")
    if labelled:
        options["name"] = f"fig-{chapter}-{record['name']}"
    else:
        options["figclass"] += " quoted"
        body += f" From {{doc}}`{chapter}`."
    if "width" in record:  # Sphinx then links the image to its full-sized self
        options["width"] = record["width"]
    if "control" in record:
        body += "\n\n" + fenced("{raw} html", record["control"])
    return fenced(f"{{figure}} {figure_path(chapter, record)}", body, options)


def table(chapter: str, record: Record, *, labelled: bool = True) -> str:
    title = marked(record, "caption")
    link = kit.download_link(table_path(chapter, record), f"{record['name']}.csv")
    if not record["text"]:
        return f"{link} {title}"
    if not labelled:
        return f"{title} {link}\n\n{record['text']}"
    options = {"name": f"tab-{chapter}-{record['name']}"}
    return fenced(f"{{table}} {title} {link}", record["text"], options)


def render_outputs(run: Run, cell: NotebookNode) -> list[str]:
    merged: list[NotebookNode] = []
    for output in cell.get("outputs", []):
        if merged and "name" in output and merged[-1].get("name") == output.name:
            merged[-1] = NotebookNode(merged[-1], text=merged[-1].text + output.text)
        else:
            merged.append(output)
    return [text for output in merged if (text := _render(run, output))]


def _render(run: Run, output: NotebookNode) -> str:
    record = record_of(output)
    if not record:
        text = _ordinary(output)
        return simulated_text(text) if text and run.simulated else text
    if not record.get("show", True):
        return ""
    if record["kind"] == "figure":
        return figure(run.name, record)
    if record["kind"] in TABLES:
        return table(run.name, record)
    return record["text"] if record["kind"] in ("prose", "check") else ""


def _ordinary(output: NotebookNode) -> str:
    """What a cell printed or displayed without ``surrolab.page``."""
    data = output.get("data", {})
    if "image/png" in data:
        image = f'<img src="data:image/png;base64,{data["image/png"]}" alt="A plot">'
        return fenced("{raw} html", f'<figure class="result">{image}</figure>')
    if text := data.get("text/markdown") or data.get("text/latex"):
        return text
    if 'class="dataframe"' in data.get("text/html", ""):
        return fenced("{raw} html", f'<div class="frame">{data["text/html"]}</div>')
    text = re.sub(r"\x1b\[[\d;]*m", "", output.get("text") or data.get("text/plain", ""))
    kind = f"printed {output.get('name', 'value')}"
    return fenced("{code-block} text", text, {"class": kind}) if text.strip() else ""
