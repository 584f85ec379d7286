"""Pick the header from the lines above the data."""

import re
from collections.abc import Sequence
from itertools import pairwise

from gesr_lab.datasets.columns import folded
from gesr_lab.datasets.reading.cells import clean, is_number, is_word
from gesr_lab.datasets.reading.records import split, trimmed_width
from gesr_lab.datasets.reading.shape import Row, Shape, has_number
from gesr_lab.datasets.wording import counted, listing

_UNIT = re.compile(
    r"[\[(].*[\])]|.*[/°%^²³].*|[-1]?|units?|[kMGmµμnc]?(m|g|s|K|N|J|W|V|A|Pa|Hz|L|l|mol|eV|bar)"
    r"|h|min|deg|rad|ppm|rpm|psi|dB|USD|EUR"
)


def _fitted(row: Row, shape: Shape, separator: str) -> Row:
    """Mend a header with spaces in its names, or with no cell over R's row names."""
    if separator == " " and len(row.cells) > shape.width:
        cells = re.split(r"\s{2,}|\t", row.text.strip())
        return row._replace(cells=cells) if len(cells) == shape.width else row
    words = " ".join(row.cells).split()
    if separator == " " and '"' not in row.text and len(row.cells) < shape.width == len(words):
        return row._replace(cells=words)  # parted by no-break spaces
    if len(row.cells) == shape.width - 1 > 1 and row.last_line + 1 == shape.first.line:
        labels = [cells[0].strip() for cells in shape.body]
        # With commas, the extra cell could also come from an unquoted 2,5 or 1,200.
        counting = all(map(str.isdigit, labels)) and (separator != "," or row.text[0] == '"')
        if len(set(labels)) == len(labels) and (counting or all(map(is_word, labels))):
            return row._replace(cells=["", *row.cells])
    return row


def find_header(
    rows: Sequence[Row], shape: Shape, separator: str, target: str | None
) -> Row | None:
    above = [_fitted(row, shape, separator) for row in rows if row.line < shape.first.line]
    candidates = [row for row in above if shape.can_be_header(row.cells)]
    if target is not None:
        naming = [row for row in candidates if folded(target) in map(folded, row.cells)]
        candidates = naming or candidates
    if candidates:
        # A blank line usually parts the title and export details from the table.
        blank = [b.line for a, b in pairwise([*above, shape.first]) if b.line > a.last_line + 1]
        candidates = [row for row in candidates if row.line >= max(blank, default=0)] or candidates
        return max(candidates, key=lambda row: _header_rank(row, shape))

    first = [cell.strip() for cell in shape.first.cells]
    if len(first) > 2 and first == ["", *map(str, range(len(first) - 1))] and shape.body[1:]:
        return shape.first  # pandas, for a frame with no names
    if shape.starts_with_a_series():
        raise ValueError(
            f"Line {shape.first.line} ({listing(first, 4)}) could be the header or a row; "
            f"pass header_line={shape.first.line}, or header_line=0 for no header."
        )
    wordy = [row for row in above if sum(map(is_word, row.cells)) > sum(map(is_number, row.cells))]
    if wordy and wordy[-1].last_line + 1 == shape.first.line:
        last = wordy[-1]
        split_decimals = re.fullmatch(r"-?\d+,\d+", shape.first.text.strip())  # one column of 2,5
        if len(last.cells) != shape.width and (trimmed_width(last.cells) > 1 or split_decimals):
            raise ValueError(_mismatch(last, shape) + " If it is a title, pass header_line=0.")
    return None


def _header_rank(row: Row, shape: Shape) -> tuple[int, bool, int, int]:
    """Prefer words to numbers, names to units, distinct names to groups, then the lowest line."""
    cells = [clean(row.cells[i]) for i in shape.live]
    numeric = [clean(row.cells[i]) for i in shape.numeric if i or row.cells[i].strip()]
    units = 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in numeric) > len(numeric)
    return -sum(map(is_number, cells)), not units, len(set(cells) - {""}), row.line


def _uncommented(row: Row, separator: str) -> Row:
    text = row.text.lstrip().lstrip("#%/").lstrip(" ")
    return row._replace(cells=split(text, separator), text=text or " ")


def commented_header(rows: Sequence[Row], shape: Shape, separator: str) -> Row | None:
    """NumPy and gnuplot users write the names in a comment."""
    comments = [row for row in rows if row.comment and row.line < shape.first.line]
    for row in reversed(comments[-3:]):
        row = _uncommented(row, separator)
        row = _fitted(row, shape, separator) if len(row.cells) > shape.width else row
        if shape.can_be_header(row.cells) and not has_number(row.cells):
            return row
    return None


def given_header(rows: Sequence[Row], line: int, shape: Shape, separator: str) -> Row | None:
    if line == 0:
        return None
    row = next((row for row in rows if row.line == line), None)
    if row is None:
        raise ValueError(f"header_line={line} names an empty line; lines count from 1.")
    row = _fitted(_uncommented(row, separator) if row.comment else row, shape, separator)
    if len(row.cells) <= shape.live[-1] or (separator == " " and len(row.cells) > shape.width):
        raise ValueError(_mismatch(row, shape))
    return row


def _mismatch(header: Row, shape: Shape) -> str:
    return (
        f"Line {header.line:,} has {counted(len(header.cells), 'name')} but the rows have "
        f"{shape.width:,} cells. Check separator=, and quote names and numbers that contain it."
    )
