"""Find the header, the first row and the kinds of column in the top of a file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gesr_lab.datasets.columns import distinct_names, folded
from gesr_lab.datasets.limits import check_shape
from gesr_lab.datasets.reading.cells import clean, is_date, is_number, is_word
from gesr_lab.datasets.reading.records import is_comment, split, split_record, trimmed_width
from gesr_lab.datasets.wording import counted, lines_named

_UNIT = re.compile(
    r"[\[(].*[\])]|.*[/°%^²³].*|[-1]?|units?|[kMGmµμnc]?(m|g|s|K|N|J|W|V|A|Pa|Hz|L|l|mol|eV|bar)"
    r"|h|min|deg|rad|ppm|rpm|psi|dB|USD|EUR"
)


class Row(NamedTuple):
    line: int
    cells: list[str]
    last_line: int  # later than `line` when a quoted cell holds a line end
    comment: bool
    text: str


class Layout(NamedTuple):
    separator: str
    names: list[str]
    header: list[str]  # as written, one for each column; empty without a header
    skip: int  # lines above the first row
    text_columns: dict[int, str]  # position: what it holds in place of numbers
    hash_is_data: bool  # the first column has labels such as #12
    sample: list[Row]


def find_layout(
    lines: Sequence[str],
    separator: str,
    header_line: int | None,
    target: str | None,
    notes: list[str],
) -> Layout:
    everything = list(_rows(lines, separator, header_line))
    below = [row for row in everything if row.line > (header_line or 0)]
    hash_is_data = _has_hash_labels(below)
    rows = [row for row in below if not row.comment or (hash_is_data and is_hash_label(row.text))]
    shape = _Shape(rows)

    if header_line is None:
        header = _find_header(rows, shape, separator, target)
        header = header or _commented_header(everything, shape, separator)
    else:
        header = _given_header(everything, header_line, shape, separator)
    top = header.last_line if header else 0
    sample = [row for row in rows if row.line > top]
    start = next(i for i, row in enumerate(sample) if _has_number(row.cells))
    if header is None:
        start = next((i for i, row in enumerate(sample) if shape.is_row(row.cells)), start)
    sample = sample[start:]
    skipped = [row.line for row in everything if row.line < sample[0].line]
    if skipped := [line for line in skipped if header is None or line != header.line]:
        notes.append(f"Skipped {lines_named(skipped)} above the data.")

    written = [" ".join(clean(cell).split()) for cell in header.cells] if header else []
    width = max(shape.width, trimmed_width(written))
    check_shape(0, width)
    padded = (written + [""] * width)[:width]
    names, renamed = distinct_names(padded)
    notes += renamed
    if header is None and header_line is None:
        notes.append(
            "Found no header, so the columns are x1, x2 and so on. "
            "If a line holds their names, give its number as header_line=."
        )
    elif header and header_line is None and (header.comment or _has_number(header.cells)):
        notes.append(f"Took line {header.line:,} as the header; header_line= changes that.")
    text_columns = _text_columns([row for row in sample if _has_number(row.cells)], width)
    skip = sample[0].line - 1
    written = padded if header else []
    return Layout(separator, names, written, skip, text_columns, hash_is_data, sample)


def _rows(lines: Sequence[str], separator: str, header_line: int | None) -> Iterator[Row]:
    position = 0
    while position < len(lines):
        text, number = lines[position], position + 1
        rest = iter(range(number, len(lines)))
        comment = is_comment(text)
        try:
            if comment or number < (header_line or 0):
                cells = split(text, separator)
            else:
                cells = split_record(text, (lines[i] for i in rest), separator, number)
            position = next(rest, len(lines))
        except ValueError:  # in a title, or cut off by the sample; in a row it is raised later
            cells, position = split(text, separator), number
        if trimmed_width(cells):
            yield Row(number, cells, position, comment, text)


def _has_number(cells: Sequence[str]) -> bool:
    return any(map(is_number, cells))


def is_hash_label(line: str) -> bool:
    return re.match(r"#\w", line) is not None


def _has_hash_labels(rows: Sequence[Row]) -> bool:
    """Whether '#12,…' is a row with a label, rather than a row that is commented out."""
    data = [row for row in rows if _has_number(row.cells[1:])]
    plain = [row for row in data if not row.comment]
    marked = [row for row in data if is_hash_label(row.text)]
    if not plain:
        return bool(marked)
    fits = any(row.line > plain[0].line for row in marked)
    return fits and 2 * sum(is_word(row.cells[0]) for row in plain) > len(plain)


class _Shape:
    """What a row of data looks like, judged by the lower half of the sample."""

    def __init__(self, rows: Sequence[Row]) -> None:
        data = [row for row in rows if _has_number(row.cells)]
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
        self.widest = max(len(row.cells) for row in data)
        self.body = [row.cells for row in data if len(row.cells) == self.width]
        columns = list(zip(*self.body[len(self.body) // 2 :], strict=True))
        self.live = [i for i, column in enumerate(columns) if any(map(str.strip, column))]
        self.numeric = [i for i in self.live if _mostly_numbers(columns[i])]
        self.first = next((row for row in data if self._is_clean_row(row.cells)), data[0])

    def _in_numeric(self, cells: Sequence[str]) -> list[str]:
        return [cells[i] for i in self.numeric if i < len(cells)]

    def _is_clean_row(self, cells: Sequence[str]) -> bool:
        found = self._in_numeric(cells)
        return 2 * sum(map(is_number, found)) > len(self.numeric) and not any(map(is_word, found))

    def is_row(self, cells: Sequence[str]) -> bool:
        return len(cells) > self.live[-1] and _has_number(self._in_numeric(cells))

    def can_be_header(self, cells: Sequence[str]) -> bool:
        if len(cells) <= self.live[-1] or trimmed_width(cells) > self.widest:
            return False
        # An exported index has no name.
        expected = self.live if cells[self.live[0]].strip() else self.live[1:]
        named = sum(bool(cells[i].strip()) for i in expected)
        return 2 * named > len(expected) and any(map(is_word, self._in_numeric(cells) or cells))


def _mostly_numbers(cells: Sequence[str]) -> bool:
    return sum(map(is_number, cells)) > sum(map(is_word, cells))


def _fitted(row: Row, shape: _Shape, separator: str) -> Row:
    """Mend a header with spaces in its names, or with no cell over R's row names."""
    if separator == " " and len(row.cells) > shape.width:
        cells = re.split(r"\s{2,}|\t", row.text.strip())
        return row._replace(cells=cells) if len(cells) == shape.width else row
    if len(row.cells) == shape.width - 1 > 1:
        labels = [cells[0].strip() for cells in shape.body]
        # With commas, the extra cell could also come from an unquoted 2,5 or 1,200.
        counting = all(map(str.isdigit, labels)) and (separator != "," or row.text[0] == '"')
        if len(set(labels)) == len(labels) and (counting or all(map(is_word, labels))):
            return row._replace(cells=["", *row.cells])
    return row


