"""The index on disk. It is only a cache: whatever is wrong with it, the answer is to build it again.

SQLite notices damage only in the pages that a query reads, and not always there. So the header's
`user_version` holds a checksum of the rest of the file.
"""

import contextlib
import os
import sqlite3
import zlib
from typing import BinaryIO

HEADER_BYTES = 100
USER_VERSION = slice(60, 64)


def open_saved(path: str) -> sqlite3.Connection | None:
    try:
        with open(path, "rb") as file:
            header = file.read(HEADER_BYTES)
            if header[USER_VERSION] != _checksum(header, file):
                return None
        return sqlite3.connect(path, check_same_thread=False)
    except (OSError, sqlite3.Error):
        return None


def save(index: sqlite3.Connection, path: str) -> None:
    """Readers see the old file or the new one. Where nothing can be written, nothing is."""
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with contextlib.closing(sqlite3.connect(draft)) as copy:
            copy.execute("pragma journal_mode = off")
            copy.execute("pragma synchronous = off")
            index.backup(copy)
        with open(draft, "r+b") as file:
            checksum = _checksum(file.read(HEADER_BYTES), file)
            file.seek(USER_VERSION.start)
            file.write(checksum)
        os.replace(draft, path)
    except (OSError, sqlite3.Error):
        pass
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)


def _checksum(header: bytes, rest: BinaryIO) -> bytes:
    checksum = zlib.crc32(header[: USER_VERSION.start] + header[USER_VERSION.stop :])
    while block := rest.read(256 * 1024):
        checksum = zlib.crc32(block, checksum)
    return checksum.to_bytes(4)
