"""Expands methods, shared settings and a grid into the variants that a study compares."""

import itertools
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

from gesr_lab.datasets.wording import suggestion
from gesr_lab.methods.registry import METHODS, method_named, settings_for

# These shape the table that a run sees, so every method takes them.
DATA_OPTIONS = ("rows", "noise", "dummies")


class Candidate(NamedTuple):
    """`settings` are in full, and `tuned` holds those that tuning chooses."""

    preset: str
    settings: dict[str, Any]
    tuned: dict[str, Any]


class Variant(NamedTuple):
    """A method at one point of the grid. Without tuning it has a single candidate."""

    label: str
    method: str
    point: dict[str, Any]
    data_options: dict[str, Any]
    candidates: list[Candidate]

    @property
    def name(self) -> str:
        return ", ".join([self.label, *(f"{key}={value}" for key, value in self.point.items())])


def variants(methods: Any, grid: Any, shared: Mapping[str, Any]) -> list[Variant]:
    """A shared setting, or an axis of the grid, applies to the methods that have it."""
    entries, axes = _entries(methods), _axes(grid, "grid")
    known = set().union(*(_names(own["method"]) for own in entries.values()))
    for name in [*shared, *axes]:
        if name not in known:
            hint = suggestion(str(name), known)
            raise ValueError(f"No method of this study has the setting {name!r}.{hint}")
        if name in shared and name in axes:
            raise ValueError(f"{name} is given both as a setting and in the grid.")
    found = []
    for label, own in entries.items():
        try:
            found += _variants_of(label, own, axes, shared)
        except (TypeError, ValueError) as error:
            raise type(error)(f"In the method {label!r}: {error}") from None
    if len({each.name for each in found}) < len(found):
        raise ValueError("Two variants would have the same name; give the methods other labels.")
    return found


def _entries(methods: Any) -> dict[str, dict[str, Any]]:
    if not isinstance(methods, Mapping):
        single = isinstance(methods, str) or not isinstance(methods, Iterable)
        names = [methods] if single else list(methods)
        for name in names:
            method_named(name)
        if len(set(names)) < len(names):
            raise ValueError(f"methods must name each method once, not {names!r}.")
        methods = {name: {} for name in names}
    if not methods:
        raise ValueError("A study needs at least one method.")
    for label, own in methods.items():
        if not isinstance(label, str) or not isinstance(own, Mapping):
            raise TypeError(
                "methods must give each label a dict, as in "
                f"{{'small': {{'method': 'tgp', 'max_size': 9}}}}, but {label!r} has {own!r}."
            )
        if "method" not in own and label not in METHODS:
            raise ValueError(f"{label!r} needs a method among its settings: {', '.join(METHODS)}.")
    return {label: {"method": label, **own} for label, own in methods.items()}


def _names(method: str) -> set[str]:
    return {*vars(method_named(method).presets["default"]), *DATA_OPTIONS, "preset"}


def _axes(grid: Any, role: str) -> dict[str, list[Any]]:
    example = f"{role} must give each setting a list of values, as in {{'max_size': [15, 30]}}"
    if grid is not None and not isinstance(grid, Mapping):
        raise TypeError(f"{example}, not {grid!r}.")
    axes = {}
    for name, values in (grid or {}).items():
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise TypeError(f"{example}, but {name!r} has {values!r}.")
        axes[name] = list(values)
        shown = [_shown(value) for value in axes[name]]
        if not shown or len(set(shown)) < len(shown):
            raise ValueError(f"{role} must give {name!r} one value or more, each once.")
    return axes


def _points(axes: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def _shown(value: Any) -> Any:
    """A value as it appears in a table's cell."""
    value = value.item() if getattr(value, "ndim", None) == 0 else value
    if isinstance(value, Iterable) and not isinstance(value, str):
        return " ".join(map(str, value))
    return value if isinstance(value, str | Real) and value != float("inf") else str(value)


def _variants_of(
    label: str, own: dict[str, Any], axes: Mapping[str, list[Any]], shared: Mapping[str, Any]
) -> list[Variant]:
    method, tuning = own.pop("method"), _axes(own.pop("tune", None), "tune")
    names = _names(method)
    for name in [*own, *tuning]:
        if name in DATA_OPTIONS:
            raise ValueError(f"{name} must be the same for all methods; give it to the study.")
        if name in axes or (name in own and name in tuning):
            raise ValueError(f"{name} is given twice, among its settings, tune and the grid.")
    found = []
    for point in _points({name: values for name, values in axes.items() if name in names}):
        given = {name: value for name, value in shared.items() if name in names} | own | point
        data_options = {name: given.pop(name) for name in DATA_OPTIONS if name in given}
        candidates = [_candidate(method, given, tuned) for tuned in _points(tuning)]
        shown = {name: _shown(value) for name, value in point.items()}
        found.append(Variant(label, method, shown, data_options, candidates))
    return found


def _candidate(method: str, fixed: dict[str, Any], tuned: dict[str, Any]) -> Candidate:
    given = fixed | tuned
    preset = given.pop("preset", None)
    settings = settings_for(method, preset, given)
    if settings.generations is None and settings.max_time in (None, float("inf")):
        raise ValueError("It might never end: give it generations or max_time.")
    shown = {name: _shown(value) for name, value in tuned.items()}
    return Candidate(preset or "default", dict(vars(settings)), shown)
