"""One self-contained HTML page on a campaign: no script, and no outside file."""

from __future__ import annotations

import base64
import io
import warnings
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from surrolab.campaign import Campaign, Conclusion
from surrolab.campaign.conclusion import template
from surrolab.campaign.sheets import distinct
from surrolab.campaign.wording import LEGEND, readable
from surrolab.output.files import write_file
from surrolab.plots import campaign as figures
from surrolab.plots import use_style

MAX_BYTES = 2_000_000


def write_report(
    campaign: Campaign,
    answer: pd.DataFrame | Conclusion,
    path: str | Path,
    title: str = "your table",
) -> None:
    """Write the ``answer``, the next proposals or a conclusion, with the evidence for it."""
    conclusion, proposals = answer, None
    if isinstance(answer, pd.DataFrame):
        conclusion, proposals = None, readable(distinct(answer), len(campaign.goals.targets))
        with suppress(ValueError):  # too few results, as the notes say
            conclusion = Conclusion(campaign, batch=len(proposals))
    checks: dict[Any, Any] = {}
    for name in campaign.models:
        try:
            checks[name] = campaign.validate(name)
        except ValueError as error:
            checks[name] = f"{str(error).rstrip('.')}."
    layout, version = template("report/page.html"), metadata.version("surrolab")
    parts: dict[str, Any] = {"campaign": campaign, "c": conclusion, "proposals": proposals}
    parts |= {"title": title, "legend": LEGEND, "version": version}
    parts |= {"checks": checks, "figures": figures, "image": _image}
    with mpl.rc_context(), warnings.catch_warnings():
        use_style()
        mpl.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "report"}
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, in its own fonts
        for most in (4, 2, 0):  # outcomes with figures; the proposals listed shrink in step
            if len(page := layout.render(parts, most=most).encode()) < MAX_BYTES:
                break
    write_file(path, page)


def _image(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
