"""The site's folder ``notebooks/``: all that a student needs to work without the repository."""

import base64
import hashlib
import io
import os
import re
import sys
import zipfile
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from surrolab.book import exercises, notebooks
from surrolab.book.runs import Run
from surrolab.book.sources import write

COLAB = "https://colab.research.google.com/github/{repository}/blob/notebooks/{file}"
BINDER = "https://mybinder.org/v2/gh/{repository}/notebooks?labpath={file}"
INSTALL = """\
import sys  # On Colab, this cell installs the package.

if "google.colab" in sys.modules:
    %pip install -q https://raw.githubusercontent.com/{repository}/notebooks/{wheel}"""


def repository() -> str:
    """The public GitHub repository, if any, whose branch ``notebooks`` will hold this folder."""
    name = os.environ.get("SURROLAB_REPOSITORY", "")
    if not re.fullmatch(r"([\w.-]+/[\w.-]+)?", name):
        raise ValueError(f"SURROLAB_REPOSITORY is {name!r}; write it as OWNER/NAME.")
    return name


def download_link(path: str, text: str) -> str:
    return f'<a class="download-link" href="{path}" download>{text}</a>'


def links(name: str) -> str:
    """Where to get the notebook called ``name``, or to open it online."""
    file = f"{name}.ipynb"
    online = {"Colab": COLAB, "Binder": BINDER} if repository() else {}
    others = [f"[{k}]({v.format(repository=repository(), file=file)})" for k, v in online.items()]
    return " · ".join([download_link(f"notebooks/{file}", file), *others])


def stage_kit(source: Path, runs: Sequence[Run], folder: Path, edition: str) -> None:
    package = metadata.distribution("surrolab")
    wheel = f"surrolab-{package.version}-py3-none-any.whl"
    write(folder / wheel, _wheel(package, source))
    installed = {other.name.lower(): other.version for other in metadata.distributions()}
    required = [line for line in package.requires or [] if "extra" not in line]
    names = [re.split(r"[^\w.-]", line)[0] for line in required]
    pins = [f"{name}=={installed[name]}\n" for name in names if name in installed]
    write(folder / "requirements.txt", "".join([f"./{wheel}[lab]\n", *pins]))
    write(folder / "runtime.txt", f"python-{sys.version_info.major}.{sys.version_info.minor}\n")
    install = INSTALL.format(repository=repository(), wheel=wheel) if repository() else ""
    for run in runs:
        write(folder / f"{run.name}.ipynb", notebooks.chapter_notebook(run, edition, install))
        if any(map(exercises.opens_exercise, run.notebook.cells)):
            text = notebooks.exercise_notebook(run, edition, install)
            write(folder / f"{run.name}_exercises.ipynb", text)


def _wheel(package: metadata.Distribution, source: Path) -> bytes:
    """The running package, with the files that the chapters read but not the chapters' sources,
    which hold the solutions. The same files always give the same bytes.
    """
    root, inner = Path(__file__).parents[1], "surrolab/book/source"
    paths = {f"surrolab/{path.relative_to(root).as_posix()}": path for path in root.rglob("*")}
    paths = {name: path for name, path in paths.items() if not name.startswith(f"{inner}/")}
    for path in [*source.glob("notebooks/support/**/*"), *source.glob("data/simulated_*")]:
        paths[f"{inner}/{path.relative_to(source).as_posix()}"] = path
    kept = sorted(name for name, path in paths.items() if path.is_file() and path.suffix != ".pyc")
    files = {name: paths[name].read_bytes() for name in kept}
    info = f"surrolab-{package.version}.dist-info"
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        files[f"{info}/{name}"] = (package.read_text(name) or "").encode()
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = f"{info}/RECORD,,\n"
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        record += f'"{name}",sha256={digest},{len(content)}\n'
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in (files | {f"{info}/RECORD": record.encode()}).items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
