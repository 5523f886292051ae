"""Attention layers leave their fused kernels under any mode, and would then give other numbers.

They ask `torch.overrides.has_torch_function`, and this stands in for it. It holds no state, so that Dynamo
and pickle can deal with it.
"""

from __future__ import annotations

from typing import Any

from . import torch_internals as internals
from .torch_internals import is_dynamo_compiling, torch_has_torch_function


def has_torch_function(arguments: Any) -> bool:
    if is_dynamo_compiling():
        return torch_has_torch_function(arguments)
    # By name, since `watch()` under `errfinder run` is a second copy of the probe.
    ours = [mode for mode in internals.modes() if type(mode).__name__ == "WatchMode"]
    try:
        for mode in ours:
            internals.take_off(mode)
        return torch_has_torch_function(arguments)
    finally:
        for mode in reversed(ours):
            internals.put_on(mode)


has_torch_function.__module__ = "torch.overrides"
internals.make_known_to_torchscript(has_torch_function)
