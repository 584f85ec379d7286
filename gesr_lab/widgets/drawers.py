"""Controls that stay folded away until asked for, and the parts that they are made of."""

import html
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import ipywidgets

from gesr_lab.runs.run import Run
from gesr_lab.widgets.parts import Submit, button, set_class, styled


class Drawer:
    widget: Any

    def show(self, run: Run, generation: int) -> None:
        """Called for each frame while the drawer is open."""

    def close(self) -> None:
        """Called when the lab closes."""


class Drawers:
    """`handles` is a row of buttons. Each opens its drawer in `widget`, built on first use."""

    def __init__(self, makers: Mapping[str, Callable[[], Drawer]], submit: Submit) -> None:
        self._makers = makers
        self._built: dict[str, Drawer] = {}
        self._handles = {
            title: button(title, "", submit, partial(self._toggle, title)) for title in makers
        }
        self.handles = styled(ipywidgets.HBox(list(self._handles.values())), "handles")
        self.widget = styled(ipywidgets.VBox(), "drawers")
        self.open(None)

    def open(self, title: str | None) -> None:
        if title is not None and title not in self._built:
            self._built[title] = self._makers[title]()
            self.widget.children = [each.widget for each in self._built.values()]
        self.current = None if title is None else self._built[title]
        set_visible(self.widget, title is not None)
        for name, each in self._built.items():
            set_visible(each.widget, name == title)
            set_class(self._handles[name], "is-open", name == title)

    def close(self) -> None:
        for each in self._built.values():
            each.close()

    def _toggle(self, title: str) -> None:
        is_open = title in self._built and self._built[title] is self.current
        self.open(None if is_open else title)


class Message(ipywidgets.HTML):
    """A line of plain text about what has just happened."""

    def __init__(self, text: str = "") -> None:
        super().__init__()
        styled(self, "message")
        self.say(text)

    def say(self, text: str) -> None:
        self.value = text and f'<p role="status">{html.escape(text)}</p>'

    def warn(self, text: str) -> None:
        self.value = f'<p role="alert">{html.escape(text)}</p>'


def set_visible(widget: Any, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


def row(*parts: Any) -> Any:
    return styled(ipywidgets.HBox(parts), "row")


def column(*parts: Any) -> Any:
    return styled(ipywidgets.VBox(parts), "drawer")


def text_box(label: str, hint: str, submit: Submit, on_enter: Callable[[], object]) -> Any:
    box = ipywidgets.Text(description=label, placeholder=hint)
    box.on_msg(lambda _, said, __: submit(on_enter) if said.get("event") == "submit" else None)
    return styled(box, "wide")
