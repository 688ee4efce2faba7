"""Hand-written paragraphs, with numbers from the run and conclusions that the run must bear out."""

from surrolab.output.markup import fenced, literal, reference, simulated_text
from surrolab.page.records import emit, is_simulated, markdown, one_line, tidy, with_gaps


class Claim(int):
    """A conclusion, true or false in this run. Jupyter does not echo it."""

    statement: str
    see: str | None

    def _ipython_display_(self) -> None:
        pass


def claim(statement: str, holds: object, *, see: str | None = None, full: bool = False) -> Claim:
    """Record whether a conclusion is true in this run; hand the result to `say` or `finding`.

    ``statement`` is plain text, and ``see`` the label of the figure or table with the evidence.
    The book's tests require every claim to hold. With ``full``, only a run with the default
    parameters and the measured data has to bear it out.
    """
    result = Claim(bool(holds))
    result.statement, result.see = one_line(statement), see
    emit("claim", statement=result.statement, holds=bool(holds), see=see, full=full)
    return result


def say(text: str, *claims: Claim, simulated: bool | None = None) -> None:
    """Add MyST Markdown to the page, marked if one of its ``claims`` fails in this run."""
    text = tidy(text)
    if is_simulated(simulated):
        text = simulated_text(text)
    if not all(claims):
        title = "{admonition} Written for the default run, and not borne out by this one"
        body = f"{with_gaps(text)}\n\n{_failures(claims)}"
        text = fenced(title, body, {"class": "warning unheld"})
    emit("prose", markdown(text), text=text)


def finding(
    name: str,
    text: str,
    *claims: Claim,
    see: str | None = None,
    show: bool = True,
    simulated: bool | None = None,
) -> None:
    """Say a headline result, and offer it to the front page under ``name``.

    There it links to ``see``, or else to the evidence for its ``claims``; if any fail, to theirs.
    """
    text = one_line(text)
    if show:
        say(text, *claims, simulated=simulated)
    evidence = [claim.see for claim in claims if not claim] or [see or c.see for c in claims]
    links = ", ".join(map(reference, filter(None, dict.fromkeys(evidence or [see]))))
    if not all(claims):
        text = f'<span class="unheld">{with_gaps(text)}</span> **Not borne out by this run.**'
    text += f" ({links})" * bool(links)
    emit("finding", name=name, text=text, show=False, simulated=is_simulated(simulated))


def _failures(claims: tuple[Claim, ...]) -> str:
    return "\n\n".join(
        f"**Not borne out:** “{literal(claim.statement.rstrip('.'))}”."
        + (f" See {reference(claim.see)}." if claim.see else "")
        for claim in claims
        if not claim
    )
