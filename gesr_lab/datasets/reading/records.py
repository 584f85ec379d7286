"""Read text in blocks of lines, and split lines into cells."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import IO

from gesr_lab.datasets.limits import MAX_LINE_LENGTH
from gesr_lab.datasets.reading.cells import SPREADSHEET_ERRORS

# Parts the cells of a line whose quotes have been resolved.
PLAIN_SEPARATOR = "\x01"
COMMENT_MARKS = ("#", "%", "//", "```")
BLOCK_BYTES = 2**23

_TRAILING_COMMENT = re.compile(r"\s#\s[^\"]*$")


class Lines:
    """The lines of a file from its start, whatever their line ends. `count` have been taken."""

    def __init__(self, file: IO[bytes], encoding: str) -> None:
        file.seek(0)
        self._file, self._encoding = file, encoding
        decoder = codecs.getincrementaldecoder(encoding)()
        self._decoder = io.IncrementalNewlineDecoder(decoder, translate=True)
        self._waiting: list[str] = []  # reversed
        self._partial = ""
        self._ended = False
        self.count = 0

    def __iter__(self) -> "Lines":
        return self

    def __next__(self) -> str:
        self._fill()
        if not self._waiting:
            raise StopIteration
        self.count += 1
        return self._waiting.pop()

    def block(self) -> list[str]:
        """The next few megabytes of lines; empty at the end."""
        self._fill()
        lines, self._waiting = self._waiting[::-1], []
        self.count += len(lines)
        return lines

    def _fill(self) -> None:
        while not self._waiting and not self._ended:
            chunk = self._file.read(BLOCK_BYTES)
            self._ended = not chunk
            try:
                text = self._partial + self._decoder.decode(chunk, final=self._ended)
            except UnicodeError:
                raise ValueError(
                    f"The file is not valid {self._encoding} text; name its encoding with "
                    "encoding=, such as 'cp1252'."
                ) from None
            if "\0" in text:
                raise ValueError(
                    "The file holds zero bytes, so it is damaged, not a text table, or needs "
                    "encoding= (such as 'utf-16')."
                )
            lines = text.replace("\ufeff", "").split("\n")
            if max(map(len, lines)) > MAX_LINE_LENGTH:
                raise ValueError(f"A line is over the limit of {MAX_LINE_LENGTH:,} characters.")
            self._partial = "" if self._ended else lines.pop()
            self._waiting = lines[::-1]


def is_comment(line: str) -> bool:
    start = line.lstrip()
    return start.startswith(COMMENT_MARKS) and not start.startswith(SPREADSHEET_ERRORS)


def split(line: str, separator: str) -> list[str]:
    """The cells of one line. A space as separator stands for any run of spaces and tabs."""
    if separator == " ":
        line = (_TRAILING_COMMENT.sub("", line) if "#" in line else line).strip()
        line = line.replace("\t", " ")
    if separator == PLAIN_SEPARATOR or (separator != " " and '"' not in line):
        return line.split(separator)
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # a huge quoted cell
        return [line]


def split_record(line: str, rest: Iterator[str], separator: str, number: int) -> list[str]:
    """Like `split`, but a quoted cell may go on into the lines of `rest`."""
    if '"' not in line or separator in (" ", PLAIN_SEPARATOR):
        return split(line, separator)
    taken = [line + "\n"]

    def lines() -> Iterator[str]:
        yield taken[0]
        for more in rest:
            taken.append(more + "\n")
            yield taken[-1]

    try:
        cells = next(csv.reader(lines(), delimiter=separator, skipinitialspace=True))
        if len(taken) > 1:
            # A stray quote swallows the rows below it; only the strict reading notices.
            next(csv.reader(taken, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise ValueError(f'Line {number:,} opens a quote (") that is not closed.') from None
    return cells


def flatten(cells: Sequence[str]) -> str:
    """One line with no quoting."""
    line = PLAIN_SEPARATOR.join(cells)
    if line.count(PLAIN_SEPARATOR) >= len(cells):
        line = PLAIN_SEPARATOR.join(cell.replace(PLAIN_SEPARATOR, " ") for cell in cells)
    return line.replace("\n", " ").replace("\r", " ")


def trimmed_width(cells: Sequence[str]) -> int:
    """The number of cells, less the empty ones at the end."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width
