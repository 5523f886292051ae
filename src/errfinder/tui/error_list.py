"""The list of errors. It draws only the lines in view, so its length costs a keystroke nothing."""

from __future__ import annotations

from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from errfinder.lookup.index.queries import Summary
from errfinder.tui.listing import Section

WIDTH_FOR_TITLES = 60
PARTS = ("heading", "cursor", "title")


class ErrorList(ScrollView, can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"errors--{part}" for part in PARTS}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", show=False),
        Binding("up,k", "move(-1)", show=False),
        Binding("pagedown", "move(10)", show=False),
        Binding("pageup", "move(-10)", show=False),
        Binding("end,G", "move(100000)", show=False),
        Binding("home,g", "move(-100000)", show=False),
        Binding("enter", "screen.focus('#page')", show=False),
    ]

    class Moved(Message):
        """The user put the cursor on another error."""

    def __init__(self) -> None:
        super().__init__(id="errors")
        self.border_title = "Errors"
        self._rows: list[str | Summary] = []
        self._stops: list[int] = []
        self._cursor: int | None = None
        self._styles: dict[str, Style] = {}
        self._width = 0

    @property
    def errors(self) -> list[Summary]:
        return [row for row in self._rows if not isinstance(row, str)]

    @property
    def current(self) -> Summary | None:
        row = None if self._cursor is None else self._rows[self._stops[self._cursor]]
        return None if isinstance(row, str) else row

    def fill(self, sections: list[Section], cursor_on: str | None) -> None:
        self._rows = []
        for section in sections:
            self._rows += [section.heading, *section.errors]
        self._stops = [at for at, row in enumerate(self._rows) if not isinstance(row, str)]
        self._cursor = next((at for at, error in enumerate(self.errors) if error.id == cursor_on), None)
        self.border_subtitle = str(len(self._stops))
        self.virtual_size = Size(0, len(self._rows))
        self.scroll_home(animate=False, immediate=True)
        self._reveal_cursor()

    def action_move(self, steps: int) -> None:
        if self._stops:
            self._move_to(
                0 if self._cursor is None else max(0, min(len(self._stops) - 1, self._cursor + steps))
            )

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (row := offset.y + self.scroll_offset.y) in self._stops:
            self._move_to(self._stops.index(row))

    def render_lines(self, crop: Region) -> list[Strip]:
        # Working out a style walks the whole DOM, which is too slow to do for each line.
        self._styles = {part: self.get_component_rich_style(f"errors--{part}") for part in PARTS}
        self._styles["plain"], self._width = self.rich_style, self.scrollable_content_region.width
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        at = y + self.scroll_offset.y
        row = self._rows[at] if at < len(self._rows) else ""
        if isinstance(row, str):
            parts = [(f" {row.upper()}", "heading")]
        else:
            parts = [
                (f"  {row.id}", "plain"),
                (f"  {row.title}" if self._width >= WIDTH_FOR_TITLES else "", "title"),
            ]
        on_cursor = self._cursor is not None and at == self._stops[self._cursor]
        strip = Strip(Segment(text, self._styles["cursor" if on_cursor else part]) for text, part in parts)
        fill = self._styles["cursor" if on_cursor else "plain"]
        if strip.cell_length > self._width:
            return Strip.join([strip.crop(0, self._width - 1), Strip([Segment("…", fill)])])
        return strip.extend_cell_length(self._width, fill)

    def _move_to(self, cursor: int) -> None:
        if cursor != self._cursor:
            self._cursor = cursor
            self._reveal_cursor()
            self.post_message(self.Moved())

    def _reveal_cursor(self) -> None:
        if self._cursor is not None:
            # With the line above, so that an area's heading comes into view with its first error.
            self.scroll_to_region(
                Region(0, self._stops[self._cursor] - 1, 1, 2), animate=False, immediate=True
            )
        self.refresh()
