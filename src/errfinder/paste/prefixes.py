"""Taking off what launchers, loggers and quoting put before a line, and noting who wrote it."""

import re
from collections.abc import Iterable, Iterator

from errfinder.paste.model import Line

PREFIX = r"""(?x)\ {0,8}(?:
    \[(?:rank|default|Rank\ |RANK\ )(?P<rank>\d{1,6})(?:/\d+)?\]:?         # torchrun
  | \[\d+,(?P<mpi>\d{1,6})\]<std(?:err|out)>:                              # mpirun
  | (?P<task>\d{1,6}):(?=\ |$)                                             # srun --label
  | \((?P<actor>[^()]{0,80}pid=\d+[^()]{0,60})\)                           # Ray
  | (?P<host>[a-z][\w.-]{0,60}\d)(?:\ +\||:(?=\ |$))                       # docker compose, pdsh
  | \[?(?:\d{4}[-/]\d\d[-/]\d\d[T\ ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?(?:\ [-|](?=\ ))?
  | [EWI]\d{4}\ [\d:.]+\ +\d+\ [\w./]+:\d+\]                               # glog
  | \[?(?:DEBUG|INFO|WARNING|ERROR|CRITICAL)\]?(?::[\w.]+:|\ +[-|](?=\ )|:|(?=\ |$))
  | (?:[\w.]{1,60}\ -\ )(?:DEBUG|INFO|WARNING|ERROR|CRITICAL)\ -(?=\ )
  | std(?:err|out)(?:\ [FP](?=\ )|:)                                       # Kubernetes
  | (?P<quote>>)(?!>>)                                                     # Markdown, pytest
  | E(?=\ {3})                                                             # pytest
)\ ?"""
WRITERS = ("rank", "mpi", "task", "actor", "host")
BOX_SIDES = "│┃║"
PLAIN_STARTS = ('  File "', "         ", "Traceback (", "RuntimeError:")


def strip_prefixes(lines: Iterable[tuple[int, str]]) -> Iterator[Line]:
    writer = ""
    for number, text in lines:
        found: dict[str, str] = {}
        start = 0
        while not _is_plain(text, start) and (prefix := re.compile(PREFIX).match(text, start)):
            found |= {name: value for name, value in prefix.groupdict().items() if value}
            start = prefix.end()
        # A line with no prefix goes on from the one above: a terminal wrapped it.
        writer = " ".join(found[name] for name in WRITERS if name in found) or writer
        rank = found.get("rank") or found.get("mpi") or found.get("task")
        yield Line(
            number=number,
            text=_unboxed(text[start:]),
            writer=writer,
            rank=int(rank) if rank else None,
            pointed="quote" in found,
        )


def _is_plain(text: str, start: int) -> bool:
    """Whether the line surely has no prefix. An ordinary traceback then never compiles the pattern."""
    rest = text[start : start + 16]
    return not rest or rest.startswith(PLAIN_STARTS) or (rest.startswith("    ") and ":" not in rest)


def _unboxed(text: str) -> str:
    text = text.rstrip()
    if text.lstrip().startswith(tuple(BOX_SIDES)):
        return text.strip().strip(BOX_SIDES).replace("│", " ").strip()
    return text
