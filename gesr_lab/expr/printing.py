"""Writes steps as text or LaTeX, with only the brackets they need. It never recurses."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gesr_lab.expr import operators as op
from gesr_lab.expr.formula import Formula, Step, use_counts
from gesr_lab.expr.names import latex_names, spare_prefix, text_name
from gesr_lab.expr.numerals import MAX_EXACT_EXPONENT, Exact, decimal, exact_form
from gesr_lab.expr.sharing import named_steps

SUM, PRODUCT, POWER, ATOM = range(4)
_POWERS_ON_THE_NAME = (r"\sin", r"\cos", r"\tan", r"\tanh")


class Piece(NamedTuple):
    """Some text, and how tightly it binds. A leading minus binds like a product."""

    text: str
    binding: int = ATOM


class Printer:
    """Python's notation, which the parser reads back. Other notations override parts of it."""

    times, over = "*", "/"

    def __init__(self, formula: Formula, digits: int | None = None) -> None:
        self.steps, self.names, self.digits = formula.steps, formula.feature_names, digits

    def lines(self, named: Sequence[int] | None = None) -> tuple[list[tuple[str, str]], str]:
        """The named intermediates, each after those it uses, and then the output."""
        to_name = set(named_steps(self.steps) if named is None else named)
        prefix = spare_prefix(self.names) if to_name else ""
        definitions: list[tuple[str, str]] = []
        pieces: dict[int, Piece] = {}
        for index, uses in enumerate(use_counts(self.steps)):
            if uses:
                step = self.steps[index]
                piece = self._step(step, [pieces[operand] for operand in step.operands])
                if index in to_name:
                    name = self.intermediate(prefix, len(definitions) + 1)
                    definitions.append((name, piece.text))
                    piece = Piece(name)
                pieces[index] = piece
        return definitions, piece.text

    def _step(self, step: Step, operands: list[Piece]) -> Piece:
        if step.op == op.CONSTANT:
            return self.number(float(step.value))
        if step.op == op.VARIABLE:
            return Piece(self.variable(int(step.value)))
        if step.op in (op.ADD, op.SUB):
            return self._sum(operands[0], operands[1], step.op == op.SUB)
        if step.op == op.NEG:
            return self.negate(operands[0])
        if step.op == op.MUL:
            return self.multiply(*operands)
        if step.op == op.DIV:
            return self.divide(*operands)
        return self.apply(step, operands)

    def _sum(self, left: Piece, right: Piece, subtract: bool) -> Piece:
        text = self.bound(right, PRODUCT)
        if text.startswith("-"):
            text, subtract = text[1:], not subtract
        return Piece(f"{left.text} {'-' if subtract else '+'} {text}", SUM)

    def bracket(self, text: str) -> str:
        return f"({text})"

    def bound(self, piece: Piece, binding: int) -> str:
        """The text, in brackets unless it binds at least this tightly."""
        return piece.text if piece.binding >= binding else self.bracket(piece.text)

    def unsigned(self, piece: Piece) -> str:
        """The text, fit to follow a minus or a multiplication sign."""
        return self.bound(piece, ATOM if piece.text.startswith("-") else PRODUCT)

    def negate(self, piece: Piece) -> Piece:
        return Piece("-" + self.unsigned(piece), PRODUCT)

    def multiply(self, left: Piece, right: Piece) -> Piece:
        return Piece(self.bound(left, PRODUCT) + self.times + self.bound(right, POWER), PRODUCT)

    def divide(self, left: Piece, right: Piece) -> Piece:
        return Piece(self.bound(left, PRODUCT) + self.over + self.bound(right, POWER), PRODUCT)

    def number(self, value: float) -> Piece:
        size = abs(value)
        exact = exact_form(size)
        # A column named pi takes the name, so the number is then written in digits.
        if exact and not (exact.pi_power and "pi" in self.names):
            piece = self._exact(exact)
        elif math.isfinite(size):
            piece = self.scientific(*decimal(size, self.digits))
        else:
            piece = Piece(self.word(str(size)))
        return self.negate(piece) if value < 0 else piece

    def _exact(self, exact: Exact) -> Piece:
        def side(count: int, with_pi: bool) -> Piece:
            whole, pi = Piece(str(count)), Piece(self.word("pi"))
            return whole if not with_pi else pi if count == 1 else self.multiply(whole, pi)

        above = side(exact.numerator, exact.pi_power > 0)
        below = side(exact.denominator, exact.pi_power < 0)
        return above if below.text == "1" else self.divide(above, below)

    def exponent(self, step: Step) -> Piece:
        value = 2.0 if step.op == op.SQUARE else float(step.value)
        if MAX_EXACT_EXPONENT < abs(value) < 1e15 and value.is_integer():
            return Piece(repr(value), ATOM if value > 0 else PRODUCT)
        return self.number(value)

    def scientific(self, digits: str, power: int) -> Piece:
        return Piece(f"{digits}e{power}" if power else digits)

    def word(self, word: str) -> str:
        """How pi, inf and nan are spelt."""
        return word

    def variable(self, column: int) -> str:
        return text_name(self.names[column])

    def intermediate(self, prefix: str, number: int) -> str:
        return f"{prefix}{number}"

    def apply(self, step: Step, operands: list[Piece]) -> Piece:
        """Every operator except the four of arithmetic and the minus sign."""
        if step.op in (op.SQUARE, op.POWER, op.RAISE):
            exponent = operands[1] if step.op == op.RAISE else self.exponent(step)
            return self.power(operands[0], exponent)
        if step.op == op.SAFE_DIV:
            a, b = operands
            return self.choice(b, "==", Piece("0"), a, self.divide(a, b))
        if step.op == op.IF_LESS:
            return self.choice(operands[0], "<", *operands[1:])
        return self.call(op.OPERATORS[step.op].name, operands[0])

    def power(self, base: Piece, exponent: Piece) -> Piece:
        return Piece(f"{self.bound(base, ATOM)}**{self.bound(exponent, ATOM)}", POWER)

    def choice(self, a: Piece, relation: str, b: Piece, then: Piece, otherwise: Piece) -> Piece:
        return Piece(f"({then.text} if {a.text} {relation} {b.text} else {otherwise.text})")

    def call(self, function: str, argument: Piece) -> Piece:
        return Piece(f"{function}({argument.text})")


