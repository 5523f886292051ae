"""Searching an input too large to read whole: scan for phrases of wordings, and read only around them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator

from errfinder.lookup.index.queries import Index
from errfinder.lookup.matching.occurrences import Occurrence, find_occurrences
from errfinder.lookup.ranking.errors import OccurrenceGroups, Origin
from errfinder.paste.reader import read_paste
from errfinder.paste.scan import KEPT_AFTER, KEPT_BEFORE, CandidateLine, Scanner

# These lead to mistyped messages and to exceptions without an entry.
LABELS = ("runtimeerror", "error: ")
# Bytes read before and after a line at first. The whole traceback is read only for a new error.
GLANCE = (1500, 700)
FULL_LOOKS_PER_ERROR = 4
LINES_PER_PHRASE = 100
# A wrapped message starts at most this many lines above the phrase that was found.
WRAPPED_LINES = 6

# The errors on one line: each id, and whether the line is part of a launcher's summary.
LineErrors = tuple[tuple[str, bool], ...]


class LargeInputSearch:
    """Lines that differ only in numbers are read once, and then only counted."""

    def __init__(self, index: Index, groups: OccurrenceGroups, warn: Callable[[str], None]) -> None:
        self._index, self._groups, self._warn = index, groups, warn
        self._phrases = [*LABELS, *(phrase for phrase in index.scan_phrases if phrase not in LABELS)]
        self._scanner = Scanner(self._phrases)
        self._line_errors: dict[bytes, LineErrors] = {}
        self._by_phrase: dict[int, list[LineErrors]] = {}
        self._full_looks: Counter[str] = Counter()
        self._past_limit: set[int] = set()

    def read(self, chunks: Iterator[bytes], origin: Origin) -> None:
        previous: CandidateLine | None = None
        for candidate in self._scanner.candidate_lines(chunks):
            errors = self._line_errors.get(candidate.shape)
            if errors is None and (errors := self._errors_past_limit(candidate)) is None:
                read_to = previous.line_number if previous else 0
                self._read_new(
                    candidate, origin, lines_above=min(WRAPPED_LINES, candidate.line_number - read_to - 1)
                )
            for error_id, recap in errors or ():
                self._groups.repeat(error_id, recap)
            previous = candidate

    def _read_new(self, candidate: CandidateLine, origin: Origin, lines_above: int) -> None:
        occurrences = self._look(candidate, *GLANCE, lines_above)
        if any(self._full_looks[one.error_id] < FULL_LOOKS_PER_ERROR for one in occurrences):
            self._full_looks.update(one.error_id for one in occurrences)
            occurrences = self._look(candidate, KEPT_BEFORE, KEPT_AFTER, lines_above)
        for occurrence in occurrences:
            self._groups.add(occurrence, origin)
        errors = self._line_errors[candidate.shape] = tuple(
            (one.error_id, one.recap) for one in occurrences if one.sure
        )
        for phrase in set(candidate.phrases):
            self._by_phrase.setdefault(phrase, []).append(errors)

    def _look(self, candidate: CandidateLine, before: int, after: int, lines_above: int) -> list[Occurrence]:
        text, lines_before = candidate.excerpt(before, after)
        line = candidate.line_number
        paste = read_paste(text, line - lines_before)
        return find_occurrences(paste, self._index, range(line - max(0, lines_above), line + 1))

    def _errors_past_limit(self, candidate: CandidateLine) -> LineErrors | None:
        """The errors to assume for a line whose phrases were all seen too often, or None to read it.

        The limit is for each phrase, so that a flood of one kind of line cannot hide another error.
        """
        if any(len(self._by_phrase.get(phrase, ())) < LINES_PER_PHRASE for phrase in candidate.phrases):
            return None
        phrase = max(candidate.phrases)
        line_errors = set(self._by_phrase[phrase][:LINES_PER_PHRASE])
        if line_errors == {()} or phrase < len(LABELS):
            self._scanner.muted.add(phrase)
        if phrase not in self._past_limit:
            self._past_limit.add(phrase)
            self._warn(
                f"over {LINES_PER_PHRASE} different lines hold {self._phrases[phrase]!r}; from line "
                f"{candidate.line_number} on, those words alone no longer get a line read, "
                "so counts may be off"
            )
        return line_errors.pop() if len(line_errors) == 1 and phrase >= len(LABELS) else ()
