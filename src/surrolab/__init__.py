"""Choosing the next costly experiment with Gaussian processes.

Names are imported on first use, so that the command line starts without loading SciPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from surrolab.campaign import conclude, suggest
    from surrolab.gp import AutomaticGP, GaussianProcess
    from surrolab.loop import Goal, Optimizer, minimize
    from surrolab.mixture import MixtureGP
    from surrolab.space import Space
    from surrolab.validation import validate

_HOMES = {
    "AutomaticGP": "gp",
    "GaussianProcess": "gp",
    "Goal": "loop",
    "MixtureGP": "mixture",
    "Optimizer": "loop",
    "Space": "space",
    "conclude": "campaign",
    "minimize": "loop",
    "suggest": "campaign",
    "validate": "validation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'surrolab' has no attribute {name!r}")
    return getattr(import_module(f"surrolab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
