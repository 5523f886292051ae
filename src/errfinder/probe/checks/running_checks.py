"""Passing events on to the checks."""

from __future__ import annotations

from collections.abc import Callable

from ..history import History
from ..messages import Finding
from ..outbox import Outbox, current_test
from ..torch_internals import may_compute, unseen
from . import CHECKS
from .check import Check


class RunningChecks:
    def __init__(self, history: History, outbox: Outbox) -> None:
        self._outbox = outbox
        self._checks = [kind(history) for kind in CHECKS]
        self._found_in_test: dict[Check, str | None] = {}

    @property
    def need_totals(self) -> bool:
        return any(check.needs_totals for check in self._listening())

    @unseen
    def announce(self, event: Callable[[Check], Finding | None]) -> None:
        for check in self._listening() if may_compute() else ():
            try:
                finding = event(check)
            except Exception as fault:
                self._outbox.own_fault(f"the check for {check.name} is switched off: it", fault)
                self._checks.remove(check)
                continue
            if finding:
                self._found_in_test[check] = current_test()
                self._outbox.send(finding)

    def _listening(self) -> list[Check]:
        found = self._found_in_test
        return [check for check in self._checks if check not in found or found[check] != current_test()]
