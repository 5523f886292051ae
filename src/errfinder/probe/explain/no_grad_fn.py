"""no-grad-fn: where this loss left the graph."""

from __future__ import annotations

import torch

from ..call_stack import NOWHERE, CallStack
from ..history.cuts import CERTAIN, CONSTANT, FROZEN, GUESSED, Cut
from ..lines import Part, finding_of
from ..messages import Finding
from ..names import Names, quoted
from .cut_lines import parts_of
from .failure import Failure

ERROR_ID = "no-grad-fn"
MESSAGE = "of tensors does not require grad and does not have a grad_fn"


def explain(failure: Failure) -> Finding | None:
    backward, record = failure.backward, failure.history.cuts
    loss = next(loss for loss in backward.losses if not loss.requires_grad)
    names, cuts, called_at = Names(), record.of(loss), backward.call.stack
    best = [cut for cut in cuts if cut.strength == cuts[0].strength]
    strength = best[0].strength if best else None
    if strength == CERTAIN:
        return finding_of(ERROR_ID, best[0].cause, parts_of(best), sure=len({cut.cause for cut in best}) == 1)
    if lacking := [
        tensor for tensor in backward.wanted if backward.call.is_grad and not tensor.requires_grad
    ]:
        name = quoted(names.of_tensor(lacking[0]), "an input")
        note = f"wants a gradient for {name}, which does not require grad"
        return finding_of(ERROR_ID, "input-without-grad", [Part("input", called_at, note)])
    if strength == FROZEN:
        return _explain_frozen(best, called_at, names)
    # A constant may only stand beside what compiled code cut off.
    if strength == CONSTANT and not failure.compiled_call:
        return finding_of(ERROR_ID, "constant-loss", parts_of(best))
    if guesses := [cut for cut in cuts if cut.strength == GUESSED] or list(record.recent_escapes()):
        parts = parts_of(cut._replace(rebuilt_at=NOWHERE) for cut in guesses)
        if guesses[0].rebuilt_at:
            note = "made a new tensor, with no history, that the loss starts from"
            parts.insert(0, Part("rebuilt", guesses[0].rebuilt_at, note))
        return finding_of(ERROR_ID, guesses[0].cause, parts, sure=False)
    note = "ran backward on a loss in which no tensor that requires grad was seen to take part"
    return finding_of(ERROR_ID, "", [Part("backward", called_at, note)], sure=False)


def _explain_frozen(cuts: list[Cut], called_at: CallStack, names: Names) -> Finding:
    """A frozen model is the fault where it is meant to train. Otherwise its input was meant to."""
    parts = [
        Part("frozen", cut.stack, f"froze {quoted(names.of_id(cut.parameter), 'a parameter')}")
        for cut in cuts
        if cut.stack
    ]
    was_seen = bool(parts)
    parts = parts or [
        Part("backward", called_at, "ran backward on frozen parameters. The freezing was not seen")
    ]
    optimized = names.optimized()
    if optimized is None:
        by_a_trainer = not called_at.calls or not {"backward", "grad"} & set(called_at.calls[0].code.co_names)
        cause = "frozen-parameters" if by_a_trainer else "input-without-grad"
        return finding_of(ERROR_ID, cause, parts, sure=by_a_trainer and was_seen)
    if optimized and not any(isinstance(tensor, torch.nn.Parameter) for tensor in optimized):
        note = f"trains {quoted(names.of_tensor(optimized[0]), 'an input')}, which does not require grad"
        return finding_of(ERROR_ID, "input-without-grad", [Part("input", called_at, note), *parts])
    return finding_of(ERROR_ID, "frozen-parameters", parts, sure=was_seen)
