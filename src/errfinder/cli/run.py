"""`errfinder run`."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable

from errfinder import places
from errfinder.errors import UserError
from errfinder.lookup.result import SearchResult
from errfinder.page.answer import Row
from errfinder.page.terminal import warn
from errfinder.trace.program import AfterImport, prepare_module, prepare_script
from errfinder.trace.reporter import Reporter
from errfinder.trace.stacks import remove_own_frames
from errfinder.trace.watch import conclude, start_tracer, to_stderr


def run(options: argparse.Namespace) -> int:
    words = options.module or options.program[options.program[:1] == ["--"] :]
    if not words:
        raise UserError("name a script, or a module with -m (see `errfinder run --help`)")
    folders = places.knowledge_roots(options.kb)[1:]
    program = (prepare_module if options.module else prepare_script)(words[0], words[1:])
    reporter = Reporter(
        to_stderr, folders, _report_writer(options.report, words[0]) if options.report else None
    )
    stops: list[Callable[[], None]] = []
    AfterImport("torch", lambda: stops.append(start_tracer(reporter, options.after)))
    try:
        try:
            program()
        finally:
            for stop in stops:
                stop()
    except KeyboardInterrupt as interrupt:
        _print_traceback(interrupt)
        # Python's own way out, which a shell takes as the signal.
        sys.excepthook = lambda *_: None
        raise
    except Exception as error:
        rows = conclude(reporter, error)
        _print_traceback(error)
        if rows:
            rank = f" on rank {os.environ['RANK']}" if "RANK" in os.environ else ""
            to_stderr([Row(), Row(f"errfinder{rank}:", "dim"), *rows])
        return 1
    return 0


def _print_traceback(error: BaseException) -> None:
    remove_own_frames(error)
    sys.excepthook(type(error), error, error.__traceback__)


def _report_writer(path: str, script: str) -> Callable[[SearchResult], None]:
    """The path is fixed and tried now: the program may change folder, and run for hours."""
    target = os.path.abspath(f"{path}.{os.environ['RANK']}" if "RANK" in os.environ else path)
    if target.endswith(".py") or target == os.path.abspath(script):
        raise UserError(f"--report {path} would overwrite a script; name a JSON file")

    def write(result: SearchResult) -> None:
        with open(target, "w", encoding="utf-8") as file:
            file.write(json.dumps(result.to_json(), indent=2) + "\n")

    def write_or_warn(result: SearchResult) -> None:
        try:
            write(result)
        except OSError as error:
            warn(f"--report {path}: {error.strerror}")

    try:
        write(SearchResult())
    except OSError as error:
        raise UserError(f"--report {path}: {error.strerror}") from None
    return write_or_warn
