"""Leaving torch.compile'd code alone.

Dynamo compiles a mode's handler like any other frame, and then runs that graph for other ops too. So the mode
is off during each compiled call, and none of the probe's functions may be compiled.
"""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .patches import Patch
from .torch_internals import COMPILE_CONTEXT, COMPILE_HOOKS

# Called before a compiled call. What it returns is called after it.
Hook = Callable[[], Callable[[], None]]


class _HooksWithOurs(list[Hook]):
    """A copy, so that ours does not stay in a context after the watch."""

    own: list[Hook]

    def append(self, hook: Hook) -> None:
        self.own.append(hook)


def around_compiled_calls(dynamo: ModuleType, hook: Hook) -> Patch:
    """A property reaches the functions that were compiled before the watch began, too."""
    context_class = getattr(dynamo, COMPILE_CONTEXT)
    earlier = vars(context_class).get(COMPILE_HOOKS)

    def hooks_of(context: Any) -> list[Hook]:
        own: list[Hook] = earlier.fget(context) if earlier else vars(context)[COMPILE_HOOKS]
        # `torch.compiler.disable` is a context too.
        if getattr(context, "callback", None) is None:
            return own
        hooks = _HooksWithOurs([*own, hook])
        hooks.own = own
        return hooks

    def set_hooks(context: Any, hooks: list[Hook]) -> None:
        vars(context)[COMPILE_HOOKS] = hooks

    return Patch(context_class, COMPILE_HOOKS, property(hooks_of, set_hooks))


@functools.cache
def never_compile_the_probe(dynamo: ModuleType) -> None:
    for name, module in list(sys.modules.items()):
        if name.startswith(f"{__package__}."):
            own = [value for value in vars(module).values() if _module_of(value) == name]
            members = [one for kind in own if isinstance(kind, type) for one in vars(kind).values()]
            for member in own + members:
                function = inspect.unwrap(getattr(member, "fget", member))
                for code in _nested(getattr(function, "__code__", None)):
                    dynamo.skip_code(code)


def _module_of(value: object) -> object:
    """A function's `__module__` may be that of what it stands in for."""
    return (
        value.__globals__["__name__"] if isinstance(value, FunctionType) else getattr(value, "__module__", "")
    )


def _nested(code: object) -> Iterator[CodeType]:
    if isinstance(code, CodeType):
        yield code
        for constant in code.co_consts:
            yield from _nested(constant)
