"""Tells which tests failed, so that errors which a passing test expects are left out."""

from __future__ import annotations

from typing import Any

from . import process
from .own_frames import remove_own_frames


def pytest_runtest_makereport(call: Any) -> None:
    if call.excinfo:
        remove_own_frames(call.excinfo.value)


def pytest_exception_interact(node: Any, call: Any) -> None:
    if process.outbox and call.excinfo:
        process.outbox.ended_by(call.excinfo.value, test=node.nodeid)
