"""Find the header, the first row and the kinds of column in the top of a file."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gesr_lab.datasets.columns import distinct_names
from gesr_lab.datasets.limits import check_shape
from gesr_lab.datasets.reading.cells import clean, is_date, is_word
from gesr_lab.datasets.reading.header import commented_header, find_header, given_header
from gesr_lab.datasets.reading.records import is_comment, split, split_record, trimmed_width
from gesr_lab.datasets.reading.shape import Row, Shape, has_number, mostly_numbers
from gesr_lab.datasets.wording import lines_named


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
    shape = Shape(rows)

    if header_line is None:
        header = find_header(rows, shape, separator, target)
        header = header or commented_header(everything, shape, separator)
    else:
        header = given_header(everything, header_line, shape, separator)
    top = header.last_line if header else 0
    sample = [row for row in rows if row.line > top]
    start = next(i for i, row in enumerate(sample) if has_number(row.cells))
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
    elif header and header_line is None and (skipped or header.comment or has_number(written)):
        notes.append(f"Took line {header.line:,} as the header; header_line= changes that.")
    text_columns = _text_columns([row for row in sample if has_number(row.cells)], width)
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


def is_hash_label(line: str) -> bool:
    return re.match(r"#\w", line) is not None


def _has_hash_labels(rows: Sequence[Row]) -> bool:
    """Whether '#12,…' is a row with a label, rather than a row that is commented out."""
    data = [row for row in rows if has_number(row.cells[1:])]
    plain = [row for row in data if not row.comment]
    marked = [row for row in data if is_hash_label(row.text)]
    if not plain:
        return bool(marked)
    fits = any(row.line > plain[0].line for row in marked)
    return fits and 2 * sum(is_word(row.cells[0]) for row in plain) > len(plain)


def _text_columns(rows: Sequence[Row], width: int) -> dict[int, str]:
    kinds = {}
    for position in range(width):
        cells = [row.cells[position] for row in rows if position < len(row.cells)]
        words = [cell for cell in cells if is_word(cell)]
        if words and not mostly_numbers(cells):
            dates = 2 * sum(map(is_date, words)) > len(words)
            kinds[position] = "dates or times" if dates else "text"
    return kinds
