"""The record of what verification saw: one tab-separated line per cause, release and device."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import NamedTuple

from errfinder import places
from errfinder.errors import UserError
from errfinder.kb.model import Cause, Entry
from errfinder.releases import release_number

FORMAT_LINE = "# errfinder ledger, format 1"
NAME = "ledger.tsv"


class Record(NamedTuple):
    """`trigger` is `seen` or `-`. `repro` is the digest of the script that ran."""

    error: str
    cause: str
    torch: str
    device: str
    outcome: str
    trigger: str
    repro: str


def writable_ledger(root: str) -> str:
    """Where `--record` writes for a folder of entries. An installed copy is not ours to change."""
    shipped = places.is_installed_copy() and root == os.path.realpath(places.builtin_root())
    return os.path.join(places.data_folder() if shipped else root, NAME)


def current_records(entry: Entry, cause: Cause) -> list[Record]:
    """The runs of the repro as it is today, the newest release first."""
    records = {}
    for path in dict.fromkeys([os.path.join(entry.root, NAME), writable_ledger(entry.root)]):
        for line in _lines(path):
            record = _parse(line) if line.startswith(entry.id) else None
            if (
                record
                and record[:2] == (entry.id, cause.id)
                and cause.repro
                and record.repro == cause.repro.digest
            ):
                records[record.torch, record.device] = record
    return sorted(records.values(), key=lambda record: release_number(record.torch), reverse=True)


def read_records(path: str) -> list[Record]:
    """A whole ledger. Unlike a page, this must not pass over a line: the next write would lose it."""
    lines = _lines(path, strict=True)
    if any(lines) and lines[0].strip() != FORMAT_LINE:
        raise UserError(f"{path}:1: not `{FORMAT_LINE}`; a higher format needs a newer errfinder")
    records = []
    for number, line in enumerate(lines[1:], 2):
        if record := _parse(line):
            records.append(record)
        elif line.strip() and line.split() != list(Record._fields):
            raise UserError(f"{path}:{number}: not a record; mend or delete this line")
    return records


def merge_records(path: str, new: Iterable[Record], withdrawn: Iterable[tuple[str, ...]] = ()) -> None:
    """Replace the records of the same cause, release and device, and remove those in `withdrawn`."""
    from filelock import FileLock

    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with FileLock(f"{path}.lock"):
            gone = set(withdrawn)
            records = {record[:4]: record for record in read_records(path) if record[:4] not in gone}
            records |= {record[:4]: record for record in new}
            ordered = sorted(records.values(), key=lambda one: (*one[:2], release_number(one.torch), one))
            with open(f"{path}.tmp", "w", encoding="utf-8", newline="\n") as draft:
                draft.write("\n".join([FORMAT_LINE, *map("\t".join, [Record._fields, *ordered])]) + "\n")
                draft.flush()
                os.fsync(draft.fileno())
            os.replace(f"{path}.tmp", path)
    except OSError as error:
        raise UserError(f"cannot record in {path}: {error.strerror}") from None


def _lines(path: str, strict: bool = False) -> list[str]:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read().split("\n")
    except OSError as error:
        if strict and not isinstance(error, FileNotFoundError):
            raise UserError(f"{path}: {error.strerror}") from None
        return []


def _parse(line: str) -> Record | None:
    fields = line.split()
    return Record(*fields) if len(fields) == len(Record._fields) and fields[2][0] in "0123456789" else None
