"""Keeping the probe's frames out of the program's warnings and tracebacks."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Callable
from types import CodeType, FrameType, FunctionType, TracebackType
from typing import Any

OWN_FOLDER = os.path.dirname(__file__) + os.sep
STAND_IN = "<errfinder>"
# How a Python function of torch hands itself to a mode, which then calls it a second time.
DETOUR = "handle_torch_function"
MOST_STAND_INS_KEPT = 20_000

Caller = Callable[[Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any]
_CALL: CodeType = (lambda function, args, kwargs: function(*args, **kwargs)).__code__
_stand_ins: dict[tuple[int, int], tuple[CodeType, CodeType, Caller | None]] = {}


def stand_in_for(frame: FrameType) -> Caller:
    """A function that makes a call from what looks like this frame's file, line and module.

    Python addresses, filters and counts a warning by its caller's frame, which would else be the probe's.
    """
    code, variables = frame.f_code, frame.f_globals
    key = id(code), frame.f_lasti
    known = _stand_ins.get(key)
    if known is None:
        if len(_stand_ins) > MOST_STAND_INS_KEPT:
            _stand_ins.clear()
        line = frame.f_lineno or code.co_firstlineno
        alike = _CALL.replace(co_name=STAND_IN, co_filename=code.co_filename, co_firstlineno=line)
        # A function keeps its globals alive, which is harmless only for a module's.
        is_module = getattr(sys.modules.get(variables.get("__name__", "")), "__dict__", None) is variables
        known = _stand_ins[key] = code, alike, FunctionType(alike, variables) if is_module else None
    return known[2] or FunctionType(known[1], variables)


def skip_catching_frame(error: BaseException) -> None:
    """For an `except` block of the probe's, just before a bare `raise`."""
    entry = error.__traceback__
    if entry:
        while entry.tb_next and entry.tb_next.tb_frame.f_code.co_name == STAND_IN:
            entry.tb_next = entry.tb_next.tb_next
        # Before Python 3.11 this has no effect, and `remove_own_frames` does it later.
        error.__traceback__ = entry.tb_next


def remove_own_frames(error: BaseException) -> None:
    """From this exception and those chained to it. The links change in place, since others may hold them."""
    waiting, seen = [error], set()
    while waiting:
        error = waiting.pop()
        seen.add(id(error))
        chained = (error.__cause__, error.__context__)
        waiting += [other for other in chained if other is not None and id(other) not in seen]
        entries = _entries_of(error.__traceback__)
        kept = [entries[at] for at in _programs_own([entry.tb_frame for entry in entries])]
        for entry, following in zip(kept, [*kept[1:], None]):
            entry.tb_next = following
        error.__traceback__ = kept[0] if kept else None


def traceback_so_far(error: BaseException) -> str:
    """The text that Python would print if nothing caught the exception that is being handled."""
    inner = list(traceback.walk_tb(error.__traceback__))
    outer = traceback.walk_stack(inner[0][0].f_back if inner else sys._getframe())
    steps = [*reversed(list(outer)), *inner]
    kept = traceback.StackSummary.extract(steps[at] for at in _programs_own([frame for frame, _ in steps]))
    lines = [*kept.format(), *traceback.format_exception_only(type(error), error)]
    return "Traceback (most recent call last):\n" + "".join(lines)


def _entries_of(entry: TracebackType | None) -> list[TracebackType]:
    entries = []
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def _is_own(frame: FrameType) -> bool:
    return frame.f_code.co_name == STAND_IN or frame.f_code.co_filename.startswith(OWN_FOLDER)


def _programs_own(frames: list[FrameType]) -> list[int]:
    """The positions of the frames that a plain run has too. The outermost comes first."""
    kept: list[int] = []
    for at, frame in enumerate(frames):
        if _is_own(frame):
            continue
        if len(kept) > 1 and frames[kept[-1]].f_code.co_name == DETOUR:
            called_by_probe = frame.f_back is not None and _is_own(frame.f_back)
            if called_by_probe or _is_own(frames[at - 1]):
                del kept[-2:]
        kept.append(at)
    return kept
