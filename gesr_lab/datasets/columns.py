"""Name, find and convert the columns of a table."""

import datetime
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from gesr_lab.datasets.wording import quoted, suggestion


def distinct_names(names: Iterable[Any]) -> tuple[list[str], list[str]]:
    """Return the names as distinct text, and a note for each repeat that was renamed."""
    given = [str(name) for name in names]
    taken, seen = set(given), set()
    result, notes = [], []
    for position, name in enumerate(given, start=1):
        if name in seen or not name.strip():
            stem = name if name.strip() else f"x{position}"
            fresh, copy = stem, 1
            while fresh in taken:
                copy += 1
                fresh = f"{stem}_{copy}"
            if name.strip():
                notes.append(f"Column {position} repeats the name {name!r} and is now {fresh!r}.")
            name = fresh
            taken.add(name)
        seen.add(name)
        result.append(name)
    return result, notes


def find_column(wanted: Any, names: Sequence[str]) -> int:
    """Position of the column called `wanted`, forgiving letter case and stray spaces."""
    wanted = str(wanted)
    if names.count(wanted) > 1:
        raise ValueError(f"{names.count(wanted)} columns are called {wanted!r}; rename one.")
    if wanted in names:
        return names.index(wanted)
    matches = [i for i, name in enumerate(names) if folded(name) == folded(wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        options = quoted(names[i] for i in matches)
        raise ValueError(f"{wanted!r} could be any of the columns {options}; spell it exactly.")
    raise ValueError(
        f"There is no column {wanted!r}. The columns are {quoted(names, 20)}."
        + suggestion(wanted, names)
    )


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split()).casefold()


def as_numbers(column: pd.Series) -> np.ndarray | str:
    """The column as float64 with NaN for gaps, or a phrase for what it holds instead."""
    dtype = column.dtype
    if types.is_complex_dtype(dtype):
        return "complex numbers"
    if types.is_numeric_dtype(dtype):
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    if dtype.kind in "mM" or isinstance(dtype, pd.PeriodDtype):
        return "dates or times"
    cells = column.astype(object)
    present = cells.notna().to_numpy()
    if any(isinstance(c, datetime.date | datetime.time) for c in cells[present][:20]):
        return "dates or times"
    numbers = pd.to_numeric(cells, errors="coerce")
    if types.is_complex_dtype(numbers.dtype):
        return "complex numbers"
    readable = numbers.notna().to_numpy()
    # A few stray words are gaps in a column of numbers; more make it a column of words.
    if 2 * readable.sum() <= present.sum() and present.any():
        return "text"
    values = np.full(len(cells), np.nan)
    values[readable] = cells[readable].to_numpy().astype(np.float64)  # to_numeric rounds
    return values
