"""Text -> plain lines: no colour codes, escapes, entities or hard wraps. Line numbers stay the input's."""

import re
from collections import Counter
from collections.abc import Iterator

from errfinder.paste.json_logs import may_be_escaped, unescape

# Patterns stay strings until needed: compiling them all would cost more than reading a paste.
TERMINAL_CODE = (
    r"\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|(?:\x1b|\\x1b|\\033|\^\[|␛|#033|\ufffd)\[[0-?]*[@-~]|\x1b\(B"
)
BARE_COLOUR = r"\[\d{1,2}(?:;\d{1,3}){0,9}m"
INVISIBLE = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
HTML_TAG = r"</?(?:span|pre|code|div|font|strong|em|b|p)(?: [^<>\n]{0,300})?>"
LOOK_ALIKES = {
    "'": "‘’‚‛",
    '"': "“”„‟«»「」",
    "-": "–—‑",
    " ": "\xa0\u2002\u2003\u2009\u202f\u3000",
    "...": "…",
    ". ": "。",
}
FULL_WIDTH = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
TO_ASCII = FULL_WIDTH | {ord(other): plain for plain, others in LOOK_ALIKES.items() for other in others}
NARROWEST_WRAP = 30


def clean_lines(text: str, first_number: int = 1) -> list[tuple[int, str]]:
    if "\n" not in text.rstrip("\n"):
        text = text.replace("\r", "\n")
    numbered = [
        (number, piece)
        for number, line in enumerate(text.split("\n"), first_number)
        for piece in _hidden_lines(line)
    ]
    return _unwrap(numbered)


def _hidden_lines(line: str) -> Iterator[str]:
    """Split a line at escaped newlines, `<br>` and the carriage returns of progress bars."""
    if may_be_escaped(line):
        line = unescape(line)
    if "<" in line and ("</" in line or "<br" in line):
        line = re.sub(HTML_TAG, "", re.sub(r"<br ?/?>", "\n", line))
    if "&" in line and re.search(r"&(#\d+|#x\w+|[a-z]{2,6});", line):
        import html

        line = html.unescape(line)
    for piece in line.rstrip("\r\n").replace("\r\n", "\n").replace("\r", "\n").split("\n"):
        yield _plain(piece)


def _plain(line: str) -> str:
    if not line.isascii() or not line.isprintable() or "[0m" in line:
        line = re.sub(INVISIBLE, "", re.sub(BARE_COLOUR, "", re.sub(TERMINAL_CODE, "", line)))
    if not line.isascii():
        line = line.translate(TO_ASCII).encode(errors="replace").decode()
    return line.expandtabs(4)


def _unwrap(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Join what a terminal broke at its right edge, which shows as several lines of the greatest length."""
    lengths = Counter(len(text) for _, text in lines)
    width = max(lengths)
    full = {text for _, text in lines if len(text) == width}
    # Lines that differ only in their numbers are one message repeated, not a wrap.
    if width < NARROWEST_WRAP or len({re.sub(r"\d", "", text) for text in full}) < 2:
        return lines
    if any(text.rstrip().endswith(("│", "|")) for text in full):
        return lines
    joined: list[tuple[int, list[str]]] = []
    continues = False
    for number, text in lines:
        if continues and not text.startswith(("  File ", "[rank", "Traceback ", "RuntimeError")):
            joined[-1][1].append(text)
        else:
            joined.append((number, [text]))
        continues = len(text) == width
    return [(number, "".join(parts)) for number, parts in joined]
