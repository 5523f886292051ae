"""Telling the probe's own faults from exceptions that only arrived while its code ran.

A signal handler runs between any two lines of Python. What it raises belongs to the program.
"""

from __future__ import annotations

import signal
import traceback
from types import FrameType

from .own_frames import STAND_IN
from .user_code import USER, owners

OWN_EXCEPTIONS_FROM = ("builtins", "torch")


def raise_if_interruption(error: Exception) -> None:
    if is_interruption(error):
        raise error


def is_interruption(error: Exception) -> bool:
    # The probe calls neither the user's code nor a library's, so it raises none of their exceptions.
    if type(error).__module__.partition(".")[0] not in OWN_EXCEPTIONS_FROM or type(error) is TimeoutError:
        return True
    called = [frame for frame, _ in traceback.walk_tb(error.__traceback__)][1:]
    return any(_is_signal_handler(frame) for frame in called if frame.f_code.co_name != STAND_IN)


def _is_signal_handler(frame: FrameType) -> bool:
    # Python hands a handler the frame that it interrupted.
    if any(value is frame.f_back is not None for value in frame.f_locals.values()):
        return True
    handlers = (signal.getsignal(number) for number in signal.valid_signals())
    codes = (getattr(handler, "__code__", None) for handler in handlers)
    return owners[frame.f_code.co_filename] == USER or any(code is frame.f_code for code in codes)
