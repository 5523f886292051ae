"""The known wordings in one text: the index proposes some, and the alignment decides."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable, Iterator
from typing import NamedTuple

from errfinder.kb.model import Wording
from errfinder.lookup.matching.align import LONGEST_GAP, Fit, best_fit, exact_fits
from errfinder.lookup.matching.words import Pattern, Text, pattern_of

MATCH_SCORE = 0.78
RELATED_SCORE = 0.55
LEAST_SHARED_PAIRS = 0.2
LONGEST_WINDOW = 160


class Candidate(NamedTuple):
    error_id: str
    wording: Wording


class WordingMatch(NamedTuple):
    """A wording in a text. `sure` is false for a near miss, and where two entries fit equally well."""

    error_id: str
    wording: Wording
    fit: Fit
    sure: bool


def match_wordings(text: Text, candidates: Iterable[Candidate]) -> list[WordingMatch]:
    """Every match of a candidate in the text. They may overlap: see `resolve_overlaps`."""
    shortlist = [(c, pattern_of(c.wording.text)) for c in candidates]
    shortlist = [(c, pattern) for c, pattern in shortlist if shares_enough(pattern.pairs, text.pairs)]
    exact = [WordingMatch(*c, fit, True) for c, pattern in shortlist for fit in exact_fits(pattern, text)]
    # Words that a wording explains in full need no second, fuzzy reading.
    explained = {
        at
        for match in exact
        if not match.wording.requires
        for at in range(match.fit.first, match.fit.last + 1)
    }
    fuzzy = [
        WordingMatch(*candidate, fit, fit.score >= (1 if candidate.wording.requires else MATCH_SCORE))
        for candidate, pattern in shortlist
        for window in _windows(pattern, text, explained)
        if (fit := best_fit(pattern, text, window)) and fit.score >= RELATED_SCORE
    ]
    return exact + fuzzy


def shares_enough(wanted: Collection[str], pairs: Container[str]) -> bool:
    shared = sum(map(pairs.__contains__, wanted))
    return shared > 0 and shared >= LEAST_SHARED_PAIRS * len(wanted)


def _windows(pattern: Pattern, text: Text, explained: set[int]) -> Iterator[range]:
    """The ranges of words that hold enough of the wording's word pairs to be worth aligning."""
    anchors = sorted(
        (at, pair) for pair in pattern.pairs for at in text.pairs.get(pair, ()) if at not in explained
    )
    reach = LONGEST_GAP if pattern.gaps else len(pattern.words)
    groups: list[list[tuple[int, str]]] = []
    for at, pair in anchors:
        joins = groups and at - groups[-1][-1][0] <= reach and at - groups[-1][0][0] <= LONGEST_WINDOW
        if joins and pair not in (earlier for _, earlier in groups[-1][:2]):
            groups[-1].append((at, pair))
        else:
            groups.append([(at, pair)])
    for group in groups:
        if shares_enough(pattern.pairs, {pair for _, pair in group}):
            yield range(max(0, group[0][0] - reach), min(len(text.words), group[-1][0] + reach + 3))


def resolve_overlaps(matches: list[WordingMatch]) -> list[WordingMatch]:
    """Keep the best of the matches that share words, and sort by place in the text."""
    kept: list[WordingMatch] = []
    owners: dict[int, int] = {}
    for match in sorted(
        matches,
        key=lambda match: (not match.sure, match.fit.score < 1, -match.fit.evidence * match.fit.score**4),
    ):
        span = range(match.fit.first, match.fit.last + 1)
        owner = next((owners[at] for at in span if at in owners), None)
        if owner is None:
            if match.sure:
                owners.update(dict.fromkeys(span, len(kept)))
            kept.append(match)
        elif _is_a_tie(match, kept[owner]):
            kept[owner] = kept[owner]._replace(sure=False)
            kept.append(match._replace(sure=False))
    return sorted(kept, key=lambda match: match.fit.first)


def _is_a_tie(match: WordingMatch, winner: WordingMatch) -> bool:
    """Whether the message was cut off before the words that tell the two entries apart."""
    same_words = abs(match.fit.evidence - winner.fit.evidence) < 0.01 and match.fit.first == winner.fit.first
    return match.error_id != winner.error_id and same_words and match.sure and winner.fit.score < 1
