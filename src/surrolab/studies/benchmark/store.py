"""Finished trajectories on disk. An entry is used only if running it again would give the same.

Its name is a digest of the run's settings, the package's source, the libraries' versions, the
box and the test set. No digest can capture a user's function, which may read globals or files, so
the function is evaluated again at the stored points: if it gives the same values there, the run
would have seen the same data at every step.
"""

import hashlib
import sys
import time
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import numpy as np

from surrolab.arrays import Array
from surrolab.output.files import cache_folder, write_file
from surrolab.problems import Problem
from surrolab.studies.benchmark.protocol import Run
from surrolab.studies.benchmark.trajectory import COLUMNS, INPUTS

KEPT = 30 * 86400  # seconds for which the book's store keeps an entry that nothing reads
_HERE = Path(__file__).resolve().parent
_ROOMS = [_HERE, *(_HERE.parents[1] / name for name in ("", "gp", "loop", "output"))]
SOURCES = sorted((source for room in _ROOMS for source in room.glob("*.py")), key=Path.as_posix)
# Taken on import, so that it describes the code that runs even if the files are edited later.
CODE = hashlib.sha256(
    repr(
        [source.read_text(encoding="utf-8") for source in SOURCES]
        + [metadata.version(library) for library in ("numpy", "scipy", "scikit-learn")]
        + [sys.version_info[:2]]
    ).encode()
).hexdigest()[:16]


def default_store() -> Path:
    """Where the book keeps its trajectories, cleared of other code's and of those long unread."""
    folder = cache_folder() / "trajectories"
    for path in folder.glob("*/*"):
        with suppress(OSError):  # another build may be clearing it too
            if path.parent.name != CODE or path.stat().st_mtime < time.time() - KEPT:
                path.unlink()
                path.parent.rmdir()  # succeeds after its last entry
    return folder


class Entry:
    """The place of one run in ``folder``. The file is a checksum, then the table's numbers."""

    def __init__(self, folder: Path, run: Run, problem: Problem, test: tuple[Array, Array]) -> None:
        identity = repr(run).encode() + problem.bounds.tobytes() + test[1].tobytes()
        self.path = folder / CODE / hashlib.sha256(identity).hexdigest()[:32]
        self.problem = problem

    def load(self) -> Array | None:
        """The trajectory; None if it is absent, damaged or out of date."""
        content = b""
        with suppress(OSError):
            content = self.path.read_bytes()
            self.path.touch()
        if content[:32] != self._checksum(content[32:]):
            return None
        table = np.frombuffer(content[32:]).reshape(-1, len(COLUMNS) + self.problem.dim)
        unchanged = np.array_equal(self.problem(table[:, INPUTS]), table[:, COLUMNS.index("f")])
        return table if unchanged else None

    def save(self, table: Array) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_file(self.path, self._checksum(table.tobytes()) + table.tobytes())

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256((CODE + self.path.name).encode() + payload).digest()
