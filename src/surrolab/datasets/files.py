"""Find a measured file: in ``SURROLAB_DATA``, else in the cache, else by download."""

import hashlib
import json
import os
import time
import tomllib
from pathlib import Path

from surrolab.output.files import cache_folder, write_file

REGISTRY = tomllib.loads(Path(__file__).with_name("registry.toml").read_text(encoding="utf-8"))
TIMEOUTS = (10.0, 30.0)  # seconds to wait for a connection, and then through a silence
PAUSE = 1.0  # seconds before the second try; each pause is twice the last
PATIENCE = 65.0  # seconds after which no new try begins


class Unavailable(OSError):
    """A measured file is not on this computer and cannot be downloaded."""


def locate(name: str) -> Path:
    """The path of a file of the `REGISTRY`, with its checksum verified.

    Raises `Unavailable` if there is no copy to be had, and `ValueError` if a copy is not the
    published file. ``SURROLAB_OFFLINE=1`` forbids the download.
    """
    if name not in REGISTRY:
        raise ValueError(f"No measured file is called {name!r}; there are {', '.join(REGISTRY)}")
    cache = cache_folder() / "data"
    for folder in filter(None, [os.environ.get("SURROLAB_DATA"), cache]):
        if (path := Path(folder) / name).exists():
            if _is_published(name, path.read_bytes()):
                return path
            raise ValueError(
                f"{path} is not the published file: its checksum differs. "
                "Restore it, or move it away so that it can be downloaded again"
            )
    if os.environ.get("SURROLAB_OFFLINE", "") not in ("", "0"):
        # A build tries each download once for all its chapters, and tells them what went wrong.
        failed = json.loads(os.environ.get("SURROLAB_MISSING", "{}")).get(name)
        raise Unavailable(failed or f"{name} is not on this computer, and downloads are turned off")
    content = _download(name)
    cache.mkdir(parents=True, exist_ok=True)
    write_file(cache / name, content)
    return cache / name


def _is_published(name: str, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == REGISTRY[name]["sha256"]


def _download(name: str) -> bytes:
    """Try again after a fault that may pass, for `PATIENCE` seconds; give up at once on others."""
    import requests  # slow to import, and needed once

    deadline, pause = time.monotonic() + PATIENCE, PAUSE
    while True:
        wait, passing = pause, True
        try:
            response = requests.get(REGISTRY[name]["url"], timeout=TIMEOUTS)
        except requests.RequestException as error:
            # urllib3 gives a reason only if it could not connect: there is no network.
            passing = not hasattr(error.args[0], "reason")
            cause = "the server stopped answering" if passing else _root_cause(error)
        else:
            if response.ok and _is_published(name, response.content):
                return response.content
            passing = response.status_code in (408, 429, 500, 502, 503, 504)
            cause = f"the server answered {response.status_code} {response.reason}"
            if response.ok:
                cause = "what came has the wrong checksum; the network may want you to log in"
            if (asked := response.headers.get("Retry-After", "")).isdecimal():
                wait = max(wait, int(asked))
        if not passing or time.monotonic() + wait > deadline:
            raise Unavailable(f"{name} could not be downloaded ({cause})")
        time.sleep(wait)
        pause *= 2


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return f"no connection: {getattr(error, 'strerror', None) or error}"
