"""scikit-learn's estimator protocol, for the models that the commands use.

Importing scikit-learn takes longer than all the work of most commands, so these don't inherit it.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, Self


@dataclass(eq=False)
class Regressor:
    """A dataclass with ``fit`` and ``predict``, whose fields are its parameters."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params():
            raise ValueError(f"{type(self).__name__} has no parameter {unknown.pop()!r}")
        vars(self).update(params)
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of the predictions."""
        from sklearn.metrics import r2_score

        return r2_score(y, self.predict(X), sample_weight=sample_weight)  # type: ignore[attr-defined]

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags

        return Tags("regressor", TargetTags(required=True), regressor_tags=RegressorTags())


def unfitted(model: Any) -> Any:
    """A copy of any scikit-learn estimator that has its parameters, and nothing that it learnt."""
    if isinstance(model, Regressor):
        return replace(model)
    from sklearn.base import clone

    return clone(model)
