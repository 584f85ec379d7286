"""A run's history and front as DataFrames."""

from collections.abc import Sequence

import pandas as pd

from gesr_lab.runs.events import Event

_HISTORY_COLUMNS = (
    *("generation", "seconds", "evaluations", "train_r2", "test_r2", "size"),
    *("median_train_r2", "median_test_r2", "median_size", "improved_by"),
)


def history_table(events: Sequence[Event]) -> pd.DataFrame:
    rows = [
        (
            *(event.generation, event.seconds, event.evaluations),
            *(event.train_r2, event.test_r2, event._best.size),
            *(1.0 - event.median_train_error, 1.0 - event.median_test_error, event.median_size),
            event.improved_by,
        )
        for event in events
    ]
    return pd.DataFrame(rows, columns=list(_HISTORY_COLUMNS))


def front_table(event: Event) -> pd.DataFrame:
    rows = [
        (
            each.size,
            1.0 - each.train_error,
            1.0 - each.test_error,
            each.formula,
            each is event._best,
        )
        for each in event.front
    ]
    return pd.DataFrame(rows, columns=["size", "train_r2", "test_r2", "formula", "chosen"])
