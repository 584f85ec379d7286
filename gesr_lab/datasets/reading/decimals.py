"""Decide whether each column's decimal mark is a point or a comma."""

from collections import defaultdict

from gesr_lab.datasets.reading.cells import Reading, clean, read_cell
from gesr_lab.datasets.reading.layout import Layout

# While no number has shown a mark. The fast parser then passes every marked number back.
UNKNOWN = "\x02"


class DecimalMarks:
    """Collects one example of each kind of number in each column, and draws the conclusion.

    A kind is "." or "," for a number that proves its mark (1.5, 1.234,5), and "1.234" or "1,234"
    for one that reads both ways.
    """

    def __init__(self, layout: Layout, given: str | None) -> None:
        self._layout, self._given = layout, given
        self._seen: dict[int, dict[str, tuple[int, str]]] = defaultdict(dict)
        self._columns = [i for i in range(len(layout.names)) if i not in layout.text_columns]
        for row in layout.sample:
            for column in self._columns:
                if column < len(row.cells):
                    self._record(column, row.cells[column], row.line)
        self._decide()

    def _record(self, column: int, cell: str, line: int) -> None:
        if kind := _kind(cell, read_cell(cell)):
            self._seen[column].setdefault(kind, (line, clean(cell)))

    def revise(self, column: int, cell: str, line: int) -> bool:
        """Take in a cell below the sample. True if a mark changed, so that reading starts again."""
        kind = _kind(cell, read_cell(cell))
        if self._given or not kind or kind in self._seen[column]:
            return False
        before = self.marks
        self._record(column, cell, line)
        self._decide()
        return self.marks != before

    def _decide(self) -> None:
        self.notes: list[str] = []
        proven = {kind for seen in self._seen.values() for kind in seen if kind in (".", ",")}
        marks = {column: self._given or self._mark(column, proven) for column in self._columns}
        known = [mark for mark in marks.values() if mark != UNKNOWN]
        self.usual: str = max(".,", key=known.count) if known else UNKNOWN
        self.marks: dict[int, str] = marks
        if "," in known and not self._given:
            self.notes.append("Read the comma as the decimal mark; decimal= changes that.")

    def _mark(self, column: int, proven: set[str]) -> str:
        seen, name = self._seen[column], self._layout.names[column]
        if "." in seen and "," in seen:
            (line, cell), (other_line, other) = seen["."], seen[","]
            raise ValueError(
                f"Column {name!r} has both {cell!r} (line {line:,}) and {other!r} (line "
                f"{other_line:,}). Mend it, or pass decimal='.' or ',' to drop the other kind."
            )
        for evidence in (proven & seen.keys(), proven):
            if len(evidence) == 1:
                return next(iter(evidence))
        if not seen:
            return UNKNOWN
        line, cell = seen.get("1,234") or seen["1.234"]
        reading = read_cell(cell)
        doubt = (
            f"{cell!r} in column {name!r} (line {line:,}) is {reading.point:g} with decimal='.' "
            f"and {reading.comma:g} with decimal=','"
        )
        # Semicolons and decimal commas go together; elsewhere a lone point is a decimal point.
        if "1,234" in seen or proven or self._layout.separator == ";":
            raise ValueError(f"The decimal mark is unclear: {doubt}. Pass one of them.")
        if self._layout.separator not in ", " and not self.notes:
            self.notes.append(f"Took the point as the decimal mark: {doubt}.")
        return "."


def _kind(cell: str, reading: Reading) -> str:
    if reading.point == reading.comma:
        return ""
    if reading.point is None or reading.comma is None:
        return "," if reading.point is None else "."
    return "1,234" if "," in cell or "，" in cell else "1.234"
