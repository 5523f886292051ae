"""Choosing the short, fixed phrases of a wording that a large input is scanned for."""

import re

from errfinder.lookup.matching.words import WORD, weight, words

PHRASES_PER_WORDING, WORDS_PER_PHRASE, SHORTEST_PHRASE = 3, 3, 12


def scan_phrases_of(wording: str) -> list[str]:
    """The wording's rarest runs of words. They do not overlap, so a typo or a wrap spoils only one."""
    windows = []
    for run in re.finditer(r"[^*#\d]+", wording):
        spans = [word.span() for word in WORD.finditer(wording, *run.span())]
        for size in range(2, WORDS_PER_PHRASE + 1):
            windows += [(first[0], last[1]) for first, last in zip(spans, spans[size - 1 :], strict=False)]
    windows = windows or [word.span() for word in WORD.finditer(wording)]
    windows.sort(key=lambda span: -_worth(wording[slice(*span)]))
    chosen = windows[:1]
    for start, end in windows:
        if end - start >= SHORTEST_PHRASE and all(end <= low or start >= high for low, high in chosen):
            chosen.append((start, end))
    # The scanner looks first at a phrase's last eight bytes. With the last word cut short they span two
    # words, and a log that says `backward` on every line is scanned four times as fast.
    phrases = (wording[start:end].lower() for start, end in chosen[:PHRASES_PER_WORDING])
    return [re.sub(r"([^a-z][a-z]{4})[a-z]+$", r"\1", phrase) for phrase in phrases]


def _worth(phrase: str) -> float:
    """Punctuation is what escaping and curly quotes change, so a phrase with none is worth more."""
    plain = phrase.replace(" ", "").replace("_", "").isalpha()
    return sum(weight(word) * len(word) for word in words(phrase)) * (1 if plain else 0.5)
