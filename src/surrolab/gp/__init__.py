"""The textbook Gaussian process, and the automatic model that is built from its parts."""

from typing import TYPE_CHECKING, Any

from surrolab.gp.automatic import AutomaticGP

if TYPE_CHECKING:
    from surrolab.gp.estimator import GaussianProcess


def __getattr__(name: str) -> Any:
    """`GaussianProcess` loads scikit-learn, so it is imported on first use."""
    if name != "GaussianProcess":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from surrolab.gp.estimator import GaussianProcess

    return GaussianProcess
