"""The whole loop, for an objective that Python can call."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from tqdm import tqdm

from surrolab.arrays import Array, Seed
from surrolab.gp import AutomaticGP
from surrolab.loop.domain import Box, Domain
from surrolab.loop.optimizer import Optimizer


class _Found(NamedTuple):
    x: Any
    fun: Any
    X: Any
    y: Array
    interrupted: bool = False


class Result(_Found):
    """The best point ``x`` and its value ``fun``; every point ``X`` and its result ``y``.

    X and y are in the order tried, starting design first, with NaN for a failure. Under noise,
    ``fun`` is the model's estimate at ``x`` and need not be one of y. With several outcomes, y has
    a column for each, and ``fun`` a value for each. With several targets, ``x`` and ``fun`` have a
    row for each point of the Pareto front. ``x`` is None if no point worked and kept the limits.
    ``interrupted`` says that the run was cut short, and ``optimizer`` is its `Optimizer`.
    """

    optimizer: Optimizer


def minimize(
    f: Callable[[Any], Any],
    bounds: ArrayLike | Domain,
    n_steps: int = 20,
    X0: Any = None,
    y0: ArrayLike | None = None,
    seed: Seed = 0,
    progress: bool = True,
    *,
    batch: int = 1,
    n_jobs: int = 1,
    callback: Callable[[Result], Any] | None = None,
    **options: Any,
) -> Result:
    """Minimise a costly function in a starting design and ``n_steps`` further evaluations.

    No evaluation is lost. If f raises or returns NaN, that is recorded as a failure and the search
    moves away. Ctrl-C returns what has been found, with ``interrupted`` set; pass its ``X`` and
    ``y`` as ``X0`` and ``y0`` to carry on. Any other error has the same under its ``result``.

    Fine ripples can pass for noise. If f looks noisy at the end of a run of 15 steps or more, the
    last step measures the best point again, and an identical result shows that f is exact.

    Parameters
    ----------
    f
        Takes one point (an array; for a `Space`, a dict) and returns a number or, with the option
        ``goals``, one for each goal.
    bounds
        One (low, high) pair for each input, or a `Space`.
    n_steps
        Evaluations after the starting design.
    X0, y0
        A starting design of your own, and its results if you have them. By default, 2d + 2
        points of a Sobol sequence.
    seed
        Seed of every random choice.
    progress
        Show a bar once the run has lasted two seconds.
    batch, n_jobs
        How many points to choose at a time, and how many of them joblib evaluates at once.
    callback
        Called with the `Result` so far after each batch. If it returns True, the run stops.
    options
        Passed to `Optimizer`.
    """
    if n_steps < 0 or batch < 1:
        raise ValueError(f"n_steps cannot be negative, nor batch below 1; got {n_steps}, {batch}")
    if X0 is None and y0 is not None:
        raise ValueError("y0 needs X0, the points at which it was measured")
    optimizer = Optimizer(bounds, seed=seed, **options)
    start = [] if X0 is None else _points(X0, optimizer.space)
    optimizer.n_initial = len(start) or optimizer.n_initial
    total = optimizer.n_initial + n_steps
    optimizer.budget = optimizer.budget or total
    tried: list[Any] = []
    if y0 is not None and start:
        optimizer.tell(start, y0)
        tried += start

    bar = tqdm(None, "minimize", total, False, initial=len(tried), delay=2, disable=not progress)
    try:
        while (left := total - len(tried)) > 0:
            again = _doubted(optimizer) if left == 1 and n_steps >= 15 else None
            points = start[len(tried) :][:batch] if again is None else [tried[again]]
            points = points or _next(optimizer, min(batch, left))
            if not points:
                warnings.warn(f"Stopped early: all {len(tried)} settings were tried", stacklevel=2)
                break
            results = _evaluated(f, points, len(optimizer.goals), n_jobs)
            for x, y in zip(points, results, strict=True):
                patient = len(tried) + 1 < min(max(optimizer.n_initial, 5), total)
                optimizer.tell([x], _recorded(x, y, optimizer, patient))
                tried.append(x)
            if again is not None and np.array_equal(optimizer.y[again], optimizer.y[-1]):
                optimizer.noisy = False
            bar.update(len(points))
            said = callback and callback(_result(optimizer, tried))
            if said is True or said is np.True_:  # not whatever a plotting call returns
                break
    except KeyboardInterrupt:
        warnings.warn(f"Interrupted: returning {len(optimizer.y)} evaluations", stacklevel=2)
        return _result(optimizer, tried, interrupted=True)
    except Exception as error:
        error.result = _result(optimizer, tried, interrupted=True)  # type: ignore[attr-defined]
        error.add_note(f"This error's `result` holds the {len(optimizer.y)} evaluations so far.")
        raise
    finally:
        bar.close()
    if (result := _result(optimizer, tried)).x is None:
        failed = np.isnan(result.y).all()
        cause = "No evaluation succeeded" if failed else "No point kept the limits"
        warnings.warn(f"{cause}, so there is no best point", stacklevel=2)
    return result


def _points(X: Any, space: Domain) -> list[Any]:
    """One array for each point of a box, one dict for each setting of a `Space`."""
    n = len(space.encode(X))
    if isinstance(space, Box):
        return list(np.array(X, dtype=float).reshape(n, len(space.low)))
    return (X if hasattr(X, "to_dict") else space.decode(space.encode(X))).to_dict("records")


def _next(optimizer: Optimizer, n: int) -> list[Any]:
    """Up to n points; fewer if that finishes the starting design, which the model should see."""
    if (unfinished := optimizer.n_initial - len(optimizer.U)) > 0:
        U = [u for _ in range(min(n, unfinished)) for u in optimizer.ask_up_to(1)]
    else:
        U = list(optimizer.ask_up_to(n))
    return _points(optimizer.space.decode(np.array(U)), optimizer.space) if U else []


def _doubted(optimizer: Optimizer) -> int | None:
    """The position of the best point, if noise is only the default model's guess."""
    guessing = optimizer.noisy is None and isinstance(optimizer.surrogate, AutomaticGP)
    models = optimizer.beliefs().models if guessing and optimizer.record.complete else []
    noisy = any(model.noisy_ for model in models)
    return optimizer.best()[0] if noisy and optimizer.space.continuous else None


