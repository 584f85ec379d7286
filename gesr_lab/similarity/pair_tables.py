"""Reads pairs of text from a file, a DataFrame or a list, and keeps the text as it is."""

import csv
import io
import math
import os
from collections.abc import Iterable, Mapping
from itertools import dropwhile
from pathlib import Path
from typing import Any

import pandas as pd

_COLUMNS = ("text1", "text2", "rating")
_Rows = list[tuple[str, list[Any]]]


def _number(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return math.nan


def _is_header(cells: list[str]) -> bool:
    # Without a rating, nothing tells a header from a pair, so one is required.
    return len(cells) < 3 or (bool(cells[2].strip()) and math.isnan(_number(cells[2])))


def _file_rows(path: Path) -> _Rows:
    try:
        text = path.expanduser().read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Pass it as a DataFrame instead.") from None
    lines = io.StringIO(text).readlines()
    body = list(dropwhile(lambda line: not line.strip() or line.startswith("# "), lines))
    if not body:
        return []
    tabs = "\t" in body[0]
    # In a tab-separated file a quotation mark is part of the sentence.
    reader = csv.reader(body, delimiter="\t", quoting=csv.QUOTE_NONE) if tabs else csv.reader(body)
    skipped = len(lines) - len(body)
    try:
        rows = [(f"Line {skipped + reader.line_num}", row) for row in reader if any(row)]
    except csv.Error as error:
        raise ValueError(f"Line {skipped + reader.line_num} of {path}: {error}.") from None
    for place, cells in rows:
        if len(cells) != len(rows[0][1]):
            raise ValueError(
                f"{place} has {len(cells)} cells, but the first has {len(rows[0][1])}."
            )
    return rows[1:] if rows and _is_header(rows[0][1]) else rows


def _rows(source: Any) -> _Rows:
    if isinstance(source, str | os.PathLike):
        return _file_rows(Path(source))
    if isinstance(source, pd.DataFrame):
        return [(f"Row {label}", cells) for label, *cells in source.itertuples(name=None)]
    if isinstance(source, Iterable) and not isinstance(source, Mapping):
        rows = list(source)
        if all(isinstance(row, Iterable) and not isinstance(row, str | Mapping) for row in rows):
            return [(f"Row {number}", list(row)) for number, row in enumerate(rows)]
    raise TypeError(
        "pairs must be a path, a DataFrame or a list of tuples, such as [('car', 'bus')]."
    )


def pair_table(source: Any, *, rated: bool) -> pd.DataFrame:
    """The first two columns as `text1` and `text2`, and the third as `rating` if `rated`."""
    names = _COLUMNS if rated else _COLUMNS[:2]
    table = []
    for place, cells in _rows(source):
        if len(cells) < len(names):
            wanted = "two texts and a rating" if rated else "two texts"
            raise ValueError(f"{place} must hold {wanted}, not {cells!r}.")
        for text in cells[:2]:
            if not isinstance(text, str) or not text.strip():
                raise ValueError(f"{place} must start with two texts, but it has {text!r}.")
        if rated and not math.isfinite(_number(cells[2])):
            raise ValueError(f"{place} has the rating {cells[2]!r}, which is not a number.")
        table.append([*cells[:2], _number(cells[2])] if rated else cells[:2])
    if not table:
        raise ValueError("There are no pairs.")
    return pd.DataFrame(table, columns=list(names))
