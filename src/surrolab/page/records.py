"""Send an output to the notebook, with a record for the build: what it is, and on what data."""

import hashlib
import inspect
import re
from os import PathLike
from pathlib import Path
from typing import Any

from IPython.display import display

from surrolab.output.markup import without_myst

_reason: str | None = None  # why the chapter runs on simulated data


def emit(kind: str, shown: dict[str, str] | None = None, /, **fields: Any) -> None:
    """Display ``shown`` (contents by MIME type) and store ``fields`` in the output's metadata."""
    if not re.fullmatch(r"[a-z][a-z0-9_]*", fields.get("name", kind)):
        raise ValueError(f"The name {fields['name']!r} must be lower-case letters, digits and _.")
    record = {"kind": kind, **fields}
    display({"text/plain": "", **(shown or {})}, metadata={"surrolab": record}, raw=True)


def tidy(text: str) -> str:
    """Remove the indentation of a triple-quoted string, and give negative numbers a true minus."""
    code_or_minus = r"(?s)(`+|~{3,}).*?\1|(?<=[\s(\[])-(?=\d)"
    return re.sub(code_or_minus, lambda m: m[0] if m[1] else "−", inspect.cleandoc(text).strip())


def one_line(text: str) -> str:
    return " ".join(tidy(text).split())


def with_gaps(text: str) -> str:
    """Show a dash for each number that a rerun could not compute."""
    return re.sub(r"[+]?\bnan\b%?", "–", text)


def markdown(text: str) -> dict[str, str]:
    return {"text/markdown": without_myst(text)}


def simulated(reason: str | None) -> None:
    """Declare that the chapter runs on simulated data, and why; ``None`` declares that it doesn't.

    The page gets a banner, the build's summary a line, and every later paragraph, figure,
    table and file a mark.
    """
    global _reason
    _reason = reason
    if reason is not None:
        emit("simulated", markdown(f"> **Simulated data.** {reason}"), reason=one_line(reason))


def is_simulated(override: bool | None = None) -> bool:
    """Whether to mark a result as simulated: as the chapter declared, unless overridden."""
    return _reason is not None if override is None else bool(override)


def data(path: str | PathLike[str], description: str) -> None:
    """Record a data file's name and checksum. Cached results last only while it is unchanged."""
    file = Path(path).resolve()
    checksum = hashlib.sha256(file.read_bytes()).hexdigest()
    emit("data", path=str(file), file=file.name, sha256=checksum, description=one_line(description))
