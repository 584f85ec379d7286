"""A formula as HTML, for a page that has no MathJax. replay.css lays out its classes."""

import html
import re

from gesr_lab.expr.formula import Formula
from gesr_lab.expr.numerals import DISPLAY_DIGITS
from gesr_lab.expr.printing import POWER, PRODUCT, SUM, Piece, Printer

_SYMBOL = re.compile(r"([^\W\d_])([0-9]*)")
# The printer finds signs by their hyphen, so no other hyphen may be in the markup.
_FRACTION = "<span class=fraction><span>{}</span><span>{}</span></span>"


def name_html(name: str) -> str:
    if match := _SYMBOL.fullmatch(name):
        return f"<i>{match[1]}</i>" + f"<sub>{match[2]}</sub>" * bool(match[2])
    return f"<bdi>{html.escape(name).replace('-', '&#45;')}</bdi>"


class _HtmlPrinter(Printer):
    def bracket(self, text: str) -> str:
        return f"<span class=tall>{text}</span>" if "class=fraction" in text else f"({text})"

    def multiply(self, left: Piece, right: Piece) -> Piece:
        first, second = self.bound(left, PRODUCT), self.unsigned(right)
        # Side by side, two numbers or two words would read as one.
        needs_dot = second[0].isdigit() or second.startswith(("<span class=fraction", "<bdi"))
        sign = "·" if needs_dot or first.endswith("</bdi>") else ""
        return Piece(f"{first}<span class=times>{sign}</span>{second}", PRODUCT)

    def divide(self, left: Piece, right: Piece) -> Piece:
        if left.binding > SUM and left.text.startswith("-"):
            return Piece("-" + _FRACTION.format(left.text[1:], right.text), PRODUCT)
        return Piece(_FRACTION.format(left.text, right.text), POWER)

    def scientific(self, digits: str, power: int) -> Piece:
        return Piece(f"{digits}×10<sup>{power}</sup>", PRODUCT) if power else Piece(digits)

    def word(self, word: str) -> str:
        return {"pi": "π", "inf": "∞", "nan": "NaN"}[word]

    def variable(self, column: int) -> str:
        return name_html(self.names[column])

    def intermediate(self, prefix: str, number: int) -> str:
        return f"<i>{prefix}</i><sub>{number}</sub>"

    def power(self, base: Piece, exponent: Piece) -> Piece:
        return Piece(f"{self.bound(base, POWER + 1)}<sup>{exponent.text}</sup>", POWER)

    def choice(self, a: Piece, relation: str, b: Piece, then: Piece, otherwise: Piece) -> Piece:
        test = f"{a.text} {html.escape(relation[0])} {b.text}"
        return Piece(self.bracket(f"{then.text} if {test}, else {otherwise.text}"))

    def call(self, function: str, argument: Piece) -> Piece:
        if function == "sqrt":
            return Piece(f"<span class=root>{argument.text}</span>", POWER)
        if function == "abs":
            return Piece(f"<span class=bars>{argument.text}</span>")
        return Piece(function + self.bracket(argument.text))


def to_html(formula: Formula) -> str:
    """The steps as they stand, with constants rounded. Intermediates follow on their own lines."""
    definitions, output = _HtmlPrinter(formula, DISPLAY_DIGITS).lines()
    where = "".join(f"<br>&emsp;{name} = {text}" for name, text in definitions)
    return (output + " where" * bool(where) + where).replace("-", "−")
