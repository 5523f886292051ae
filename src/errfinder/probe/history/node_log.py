"""The line that made each autograd node.

A node that Python has touched is freed by recursion, and a long chain of them overflows the stack. So the
lines are kept by the nodes' numbers, which can be read around an op without touching any.
"""

from __future__ import annotations

import sys
from types import CodeType
from typing import Union

from ..call_stack import NOWHERE, Call, CallStack, calls_from
from ..torch_internals import Node, forward_code_of, nodes_made, number_of

NODES_KEPT, GAPS_KEPT = 2**16, 2000
# For a node that no op made, all the calls at the next op. For a custom Function, that is in its forward.
Entry = Union[CallStack, tuple[Call, ...]]


class NodeLog:
    """For one thread, since each numbers its nodes from 0."""

    def __init__(self) -> None:
        self.first = self.next = 0
        self._ring: list[Entry] = []
        # A loop leaves the same gaps again and again, and their calls are kept once.
        self._gaps: dict[object, tuple[Call, ...]] = {}

    def add(self, end: int, entry: Entry) -> None:
        """For all nodes since the last that were added, up to the number `end`."""
        if end <= self.next:
            return
        ring = self._ring
        if not ring:
            ring += [NOWHERE] * NODES_KEPT
        for number in range(self.next, end):
            ring[number % NODES_KEPT] = entry
        self.next = end

    def catch_up(self, end: int) -> None:
        if end > self.next:
            calls = calls_from(sys._getframe(1))
            if len(self._gaps) > GAPS_KEPT:
                self._gaps.clear()
            key = tuple((id(call.code), call.instruction) for call in calls)
            self.add(end, self._gaps.setdefault(key, tuple(calls)))

    def start_now(self) -> None:
        self.first = self.next = nodes_made()

    def made_at(self, node: Node) -> CallStack:
        return self.by_number(number_of(node), forward_code_of(node))

    def by_number(self, number: int, forward: CodeType | None = None) -> CallStack:
        """`forward` is the code of the node's custom Function."""
        if not max(self.first, self.next - NODES_KEPT) <= number < self.next:
            return NOWHERE
        entry = self._ring[number % NODES_KEPT]
        if isinstance(entry, CallStack):
            return entry
        inside = [at for at, call in enumerate(entry) if call.code is forward]
        return CallStack.of(entry[inside[0] + 1 :]) if inside else NOWHERE
