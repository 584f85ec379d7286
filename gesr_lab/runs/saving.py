"""Writes a run as a .gesr file. What generations share is stored once."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from gesr_lab.expr.serialize import to_json
from gesr_lab.methods.registry import method_named
from gesr_lab.runs import container
from gesr_lab.runs.contents import (
    EVENT_ROW,
    FORMAT,
    FORMULA_ROW,
    FRONT_MEMBER,
    MAX_GENERATIONS,
    STATE_COLUMNS,
    VERSION,
    Contents,
)
from gesr_lab.runs.events import Event
from gesr_lab.runs.scored import PACKED_STEP, Scored
from gesr_lab.runs.snapshots import Snapshots
from gesr_lab.search.method import State
from gesr_lab.search.settings import Settings

# Of populations, before compression. The first and the newest are saved whatever their size.
POPULATION_BYTES = 48 * 2**20
_MOST_POPULATIONS = 512

Item = TypeVar("Item", bound=Hashable)


class _Numbering(dict[Item, int], Generic[Item]):
    """Numbers each item as it is first looked up."""

    def __missing__(self, item: Item) -> int:
        self[item] = len(self)
        return self[item]


def _history(
    events: Sequence[Event], origins: Sequence[str], settings: _Numbering[Settings]
) -> tuple[dict[str, np.ndarray], list[tuple[str, ...]]]:
    formulas: _Numbering[tuple[bytes, float]] = _Numbering()
    fronts: _Numbering[tuple[tuple[int, int], ...]] = _Numbering()
    marks: _Numbering[tuple[str, ...]] = _Numbering()

    def number(scored: Scored) -> int:
        return formulas[scored.packed, scored.search_error]

    rows = []
    for event in events:
        best, (cost, size), archive, sizes = event._records
        front = fronts[tuple(zip(map(number, archive), sizes, strict=True))]
        origin = -1 if event.improved_by is None else origins.index(event.improved_by)
        figures = event.seconds, event.median_size, cost, event.evaluations, size
        places = number(best), number(event._median), front, settings[event._settings]
        rows.append(
            (*figures, *places, marks[event.marks], origin, event._fingerprint, event._exact)
        )
    table = np.zeros(len(formulas), FORMULA_ROW)
    table["end"] = np.cumsum([len(packed) // PACKED_STEP.itemsize for packed, _ in formulas])
    table["search_error"] = [error for _, error in formulas]
    arrays = {
        "events": np.array(rows, EVENT_ROW),
        "formulas": table,
        "steps": np.frombuffer(b"".join(packed for packed, _ in formulas), PACKED_STEP),
        "front_ends": np.cumsum([len(front) for front in fronts], dtype=np.int64),
        "front_members": np.array([each for front in fronts for each in front], FRONT_MEMBER),
    }
    return arrays, list(marks)


def _populations(
    states: Mapping[int, State], budget: int
) -> tuple[dict[str, np.ndarray], list[dict[str, Any]]]:
    kept = Snapshots(budget, _MOST_POPULATIONS)
    for generation in sorted(states):
        kept.add(generation, states[generation])
    arrays: dict[str, np.ndarray] = {}
    names: dict[int, str] = {}

    def member(name: str, array: np.ndarray) -> str:
        name = names.setdefault(id(array), name)
        arrays[name] = array
        return name

    entries = []
    for generation, state in kept.states.items():
        folder = f"populations/{generation}"
        columns = np.empty(len(state.errors), list(STATE_COLUMNS.items()))
        for name in STATE_COLUMNS:
            columns[name] = getattr(state, name)
        arrays[folder] = columns
        own = {name: member(f"{folder}/{name}", array) for name, array in state.arrays.items()}
        entries.append({"generation": generation, "members": int(state.members), "arrays": own})
    return arrays, entries


def _plain(settings: Settings) -> dict[str, Any]:
    # JSON has no infinity, which a limit may be.
    return {name: "inf" if value == np.inf else value for name, value in vars(settings).items()}


def write_run(location: container.Location, contents: Contents, *, compact: bool = False) -> None:
    """A `compact` file has only the first and the newest population."""
    experiment, data = contents.experiment, contents.experiment.data
    if len(contents.events) > MAX_GENERATIONS:
        raise ValueError(f"A saved run can hold at most {MAX_GENERATIONS:,} generations.")
    settings: _Numbering[Settings] = _Numbering()
    origins = method_named(experiment.method).origins
    history, marks = _history(contents.events, origins, settings)
    schedule = [[start, settings[each]] for start, each in contents.schedule.entries]
    populations, entries = _populations(contents.states, 0 if compact else POPULATION_BYTES)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "method": experiment.method,
        "preset": experiment.preset,
        "random_state": experiment.seed,
        "test_size": float(experiment.test_size),
        "data": {
            name: getattr(data, name)
            for name in ("name", "feature_names", "target_name", "law", "notes")
        },
        "settings": [_plain(each) for each in settings],
        "schedule": schedule,
        "guesses": [
            {"text": each.text, "constants": each.constants, "steps": to_json(each.formula)}
            for each in contents.guesses
        ],
        "origins": origins,
        "marks": marks,
        "populations": entries,
    }
    table = {
        "X": data.X,
        "y": data.y,
        "weights": experiment.weights,
        "test_rows": experiment.test_rows.astype(np.int64),
    }
    container.write(location, document, table | history | populations)
