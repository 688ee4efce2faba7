"""Choosing experiments: ask and tell with `Optimizer`, or the whole loop with `minimize`."""

from surrolab.loop.driver import Result, minimize
from surrolab.loop.goals import Goal
from surrolab.loop.optimizer import Exhausted, Optimizer
