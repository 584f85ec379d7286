"""Write one sheet of an xlsx workbook as text, so that it is read like any other table."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from decimal import Decimal
from itertools import islice
from typing import IO, Any

from gesr_lab.datasets.columns import folded
from gesr_lab.datasets.limits import check_bytes, check_shape
from gesr_lab.datasets.reading.cells import is_number
from gesr_lab.datasets.reading.records import PLAIN_SEPARATOR, flatten
from gesr_lab.datasets.reading.sources import scratch_file
from gesr_lab.datasets.wording import quoted


def sheet_as_text(
    file: IO[bytes], sheet: str | None, target: str | None, stack: ExitStack, notes: list[str]
) -> IO[bytes]:
    """UTF-8 with one line for each row of the sheet, so that line numbers are row numbers."""
    import openpyxl

    ragged, width = scratch_file(stack), 0
    try:
        _check_archive(file)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                chosen = _choose_sheet(book.worksheets, sheet, target)
                if len(book.worksheets) > 1:
                    notes.append(f"Read the sheet {chosen.title!r}.")
                for count, row in enumerate(_rows(chosen), start=1):
                    width = max(width, len(row))
                    check_shape(count, width)
                    ragged.write(flatten(row).encode(errors="replace") + b"\n")
                    check_bytes(ragged.tell())
    except (ValueError, MemoryError):
        raise
    except Exception as error:  # a damaged part surfaces as almost any type of error
        raise ValueError(f"The workbook is cut short or damaged ({error}).") from error

    padded, separator = scratch_file(stack), PLAIN_SEPARATOR.encode()
    ragged.seek(0)
    for line in ragged:
        padded.write(line[:-1] + separator * (width - 1 - line.count(separator)) + b"\n")
    return padded


def _check_archive(file: IO[bytes]) -> None:
    with zipfile.ZipFile(file) as archive:
        check_bytes(sum(part.file_size for part in archive.infolist()))
        if not any(name.endswith("workbook.xml") for name in archive.namelist()):
            raise ValueError(
                "The file is a zip archive but not an xlsx workbook; "
                "unpack it, or save it as xlsx or CSV."
            )


def _choose_sheet(sheets: list[Any], wanted: str | None, target: str | None) -> Any:
    if wanted is not None:
        for sheet in sheets:
            if folded(sheet.title) == folded(str(wanted)):
                return sheet
        titles = quoted((sheet.title for sheet in sheets), 20)
        raise ValueError(f"There is no sheet {wanted!r}. The sheets are {titles}.")
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    tops = {sheet: list(islice(_rows(sheet), 200)) for sheet in visible}
    tables = [s for s, top in tops.items() if any(sum(map(is_number, row)) > 1 for row in top)]
    if target is not None:
        cells = {sheet: {folded(cell) for row in tops[sheet] for cell in row} for sheet in tables}
        tables = [sheet for sheet in tables if folded(target) in cells[sheet]] or tables
    if len(tables) > 1:
        titles = quoted(sheet.title for sheet in tables)
        raise ValueError(f"The sheets {titles} all hold tables; choose one with sheet=.")
    return (tables or visible)[0]


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut the table
    for values in sheet.iter_rows(values_only=True):
        row = [_as_text(value) for value in values]
        while row and not row[-1]:
            row.pop()
        yield row


def _as_text(value: Any) -> str:
    if isinstance(value, float):
        if value.is_integer() and abs(value) < 1e15:
            return str(int(value))
        # 1.5 becomes 15e-1: exact, and right whichever decimal mark the text cells use.
        sign, digits, exponent = Decimal(repr(value)).as_tuple()
        if isinstance(exponent, int):
            return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return "" if value is None else str(value)
