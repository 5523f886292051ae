"""All that is known when a backward pass raises."""

from __future__ import annotations

from typing import NamedTuple

from ..call_stack import CallStack
from ..history import History
from ..history.graph import name_of
from ..history.ops import OpRecorder
from ..history.passes import BackwardPass, Passes
from ..torch_internals import Node


class Failure(NamedTuple):
    """`compiled_call` is the last call of compiled code since the pass before, if there was one."""

    error: Exception
    backward: BackwardPass
    history: History
    ops: OpRecorder
    passes: Passes
    compiled_call: CallStack

    @property
    def message(self) -> str:
        return str(self.error)

    def made_at(self, node: Node) -> CallStack:
        stack = self.ops.log.made_at(node)
        # torch 2.3 shows no mode a simple index, and the line that made the indexed tensor is the nearest.
        if not stack and name_of(node).startswith(("Select", "Slice")):
            return next(map(self.made_at, self.backward.graph.inputs_of(node)), stack)
        return stack
