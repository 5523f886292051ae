"""Tracebacks inside JSON or a Python repr, where a newline is written `\\n`."""

import json
import re
from collections.abc import Iterator

ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# A Windows path such as torch\nn\modules holds `\n` too, so ask for more than that.
ESCAPED_TRACEBACK = r'File \\"|\\n(?: {2,}|\\n|Traceback|\[rank|\w+Error\b)|\\u001b'


def may_be_escaped(line: str) -> bool:
    return line.startswith('{"') or ("\\" in line and bool(re.search(ESCAPED_TRACEBACK, line)))


def unescape(line: str) -> str:
    """The strings of a JSON record, one on each line; or, for a fragment, the text without its escapes."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return re.sub(r"\\(u[0-9a-fA-F]{4}|[\"'\\/nrt])", _character, line)
    text = "\n".join(value.rstrip("\n") for value in _sentences(record))
    rank = record.get("rank") if isinstance(record, dict) else None
    return re.sub(r"(?m)^", f"[rank{rank}]: ", text) if isinstance(rank, int) else text


def _character(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else ESCAPES.get(code, code)


def _sentences(record: object) -> Iterator[str]:
    """Strings with a space in them. Levels, times and ids would only come between a traceback's lines."""
    waiting = [record]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += reversed(list(value.values()) if isinstance(value, dict) else value)
        elif isinstance(value, str) and " " in value and not re.fullmatch(r"[\d\s:.,TZ+/-]+", value):
            yield value
