"""A teacher's choices for a lab or an arena: which controls appear, and how large it all is."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import ipywidgets

from gesr_lab.methods.registry import METHODS, settings_for
from gesr_lab.search.settings import describe
from gesr_lab.widgets.parts import styled

T = TypeVar("T")

# By the titles on their handles.
_DRAWERS = {
    "Inside one mutation": "mutation",
    "What if": "fork",
    "Your table": "table",
    "Formula": "formula",
    "Save and open": "files",
    "Share": "share",
}
CONTROLS = (
    *("problem", "rows", "noise", "dummies", "seed", "method", "preset", "budget"),
    *("about", "speed", "copy", "draw", "settings"),
    *_DRAWERS.values(),
)
_LARGEST_ZOOM = 3


class Presentation:
    """`controls` names those that appear, of `CONTROLS` and the methods' settings. None is all.

    The four buttons and the timeline always do.
    """

    def __init__(self, controls: Iterable[str] | None, zoom: float) -> None:
        if (
            isinstance(zoom, bool)
            or not isinstance(zoom, int | float)
            or not 1 <= zoom <= _LARGEST_ZOOM
        ):
            raise ValueError(
                f"zoom must be a number from 1 to {_LARGEST_ZOOM}, such as 1.5, not {zoom!r}."
            )
        self._percent: int = round(100 * zoom)
        self._controls: frozenset[str] | None = None if controls is None else _checked(controls)

    def shows(self, name: str | None) -> bool:
        return self._controls is None or name in self._controls

    def shows_setting(self, name: str) -> bool:
        return self.shows("settings") or self.shows(name)

    def drawers(self, by_title: Mapping[str, T]) -> dict[str, T]:
        """The others are never built, so nothing that a browser sends can work them."""
        return {title: each for title, each in by_title.items() if self.shows(_DRAWERS.get(title))}

    def apply(self, box: Any, parts: Mapping[str, Any]) -> None:
        """Enlarges the box, and hides those of its `parts` whose names were not chosen."""
        for name, part in parts.items():
            if not self.shows(name):
                styled(part, "hidden")
        if self._percent > 100:
            # A widget's layout has no zoom, so the box carries a style sheet of its own.
            rule = f".gesr-zoom-{self._percent} {{ --zoom: {self._percent / 100} }}"
            box.children += (styled(ipywidgets.HTML(f"<style>{rule}</style>"), "hidden"),)
            styled(box, f"zoom-{self._percent}").add_class("is-zoomed")


def _checked(controls: Any) -> frozenset[str]:
    if isinstance(controls, str) or not isinstance(controls, Iterable):
        raise TypeError(f"controls must be a list, such as ['problem', 'seed'], not {controls!r}.")
    settings = (each.name for name in METHODS for each in describe(settings_for(name, None, {})))
    known, names = [*CONTROLS, *settings], list(controls)
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(str(name), known, 1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise ValueError(
                f"There is no control {name!r}.{hint} Choose from "
                f"{', '.join(CONTROLS)}, and any one setting, such as population_size."
            )
    return frozenset(names)
