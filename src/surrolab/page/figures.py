"""Numbered figures, still or with a slider."""

import base64
import html
import io
import json
from collections.abc import Callable, Iterable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from surrolab.page.records import emit, is_simulated, markdown, one_line

# Inline, so that one control serves both Jupyter and the static page.
ON_INPUT = (
    "const [label, src] = JSON.parse(this.dataset.frames)[this.value];"
    "this.closest('figure').querySelector('img').src = src;"
    "this.nextElementSibling.value = this.ariaValueText = label"
)


def figure(
    name: str, fig: Figure, *, caption: str, alt: str, simulated: bool | None = None
) -> None:
    """Show and close ``fig``. ``caption`` says what to notice, ``alt`` what is drawn."""
    stamp = is_simulated(simulated)
    image = _encode(fig, stamp, format="png", dpi=160)
    width = f"{fig.get_figwidth() * 108:.0f}px"  # so that text has one size in every figure
    _show(name, {"image/png": image}, caption, alt, stamp, image=image, format="png", width=width)


def slider(
    name: str,
    draw: Callable[[Any], Figure],
    values: Iterable[Any],
    *,
    label: str,
    caption: str,
    alt: str,
    start: int = 0,
    format: str | Callable[[Any], str] = "g",
    simulated: bool | None = None,
) -> None:
    """Show ``draw(value)`` for each of ``values``, under a slider that needs no running Python.

    ``label`` and each value, written by ``format``, stand beside the slider as plain text.
    ``start`` is the index of the frame that is shown first, and printed.
    """
    stamp = is_simulated(simulated)
    values = list(values)
    start = range(len(values))[start]
    labels = [format(value) if callable(format) else f"{value:{format}}" for value in values]
    webp: dict[str, Any] = {"format": "webp", "dpi": 130, "quality": 85, "method": 2}
    images = [_encode(draw(value), stamp, **webp) for value in values]
    sources = [f"data:image/webp;base64,{image}" for image in images]
    frames = html.escape(json.dumps(list(zip(labels, sources, strict=True))))
    first = html.escape(labels[start])
    control = (
        f'<label class="slider"><span>{html.escape(label)}</span> '
        f'<input type="range" min="0" max="{len(values) - 1}" value="{start}" autocomplete="off" '
        f'aria-label="{html.escape(label)}" aria-valuetext="{first}" data-frames="{frames}" '
        f'oninput="{ON_INPUT}"> <output>{first}</output></label>'
    )
    picture = f'<img src="{sources[start]}" alt="{html.escape(alt)}" width="700">'
    shown = {"text/html": f"<figure>{picture}<br>{control}</figure>"}
    _show(name, shown, caption, alt, stamp, image=images[start], format="webp", control=control)


def _show(
    name: str, shown: dict[str, str], caption: str, alt: str, stamp: bool, **fields: str
) -> None:
    caption = one_line(caption)
    emit("figure", shown, name=name, caption=caption, alt=one_line(alt), simulated=stamp, **fields)
    emit("echo", markdown(caption))


def _encode(fig: Figure, stamp: bool, dpi: int, **options: Any) -> str:
    plt.close(fig)
    pixels = _pixels(fig, dpi)
    if stamp:  # on a strip of its own above the drawing, so that it hides nothing
        strip = Figure((fig.get_figwidth(), 0.25), facecolor="white")
        style: dict[str, Any] = {"color": "#A04000", "size": 9, "weight": "bold"}
        strip.text(0.99, 0.4, "SIMULATED DATA", ha="right", va="center", **style)
        pixels = np.vstack([_pixels(strip, dpi), pixels])
    buffer = io.BytesIO()
    Image.fromarray(pixels).convert("RGB").save(buffer, **options)
    return base64.b64encode(buffer.getvalue()).decode()


def _pixels(fig: Figure, dpi: int) -> np.ndarray:
    fig.set_dpi(dpi)
    canvas = FigureCanvasAgg(fig)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())
