"""Read a table as people really save them."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.datasets.reading.body import Body, MarksRevised
from gesr_lab.datasets.reading.decimals import DecimalMarks
from gesr_lab.datasets.reading.layout import Layout, find_layout
from gesr_lab.datasets.reading.records import PLAIN_SEPARATOR, Lines
from gesr_lab.datasets.reading.separators import check_separator, find_separator
from gesr_lab.datasets.reading.sources import find_encoding, head, open_bytes
from gesr_lab.datasets.reading.summaries import is_coded_dates, is_row_numbers, summary_rows
from gesr_lab.datasets.reading.table import Column, Table
from gesr_lab.datasets.reading.workbook import sheet_as_text
from gesr_lab.datasets.sampling import whole_number
from gesr_lab.datasets.wording import lines_named

Source = str | os.PathLike[str] | IO[bytes] | bytes | memoryview

# The layout is judged on this much of the top of a file.
_SAMPLE_LINES = 1000
_SAMPLE_CHARACTERS = 200_000


def read_table(
    source: Source,
    target: Column | None = None,
    *,
    inputs: Sequence[Column] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header_line: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    """Read CSV, TSV, whitespace columns (also gzipped) or xlsx from a path or a binary file.

    `target` and `inputs` are column names, or positions from 0. The target defaults to a column
    called target, label or y, else the last; the inputs to all other columns of numbers.

    The rest is worked out from the file, and an error names the argument to give where it cannot
    be: `separator` (" " for any whitespace), `decimal` ("." or ","), `header_line` (from 1; 0 for
    no header), `encoding`, and the name of a `sheet`. The result's `notes` say what was skipped,
    dropped or assumed.
    """
    table = parse_table(
        source,
        target=target if isinstance(target, str) else None,
        separator=separator,
        decimal=decimal,
        header_line=header_line,
        encoding=encoding,
        sheet=sheet,
    )
    return table.dataset(target, inputs)


def parse_table(
    source: Source,
    *,
    target: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header_line: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    name: str | None = None,
) -> Table:
    """All the columns, for a preview. `target` only helps to find the header and the sheet."""
    if separator is not None:
        separator = check_separator(separator)
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    if header_line is not None:
        header_line = whole_number(header_line, "header_line", 0)
    notes: list[str] = []
    with ExitStack() as stack:
        file = open_bytes(source, stack)
        if head(file).startswith(b"PK\x03\x04"):
            file = sheet_as_text(file, sheet, target, stack, notes)
            separator, encoding = PLAIN_SEPARATOR, "utf-8"
        elif sheet is not None:
            raise ValueError("sheet= is for xlsx workbooks, and this file is not one.")
        encoding = find_encoding(file, encoding, notes)
        top = _sample(Lines(file, encoding), header_line or 0)
        separator = separator or find_separator(top[max(0, (header_line or 0) - 1) :])
        layout = find_layout(top, separator, header_line, target, notes)
        decimals = DecimalMarks(layout, decimal)
        body = _read_body(file, encoding, layout, decimals)
    return _table(body, layout, name or _name(source), notes + decimals.notes + body.notes())


def _sample(lines: Lines, above: int) -> list[str]:
    top, rows, size = [], 0, 0
    for line in lines:
        top.append(line)
        if lines.count > above and line.strip() and not line.startswith(("# ", "% ")):
            rows, size = rows + 1, size + len(line)
        if rows >= _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and rows >= 20):
            break
        if lines.count > above + 100 * _SAMPLE_LINES:
            break
    first = next((line.strip() for line in top if line.strip()), "")
    if not first:
        raise ValueError("The file is empty.")
    if first.lower().startswith(("<!doctype", "<html", "<?xml", '{"', "[{")) or first in ("{", "["):
        raise ValueError("The file is a web page, XML or JSON, not a table; export it as CSV.")
    return top


def _read_body(file: IO[bytes], encoding: str, layout: Layout, decimals: DecimalMarks) -> Body:
    while True:  # ends, since a column has only four kinds of number to be surprised by
        try:
            return Body(Lines(file, encoding), layout, decimals)
        except MarksRevised:
            continue


def _table(body: Body, layout: Layout, name: str, notes: list[str]) -> Table:
    frame = body.frame()
    if len(frame) == 0:
        raise ValueError(" ".join(["Found no column of numbers; check separator=.", *notes]))
    unusable = {layout.names[i]: kind for i, kind in layout.text_columns.items()}
    if count := summary_rows(frame, [name for name in layout.names if name not in unusable]):
        notes.append(f"Skipped {lines_named(frame.index[-count:])}, a summary of the rows above.")
        frame = frame.iloc[:-count]

    doubtful, at_left = {}, bool(layout.header)
    for position, column in enumerate(layout.names):
        if column in unusable:
            continue
        values = frame[column].to_numpy()
        written = layout.header[position] if layout.header else ""
        filled = np.count_nonzero(~np.isnan(values))
        if filled == 0 and not written:
            del frame[column]
        elif filled == 0:
            unusable[column] = "no values"
        elif at_left and is_row_numbers(written, values):
            doubtful[column] = "row numbers"
        else:
            at_left = False
            if is_coded_dates(written, values):
                doubtful[column] = "dates written as numbers"
            elif 2 * filled < len(frame):
                doubtful[column] = "gaps in most rows"
    return Table(frame, name, tuple(notes), unusable, doubtful)


def _name(source: Any) -> str:
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    if not isinstance(path, str | os.PathLike):
        return "table"
    return Path(Path(path).name.removesuffix(".gz")).stem
