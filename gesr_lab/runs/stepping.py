"""Makes a run's next generation and its event, and says when a run is over."""

import time
from typing import Any

import numpy as np

from gesr_lab.kernels.jit import loading_seconds
from gesr_lab.runs.events import Event
from gesr_lab.runs.past import Past, fingerprint
from gesr_lab.runs.records import RecordKeeper
from gesr_lab.runs.schedule import differences
from gesr_lab.search.method import Method, State
from gesr_lab.search.settings import Settings


def _search_clock() -> float:
    return time.perf_counter() - loading_seconds()


def next_generation(
    search: Method[Any], keeper: RecordKeeper, past: Past, settings: Settings
) -> tuple[Event, State]:
    started, generation = _search_clock(), len(past.events)
    last = past.events[-1] if past.events else None
    if last is None:
        state, records = search.start(settings), keeper.first()
    else:
        state = search.step(past.state(generation - 1), settings, generation)
        records = last._records
    records, improved = keeper.updated(records, state)
    median = np.argsort(state.errors[: state.members], kind="stable")[(state.members - 1) // 2]
    event = Event(
        generation=generation,
        evaluations=state.evaluations + (last.evaluations if last else 0),
        improved_by=None if improved is None else search.origins[state.origins[improved]],
        marks=state.marks,
        median_size=float(np.median(state.sizes[: state.members])),
        changes=differences(last._settings, settings) if last else {},
        _records=records,
        _median=keeper.scored(state, int(median)),
        _settings=settings,
        _exact=state.exact,
        _fingerprint=fingerprint(state),
        seconds=_search_clock() - started + (last.seconds if last else 0.0),
    )
    return event, state


def reason_to_stop(event: Event, settings: Settings) -> str | None:
    nothing_to_fit = event._records.rank[0] == -np.inf
    if settings.stop_when_exact and (nothing_to_fit or event._exact):
        if "stopping threshold" in event.marks and not nothing_to_fit:
            return "The fitness reached the stopping threshold."
        return "The formula fits exactly."
    if settings.generations is not None and event.generation >= settings.generations:
        return f"Reached generation {settings.generations}."
    if settings.max_time is not None and event.seconds >= settings.max_time:
        return f"Used its {settings.max_time:g} seconds."
    return None
