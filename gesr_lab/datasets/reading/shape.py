"""What a row of data looks like in this file."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from gesr_lab.datasets.limits import check_shape
from gesr_lab.datasets.reading.cells import is_number, is_word
from gesr_lab.datasets.reading.records import trimmed_width


class Row(NamedTuple):
    line: int
    cells: list[str]
    last_line: int  # later than `line` when a quoted cell holds a line end
    comment: bool
    text: str


def has_number(cells: Sequence[str]) -> bool:
    return any(map(is_number, cells))


class Shape:
    """What a row of data looks like, judged by the lower half of the sample."""

    def __init__(self, rows: Sequence[Row]) -> None:
        data = [row for row in rows if has_number(row.cells)]
        if not data:
            raise ValueError(
                "Found no rows of numbers. If there are some, set separator=, encoding= or "
                "header_line= to match the file."
            )
        lower = data[len(data) // 2 :]
        widths = Counter(len(row.cells) for row in lower)
        if len(lower) < 10:  # too few to outvote one odd row
            widths.update(len(row.cells) for row in data)
        self.width = max(widths, key=lambda w: (widths[w], w))
        check_shape(0, self.width)
        full = [row for row in data if len(row.cells) == self.width]
        columns = list(zip(*(row.cells for row in full[len(full) // 2 :]), strict=True))
        self.live = [i for i, column in enumerate(columns) if any(map(str.strip, column))]
        self.numeric = [i for i in self.live if mostly_numbers(columns[i])]
        self.first = next((row for row in data if self._is_clean_row(row.cells)), data[0])
        self.body = [row.cells for row in full if row.line >= self.first.line] or [full[0].cells]
        self.widest = max(len(row.cells) for row in data if row.line >= self.first.line)

    def _in_numeric(self, cells: Sequence[str]) -> list[str]:
        return [cells[i] for i in self.numeric if i < len(cells)]

    def _is_clean_row(self, cells: Sequence[str]) -> bool:
        found = self._in_numeric(cells)
        return 2 * sum(map(is_number, found)) > len(self.numeric) and not any(map(is_word, found))

    def starts_with_a_series(self) -> bool:
        """Years, wavelengths or 0, 1, 2 above rows that look nothing like them."""
        first, last = (self._in_numeric(cells) for cells in (self.first.cells, self.body[-1]))
        if len(first) < 3 or not all(re.fullmatch(r" *[0-9]{1,9} *", cell) for cell in first):
            return False
        steps = {int(b) - int(a) for a, b in pairwise(first)}
        return len(steps) == 1 and min(steps) > 0 and all(re.search("[.,]", c) for c in last)

    def is_row(self, cells: Sequence[str]) -> bool:
        return len(cells) > self.live[-1] and has_number(self._in_numeric(cells))

    def can_be_header(self, cells: Sequence[str]) -> bool:
        if len(cells) <= self.live[-1] or trimmed_width(cells) > self.widest:
            return False
        # An exported index has no name.
        expected = self.live if cells[self.live[0]].strip() else self.live[1:]
        named = sum(bool(cells[i].strip()) for i in expected)
        return 2 * named > len(expected) and any(map(is_word, self._in_numeric(cells) or cells))


def mostly_numbers(cells: Sequence[str]) -> bool:
    return sum(map(is_number, cells)) > sum(map(is_word, cells))