class _LatexPrinter(Printer):
    def bracket(self, text: str) -> str:
        return rf"\left({text}\right)"

    def multiply(self, left: Piece, right: Piece) -> Piece:
        first, second = self.bound(left, PRODUCT), self.unsigned(right)
        # Side by side, two numbers or two words would read as one.
        needs_dot = (
            second[0].isdigit()
            or second.startswith((r"\frac", r"\text", "{"))
            or r"\text" in first.rpartition(r"\,")[2]
        )
        return Piece(first + (r" \cdot " if needs_dot else r" \, ") + second, PRODUCT)

    def divide(self, left: Piece, right: Piece) -> Piece:
        if left.binding > SUM and left.text.startswith("-"):
            return Piece(rf"-\frac{{{left.text[1:]}}}{{{right.text}}}", PRODUCT)
        return Piece(rf"\frac{{{left.text}}}{{{right.text}}}", POWER)

    def scientific(self, digits: str, power: int) -> Piece:
        if not power:
            return Piece(digits)
        if digits == "1":
            return Piece(f"10^{{{power}}}", POWER)
        return Piece(rf"{digits} \times 10^{{{power}}}", PRODUCT)

    def word(self, word: str) -> str:
        return {"pi": r"\pi", "inf": r"\infty", "nan": r"\mathrm{NaN}"}[word]

    def variable(self, column: int) -> str:
        return latex_names(self.names)[column]

    def intermediate(self, prefix: str, number: int) -> str:
        return (
            f"{prefix}_{{{number}}}" if len(prefix) == 1 else rf"\mathit{{{prefix}}}_{{{number}}}"
        )

    def power(self, base: Piece, exponent: Piece) -> Piece:
        head, _, rest = base.text.partition(r"\left(")
        if base.binding == POWER and head in _POWERS_ON_THE_NAME and exponent.text.isdigit():
            return Piece(rf"{head}^{{{exponent.text}}}\left({rest}", POWER)
        return Piece(f"{self.bound(base, ATOM)}^{{{exponent.text}}}", POWER)

    def choice(self, a: Piece, relation: str, b: Piece, then: Piece, otherwise: Piece) -> Piece:
        first = rf"{then.text} & \text{{if }} {a.text} {relation[0]} {b.text}"
        second = rf"{otherwise.text} & \text{{otherwise}}"
        return Piece(rf"\left\{{\begin{{array}}{{ll}} {first} \\ {second} \end{{array}}\right\}}")

    def call(self, function: str, argument: Piece) -> Piece:
        if function == "sqrt":
            return Piece(rf"\sqrt{{{argument.text}}}", POWER)
        if function == "abs":
            return Piece(rf"\left|{argument.text}\right|")
        name = {"asin": "arcsin", "acos": "arccos", "atan": "arctan"}.get(function, function)
        return Piece(f"\\{name}{self.bracket(argument.text)}", POWER)


def to_text(formula: Formula, digits: int | None) -> str:
    """The steps as they stand, on one line."""
    definitions, output = Printer(formula, digits).lines()
    where = "; ".join(f"{name} = {text}" for name, text in definitions)
    return f"{output} where {where}" if where else output


def to_latex(formula: Formula, digits: int | None) -> str:
    """The steps as they stand, for maths mode. Intermediates follow on lines of their own."""
    definitions, output = _LatexPrinter(formula, digits).lines()
    if not definitions:
        return output
    rows = r" \\ ".join(rf"\quad {name} = {text}" for name, text in definitions)
    return rf"\begin{{array}}{{l}} {output} \quad \text{{where}} \\ {rows} \end{{array}}"
