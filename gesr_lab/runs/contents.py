"""What a run consists of, and how a .gesr file lays that out. See docs/file-format.md."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gesr_lab.runs.events import Event
from gesr_lab.runs.experiment import Experiment
from gesr_lab.runs.guesses import Guess
from gesr_lab.runs.schedule import Schedule
from gesr_lab.search.method import State


class Contents(NamedTuple):
    """`states` holds at least the first generation and the newest."""

    experiment: Experiment
    schedule: Schedule
    guesses: tuple[Guess, ...]
    events: Sequence[Event]
    states: Mapping[int, State]


FORMAT, VERSION = "gesr-lab run", 1
MAX_GENERATIONS = 5_000_000

# Fields of type <i4 are places in another table or list. `end` is where a row's part of one ends.
EVENT_ROW = np.dtype(
    [
        *((name, "<f8") for name in ("seconds", "median_size", "best_cost")),
        *((name, "<i8") for name in ("evaluations", "best_size")),
        *((name, "<i4") for name in ("best", "median", "front", "settings", "marks", "origin")),
        ("fingerprint", "<u4"),
        ("exact", "u1"),
    ]
)
FORMULA_ROW = np.dtype([("end", "<i8"), ("search_error", "<f8")])
FRONT_MEMBER = np.dtype([("formula", "<i4"), ("size", "<i8")])
STATE_COLUMNS = {
    "errors": np.float64,
    "costs": np.float64,
    "sizes": np.int64,
    "origins": np.int64,
    "parents": np.int64,
}
