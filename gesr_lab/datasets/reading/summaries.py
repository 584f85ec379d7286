"""Spot what a spreadsheet or an export adds to the data: totals, row numbers, serial dates."""

import re

import numpy as np
import pandas as pd

_SUMMARY = re.compile(
    r"(grand |sub)?totals?|sum|summe|gesamt|somme|totale|totaal|suma|mean|average|avg|median"
    r"|min(imum)?|max(imum)?|count|std\.? ?(dev)?|stdev|sd|mittelwert|moyenne",
    re.IGNORECASE,
)
_UNNAMED = re.compile(r"|#|Unnamed: \d+(\.\d+)?|rownames|row\.names|\.\.\.1")
_COUNTER = re.compile(r"index|level_0|row|id|no\.?", re.IGNORECASE)
_DATE_NAME = re.compile(r"(.*[ _])?(date|datum|fecha)", re.IGNORECASE)


def summary_rows(frame: pd.DataFrame, numeric: list[str]) -> int:
    """How many rows at the end are labelled as a summary, or equal the sums of the rest."""
    texts = [frame[name] for name in frame.columns if name not in numeric]
    count = 0
    while count < min(8, len(frame) - 1) and any(_is_label(text, -1 - count) for text in texts):
        count += 1
    if count or len(frame) < 4:
        return count
    columns = [frame[name].to_numpy() for name in numeric]
    filled = [column for column in columns if np.isfinite(column[-1]) and column[-1] != 0]
    with np.errstate(all="ignore"):
        are_sums = (np.isclose(np.nansum(c[:-1]), c[-1], rtol=1e-9, atol=0) for c in filled)
        # Three small whole numbers add up to a fourth by chance; real totals are rarely so tidy.
        telling = len(frame) > 5 or any((column % 1 != 0).any() for column in filled)
        return int(len(filled) > 1 and telling and all(are_sums))


def _is_label(column: pd.Series, row: int) -> bool:
    label = column.iloc[row]
    if not isinstance(label, str) or not _SUMMARY.fullmatch(label.strip(" :")):
        return False
    return int((column == label).sum()) == 1  # "Average" could be one of several grades


def is_row_numbers(written_name: str, values: np.ndarray) -> bool:
    """An index may be shuffled or filtered, but a named one must simply count."""
    if _UNNAMED.fullmatch(written_name):
        whole = np.isfinite(values).all() and (values % 1 == 0).all() and values.min() >= 0
        # It starts again where frames were joined.
        counts = np.mean(np.diff(values, prepend=values[0] - 1) == 1) > 0.5 if whole else False
        return bool(whole and (counts or len(np.unique(values)) == len(values)))
    counter = np.arange(len(values))
    return bool(_COUNTER.fullmatch(written_name)) and any(
        np.array_equal(values, counter + start) for start in (0, 1)
    )


def is_coded_dates(written_name: str, values: np.ndarray) -> bool:
    """A column called date that holds a spreadsheet's day counts, or numbers like 20240131."""
    if not _DATE_NAME.fullmatch(written_name):
        return False
    low, high = np.nanmin(values), np.nanmax(values)
    return bool(10_000 < low <= high < 80_000 or 18e6 < low <= high < 22e6)
