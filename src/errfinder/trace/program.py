"""Running a script or a module as Python would, with the tracer starting when it imports torch."""

from __future__ import annotations

import builtins
import importlib.util
import os
import runpy
import sys
import types
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from typing import Any

from errfinder.errors import UserError
from errfinder.trace import sites


class AfterImport:
    """An import ahead of the program would miss the variables that it sets first, such as OMP_NUM_THREADS."""

    def __init__(self, module: str, then: Callable[[], None]) -> None:
        self._module, self._then = module, then
        self._looking = False
        sys.meta_path.insert(0, self)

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

            def exec_module(module: types.ModuleType) -> None:
                del loader.exec_module
                execute(module)
                sys.meta_path.remove(self)
                self._then()

            loader.exec_module = exec_module
        return spec


def prepare_script(path: str, arguments: Sequence[str]) -> Callable[[], object]:
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    if b"\0" in source or path.endswith(".ipynb"):
        raise UserError(f"{path} is not a Python script (in a notebook, use %load_ext errfinder)")
    absolute = os.path.abspath(path)
    sites.adopt(absolute)

    def run() -> None:
        sys.argv = [path, *arguments]
        _put_first_on_path(os.path.dirname(os.path.realpath(path)))
        main = sys.modules["__main__"] = types.ModuleType("__main__")
        vars(main).update(
            __file__=absolute,
            __loader__=SourceFileLoader("__main__", absolute),
            __builtins__=builtins,
            __cached__=None,
        )
        exec(compile(source, absolute, "exec", dont_inherit=True), vars(main))

    return run


def prepare_module(name: str, arguments: Sequence[str]) -> Callable[[], object]:
    _put_first_on_path(os.getcwd())
    try:
        package = importlib.util.find_spec(name.partition(".")[0])
    except ValueError:
        package = None
    if not package:
        raise UserError(f"no module named {name!r}")
    for path in package.submodule_search_locations or [package.origin or name]:
        sites.adopt(path)

    def run() -> None:
        sys.argv = ["-m", *arguments]
        sys.modules["__main__"] = types.ModuleType("__main__")
        # What `python -m` calls. The public `run_module` takes `__main__` away before exit handlers run.
        runpy._run_module_as_main(name)  # type: ignore[attr-defined]

    return run


def _put_first_on_path(folder: str) -> None:
    if not sys.flags.safe_path:
        sys.path[0] = folder
