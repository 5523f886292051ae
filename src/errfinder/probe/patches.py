"""Replacing a few attributes for a while, for what a torch function mode does not see."""

from __future__ import annotations

from typing import Any

ABSENT = object()


class Patch:
    def __init__(self, owner: Any, name: str, replacement: Any) -> None:
        self._owner, self._name, self._replacement = owner, name, replacement
        self._original = vars(owner).get(name, ABSENT)
        setattr(owner, name, replacement)

    def remove(self) -> bool:
        """Says whether it did. A library that has wrapped the replacement since keeps its wrapper."""
        if vars(self._owner).get(self._name) is not self._replacement:
            return False
        if self._original is ABSENT:
            delattr(self._owner, self._name)
        else:
            setattr(self._owner, self._name, self._original)
        return True

    def put_back(self) -> None:
        setattr(self._owner, self._name, self._replacement)
