"""Testing an entry's clues on a paste's facts, and ranking its causes by them."""

from __future__ import annotations

from errfinder.clue_kinds import CLUE_KINDS, Observation
from errfinder.kb.model import Cause, Clue, Entry, first_paragraph
from errfinder.lookup.result import RankedCause
from errfinder.paste.facts import Facts
from errfinder.releases import Releases

OUT_OF_SCOPE = -4


def rank_causes(entry: Entry, facts: Facts) -> tuple[RankedCause, ...]:
    """Best first. The sort is stable, so equal causes stay in the entry's order of frequency."""
    return tuple(sorted((_weigh(cause, facts) for cause in entry.causes), key=lambda cause: -cause.weight))


def _weigh(cause: Cause, facts: Facts) -> RankedCause:
    held = [(clue, seen) for clue in cause.clues if (seen := observe(clue, facts))]
    held.sort(key=lambda pair: -pair[0].weight)
    weight = sum(clue.weight for clue, _ in held) + (OUT_OF_SCOPE if _out_of_scope(cause, facts) else 0)
    in_favour = [seen for clue, seen in held if clue.weight > 0]
    sentences = tuple(dict.fromkeys(seen.sentence for seen in in_favour))
    marks = tuple(seen.mark for seen in in_favour if seen.mark)
    return RankedCause(
        id=cause.id,
        title=cause.title,
        clues=sentences,
        fix=first_paragraph(cause.fix),
        weight=weight,
        marks=marks,
    )


def _out_of_scope(cause: Cause, facts: Facts) -> bool:
    """Whether the paste names only devices or releases that the cause does not affect."""
    for scope in cause.affected:
        # A paste that says `cpu` may come from any device: tensors are moved there all the time.
        devices = facts.devices - {"cpu"} if scope.devices else frozenset()
        releases = facts.releases.values() if scope.torch else ()
        device_fits = not devices or not facts.devices.isdisjoint(scope.devices)
        if device_fits and (not releases or any(map(Releases.parse(scope.torch).overlaps, releases))):
            return False
    return True


def observe(clue: Clue, facts: Facts) -> Observation | None:
    """What the paste shows, if all the clue's tests hold."""
    findings = []
    for kind, values in clue.tests.items():
        seen = next(filter(None, (CLUE_KINDS[kind].observe(value, facts) for value in values)), None)
        if not seen:
            return None
        findings.append(seen)
    mark = next((seen.mark for seen in findings if seen.mark), "")
    if clue.says:
        return Observation(clue.says.replace("{}", mark), mark)
    sentence = " and ".join(seen.sentence for seen in findings)
    return Observation(f"{sentence[0].upper()}{sentence[1:]}.", mark)
