"""The cache's folder, and the one way in which the package writes a file: whole, or not at all."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs


def write_file(
    path: str | Path, content: str | bytes, check: Callable[[], None] = lambda: None
) -> None:
    """Replace the file in one step, so that a full disk or an interruption leaves the old one.

    Text is written as UTF-8. ``check`` is called just before the old file goes, and may raise to
    save it. An `OSError` names ``path``.
    """
    with _draft(path) as (draft, target):
        with draft.open("xb") as file:
            with suppress(OSError):  # there is no old file, or the disk has no permissions
                shutil.copymode(target, draft)
            file.write(content.encode() if isinstance(content, str) else content)
        check()
        draft.replace(target)


def check_writable(path: str | Path) -> None:
    """Raise now, before any work, what `write_file` would raise afterwards."""
    with _draft(path) as (draft, _):
        draft.touch(exist_ok=False)


@contextmanager
def _draft(path: str | Path) -> Iterator[tuple[Path, Path]]:
    """An unused name beside the file, cleared afterwards; and the file itself, behind any link."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with suppress(FileNotFoundError):  # refuses what is read-only, or open in Excel
            target.open("r+b").close()
        yield draft, target
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def cache_folder() -> Path:
    """``SURROLAB_CACHE``, or else the user's cache. Deleting it loses nothing but time."""
    return Path(os.environ.get("SURROLAB_CACHE") or platformdirs.user_cache_dir("surrolab"))
