"""unused-input: which input the output does not lead to, and why."""

from __future__ import annotations

from torch import Tensor

from ..history.graph import name_of
from ..lines import Part, finding_of
from ..messages import Finding
from ..names import Names, quoted
from ..torch_internals import may_compute, number_of
from .cut_lines import parts_of
from .failure import Failure
from .stores import where_named

ERROR_ID = "unused-input"
MESSAGE = "appears to not have been used in the graph"


def explain(failure: Failure) -> Finding | None:
    backward, graph = failure.backward, failure.backward.graph
    leaves = backward.call.leaves
    missing = [one for one in backward.wanted if id(one) not in leaves and one.grad_fn not in graph.edges]
    if not missing or not graph.is_whole:
        return None
    unused = missing[0]
    name = quoted(Names().of_tensor(unused), "the input")
    asked = Part("asked", backward.call.stack, f"asked for a gradient with respect to {name}")
    if unused.grad_fn is not None:
        note = f"made {name}, a new tensor that the output was not computed from"
        made = Part("input", where_named(failure.made_at(unused.grad_fn)), note)
        is_gathered = name_of(unused.grad_fn).startswith(("Cat", "Stack", "Gather"))
        return finding_of(
            ERROR_ID, "gathered-output" if is_gathered else "derived-after-forward", [made, asked]
        )

    flag = failure.history.cuts.flags.get(unused)
    parts = [Part("input", where_named(flag.stack), f"made {name} require grad"), asked] if flag else [asked]
    if flag and all(flag.nodes_before > number_of(root) for root in graph.roots):
        return finding_of(ERROR_ID, "requires-grad-too-late", parts)
    if len(missing) < len(backward.wanted):
        return finding_of(ERROR_ID, "unused-parameters", parts)
    if any(_is_copy(leaf, unused) for leaf in backward.leaves):
        return finding_of(ERROR_ID, "copied-weights", parts)
    numbers = set(map(number_of, graph.edges))
    if cuts := [cut for number, cuts in failure.ops.cut_inputs if number in numbers for cut in cuts]:
        # What lay behind a cut is gone, so nothing shows that it was this input.
        return finding_of(ERROR_ID, "graph-cut", parts_of(cuts) + parts, sure=False)
    if not numbers.isdisjoint(failure.passes.gradients):
        return finding_of(ERROR_ID, "constant-derivative", parts)
    return finding_of(ERROR_ID, "", parts, sure=False)


def _is_copy(one: Tensor, other: Tensor) -> bool:
    # To compare two DTensors would communicate.
    are_local = all(type(tensor).__name__ in ("Tensor", "Parameter") for tensor in (one, other))
    is_alike = (one.shape, one.dtype, one.device) == (other.shape, other.dtype, other.device)
    return are_local and is_alike and may_compute() and one.equal(other)
