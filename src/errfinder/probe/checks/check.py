"""The events that a check may subscribe to, by overriding them."""

from __future__ import annotations

from torch.optim import Optimizer

from ..history import History
from ..history.ops import OpRecorder
from ..history.passes import BackwardPass
from ..messages import Finding


class Check:
    """Once it has returned a finding it hears no more events, until the next test under pytest.

    No event comes from compiled code, from inside `torch.func`, or while a CUDA graph is captured.
    """

    name: str
    # Whether `BackwardPass.totals` must be filled, which costs a sum for most nodes.
    needs_totals = False

    def __init__(self, history: History) -> None:
        self.history = history

    def after_backward(self, backward: BackwardPass, ops: OpRecorder) -> Finding | None:
        """After `backward` or `autograd.grad` has succeeded. `ops` is of the thread that called it."""
        return None

    def before_step(self, optimizer: Optimizer) -> Finding | None:
        return None

    def after_step(self, optimizer: Optimizer) -> Finding | None:
        return None
