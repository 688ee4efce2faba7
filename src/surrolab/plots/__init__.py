"""The book's visual language. Functions here draw results; they never fit a model."""

from surrolab.plots.posterior import draw_posterior
from surrolab.plots.style import (
    MUTED,
    NEXT,
    OBSERVED,
    POSTERIOR,
    SERIES,
    TRUTH,
    WIDTH,
    use_style,
)
