"""A slider or switch for each of a method's settings, derived from their descriptions."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import ipywidgets

from gesr_lab.search.settings import Setting, describe
from gesr_lab.widgets.drawers import set_visible
from gesr_lab.widgets.parts import Submit, close_parts, on_value, set_class, styled

_KEY = (
    "A change acts from the next generation and leaves a mark on the curve. Settings with ↻ need "
    "a restart: they wait for Reset. Hover over a name to see what it does."
)
_LAST_GROUPS = ("Stopping", "Data")
# What a newcomer sees first. The others are a click away, by group.
_MAIN = (
    *("population_size", "offspring", "generations", "tournament_size", "max_size"),
    *("geometric_rate", "crossover_rate", "mutation_rate", "semantic_gradient", "guided_nodes"),
    "operators",
)
# So few need no groups.
_FEW = 10


class Control(NamedTuple):
    widget: Any
    write: Callable[[Any], None]


class SettingsForm:
    def __init__(
        self,
        submit: Submit,
        on_change: Callable[[Setting, Any], None],
        offers: Callable[[str], bool],
    ) -> None:
        self._submit, self._on_change, self._offers = submit, on_change, offers
        self._controls: dict[str, Control] = {}
        self._groups = styled(ipywidgets.Box(), "groups")
        self._sections = styled(ipywidgets.ToggleButtons(), "sections")
        on_value(self._sections, submit, self._show_section)
        key = styled(ipywidgets.HTML(_KEY), "about")
        content = ipywidgets.VBox([self._sections, self._groups, key])
        self.widget = styled(ipywidgets.Accordion([content], titles=["Settings"]), "settings")
        if not offers("settings"):
            self.widget.add_class("is-chosen").selected_index = 0

    def show(self, settings: Any, pending: dict[str, Any]) -> None:
        """Shows the settings, with the `pending` values that wait for a restart in their place."""
        described = [setting for setting in describe(settings) if self._offers(setting.name)]
        set_class(self.widget, "gesr-hidden", not described)
        if self._controls.keys() != {setting.name for setting in described}:
            self._build(described)
        for setting in described:
            self._controls[setting.name].write(pending.get(setting.name, setting.value))

    def _build(self, described: list[Setting]) -> None:
        self._controls = {}
        groups: dict[str, list[Any]] = {}
        for setting in by_prominence(described):
            control = setting_control(setting, self._submit, partial(self._on_change, setting))
            self._controls[setting.name] = control
            is_main = setting.name in _MAIN or len(described) <= _FEW
            groups.setdefault("Main" if is_main else setting.group, []).append(control.widget)
        old = self._groups.children
        self._groups.children = [styled(ipywidgets.Box(each), "group") for each in groups.values()]
        for group in old:
            close_parts(group)
            group.close()
        self._sections.options = list(zip(groups, range(len(groups)), strict=True))
        self._sections.index = 0 if groups else None
        set_visible(self._sections, len(groups) > 1)
        self._show_section(0)

    def _show_section(self, chosen: int) -> None:
        for place, group in enumerate(self._groups.children):
            set_visible(group, place == chosen)


def by_prominence(described: list[Setting]) -> list[Setting]:
    """The main settings first, and those that every method has last."""
    main = [each for name in _MAIN for each in described if each.name == name]
    rest = [each for each in described if each.name not in _MAIN]
    return main + sorted(rest, key=lambda each: each.group in _LAST_GROUPS)


def setting_control(setting: Setting, submit: Submit, changed: Callable[[Any], None]) -> Control:
    text = {"description": setting.label + " ↻" * setting.restart, "tooltip": setting.help}
    if setting.kind == "choices":
        return _checklist(setting, text, submit, changed)
    if setting.kind in ("int", "float"):
        return _number(setting, text, submit, changed)
    if setting.kind == "bool":
        widget = ipywidgets.Checkbox(setting.value, indent=False, **text)
    else:
        widget = ipywidgets.Dropdown(options=setting.choices, value=setting.value, **text)
    on_value(widget, submit, changed)
    return Control(widget, partial(setattr, widget, "value"))


def _checklist(
    setting: Setting, text: dict[str, str], submit: Submit, changed: Callable[[Any], None]
) -> Control:
    boxes = {name: ipywidgets.Checkbox(description=name, indent=False) for name in setting.choices}

    def ticked(_: bool) -> None:
        changed(tuple(name for name, box in boxes.items() if box.value))

    def write(chosen: Any) -> None:
        for name, box in boxes.items():
            box.value = name in chosen

    for box in boxes.values():
        on_value(box, submit, ticked)
    label = ipywidgets.Label(text["description"], tooltip=text["tooltip"])
    return Control(styled(ipywidgets.HBox([label, *boxes.values()]), "choices"), write)


def _number(
    setting: Setting, text: dict[str, str], submit: Submit, changed: Callable[[Any], None]
) -> Control:
    """A slider over round values. The setting's own value is always among them, unrounded."""
    stops: dict[str, float | None] = {}
    slider = ipywidgets.SelectionSlider(options=[""], continuous_update=False, **text)

    def write(value: float | None) -> None:
        if value_text(value) not in stops:
            values = {*slider_stops(setting), *stops.values(), value}
            ordered = sorted(values, key=lambda stop: math.inf if stop is None else stop)
            stops.clear()
            stops.update({value_text(stop): stop for stop in ordered})
            slider.options = list(stops)
        slider.value = value_text(value)

    on_value(slider, submit, lambda label: changed(stops[label]))
    return Control(slider, write)


def value_text(value: float | str | None) -> str:
    if isinstance(value, bool | str):
        return value if isinstance(value, str) else "on" if value else "off"
    return "none" if value is None else f"{value:.10g}"


def slider_stops(setting: Setting) -> set[float | None]:
    low, high = setting.low or 0, setting.high or 0
    if setting.log and high > 0:
        powers = range(math.floor(math.log10(low or high / 1e6)), math.ceil(math.log10(high)) + 1)
        stops = [digit * 10.0**power for power in powers for digit in (1, 1.5, 2, 3, 5, 7)]
    else:
        step = 10.0 ** math.floor(math.log10((high - low or 1) / 20))
        stops = [count * step for count in range(math.ceil(low / step), int(high / step) + 1)]
    within = [float(f"{stop:.10g}") for stop in (low, *stops, high) if low <= stop <= high]
    values = {round(stop) if setting.kind == "int" else stop for stop in within}
    return {*values, None} if setting.optional else {*values}
