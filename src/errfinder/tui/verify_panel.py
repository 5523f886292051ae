"""Verifies one cause in the background, and shows what really happened."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual import work
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from errfinder.errors import UserError
from errfinder.kb.model import Cause, Entry
from errfinder.lookup.finder import Finder
from errfinder.lookup.index.queries import Index

if TYPE_CHECKING:
    from errfinder.verify.runner import Runner

MEANINGS = {
    "reproduced": "torch raised this error, the fix gave the expected result, and each trap did as declared.",
    "absent": "as the entry says, the error does not occur here, and the fix changes no result.",
}


class VerifyPanel(Vertical):
    class Finished(Message):
        def __init__(self, runner: Runner, outcome: str, summary: str, output: str = "") -> None:
            super().__init__()
            self.runner, self.outcome, self.summary, self.output = runner, outcome, summary, output

    def __init__(self, roots: list[str], python: str | None) -> None:
        super().__init__(id="verify")
        self._roots, self._python = roots, python
        self._runner: Runner | None = None
        self._summary, self._traceback = Static(markup=False), Static(markup=False)
        self._scroller = VerticalScroll(self._traceback, id="traceback")
        self.outcome = ""

    def compose(self) -> ComposeResult:
        yield from (self._summary, self._scroller)

    def start(self, entry: Entry, cause: Cause, device: str) -> None:
        from errfinder.verify.runner import Runner

        self._stop()
        self.border_title = Content(f"Verify {cause.id} on {device.upper()}")
        try:
            # The run has an index of its own, since it reads it from another thread.
            self._runner = Runner(Finder(Index(self._roots)), [(entry, cause)], self._python)
        except UserError as error:
            self._show("cannot run", str(error))
        else:
            self._show("running", "starting torch, then the repro. You can go on browsing.")
            self._run(self._runner, device)

    def cancel_or_close(self) -> None:
        if self._runner:
            self._stop()
            self._show("cancelled", "press v to run it again.")
        else:
            self.display = False

    def on_unmount(self) -> None:
        self._stop()

    def on_verify_panel_finished(self, message: Finished) -> None:
        if message.runner is self._runner:
            self._runner = None
            self._show(message.outcome, message.summary, message.output)

    @work(thread=True)
    def _run(self, runner: Runner, device: str) -> None:
        from errfinder.verify.worker_slot import CancelledError

        try:
            with runner:
                (result,) = runner.run(runner.probe([device]))
        except UserError as error:
            self.post_message(self.Finished(runner, "cannot run", str(error)))
        except CancelledError:
            return
        else:
            summary = f"on torch {result.torch}, {result.reason or MEANINGS[result.outcome]}"
            self.post_message(self.Finished(runner, result.outcome, summary, result.output))

    def _stop(self) -> None:
        runner, self._runner = self._runner, None
        if runner:
            runner.cancel()

    def _show(self, outcome: str, summary: str, output: str = "") -> None:
        self.outcome, self.display = outcome, True
        self.set_classes(f"-{outcome.replace(' ', '-')}")
        self.border_subtitle = "esc cancels" if outcome == "running" else "esc closes"
        traceback = "".join(character for character in output if character.isprintable() or character == "\n")
        self._summary.update(Content.assemble((f"{outcome.capitalize()}: ", "bold"), summary))
        self._traceback.update(traceback.rstrip())
        self._scroller.display = bool(traceback)
        self.set_class(bool(traceback), "-with-traceback")
        # The message is a traceback's last line.
        self._scroller.scroll_end(animate=False)
