"""A titled panel that draws a plotly figure or a genome. All panels share one plotly.js."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import anywidget
import traitlets
from plotly.offline import get_plotlyjs

from gesr_lab.figures import style
from gesr_lab.widgets.parts import Submit, script, static_file

PointHandler = Callable[[int, dict[str, Any]], Any]


class Panel(anywidget.AnyWidget):
    """Handlers get a point's `customdata` and the `meta` of the figure that it was drawn in."""

    _esm = script("sketch.js", "drawing.js", "panel.js")
    _css = "".join(
        static_file(f"{name}.css") for name in ("lab", "genome", "arena", "drawers", "classroom")
    )

    title = traitlets.Unicode().tag(sync=True)
    help = traitlets.Unicode().tag(sync=True)
    views = traitlets.List(traitlets.Unicode()).tag(sync=True)
    view = traitlets.Unicode().tag(sync=True)
    # The label of a button over the figure, if there is to be one.
    action = traitlets.Unicode().tag(sync=True)
    # JSON, in one string so that it is serialised once and arrives whole.
    figure = traitlets.Unicode().tag(sync=True)
    colours = traitlets.Dict({"ink": style.INK, "paper": style.PAPER}).tag(sync=True)

    def __init__(
        self,
        title: str,
        views: Sequence[str],
        help: str,
        *,
        submit: Submit,
        on_drawn: Callable[[], None],
        on_click: PointHandler | None = None,
        on_hover: PointHandler | None = None,
        on_action: Callable[[], None] | None = None,
        on_gesture: Callable[[dict[str, Any]], None] | None = None,
    ) -> None:
        super().__init__(title=title, views=list(views), view=views[0], help=help)
        self.size = (430.0, 230.0)
        self._submit, self._on_drawn = submit, on_drawn
        self._on_click, self._on_hover, self._on_action = on_click, on_hover, on_action
        self._on_gesture = on_gesture
        self._key: object = None
        self._sent = 0
        self._drawn: int | None = None
        self.on_msg(self._receive)

    @property
    def ready(self) -> bool:
        """False while a browser that has drawn this panel before is still drawing it."""
        return self._drawn is None or self._drawn >= self._sent

    def describe(self, title: str, views: Sequence[str], help: str) -> None:
        """Gives the panel another job, starting from its first view."""
        if (title, list(views)) != (self.title, self.views):
            with self.hold_sync():
                self.title, self.views, self.view, self.help = title, list(views), views[0], help

    def show(self, key: object, make: Callable[[], style.Figure], **meta: Any) -> None:
        """Sends a new figure, unless the view and the key are those of the last one."""
        if (self.view, key) == self._key:
            return
        self._key = self.view, key
        figure = make()
        figure["layout"]["meta"].update(meta, serial=self._sent + 1)
        text = json.dumps(figure, separators=(",", ":"), allow_nan=False)
        self._sent += 1
        self.figure = text

    def _receive(self, _: object, message: dict[str, Any], buffers: object) -> None:
        if message["type"] == "drawn":
            self._drawn = message["serial"]
            self._on_drawn()
        else:
            self._submit(self._answer, message)

    def _answer(self, message: dict[str, Any]) -> None:
        match message["type"]:
            case "library":
                self.send({"type": "library"}, [get_plotlyjs().encode()])
            case "view":
                self.view = message["view"]
            case "size":
                self.size = float(message["width"]), float(message["height"])
            case "action" if self._on_action:
                self._on_action()
            case "gesture" if self._on_gesture:
                self._on_gesture(message)
            case "click" if self._on_click:
                self._on_click(message["point"], message["meta"])
            case "hover" if self._on_hover:
                text = self._on_hover(message["point"], message["meta"])
                self.send({"type": "tip", "point": message["point"], "text": text})
