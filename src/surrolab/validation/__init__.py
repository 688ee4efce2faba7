"""How well does a model predict settings that it has not seen?"""

from surrolab.validation.folds import Baseline, assign_folds, cross_predict, inner_predict
from surrolab.validation.scores import Reduction, error_reduction, group_errors, score
from surrolab.validation.table import validate, validate_experiments
from surrolab.validation.verdict import Validation
