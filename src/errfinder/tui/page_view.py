"""The pane that shows an entry, or says what to do next. It draws a page only as far as it is scrolled."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, ClassVar

from rich.align import Align
from rich.console import RenderableType
from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

if TYPE_CHECKING:
    from errfinder.tui.layout import Layout

ROLES = ("title", "heading", "warning", "good", "dim", "clue", "id", "place", "matched", "mark")
TINTED_ROLES = ("added", "removed", "code")
WIDEST = 116
# Stands for the part of a page that is not drawn yet, so that there is something to scroll to.
UNDRAWN_LINES = 100
WELCOME = (
    ("Paste a PyTorch traceback, anywhere.\n\n", "title"),
    ("You get the cause, the fix, and a script\nthat proves both. Whole logs are fine too.\n\n", "plain"),
    ("Or type a few words, such as ", "plain"),
    ("inplace relu", "id"),
    (",\nor press ↓ to browse.\n\n", "plain"),
    ("Nothing leaves this machine.", "dim"),
)


class PageView(ScrollView, can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"page--{role}" for role in ROLES + TINTED_ROLES}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
        Binding("g", "scroll_home", show=False),
        Binding("G,end", "last_line", show=False),
    ]

    def __init__(self) -> None:
        super().__init__(id="page")
        self._build: Callable[[Layout], Iterable[RenderableType]] | None = None
        self._blocks: Iterator[RenderableType] = iter(())
        self._lines: list[Strip] = []
        self._drawn_for = Size(0, 0)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.call_after_refresh(self._start_over))

    def render_lines(self, crop: Region) -> list[Strip]:
        # The resize event would come a frame later.
        if self.size != self._drawn_for:
            self._start_over()
        return super().render_lines(crop)

    def show(self, title: str, build: Callable[[Layout], Iterable[RenderableType]] | None) -> None:
        """Show the page that `build` makes, or the welcome page without one."""
        self._build = build
        self.border_title = Content(title)
        self.scroll_home(animate=False, immediate=True)
        self._start_over()

    def action_last_line(self) -> None:
        self._draw_to(10**6)
        self.scroll_end(animate=False)

    def render_line(self, y: int) -> Strip:
        at = y + self.scroll_offset.y
        self._draw_to(at)
        line = self._lines[at] if at < len(self._lines) else Strip([])
        return line.adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def _start_over(self) -> None:
        self._lines, self._drawn_for = [], self.size
        if self._build:
            # Markdown and syntax colours are slow to import, and the first screen has neither.
            from errfinder.tui.layout import Layout

            self._blocks = iter(self._build(Layout(self._style, self.app.current_theme.dark)))
        else:
            welcome = Text.assemble(*((text, self._style(role)) for text, role in WELCOME))
            self._blocks = iter([Align.center(welcome, vertical="middle", height=self.size.height - 1)])
        self._draw_to(self.scroll_offset.y + self.size.height)
        self.refresh()

    def _draw_to(self, line: int) -> None:
        if line < len(self._lines) or self.size.width < 10:
            return
        options = self.app.console.options.update(width=min(self.size.width - 2, WIDEST), highlight=False)
        undrawn = 0
        for block in self._blocks:
            self._lines += map(Strip, self.app.console.render_lines(block, options, pad=False))
            if line < len(self._lines):
                undrawn = UNDRAWN_LINES
                break
        self.virtual_size = Size(0, len(self._lines) + undrawn)

    def _style(self, role: str) -> Style:
        if role not in ROLES + TINTED_ROLES:
            return Style()
        style = self.get_component_rich_style(f"page--{role}")
        tinted = role in (*TINTED_ROLES, "mark")
        return style if tinted else Style(color=style.color, bold=style.bold, underline=style.underline)
