"""The measured data sets, and a simulated laboratory that stands in when they can't be had."""

from surrolab.datasets.diets import (
    BYPRODUCTS,
    COMPOSITION,
    DESIGN,
    LABELS,
    RATIOS,
    TARGETS,
    read_diets,
    read_workbook,
    untested_diets,
)
from surrolab.datasets.files import REGISTRY, Unavailable, locate
from surrolab.datasets.laboratory import Laboratory
from surrolab.datasets.loaders import (
    Dataset,
    load_crossed_barrel,
    load_diets,
    load_direct_arylation,
)
