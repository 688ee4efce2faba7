"""Results known only to lie beyond a limit, by expectation propagation (Minka 2001)."""

from functools import partial

import numpy as np
from scipy.special import log_ndtr

from surrolab.arrays import Array
from surrolab.gp.fitting import climb
from surrolab.gp.inference import Conditioned
from surrolab.gp.selection import Fit, Rows

SWEEPS = 12


def stand_in(mean: Array, variance: Array, limit: Array, side: Array) -> tuple[Array, Array]:
    r"""The measurement, and its variance, that moves a normal belief as much as "beyond the limit".

    With :math:`t = \text{side}\,(\mu - \text{limit})/\sigma` and
    :math:`\lambda = \varphi(t)/\Phi(t)`, truncation shifts the mean by :math:`\lambda\sigma`, and
    removes the share :math:`\lambda(\lambda + t)` of the variance.
    """
    sd = np.sqrt(variance)
    t = np.clip(side * (mean - limit) / sd, -30, 5)
    ratio = np.exp(-0.5 * t * t - log_ndtr(t)) / np.sqrt(2 * np.pi)
    return mean + side * sd / (ratio + t), variance * (1 / (ratio * (ratio + t)) - 1)


def uncensored(fit: Fit, rows: Rows, side: Array, refit: bool = True) -> Fit:
    """A fit that took each limit for the result, with stand-ins in their place.

    ``side`` is −1 where the result lies below its limit, +1 where above, and otherwise 0. Each
    stand-in depends on what the other rows predict, so all are moved halfway, again and again.
    """
    model, at, side = fit.model, rows.index[side != 0], side[side != 0]
    limit, values = model.data.y[at], model.data.y.copy()
    known = np.zeros(len(values)) + model.data.known
    for sweep in range(SWEEPS):
        mean, variance = model.leave_one_out()
        value, spread = stand_in(mean[at], variance[at] + model.noise, limit, side)
        old = 1 / (known[at] + model.noise) if sweep else 0.0
        new = 1 / (spread + model.noise)
        values[at] = (old * values[at] + new * value) / (old + new)
        known[at] = np.maximum((1 + bool(sweep)) / (old + new) - model.noise, 0)
        model = model.given(model.data._replace(y=values.copy(), known=known.copy()))
        if refit and sweep % 3 == 1:
            model_at = partial(Conditioned, model.kernel, data=model.data, level=model.level)
            model = climb(model_at, model, fit.prior, 0.1, max_steps=2)
    return fit._replace(model=model)
