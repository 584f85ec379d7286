"""Work out what parts the cells of a line."""

import re
from collections import Counter
from collections.abc import Sequence

from gesr_lab.datasets.reading.cells import is_number
from gesr_lab.datasets.reading.records import is_comment, split

# A tie goes to the earlier: commas and spaces also occur inside cells.
_CANDIDATES = ("\t", ";", "|", ",", " ")
EXCEL_HINT = re.compile(r'"?sep=(.)"?\W*', re.IGNORECASE)


def check_separator(separator: str) -> str:
    separator = {r"\t": "\t", r"\s+": " "}.get(separator, separator)
    if not isinstance(separator, str) or not re.fullmatch(r'[^\w"\r\n.+-]', separator, re.ASCII):
        raise ValueError(
            f"separator must be one sign, such as ',', ';', '\\t' or ' ', not {separator!r}."
        )
    return separator


def find_separator(lines: Sequence[str]) -> str:
    if lines and (hint := EXCEL_HINT.fullmatch(lines[0])):
        return check_separator(hint[1])
    lines = [line for line in lines if line.strip()]
    plain = [line for line in lines if not is_comment(line)]
    lines = plain if len(plain) > 1 else lines  # every row may start with a label such as #1
    # Both ends of the sample: the header is near one, and a long preamble is far from the other.
    few = lines if len(lines) <= 60 else [*lines[:30], *lines[-30:]]
    fits = {separator: _fit(few, separator) for separator in _CANDIDATES}
    if fits[" "][0] > 0.7 and len(_widths(few, " ")) == 1 < len(_widths(few, "\t")):
        return " "  # columns lined up with as many tabs as each needs
    for separator in "\t;|":
        if fits[separator][0] > 0.7:
            return separator
    # Almost any title splits at its spaces, so a header says less for them.
    return max(fits, key=lambda s: fits[s][0] * (1 + fits[s][1] * (0.2 if s == " " else 4)))


def _fit(lines: Sequence[str], separator: str) -> tuple[float, bool]:
    """The share of digits that land in cells that are numbers, and whether a header fits."""
    rows = [split(line, separator)[:300] for line in lines]
    numbers = [[cell for cell in row if is_number(cell)] for row in rows]
    widths = Counter(len(row) for row, found in zip(rows, numbers, strict=True) if found)
    width = max(widths, key=lambda w: (widths[w], w), default=0)
    if width < 2:
        return 0.0, False
    fitting = [i for i, row in enumerate(rows) if len(row) > 1 and numbers[i]]
    share = sum(_digits(numbers[i]) for i in fitting) / max(1, sum(map(_digits, rows)))
    first = next(i for i in fitting if len(rows[i]) == width)
    return share, first > 0 and len(rows[first - 1]) == width


def _widths(lines: Sequence[str], separator: str) -> set[int]:
    rows = (split(line, separator) for line in lines)
    return {len(row) for row in rows if sum(map(is_number, row)) > 1}


def _digits(cells: Sequence[str]) -> int:
    return sum(map(str.isdigit, "".join(cells)))