def _evaluated(f: Callable[[Any], Any], points: list[Any], size: int, n_jobs: int) -> Any:
    """Each point's result or error, in order, as soon as it is known."""
    if n_jobs == 1:
        return (_attempt(f, x, size) for x in points)
    from joblib import Parallel, delayed

    return Parallel(n_jobs, return_as="generator")(delayed(_attempt)(f, x, size) for x in points)


def _attempt(f: Callable[[Any], Any], x: Any, size: int) -> Array | Exception:
    try:
        value = np.asarray(f(x.copy()), dtype=float).ravel()
    except Exception as error:
        return error
    if value.size == size or (value.size == 1 and np.isnan(value[0])):
        return np.broadcast_to(value, size)
    wanted = "one number" if size == 1 else f"{size} numbers"
    return ValueError(f"f must return {wanted} for one point, not {value.size}; see `goals`")


def _recorded(x: Any, y: Array | Exception, optimizer: Optimizer, patient: bool) -> Array:
    """y, or NaN for an error. A function that has never worked has a fault: let that show."""
    if not isinstance(y, Exception):
        return y
    if not patient and np.isnan(optimizer.y).all():
        raise y
    warnings.warn(f"Recorded as a failure: f({x}) raised {y!r}", stacklevel=3)
    return np.full(len(optimizer.goals), np.nan)


def _result(optimizer: Optimizer, tried: list[Any], interrupted: bool = False) -> Result:
    """An interrupted run may have a broken model, so its best is the best observed."""
    gather = np.array if isinstance(optimizer.space, Box) else pd.DataFrame
    positions, values = optimizer.front(observed=interrupted)
    x: Any = None
    fun: Any = np.nan
    if sum(goal.aim is not None for goal in optimizer.goals) > 1 and len(positions):
        x, fun = gather([tried[i] for i in positions]), values
    elif len(positions):
        x, fun = tried[positions[0]], values[0] if values.shape[1] > 1 else values[0].item()
    result = Result(x, fun, gather(tried), optimizer.y[: len(tried)], interrupted)
    result.optimizer = optimizer
    return result
