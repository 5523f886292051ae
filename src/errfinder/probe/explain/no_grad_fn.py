"""no-grad-fn: where this loss left the graph."""

from __future__ import annotations

from collections.abc import Iterable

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
        # Parameters that an optimizer holds are meant to train, so their freezing may be the fault instead.
        frozen = _frozen_parts(_held_by_an_optimizer(cuts, names), names)
        return finding_of(
            ERROR_ID, best[0].cause, parts_of(best) + frozen, sure=len(best) == 1 and not frozen
        )
    if lacking := [
        tensor for tensor in backward.wanted if backward.call.is_grad and not tensor.requires_grad
    ]:
        name = quoted(names.of_tensor(lacking[0]), "an input")
        note = f"wants a gradient for {name}, which does not require grad"
        return finding_of(ERROR_ID, "input-without-grad", [Part("input", called_at, note)])
    guesses = [cut for cut in cuts if cut.strength == GUESSED]
    if strength == FROZEN:
        finding = _explain_frozen(best, called_at, names)
        if not guesses or _held_by_an_optimizer(best, names):
            return finding
        also = finding_of(ERROR_ID, "", parts_of(guesses)).lines
        return finding._replace(lines=finding.lines + also, sure=False)
    # A constant may only stand beside what compiled code cut off.
    if strength == CONSTANT and not failure.compiled_call:
        return finding_of(ERROR_ID, "constant-loss", parts_of(best))
    # Where only a target's cut was seen, the prediction may have come back from numpy unseen.
    if not (guesses and guesses[0].rebuilt_at):
        guesses = list(dict.fromkeys([*record.recent_escapes(), *guesses]))
    if guesses:
        parts = parts_of(cut._replace(rebuilt_at=NOWHERE) for cut in guesses)
        if guesses[0].rebuilt_at:
            note = "made a new tensor, with no history, that the loss starts from"
            parts.insert(0, Part("rebuilt", guesses[0].rebuilt_at, note))
        return finding_of(ERROR_ID, guesses[0].cause, parts, sure=False)
    note = "ran backward on a loss in which no tensor that requires grad was seen to take part"
    return finding_of(ERROR_ID, "", [Part("backward", called_at, note)], sure=False)


def _held_by_an_optimizer(cuts: Iterable[Cut], names: Names) -> list[Cut]:
    frozen = [cut for cut in cuts if cut.strength == FROZEN]
    held = set(map(id, names.optimized() or ())) if frozen else set()
    return [cut for cut in frozen if cut.parameter in held]


def _frozen_parts(cuts: list[Cut], names: Names) -> list[Part]:
    notes = ((cut.stack, f"froze {quoted(names.of_id(cut.parameter), 'a parameter')}") for cut in cuts)
    return [Part("frozen", stack, note) for stack, note in notes if stack]


def _explain_frozen(cuts: list[Cut], called_at: CallStack, names: Names) -> Finding:
    """A frozen model is the fault where it is meant to train. Otherwise its input was meant to."""
    parts = _frozen_parts(cuts, names)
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
