"""From an exception to the lines at fault. Each error has a file, named by its id."""

from __future__ import annotations

import re

from ..lines import Part, finding_of
from ..messages import Finding
from ..torch_internals import number_of
from . import backward_twice, failing_node, inplace_modified, no_grad_fn, unused_input
from .failure import Failure
from .unhooked_node import node_that_failed

IN_BACKWARD = (inplace_modified, backward_twice, no_grad_fn, unused_input)


def explain_backward(failure: Failure) -> Finding:
    backward, is_node_certain = failure.backward, True
    # These two are raised before any node runs.
    has_begun = not any(re.search(one.MESSAGE, failure.message) for one in (no_grad_fn, unused_input))
    if backward.node is None and has_begun:
        backward.node, is_node_certain = node_that_failed(failure)
    explainer = next((one for one in IN_BACKWARD if re.search(one.MESSAGE, failure.message)), None)
    finding: Finding | None = explainer.explain(failure) if explainer else None
    if finding is None:
        finding = failing_node.explain(failure)
        if explainer:
            finding = finding._replace(error_id=explainer.ERROR_ID, sure=False)
    return _with_doubts(
        finding._replace(sure=finding.sure and (is_node_certain or backward.node is None)), failure
    )


def _with_doubts(finding: Finding, failure: Failure) -> Finding:
    backward = failure.backward
    if not backward.graph.is_whole and not (finding.sure and finding.lines):
        limit = backward.graph.limit
        remark = f"The graph has over {limit:,} nodes, too many to watch safely, so its line is unknown"
        return finding._replace(sure=False, remark=remark)
    # Each thread numbers its own nodes, so this one's line may be that of another with the same number.
    if backward.node is not None and number_of(backward.node) < failure.history.most_nodes_of_another_thread:
        return finding._replace(sure=False)
    if not finding.sure and not finding.remark and failure.compiled_call:
        called = Part("compiled", failure.compiled_call, "called compiled code, where the fault may be")
        inside = finding_of(finding.error_id, "", [called])
        return inside._replace(lines=inside.lines + finding.lines)
    return finding
