"""`errfinder search`, which is also what `errfinder` does without a command."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

from errfinder.cli.inputs import search_arguments
from errfinder.cli.shared import open_finder, print_json
from errfinder.page.answer import answer_rows
from errfinder.page.terminal import print_rows

if TYPE_CHECKING:
    import argparse


def run(options: argparse.Namespace) -> int:
    return search(options.inputs, options.kb, options.json, options.implied, options.only_text)


def search(
    words: list[str], folders: list[str], as_json: bool, may_be_id: bool, only_text: bool = False
) -> int:
    if may_be_id and not words and not as_json and sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        from errfinder.cli.tui import open_tui

        return open_tui([], folders)
    finder = open_finder(folders)
    if may_be_id and not only_text and len(words) == 1 and words[0].isascii():
        error_id = words[0].partition("/")[0]
        if finder.index.title(error_id) and (error_id == words[0] or not os.path.exists(words[0])):
            from errfinder.cli.show import show

            return show(finder, words[0], as_json)
    result = search_arguments(finder, words, only_text)
    if as_json:
        print_json(result.to_json())
    else:
        print_rows(answer_rows(result, finder.index))
    return 0 if result.matches else 1
