"""Reads a .gesr file, trusting nothing in it: kernels do not check their indices."""

import dataclasses
import io
import itertools
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.expr.operators import CONSTANT, OPERATORS, VARIABLE
from gesr_lab.expr.serialize import MAX_STEPS, from_json
from gesr_lab.expr.validate import within
from gesr_lab.methods.registry import method_named
from gesr_lab.runs.container import Location, Reader, check_location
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
from gesr_lab.runs.experiment import Experiment, checked_seed
from gesr_lab.runs.guesses import Guess
from gesr_lab.runs.records import Records
from gesr_lab.runs.schedule import Schedule, check_can_follow, differences
from gesr_lab.runs.scored import PACKED_STEP, Scored
from gesr_lab.runs.split import checked_weights
from gesr_lab.search.method import State
from gesr_lab.search.settings import Settings

_LARGEST_SIZE = 1_000_000
# What zipfile, json and NumPy's header parser raise on damaged bytes.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(OverflowError, SyntaxError, tokenize.TokenError, TypeError, UnicodeError),
)


def _require(holds: Any, part: str) -> None:
    if not holds:
        raise ValueError(f"It is damaged: {part} is not valid.")


def _field(holder: Any, name: str, *kinds: type) -> Any:
    _require(isinstance(holder, dict) and type(holder.get(name)) in kinds, repr(name))
    return holder[name]


def _texts(values: Any, part: str) -> tuple[str, ...]:
    _require(isinstance(values, list) and all(isinstance(each, str) for each in values), part)
    return tuple(values)


def _array(reader: Reader, name: str, dtype: Any, dimensions: int = 1) -> np.ndarray:
    array = reader.array(name)
    _require(array.dtype == dtype and array.ndim == dimensions, f"the type of {name}")
    return array


def _starts(ends: np.ndarray, total: int, part: str) -> np.ndarray:
    """Return the bounds of the pieces that `ends` cuts `total` items into."""
    starts = np.concatenate([[0], ends])
    _require(within(starts, 0, total) and starts[-1] == total, part)
    _require(within(np.diff(starts), 1, MAX_STEPS), part)
    return starts


def _settings(document: Any) -> list[Settings]:
    kind = type(method_named(_field(document, "method", str)).presets["default"])
    found = []
    for given in _field(document, "settings", list):
        _require(isinstance(given, dict), "'settings'")
        for name in given.keys() - {field.name for field in dataclasses.fields(kind)}:
            raise ValueError(f"It has the setting {name!r}; a newer gesr-lab may have saved it.")
        # A setting newer than the file takes its field's default, not its preset's. So a new
        # field's default must be the behaviour from before it.
        found.append(kind(**{k: math.inf if v == "inf" else v for k, v in given.items()}))
        check_can_follow(found[0], found[-1])
    _require(found, "'settings'")
    return found


def _schedule(document: Any, settings: Sequence[Settings]) -> Schedule:
    entries = _field(document, "schedule", list)
    for entry in entries:
        is_pair = isinstance(entry, list) and [type(each) for each in entry] == [int, int]
        _require(is_pair and 0 <= entry[1] < len(settings), "'schedule'")
    _require(entries and entries == sorted(entries), "'schedule'")
    return Schedule(tuple((start, settings[place]) for start, place in entries))


def _experiment(reader: Reader, document: Any, settings: Settings) -> Experiment:
    about = _field(document, "data", dict)
    names = _texts(about.get("feature_names"), "'feature_names'")
    X, y = _array(reader, "X", np.float64, 2), _array(reader, "y", np.float64)
    _require(X.shape == (len(y), len(names)), "the shape of the table")
    target, name = _field(about, "target_name", str), _field(about, "name", str)
    data = Dataset(X, y, feature_names=names, target_name=target, name=name)
    _require(len(data) == len(y) and data.feature_names == names, "the table")
    data.notes, data.law = _texts(about.get("notes"), "'notes'"), about.get("law")
    _require(data.law is None or isinstance(data.law, str), "'law'")
    held = _array(reader, "test_rows", np.int64)
    _require(within(held, 0, len(y) - 1) and np.all(np.diff(held) > 0), "test_rows")
    test_size = _field(document, "test_size", float, int)
    _require(0 <= test_size < 1, "'test_size'")
    method, preset = document["method"], _field(document, "preset", str)
    _require(preset in method_named(method).presets, "'preset'")
    weights = checked_weights(_array(reader, "weights", np.float64), len(y))
    seed = checked_seed(_field(document, "random_state", int))
    return Experiment(data, weights, held, test_size, method, preset, seed, settings)


