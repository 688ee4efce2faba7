"""Keep NumPy's threads out of the way of SciPy's.

As pip installs them, each has its own BLAS, whose idle threads spin. A fit calls the two in turn,
and can then take three times as long as on one thread. The heavy algebra here is all SciPy's.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from threadpoolctl import ThreadpoolController


@cache
def _numpys_blas() -> ThreadpoolController:
    pools = ThreadpoolController()
    files = [pool["filepath"] for pool in pools.info()]
    return pools.select(filepath=[file for file in files if "numpy" in Path(file).parent.name])


@contextmanager
def scipy_threads_only() -> Iterator[None]:
    """A context, or a decorator, within which NumPy's own BLAS has one thread."""
    with _numpys_blas().limit(limits=1):
        yield
