"""A study's finished runs as a tidy DataFrame."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gesr_lab.studies.records import SCORES, Record

# The GESR paper's "accuracy solution": held-out R² above 0.999.
SOLVED_ERROR = 1e-3
_NAMES, _REPEATS = ("problem", "variant", "method"), ("seed", "fold")


def grid_columns(table: pd.DataFrame) -> list[str]:
    return list(table.columns[len(_NAMES) : table.columns.get_loc("seed")])


def sample_columns(table: pd.DataFrame) -> list[str]:
    """Runs that agree in these columns are a pair."""
    return ["problem", *(name for name in _REPEATS if name in table)]


def run_table(rows: Sequence[Mapping[str, Any]], records: Mapping[str, Record]) -> pd.DataFrame:
    """In the order of the plan, whatever the order in which the runs ended."""
    labels = pd.DataFrame(rows)
    grid = [name for name in labels if name not in (*_NAMES, *_REPEATS, "key")]
    for name in grid:
        # The gap of a method without this setting must not turn 100 into 100.0.
        if all(type(row.get(name, 0)) is int for row in rows):
            labels[name] = labels[name].astype("Int64")
    labels = labels[labels["key"].isin(list(records))].reset_index(drop=True)
    found = [records[key] for key in labels["key"]]
    scores = pd.DataFrame([each.scores for each in found], columns=list(SCORES), dtype=float)

    table = labels[[*_NAMES, *grid, *(name for name in _REPEATS if name in labels)]].copy()
    table["train_r2"], table["test_r2"] = 1 - scores["train_error"], 1 - scores["test_error"]
    for name in ("test_rmse", "test_pearson", "test_spearman"):
        table[name] = scores[name]
    table["solved"] = scores["test_error"] < SOLVED_ERROR
    for name in ("size", "generation", "evaluations"):
        table[name] = scores[name].round().astype("Int64")
    table["seconds"] = scores["seconds"]
    for name in ("formula", "tuned", "error"):
        column = np.empty(len(found), object)
        column[:] = [getattr(each, name) or None for each in found]
        table[name] = pd.Series(column, dtype=object)
    table["key"] = labels["key"]
    return table
