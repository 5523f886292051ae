"""Finding the node that failed where no hook saw it fail."""

from __future__ import annotations

from ..interruptions import raise_if_interruption
from ..torch_internals import Node, saved_by
from .failure import Failure

FREED = "already been freed"


def node_that_failed(failure: Failure) -> tuple[Node | None, bool]:
    """With whether that is certain. Nodes run in order, and each that has run has freed what it saved."""
    backward, first_line = failure.backward, failure.message.partition("\n")[0]
    # Anomaly mode looks at what a node gave after the node's hooks have run.
    if (last := backward.last_started) is not None and f"Function '{last.name()}'" in first_line:
        return last, True
    backward.incoming = None
    for node in () if backward.is_thorough else backward.in_order():
        errors = _unpacking_errors(node)
        if FREED in first_line:
            earlier = failure.passes.last_call(node)
            if errors and earlier and not earlier.retains:
                return node, True
        elif any(error and error.partition(" Hint")[0] in failure.message for error in errors):
            return node, True
        elif "inplace" not in first_line and "" in errors and not backward.call.retains:
            return node, False
    return None, False


def _unpacking_errors(node: Node) -> list[str]:
    """For each thing that the node saved, what torch says when it is read: nothing if all is well."""
    errors = []
    for saved in saved_by(node):
        try:
            if getattr(node, saved.name) is not None:
                errors.append("")
        except RuntimeError as error:
            raise_if_interruption(error)
            errors.append(str(error).partition("\n")[0])
    return errors
