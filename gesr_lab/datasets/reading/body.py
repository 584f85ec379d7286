"""Read the rows block by block: pandas' C parser first, `read_cell` for what it cannot read."""

import csv
import io
from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from gesr_lab.datasets.columns import folded
from gesr_lab.datasets.limits import check_shape
from gesr_lab.datasets.reading.cells import COMMON_GAPS, clean, is_number, is_word, read_cell
from gesr_lab.datasets.reading.decimals import DecimalMarks
from gesr_lab.datasets.reading.layout import Layout, is_hash_label
from gesr_lab.datasets.reading.records import (
    PLAIN_SEPARATOR,
    Lines,
    flatten,
    is_comment,
    split_record,
    trimmed_width,
)
from gesr_lab.datasets.wording import clipped, counted, lines_named, quoted

# Before pandas 3.1, the default converter can be wrong in the last digit.
_PANDAS = tuple(int(part) for part in pd.__version__.split(".")[:2])
_EXACT: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


class MarksRevised(Exception):
    """A number below the sample changed a decimal mark."""


class Body:
    """The rows under the header, as `frame` (indexed by line) and `notes`."""

    def __init__(self, lines: Lines, layout: Layout, decimals: DecimalMarks) -> None:
        self._layout, self._decimals = layout, decimals
        self._width = len(layout.names)
        # An array grows in place, so the table is never held twice.
        self._numbers = {column: array("d") for column in decimals.marks}
        self._texts: dict[int, list[Any]] = {column: [] for column in layout.text_columns}
        self._line_numbers = array("q")
        self._remarks: dict[str, dict[str, None]] = defaultdict(dict)
        self._line_notes: dict[str, list[int]] = defaultdict(list)
        self._strays: dict[int, tuple[int, str]] = {}
        self._second_header: int | None = None

        while lines.count < layout.skip:
            next(lines)
        while block := lines.block():
            numbers, records, separator = self._records(block, lines)
            check_shape(len(self._line_numbers) + len(records), self._width)
            if records:
                self._parse(np.array(numbers, dtype=np.int64), records, separator)

    def _records(self, block: list[str], rest: Lines) -> tuple[list[int], list[str], str]:
        """The rows of a block with their line numbers, each unquoted and of the right width."""
        separator = self._layout.separator
        plain = separator.isascii() and separator != " " and not any('"' in line for line in block)
        blank = separator + " \t\xa0"
        first = rest.count - len(block) + 1
        numbered = enumerate(block, start=first)
        numbers, records = [], []
        for number, line in numbered:
            if not line.lstrip(blank):
                continue
            if is_comment(line) and not (self._layout.hash_is_data and is_hash_label(line)):
                self._line_notes["Skipped {}, marked as a comment."].append(number)
                continue
            if not plain or line.count(separator) != self._width - 1:
                following = chain((text for _, text in numbered), rest)
                cells = self._fit(split_record(line, following, separator, number), number)
                if cells is None:
                    continue
                line = separator.join(cells) if plain else flatten(cells)
            numbers.append(number)
            records.append(line)
        return numbers, records, separator if plain else PLAIN_SEPARATOR

    def _fit(self, cells: list[str], line: int) -> list[str] | None:
        filled = trimmed_width(cells)
        if filled == 0:
            return None
        if filled <= self._width <= len(cells):
            return cells[: self._width]
        if 2 * sum(map(is_number, cells)) <= sum(map(is_word, cells)) >= len(self._texts) + 1:
            self._line_notes["Skipped {}, with no data."].append(line)
            return None
        if filled > self._width:
            raise ValueError(
                f"Line {line:,} has {filled:,} cells but the table has {self._width:,} columns. "
                "Check separator=, and quote text and numbers that contain it."
            )
        if self._layout.separator == " ":  # nothing shows which cell is missing
            self._line_notes["Skipped {}, with too few cells."].append(line)
            return None
        self._line_notes["Took the last cells as empty in {}, with too few."].append(line)
        return cells + [""] * (self._width - len(cells))

    def _parse(self, lines: np.ndarray, records: list[str], separator: str) -> None:
        marks, usual = self._decimals.marks, self._decimals.usual
        frame = pd.read_csv(
            io.BytesIO("\n".join(records).encode()),
            sep=separator,
            header=None,
            names=range(self._width),
            dtype={i: object for i in range(self._width) if marks.get(i) != usual},
            decimal=usual,
            quoting=csv.QUOTE_NONE,
            keep_default_na=False,
            na_values=COMMON_GAPS,
            skip_blank_lines=False,
            low_memory=False,
            **_EXACT,
        )
        strays: dict[int, list[tuple[int, str]]] = defaultdict(list)
        values = {i: self._as_numbers(i, frame[i], lines, strays[i]) for i in marks}
        keep = np.zeros(len(frame), dtype=bool)
        for column in values.values():
            keep |= ~np.isnan(column)
        for row in np.flatnonzero(~keep):
            self._line_notes["Skipped {}, with no data."].append(int(lines[row]))
            if self._second_header is None and self._is_new_header(records[row].split(separator)):
                self._second_header = int(lines[row])
        if self._second_header is not None and (lines[keep] > self._second_header).any():
            raise ValueError(
                f"Line {self._second_header:,} looks like the header of a second table. Pass "
                f"header_line={self._second_header} to read from there, or split the file."
            )

        self._line_numbers.frombytes(lines[keep].tobytes())
        for i, column in values.items():
            self._numbers[i].frombytes(column[keep].tobytes())
            for place, cell in strays[i]:
                if keep[place]:
                    self._strays.setdefault(i, (int(lines[place]), cell))
        for i, texts in self._texts.items():
            texts.extend(frame[i].to_numpy()[keep])

    def _as_numbers(
        self, column: int, cells: pd.Series, lines: np.ndarray, strays: list[tuple[int, str]]
    ) -> np.ndarray:
        if cells.dtype.kind in "fiub":
            return cells.to_numpy(dtype=np.float64)
        mark = self._decimals.marks[column]
        values = np.full(len(cells), np.nan)
        for row, cell in enumerate(map(str, cells.to_numpy(dtype=object, na_value=""))):
            reading = read_cell(cell)
            if reading.point != reading.comma and self._decimals.revise(column, cell, lines[row]):
                raise MarksRevised
            if (value := reading.value(mark)) is not None:
                values[row] = value
                if reading.remark:
                    self._remarks[reading.remark][self._layout.names[column]] = None
            elif is_word(cell) or is_number(cell):
                strays.append((row, cell))
        return values

    def _is_new_header(self, cells: Sequence[str]) -> bool:
        words = {folded(cells[i]) for i in self._numbers if is_word(cells[i])}
        repeats = [folded(clean(cell)) for cell in cells] == list(map(folded, self._layout.header))
        return len(words) > max(1, len(self._numbers) / 2) and not repeats

    def frame(self) -> pd.DataFrame:
        index = pd.Index(np.frombuffer(self._line_numbers, dtype=np.int64), name="line")
        columns = {
            name: np.frombuffer(self._numbers[i])
            if i in self._numbers
            else np.array(self._texts[i], dtype=object)
            for i, name in enumerate(self._layout.names)
        }
        return pd.DataFrame(columns, index=index, copy=False)

    def notes(self) -> list[str]:
        notes = [note.format(lines_named(lines)) for note, lines in self._line_notes.items()]
        notes += [f"Read {what} in {quoted(names)}." for what, names in self._remarks.items()]
        for column, (line, cell) in list(self._strays.items())[:5]:
            notes.append(
                f"Column {self._layout.names[column]!r} has cells that are not numbers, "
                f"such as {clipped(clean(cell))!r} in line {line:,}; they count as gaps."
            )
        if len(self._strays) > 5:
            notes.append(f"The same goes for {counted(len(self._strays) - 5, 'more column')}.")
        return notes
