"""Notes about objects, which keep none alive.

A tensor gets no attribute, which `torch.save` would write into a checkpoint, and no weak reference, which
`swap_tensors` refuses. A weak reference to its memory is harmless. None has a callback, since an exception
from a signal handler would be lost in one.
"""

from __future__ import annotations

import weakref
from typing import Any, Generic, TypeVar

from torch import Tensor

from ..interruptions import raise_if_interruption
from ..torch_internals import base_of

Note = TypeVar("Note")
FEWEST_BEFORE_SWEEP, MOST_NOTES = 256, 200_000


class _Table(Generic[Note]):
    """Each note is valid for as long as some object, its anchor, lives."""

    def __init__(self) -> None:
        self.by_id: dict[int, tuple[weakref.ref[Any], Note]] = {}
        self._sweep_at = FEWEST_BEFORE_SWEEP

    def _get(self, key: int, anchor: object) -> Note | None:
        found = self.by_id.get(key)
        return found[1] if found and anchor is not None and found[0]() is anchor else None

    def _set(self, key: int, anchor: object, note: Note) -> None:
        if anchor is None:
            return
        if len(self.by_id) >= self._sweep_at:
            living = [item for item in self.by_id.copy().items() if item[1][0]() is not None]
            self.by_id = dict(living[-MOST_NOTES:])
            self._sweep_at = max(FEWEST_BEFORE_SWEEP, 2 * len(self.by_id))
        self.by_id[key] = weakref.ref(anchor), note


class Notes(_Table[Note]):
    """On layers and optimizers, by identity, since some have no hash."""

    def get(self, owner: object) -> Note | None:
        return self._get(id(owner), owner)

    def set(self, owner: object, note: Note) -> None:
        self._set(id(owner), owner, note)


class TensorNotes(_Table[Note]):
    """On one tensor, and not on its views."""

    def get(self, tensor: Tensor) -> Note | None:
        return self._get(id(tensor), memory_of(tensor)) if id(tensor) in self.by_id else None

    def set(self, tensor: Tensor, note: Note) -> None:
        self._set(id(tensor), memory_of(tensor), note)

    def hand_on(self, source: Tensor, result: Tensor) -> None:
        """A view shares its source's memory, and so the anchor of its note."""
        if base_of(result) is not result:
            self.by_id[id(result)] = self.by_id[id(source)]
        elif (note := self.get(source)) is not None:
            self.set(result, note)
        else:
            self.forget(result)

    def forget(self, tensor: Tensor) -> None:
        self.by_id.pop(id(tensor), None)


class MemoryNotes(_Table[Note]):
    """On a tensor's memory, which its views and its detached twins share."""

    def get(self, tensor: Tensor) -> Note | None:
        memory = memory_of(tensor)
        return self._get(id(memory), memory)

    def set(self, tensor: Tensor, note: Note) -> None:
        memory = memory_of(tensor)
        self._set(id(memory), memory, note)


def memory_of(tensor: Tensor) -> Any:
    try:
        return tensor.untyped_storage()
    except (RuntimeError, ValueError) as error:  # sparse, batched, or not initialised yet
        raise_if_interruption(error)
        return None
