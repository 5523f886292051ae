"""The places in one paste where a known error stands, and the exceptions that match nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from errfinder.lookup.index.queries import Index
from errfinder.lookup.matching.wordings import WordingMatch, match_wordings, resolve_overlaps
from errfinder.lookup.matching.words import Text, words
from errfinder.lookup.ranking.causes import observe
from errfinder.paste.facts import Facts
from errfinder.paste.model import Line, Passage, Paste

# Lines after a label that still belong to its message, and so to its stack.
MESSAGE_LINES = 8
LONGEST_MESSAGE = 2000
# These only pass on another process's exception.
WRAPPERS = ("ChildFailedError", "ProcessRaisedException", "RayTaskError", "CalledProcessError")


class Occurrence(NamedTuple):
    """One place where a message stands in a paste. Without `error_id` it is an exception with no entry.

    `matched` is the part of `message` that fits the wording. `raised` is false for a mention in prose,
    and `recap` is true in a launcher's closing summary, which repeats what came before.
    """

    error_id: str
    sure: bool
    score: float
    message: str
    matched: str
    line: Line
    facts: Facts
    raised: bool = False
    recap: bool = False


def find_occurrences(paste: Paste, index: Index, lines: range | None = None) -> list[Occurrence]:
    """The occurrences in a paste. With `lines`, only on those, and the rest is their context."""
    passages = [passage for passage in paste.passages if not passage.quoted]
    if lines:
        passages = [_around(passage, lines) for passage in passages]
    texts = {source: Text(source) for source in {passage.text for passage in passages}}
    candidates = index.propose({pair for text in texts.values() for pair in text.pairs})
    matches = {source: match_wordings(text, candidates) for source, text in texts.items()}
    found = []
    for passage in passages:
        if source := passage.text:
            found += _in_passage(passage, texts[source], matches[source], paste)
    if lines:
        return [one for one in found if one.line.number in lines]
    return found if any(one.sure for one in found) else _in_failing_line(paste, index, found) or found


def _around(passage: Passage, lines: range) -> Passage:
    near = range(lines.start - MESSAGE_LINES, lines.stop + MESSAGE_LINES)
    kept = tuple(line for line in passage.lines if line.number in near)
    if passage.label and kept[:1] != passage.lines[:1]:
        return Passage(kept)
    return passage._replace(lines=kept)


def _in_passage(passage: Passage, text: Text, matches: list[WordingMatch], paste: Paste) -> list[Occurrence]:
    found: list[Occurrence] = []
    wordings_seen: Counter[tuple[str, str]] = Counter()
    counted: Counter[str] = Counter()
    # A wording whose clue is missing must not take the words from one that needs none.
    matches = [
        match._replace(sure=_has_its_clue(match, _facts_of(passage, text, match, row, paste)))
        if match.sure and match.wording.requires
        else match
        for match, row in _with_rows(text, sorted(matches, key=lambda match: match.fit.first))
    ]
    for match, row in _with_rows(text, resolve_overlaps(matches)):
        occurrence = _occurrence(passage, text, match, row, paste)
        if occurrence.sure:
            # A message may hold two wordings of its error, or quote another error in its advice.
            wordings_seen[match.error_id, match.wording.text] += 1
            repeats = wordings_seen[match.error_id, match.wording.text] > counted[match.error_id]
            if not repeats or (passage.label and row == 0 and any(one.sure for one in found)):
                continue
            counted[match.error_id] += 1
        found.append(occurrence)
    message = passage.lines[0].text.strip()
    explained = any(one.sure and one.raised for one in found)
    if passage.is_exception and not explained and not any(name in passage.label for name in WRAPPERS):
        facts = Facts(_whole_message(passage), passage, paste.text)
        shown = message if message.partition(":")[2].strip() else facts.message
        found.append(
            Occurrence(
                error_id="",
                sure=False,
                score=0,
                message=shown[:LONGEST_MESSAGE],
                matched="",
                line=passage.lines[0],
                facts=facts,
                raised=True,
                recap=passage.recap,
            )
        )
    return found


def _has_its_clue(match: WordingMatch, facts: Facts) -> bool:
    return any(observe(clue, facts) for clue in match.wording.requires)


def _with_rows(text: Text, matches: list[WordingMatch]) -> Iterator[tuple[WordingMatch, int]]:
    row = offset = 0
    for match in matches:
        start = text.spans[match.fit.first][0]
        row, offset = row + text.source.count("\n", offset, start), start
        yield match, row


def _message_start(text: Text, match: WordingMatch) -> int:
    """The start of the match's line, or a little before the match on a very long line."""
    start = text.spans[match.fit.first][0]
    return max(text.source.rfind("\n", 0, start) + 1, start - 300)


def _facts_of(passage: Passage, text: Text, match: WordingMatch, row: int, paste: Paste) -> Facts:
    if passage.label and row >= MESSAGE_LINES:
        passage = passage._replace(label="", stack=(), forward=())
    following = text.source[_message_start(text, match) : text.spans[match.fit.first][0] + LONGEST_MESSAGE]
    return Facts(" ".join(following.split("\n")[:MESSAGE_LINES]), passage, paste.text)


def _occurrence(passage: Passage, text: Text, match: WordingMatch, row: int, paste: Paste) -> Occurrence:
    start, end = text.spans[match.fit.first][0], text.spans[match.fit.last][1]
    line_end = text.source.find("\n", end)
    line = text.source[_message_start(text, match) : line_end if line_end >= 0 else None]
    facts = _facts_of(passage, text, match, row, paste)
    return Occurrence(
        error_id=match.error_id,
        sure=match.sure and not facts.other_framework,
        score=match.fit.score,
        message=" ".join(line[:LONGEST_MESSAGE].split()),
        matched=" ".join(text.source[start:end].split()),
        line=passage.lines[row],
        facts=facts,
        raised=bool(facts.label or facts.stack),
        recap=passage.recap,
    )


def _whole_message(passage: Passage) -> str:
    lines = passage.lines[:MESSAGE_LINES]
    return " ".join(" ".join(line.text for line in lines).split())[:LONGEST_MESSAGE]


def _in_failing_line(paste: Paste, index: Index, found: list[Occurrence]) -> list[Occurrence]:
    """Match the last frame's code: a traceback cut off before its message may still show the `raise`."""
    last = next((passage for passage in reversed(paste.passages) if passage.quoted and passage.stack), None)
    if not last or not last.stack[-1].code:
        return []
    code = last.stack[-1].code
    begun = ["".join(words(one.message.partition(":")[2])) for one in found if not one.error_id]
    if not all(start in "".join(words(code)) for start in begun):
        return []
    passage = last._replace(lines=(last.lines[-1]._replace(text=code),), quoted=False)
    text = Text(code)
    occurrences = _in_passage(passage, text, match_wordings(text, index.propose(text.pairs)), paste)
    return [occurrence for occurrence in occurrences if occurrence.sure]
