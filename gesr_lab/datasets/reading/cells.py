"""What one cell of text holds: a number in any common spelling, a gap, a date or a word."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
COMMON_GAPS = ("", "NA", "NaN", "nan", "N/A", "n/a", "null", "NULL", "None", "?", "-")
_GAPS = {
    gap.casefold()
    for gap in (*COMMON_GAPS, *SPREADSHEET_ERRORS, "n.a.", "<NA>", "-nan", "missing", "--", ".")
}
_NAMED = {"true": 1.0, "false": 0.0, "inf": math.inf, "infinity": math.inf, "∞": math.inf}
# Not NFKC, which would turn 10² into 102.
_PLAIN = str.maketrans("０１２３４５６７８９．，＋－−–—\xa0\u202f\u2009’", "0123456789.,+----   '")
_NUMBER = re.compile(
    r"(?P<sign>[-+]?) ?(?:[$€£¥₹] ?)?(?P<late_sign>-?)"
    r"(?P<digits>[0-9](?:[0-9.,' ]*[0-9.])?|[.,][0-9]+)"
    r"(?:[eE](?P<exponent>[-+]?[0-9]{1,4})|[dD](?P<fortran>[-+][0-9]{1,4}))?"
    r"(?P<last_sign>-?) ?(?P<unit>[%$€£¥₹]?)"
)
_DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}([{other}' ])(?:[0-9]{{3}}\1)*[0-9]{{3}}{indian})"
        rf"(?:[{mark}][0-9]*)?"
    )
    for mark, other, indian in ((".", ",", "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"), (",", ".", ""))
}
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}|\d{{4}}-\d\d$|\d\d?:\d\d|\d\d?[- ]{_MONTH}|{_MONTH}[- ]\d",
    re.IGNORECASE,
)


class Reading(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma. None: no number."""

    point: float | None
    comma: float | None
    remark: str = ""

    def value(self, mark: str) -> float | None:
        return self.comma if mark == "," else self.point


_NO_NUMBER = Reading(None, None)


def clean(cell: str) -> str:
    """Without stray spaces and invisible marks, and with accents composed."""
    if cell.isascii():
        return cell.strip()
    return unicodedata.normalize("NFC", cell.replace("\ufeff", "").replace("\u200b", "").strip())


@lru_cache(maxsize=2**14)
def read_cell(cell: str) -> Reading:
    text = clean(cell.partition(" # ")[0]).translate(_PLAIN).removeprefix("'")
    if (named := _NAMED.get(text.lstrip("+-").casefold())) is not None:
        value = -named if text.startswith("-") else named
        return Reading(value, value)
    bracketed = text.startswith("(") and text.endswith(")")
    match = _NUMBER.fullmatch(text[1:-1] if bracketed else text) if len(text) < 400 else None
    if match is None:
        return _NO_NUMBER
    sign = match["sign"] + match["late_sign"] + match["last_sign"] + "-" * bracketed
    if len(sign) > 1:
        return _NO_NUMBER
    exponent, remark = int(match["exponent"] or match["fortran"] or 0), ""
    if bracketed:
        remark = "numbers in brackets as negative"
    if match["unit"] == "%":
        exponent, remark = exponent - 2, "percentages as fractions (5% is 0.05)"

    def with_mark(mark: str) -> float | None:
        if not _DIGITS[mark].fullmatch(match["digits"]):
            return None
        digits = re.sub(f"[^0-9{mark}]", "", match["digits"]).replace(",", ".")
        return float(f"{sign}{digits}e{exponent}")

    return Reading(with_mark("."), with_mark(","), remark)


def is_number(cell: str) -> bool:
    return read_cell(cell)[:2] != (None, None)


def is_gap(cell: str) -> bool:
    return clean(cell).translate(_PLAIN).casefold() in _GAPS


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_gap(cell)


def is_date(cell: str) -> bool:
    return _DATE.match(clean(cell)) is not None
