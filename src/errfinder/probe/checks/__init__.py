"""Faults that raise nothing. Each has a file, and this is the one list of them."""

from .anomaly_nan import AnomalyNan
from .check import Check
from .idle_step import IdleStep

CHECKS: tuple[type[Check], ...] = (AnomalyNan, IdleStep)
