"""Settings are frozen dataclasses whose fields carry their range and help text.

Validation, the lab's sliders and the reference page all derive from those fields.
"""

import dataclasses
import difflib
import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

OPERATOR_NAMES = (
    *("add", "sub", "mul", "div", "sin", "cos", "exp", "log"),
    *("sqrt", "square", "power", "tanh", "abs"),
)
_OPERATOR_SIGNS = {"+": "add", "-": "sub", "*": "mul", "/": "div", "^": "power", "**": "power"}


class Setting(NamedTuple):
    """One field. `low` and `high` are a slider's ends, and `limits` what is accepted."""

    name: str
    label: str
    help: str
    kind: str
    low: float | None
    high: float | None
    log: bool
    choices: tuple[str, ...]
    restart: bool
    group: str
    value: Any
    limits: tuple[float, float]
    optional: bool


def setting(
    default: Any,
    label: str,
    help: str,
    span: tuple[float, float] | None = None,
    *,
    group: str,
    limits: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
    log: bool = False,
    restart: bool = False,
    optional: bool = False,
) -> Any:
    """Declare a field. A number's kind is that of its `span`, which is also its default limits."""
    if span is not None:
        kind = "int" if isinstance(span[0], int) else "float"
    else:
        kind = "bool" if not choices else "choice" if isinstance(default, str) else "choices"
    low, high = span or (None, None)
    limits = limits or span or (0, 0)
    row = Setting(
        "", label, help, kind, low, high, log, choices, restart, group, default, limits, optional
    )
    return dataclasses.field(default=default, metadata={"setting": row})


def operators_setting(default: tuple[str, ...], names: tuple[str, ...] = OPERATOR_NAMES) -> Any:
    help = "What formulas are built from."
    return setting(default, "Operators", help, choices=names, group="Formulas", restart=True)


def max_size_setting(default: int) -> Any:
    help = "The most nodes that a program may have."
    return setting(
        default, "Largest size", help, (5, 200), limits=(3, 1000), group="Formulas", restart=True
    )


def population_setting(default: int) -> Any:
    help = "Individuals in each generation."
    return setting(
        default,
        "Population",
        help,
        (10, 2000),
        limits=(2, 100_000),
        log=True,
        group="Population",
        restart=True,
    )


def tournament_setting(default: int) -> Any:
    help = "Individuals that compete for each place. More is greedier."
    return setting(default, "Tournament size", help, (1, 30), limits=(1, 1000), group="Population")


def generations_setting(default: int) -> Any:
    help = "Generations after the first. None sets no limit."
    return setting(
        default,
        "Generations",
        help,
        (1, 2000),
        limits=(0, 1e9),
        optional=True,
        log=True,
        group="Stopping",
    )


def describe(settings: "Settings") -> list[Setting]:
    return [
        field.metadata["setting"]._replace(name=field.name, value=getattr(settings, field.name))
        for field in dataclasses.fields(settings)
    ]


def _checked_number(row: Setting) -> float | None:
    if row.value is None and row.optional:
        return None
    whole = row.kind == "int"
    low, high = row.limits
    is_number = isinstance(row.value, Integral if whole else Real) and not isinstance(
        row.value, bool
    )
    if not (is_number and low <= row.value <= high):
        wanted = "a whole number" if whole else "a number"
        span = f"of at least {low:g}" if math.isinf(high) else f"from {low:g} to {high:g}"
        raise ValueError(f"{row.name} must be {wanted} {span}, not {row.value!r}.")
    return int(row.value) if whole else float(row.value)


def _checked_choices(row: Setting) -> tuple[str, ...]:
    given = row.value.replace(",", " ").split() if isinstance(row.value, str) else row.value
    names = [_OPERATOR_SIGNS.get(str(n), n) for n in given] if isinstance(given, Iterable) else []
    if not names or any(name not in row.choices for name in names):
        raise ValueError(f"{row.name} must be some of {', '.join(row.choices)}, not {row.value!r}.")
    return tuple(name for name in row.choices if name in names)


def _checked(row: Setting) -> Any:
    if row.kind in ("int", "float"):
        return _checked_number(row)
    if row.kind == "choices":
        return _checked_choices(row)
    allowed = (True, False) if row.kind == "bool" else row.choices
    if row.value not in allowed:
        raise ValueError(
            f"{row.name} must be {' or '.join(map(repr, allowed))}, not {row.value!r}."
        )
    return bool(row.value) if row.kind == "bool" else row.value


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What every method has."""

    generations: int | None = generations_setting(200)
    max_time: float | None = setting(
        None,
        "Time limit",
        "Seconds of search, not counting compilation or pauses. None sets no limit.",
        (1.0, 600.0),
        limits=(0.0, math.inf),
        optional=True,
        log=True,
        group="Stopping",
    )
    stop_when_exact: bool = setting(
        True,
        "Stop when exact",
        "Stop once a formula fits to rounding error. Off if you give a number of generations.",
        group="Stopping",
    )
    max_rows: int = setting(
        4000,
        "Rows searched",
        "A larger table is searched on a sample of this many rows. Scores use every row.",
        (100, 100_000),
        limits=(2, 1e9),
        log=True,
        restart=True,
        group="Data",
    )
    rescale_beyond: int = setting(
        3,
        "Rescale beyond",
        "A column this many powers of ten away from 1 is searched in rescaled units.",
        (1, 60),
        limits=(1, 400),
        restart=True,
        group="Data",
    )

    def __post_init__(self) -> None:
        for row in describe(self):
            object.__setattr__(self, row.name, _checked(row))

    def changed(self, **changes: Any) -> Self:
        names = [field.name for field in dataclasses.fields(self)]
        for name in changes:
            if name not in names:
                near = difflib.get_close_matches(name, names, 1)
                hint = f"Did you mean {near[0]!r}?" if near else f"It has {', '.join(names)}."
                raise ValueError(f"This method has no setting {name!r}. {hint}")
        return dataclasses.replace(self, **changes)
