"""Where layers and parameters were built, and under DDP where each parameter was last used."""

from __future__ import annotations

import weakref
from typing import NamedTuple

import torch

from ..call_stack import NOWHERE, CallStack, here
from .notes import Notes, TensorNotes, memory_of


class Layer(NamedTuple):
    built_at: CallStack
    order: int
    parameters_built_at: dict[str, CallStack]


class Use(NamedTuple):
    stack: CallStack
    passes_before: int


class Layers:
    def __init__(self) -> None:
        self._layers: Notes[Layer] = Notes()
        self.uses: TensorNotes[Use] = TensorNotes()
        self.ddp_wrappers: list[weakref.ref[torch.nn.Module]] = []
        # It does not in compiled code, nor before the pass that --after names.
        self.sees_all_uses = True
        # Counts layers as they are built, so that other events can say whether they came later.
        self.built = 0

    def layer_built(self, layer: torch.nn.Module) -> None:
        self.built += 1
        self._layers.set(layer, Layer(here(), self.built, {}))
        if isinstance(layer, torch.nn.parallel.DistributedDataParallel):
            self.ddp_wrappers = [*(one for one in self.ddp_wrappers if one() is not None), weakref.ref(layer)]

    def is_buffer_under_ddp(self, tensor: torch.Tensor) -> bool:
        wrappers = (wrapper for one in self.ddp_wrappers if (wrapper := one()) is not None)
        return any(memory_of(one) is memory_of(tensor) for wrapper in wrappers for one in wrapper.buffers())

    def parameter_built(self, layer: torch.nn.Module, name: str) -> None:
        if known := self._layers.get(layer):
            known.parameters_built_at.setdefault(name, here())

    def order_of(self, layer: torch.nn.Module) -> int | None:
        known = self._layers.get(layer)
        return known.order if known else None

    def built_at(self, layer: torch.nn.Module) -> CallStack:
        """The line that builds the layer, past the `__init__` of its own class if that is the user's."""
        known = self._layers.get(layer)
        stack = known.built_at if known else NOWHERE
        own = [getattr(vars(base).get("__init__"), "__code__", None) for base in type(layer).__mro__]
        while stack.calls and stack.calls[0].code in own:
            stack = stack.outer()
        return stack

    def parameter_built_at(self, layer: torch.nn.Module, name: str) -> CallStack:
        known = self._layers.get(layer)
        return known.parameters_built_at.get(name, NOWHERE) if known else NOWHERE