def _guess(entry: Any, experiment: Experiment) -> Guess:
    constants = _field(entry, "constants", dict)
    _require(all(type(value) in (int, float) for value in constants.values()), "'constants'")
    formula = from_json(_field(entry, "steps", list), experiment.data.feature_names)
    return Guess.of(_field(entry, "text", str), formula, constants, experiment)


def _formulas(reader: Reader, experiment: Experiment) -> list[Scored]:
    table, steps = _array(reader, "formulas", FORMULA_ROW), _array(reader, "steps", PACKED_STEP)
    starts = _starts(table["end"], len(steps), "the list of formulas")
    arities = np.full(256, -1, np.int8)
    arities[[CONSTANT, VARIABLE]] = 0
    arities[list(OPERATORS)] = [operator.arity for operator in OPERATORS.values()]
    arity = arities[steps["op"]]
    if np.any(arity < 0):
        raise ValueError("A formula has an unknown operator; a newer gesr-lab may have saved it.")
    firsts = np.repeat(starts[:-1], np.diff(starts))
    earlier = np.arange(len(steps)) - firsts - 1
    for position, name in enumerate("abcd"):
        used = position < arity
        low, high = np.where(used, 0, -1), np.where(used, earlier, -1)
        _require(within(steps[name], low, high), "an operand in a formula")
    columns = steps["value"][steps["op"] == VARIABLE]
    known = np.isin(columns, np.arange(len(experiment.data.feature_names)))
    _require(known.all(), "a column in a formula")
    bounds = itertools.pairwise(starts.tolist())
    return [
        Scored(steps[start:end].tobytes(), error, experiment.train, experiment.test)
        for (start, end), error in zip(bounds, table["search_error"].tolist(), strict=True)
    ]


def _fronts(reader: Reader, formulas: Sequence[Scored]) -> list[tuple[Any, ...]]:
    """Return each front's formulas, and their sizes as the method counts them."""
    members = _array(reader, "front_members", FRONT_MEMBER)
    starts = _starts(_array(reader, "front_ends", np.int64), len(members), "the list of fronts")
    known = within(members["formula"], 0, len(formulas) - 1)
    _require(known and within(members["size"], 1, _LARGEST_SIZE), "a front")
    listed, sizes = [formulas[i] for i in members["formula"].tolist()], members["size"].tolist()
    bounds = itertools.pairwise(starts.tolist())
    return [(tuple(listed[start:end]), tuple(sizes[start:end])) for start, end in bounds]


def _events(
    reader: Reader, document: Any, experiment: Experiment, settings: Sequence[Settings]
) -> list[Event]:
    rows, formulas = _array(reader, "events", EVENT_ROW), _formulas(reader, experiment)
    fronts, origins = _fronts(reader, formulas), _texts(document.get("origins"), "'origins'")
    marks = [_texts(each, "'marks'") for each in _field(document, "marks", list)]
    _require(len(rows) <= MAX_GENERATIONS, "the number of generations")
    for name, low, high in (
        *((name, 0, len(formulas) - 1) for name in ("best", "median")),
        *((name, 0, _LARGEST_SIZE) for name in ("best_size", "median_size")),
        ("front", 0, len(fronts) - 1),
        ("settings", 0, len(settings) - 1),
        ("marks", 0, len(marks) - 1),
        ("origin", -1, len(origins) - 1),
        ("seconds", -1, 1e12),
        ("evaluations", 0, 2**62),
        ("best_cost", -math.inf, math.inf),
    ):
        _require(within(rows[name], low, high), f"an event's {name}")
    events: list[Event] = []
    for generation, values in enumerate(rows.tolist()):
        row = dict(zip(EVENT_ROW.names or (), values, strict=True))
        used, rank = settings[row["settings"]], (row["best_cost"], row["best_size"])
        event = Event(
            generation=generation,
            seconds=row["seconds"],
            evaluations=row["evaluations"],
            improved_by=None if row["origin"] < 0 else origins[row["origin"]],
            marks=marks[row["marks"]],
            median_size=row["median_size"],
            changes=differences(events[-1]._settings, used) if events else {},
            _records=Records(formulas[row["best"]], rank, *fronts[row["front"]]),
            _median=formulas[row["median"]],
            _settings=used,
            _exact=bool(row["exact"]),
            _fingerprint=row["fingerprint"],
        )
        events.append(event)
    return events


