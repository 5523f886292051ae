"""Which errors the list shows: all by area, the hits of typed words, or those of a paste."""

from __future__ import annotations

from itertools import groupby
from typing import NamedTuple

from errfinder.lookup.index.queries import CauseSummary, Summary
from errfinder.lookup.result import Match, SearchResult


class Section(NamedTuple):
    heading: str
    errors: list[Summary]


class Filters(NamedTuple):
    """An empty string lets everything through."""

    area: str = ""
    device: str = ""

    def admits_cause(self, cause: CauseSummary) -> bool:
        return not self.device or "" in cause.devices or self.device in cause.devices

    def admits(self, error: Summary) -> bool:
        return self.area in ("", error.area) and any(map(self.admits_cause, error.causes))


class Listing(NamedTuple):
    """`result` is None while nothing is searched for."""

    result: SearchResult | None = None
    pasted: bool = False

    def match_of(self, error_id: str) -> Match | None:
        return (
            next((match for match in self.result.matches if match.id == error_id), None)
            if self.result
            else None
        )

    def sections(self, summaries: list[Summary], filters: Filters) -> list[Section]:
        if self.result is None:
            admitted = filter(filters.admits, summaries)
            return [
                Section(area, list(errors)) for area, errors in groupby(admitted, lambda error: error.area)
            ]
        by_id = {error.id: error for error in summaries}
        groups = {
            "in your paste" if self.pasted else "match": [match.id for match in self.result.matches],
            "related": [guess.id for guess in self.result.related],
        }
        sections = [
            Section(heading, [by_id[one] for one in ids if one in by_id and filters.admits(by_id[one])])
            for heading, ids in groups.items()
        ]
        return [section for section in sections if section.errors]
