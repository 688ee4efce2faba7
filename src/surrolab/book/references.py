"""A Sphinx extension that gives the downloadable notebooks the page's numbers and citations."""

import re
from pathlib import Path
from typing import Any

import nbformat
from docutils.nodes import make_id
from pybtex.backends.plaintext import Backend
from pybtex.richtext import Text
from sphinx.application import Sphinx

from surrolab.output.markup import listed, without_myst

ROLE = re.compile(r"\{([\w:]+)\}`(?:([^`<]+?)\s*<)?([^`<>]+)>?`")
EQUATION = re.compile(r"\$\$[ \t]*\(([\w:-]+)\)")
LABELLED = re.compile(r"(\{prf:\w+\}) *(.*)\n((?::.*\n)*?):label: *(\S+)")
KINDS = {"figure": "Fig. {}", "displaymath": "({})"}


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("build-finished", _resolve_all)
    return {"parallel_read_safe": True}


def _resolve_all(app: Sphinx, error: Exception | None) -> None:
    env: Any = app.env
    names = {make_id(label): title for label, (*_, title) in env.domains["std"].labels.items()}
    names |= {make_id(page): title.astext() for page, title in env.titles.items()}
    for kinds in env.toc_fignumbers.values():
        for kind, numbers in kinds.items():
            for label, number in numbers.items():
                name = KINDS.get(kind, kind.title() + " {}").format(".".join(map(str, number)))
                names[make_id(label.removeprefix("equation-"))] = name
    for path in Path(app.outdir).glob("notebooks/*.ipynb"):
        notebook, cited = nbformat.read(path, 4), dict[str, str]()
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = _resolved(cell.source, names, env.domains.get("cite"), cited)
        if cited:
            text = "\n- ".join(["## References\n", *sorted(cited.values())])
            notebook.cells.append(nbformat.v4.new_markdown_cell(text, id="references"))
        nbformat.write(notebook, path)


def _resolved(text: str, names: dict[str, str], sources: Any, cited: dict[str, str]) -> str:
    """Plain Markdown for ``text``. The works that it cites are added to ``cited``."""

    def name(label: str) -> str:
        return names.get(make_id(label), label)

    def citation(key: str, form: str) -> str:
        if (entry := sources.bibdata.data.entries.get(key)) is None:
            return key
        people = entry.persons.get("author") or entry.persons.get("editor", [])
        authors = [_unicode(" ".join(p.prelast_names + p.last_names)) for p in people]
        who = f"{authors[0]} et al." if len(authors) > 2 else listed(authors)
        year, title = (_unicode(entry.fields.get(field, "")) for field in ("year", "title"))
        places = ["journal", "booktitle", "publisher", "school", "institution", "howpublished"]
        where = [f" *{_unicode(entry.fields[p])}*." for p in places if p in entry.fields]
        cited[key] = f"{who} ({year}). {title.rstrip('.')}.{''.join(where[:1])}"
        return form.format(who, year)

    def role(match: re.Match[str]) -> str:
        kind, words, target = match.groups()
        keys = re.sub(r"\{[^}]*\}|\s", "", target).split(",")
        if kind.startswith("cite:t"):
            return listed(citation(key, "{} ({})") for key in keys)
        if kind.startswith("cite"):
            return f"[{'; '.join(citation(key, '{}, {}') for key in keys)}]"
        if kind in ("eq", "numref", "prf:ref"):
            return (words or name(target)).replace("%s", name(target).split()[-1])
        return f"*{words or name(target)}*" if kind in ("doc", "ref") else words or target

    text = EQUATION.sub(lambda match: rf"\tag{{{name(match[1]).strip('()')}}} $$", text)
    text = LABELLED.sub(lambda m: f"{m[1]} {name(m[4])}. {m[2]}".strip() + f"\n{m[3]}:label:", text)
    text = re.sub(r"(?m)^\([\w:-]+\)=\n?", "", ROLE.sub(role, text))
    text = re.sub(r"(?m)^(\S.*)\n: ", r"**\1**: ", text)  # a definition list
    return without_myst(re.sub(r"\[([^]]+)\]\([\w-]*(\.md|#)[^)]*\)", r"*\1*", text))


def _unicode(latex: str) -> str:
    return Text.from_latex(latex).render(Backend())  # by name, each call would search every package
