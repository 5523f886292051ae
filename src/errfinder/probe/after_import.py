"""Acting once the program has imported a module.

To import it ahead of the program would miss the variables that the program sets first, as OMP_NUM_THREADS.
"""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class AfterImport:
    def __init__(self, module: str, then: Callable[[ModuleType], None]) -> None:
        self._module, self._then = module, then
        self._looking = False
        if module in sys.modules:
            then(sys.modules[module])
        else:
            sys.meta_path.insert(0, self)

    def cancel(self) -> None:
        # A new list, since another thread's import may be going through the old one.
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self]

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != self._module or self._looking:
            return None
        self._looking = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._looking = False
        if spec and spec.loader:
            loader: Any = spec.loader
            execute = loader.exec_module

            def exec_module(module: ModuleType) -> None:
                loader.exec_module = execute
                execute(module)
                self.cancel()
                self._then(module)

            loader.exec_module = exec_module
        return spec