def _find_header(
    rows: Sequence[Row], shape: _Shape, separator: str, target: str | None
) -> Row | None:
    above = [_fitted(row, shape, separator) for row in rows if row.line < shape.first.line]
    candidates = [row for row in above if shape.can_be_header(row.cells)]
    if target is not None:
        naming = [row for row in candidates if folded(target) in map(folded, row.cells)]
        candidates = naming or candidates
    if candidates:
        return max(candidates, key=lambda row: _header_rank(row, shape))

    first = [cell.strip() for cell in shape.first.cells]
    counted_names = [str(i) for i in range(len(first))]
    if len(first) > 2 and len(shape.body) > 1 and first == ["", *counted_names[:-1]]:
        return shape.first  # pandas, for a frame with no names
    if len(first) > 2 and first == counted_names and not all(map(str.isdigit, shape.body[-1])):
        raise ValueError(
            f"Line {shape.first.line} (0, 1, 2…) could be the header or a row; "
            f"pass header_line={shape.first.line}, or header_line=0 for no header."
        )
    wordy = [row for row in above if not _has_number(row.cells) and any(map(is_word, row.cells))]
    if wordy and wordy[-1].last_line + 1 == shape.first.line:
        last = wordy[-1]
        split_decimals = separator == "," and shape.width == 2 and "." not in shape.first.text
        if len(last.cells) != shape.width and (trimmed_width(last.cells) > 1 or split_decimals):
            raise ValueError(_mismatch(last, shape) + " If it is a title, pass header_line=0.")
    return None


def _header_rank(row: Row, shape: _Shape) -> tuple[int, bool, int, int]:
    """Prefer words to numbers, names to units, distinct names to groups, then the lowest line."""
    cells = [clean(row.cells[i]) for i in shape.live]
    numeric = [clean(row.cells[i]) for i in shape.numeric]
    units = 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in numeric) > len(numeric)
    return -sum(map(is_number, cells)), not units, len(set(cells) - {""}), row.line


def _uncommented(row: Row, separator: str) -> Row:
    text = row.text.lstrip().lstrip("#%/").lstrip(" ")
    return row._replace(cells=split(text, separator), text=text or " ")


def _commented_header(rows: Sequence[Row], shape: _Shape, separator: str) -> Row | None:
    """NumPy and gnuplot users write the names in a comment."""
    comments = [row for row in rows if row.comment and row.line < shape.first.line]
    for row in reversed(comments[-3:]):
        row = _uncommented(row, separator)
        row = _fitted(row, shape, separator) if len(row.cells) > shape.width else row
        if shape.can_be_header(row.cells) and not _has_number(row.cells):
            return row
    return None


def _given_header(rows: Sequence[Row], line: int, shape: _Shape, separator: str) -> Row | None:
    if line == 0:
        return None
    row = next((row for row in rows if row.line == line), None)
    if row is None:
        raise ValueError(f"header_line={line} names an empty line; lines count from 1.")
    row = _fitted(_uncommented(row, separator) if row.comment else row, shape, separator)
    if len(row.cells) <= shape.live[-1] or (separator == " " and len(row.cells) > shape.width):
        raise ValueError(_mismatch(row, shape))
    return row


def _mismatch(header: Row, shape: _Shape) -> str:
    return (
        f"Line {header.line:,} has {counted(len(header.cells), 'name')} but the rows have "
        f"{shape.width:,} cells. Check separator=, and quote names and numbers that contain it."
    )


def _text_columns(rows: Sequence[Row], width: int) -> dict[int, str]:
    kinds = {}
    for position in range(width):
        cells = [row.cells[position] for row in rows if position < len(row.cells)]
        words = [cell for cell in cells if is_word(cell)]
        if words and not _mostly_numbers(cells):
            dates = 2 * sum(map(is_date, words)) > len(words)
            kinds[position] = "dates or times" if dates else "text"
    return kinds
