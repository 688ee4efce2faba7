"""Keep executed chapters, under a key made of everything that could change their results."""

import hashlib
import io
import json
import os
import sys
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

import nbformat

from surrolab.book.runs import Job, Run
from surrolab.output.files import cache_folder, check_writable, write_file

PACKAGE = Path(__file__).resolve().parents[1]
KEPT = 20  # runs of each chapter; the least recently used go first
DAMAGE = (OSError, ValueError, KeyError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def checksums(folder: Path, skip: Iterable[str] = ()) -> dict[str, str]:
    """The checksum of every file under ``folder``, by its relative path."""
    skip = {"__pycache__", ".ipynb_checkpoints", *skip}
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {f.as_posix(): checksum(folder / f) for f in files if skip.isdisjoint(f.parts)}


@cache
def environment() -> str:
    """Identify Python, every installed library and this package's code."""
    # Of the build's own code, only the module that runs chapters can change a result.
    code = checksums(PACKAGE, skip=["book"]), checksum(PACKAGE / "book" / "execute.py")
    libraries = sorted({f"{d.name} {d.version}" for d in metadata.distributions()})
    return digest(sys.version, libraries, code)


class Cache:
    """Entries are written whole or not at all, and a damaged one counts as absent."""

    def __init__(self, data: object) -> None:
        """``data`` identifies the measured files that the chapters would find."""
        root = cache_folder()
        self.folder = root / "chapters"
        self._context = digest(environment(), data)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            check_writable(self.folder / "probe")
        except OSError as error:
            raise OSError(
                f"Cannot write to the cache {root}: {error.strerror}. "
                "Set SURROLAB_CACHE to another folder."
            ) from None

    def key(self, job: Job) -> str:
        files = {name: checksum(path) for name, path in job.files.items()}
        support = checksums(job.chapter.support)
        return digest(self._context, job.chapter.text, support, job.values, files)

    def load(self, job: Job) -> Run | None:
        path = self._path(job, self.key(job))
        try:
            os.utime(path)
            with zipfile.ZipFile(path) as entry:  # reading checks a CRC
                run = Run(job, nbformat.from_dict(json.loads(entry.read("notebook"))))
            fresh = all(checksum(Path(r["path"])) == r["sha256"] for r in run.records("data"))
        except DAMAGE:
            return None
        return run if fresh else None

    def store(self, run: Run, key: str) -> None:
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as entry:
            entry.writestr("notebook", json.dumps(run.notebook), compresslevel=1)
        write_file(self._path(run.job, key), content.getvalue())
        with suppress(OSError):  # another build may be tidying too
            entries = sorted(self.folder.glob(f"{run.name}-*.zip"), key=os.path.getmtime)
            for old in entries[:-KEPT]:
                old.unlink()

    def _path(self, job: Job, key: str) -> Path:
        return self.folder / f"{job.chapter.name}-{key[:32]}.zip"
