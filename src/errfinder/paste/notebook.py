"""The outputs of a Jupyter notebook."""

import json
from collections.abc import Iterator
from typing import Any

from errfinder.errors import UserError

LARGEST_NOTEBOOK = 64 * 1024 * 1024


def is_notebook(head: bytes) -> bool:
    opening = head[:4096].lstrip(b"\xef\xbb\xbf \t\r\n")
    return opening.startswith(b"{") and (b'"cells"' in opening or b'"nbformat"' in opening)


def read_whole(chunks: Iterator[bytes], name: str) -> bytes:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > LARGEST_NOTEBOOK:
            limit = LARGEST_NOTEBOOK >> 20
            raise UserError(
                f"{name} is a notebook of over {limit} MB: paste the failing cell's output instead"
            )
    return bytes(data)


def cell_outputs(data: bytes) -> list[tuple[int, str]] | None:
    """Each cell's number, from 1, with what it printed and raised. None if this is no whole notebook."""
    try:
        cells = json.loads(data.decode("utf-8-sig", "replace"))["cells"]
        return [
            (number, "\n".join(map(_text_of, cell["outputs"])))
            for number, cell in enumerate(cells, 1)
            if cell.get("outputs")
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _text_of(output: dict[str, Any]) -> str:
    if output.get("output_type") == "error":
        traceback = "\n".join(output.get("traceback", ()))
        message = f"{output['ename']}: {output['evalue']}"
        return traceback if output["evalue"][:20] in traceback else f"{traceback}\n{message}"
    # Rich draws its tracebacks as display data.
    return "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))
