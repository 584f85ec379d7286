"""Small helpers for building and closing widgets."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any, Protocol, TypeVar

import ipywidgets

W = TypeVar("W", bound=ipywidgets.DOMWidget)


class Submit(Protocol):
    """Queues a call for the thread that may write to widgets."""

    def __call__(self, command: Callable[..., object], *arguments: Any) -> None: ...


def static_file(name: str) -> str:
    return (files("gesr_lab.widgets") / "static" / name).read_text(encoding="utf-8")


def script(*names: str) -> str:
    """One module with `dom.js`, because there is no build step and no address to import from."""
    return "".join(map(static_file, ["dom.js", *names]))


def styled(widget: W, name: str) -> W:
    widget.add_class(f"gesr-{name}")
    return widget


def button(label: str, tooltip: str, submit: Submit, command: Callable[[], object]) -> Any:
    widget = ipywidgets.Button(description=label, tooltip=tooltip)
    widget.on_click(lambda _: submit(command))
    return widget


def on_value(widget: Any, submit: Submit, command: Callable[[Any], object]) -> None:
    widget.observe(lambda change: submit(command, change.new), "value")


def set_class(widget: Any, name: str, present: bool) -> None:
    (widget.add_class if present else widget.remove_class)(name)


def close_parts(widget: Any) -> None:
    """Closes all that a widget holds. Left open, each part would stay in the kernel for good."""
    for child in getattr(widget, "children", ()):
        close_parts(child)
        child.close()
    for name in ("layout", "style"):
        if isinstance(part := getattr(widget, name, None), ipywidgets.Widget):
            part.close()