def _states(
    reader: Reader, document: Any, experiment: Experiment, events: Sequence[Event]
) -> dict[int, State]:
    search, states = experiment.new_search(1), {}
    for origin in set(document["origins"]) - set(search.origins):
        raise ValueError(f"It has the operator {origin!r}; a newer gesr-lab may have saved it.")
    codes = np.array([search.origins.index(each) for each in document["origins"]], np.int64)
    for entry in _field(document, "populations", list):
        generation, members = _field(entry, "generation", int), _field(entry, "members", int)
        part = f"the population of generation {generation}"
        _require(0 <= generation < len(events) and generation not in states, part)
        table = _array(reader, f"populations/{generation}", np.dtype(list(STATE_COLUMNS.items())))
        columns = {name: table[name].copy() for name in STATE_COLUMNS}
        _require(
            1 <= members <= len(table)
            and not any(np.isnan(columns[name]).any() for name in ("errors", "costs"))
            and within(columns["sizes"], 1, _LARGEST_SIZE)
            and within(columns["origins"], 0, len(codes) - 1)
            and within(columns["parents"], -1, 2**31),
            part,
        )
        columns["origins"] = codes[columns["origins"]]
        own, event = _field(entry, "arrays", dict), events[generation]
        before = events[generation - 1].evaluations if generation else 0
        states[generation] = State(
            arrays={name: reader.array(_field(own, name, str)) for name in own},
            members=members,
            evaluations=event.evaluations - before,
            marks=event.marks,
            exact=event._exact,
            **columns,
        )
        search.check(states[generation], event._settings)
    _require(not events or {0, len(events) - 1} <= states.keys(), "'populations'")
    return states


def _contents(file: IO[bytes], with_populations: bool) -> Contents:
    if not zipfile.is_zipfile(file):
        raise ValueError("It is not a saved run, or it was cut short.")
    with zipfile.ZipFile(file) as archive:
        reader = Reader(archive)
        document = reader.document()
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise ValueError("It is not a saved run.")
        version = _field(document, "version", int)
        if version > VERSION:
            raise ValueError(f"A newer gesr-lab saved it, in format {version}: upgrade to open it.")
        _require(version >= 1, "'version'")
        settings = _settings(document)
        experiment = _experiment(reader, document, settings[0])
        guesses = tuple(_guess(each, experiment) for each in _field(document, "guesses", list))
        events = _events(reader, document, experiment, settings)
        states = _states(reader, document, experiment, events) if with_populations else {}
        return Contents(experiment, _schedule(document, settings), guesses, events, states)


def _read(file: IO[bytes], label: str, with_populations: bool) -> Contents:
    try:
        return _contents(file, with_populations)
    except _DAMAGE as error:
        raise ValueError(f"Cannot open {label}. It is damaged: {error}") from error
    except ValueError as error:
        raise ValueError(f"Cannot open {label}. {error}") from error


def read_run(location: Location, *, with_populations: bool = True) -> Contents:
    """Without its populations a run can only predict, and no kernel has to be compiled."""
    check_location(location, "read")
    if isinstance(location, str | os.PathLike):
        with Path(location).expanduser().open("rb") as file:
            return _read(file, repr(str(location)), with_populations)
    if isinstance(location, io.TextIOBase):
        raise TypeError("The file is open as text; open it with mode 'rb'.")
    source = location if location.seekable() else io.BytesIO(location.read())
    return _read(source, "the file", with_populations)
