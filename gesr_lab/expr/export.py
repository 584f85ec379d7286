"""A formula as text for other tools, always at full precision."""

import builtins
import keyword
import math
import re
from collections.abc import Callable

from gesr_lab.expr import operators as op
from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.printing import ATOM, PRODUCT, Piece, Printer, to_latex
from gesr_lab.expr.sharing import too_large_for_sympy
from gesr_lab.expr.tidy import fold_constants, tidy

# Excel's limits.
_CELL_LENGTH, _LET_NAMES, _SHEET_COLUMNS = 8192, 126, 16384


def _is_plain_identifier(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name)) and not (
        keyword.iskeyword(name) or hasattr(builtins, name)
    )


def _used_columns(formula: Formula) -> list[int]:
    return sorted({int(step.value) for step in formula.steps if step.op == op.VARIABLE})


class _SympyPrinter(Printer):
    def variable(self, column: int) -> str:
        import sympy

        name = self.names[column]
        plain = _is_plain_identifier(name) and not hasattr(sympy, name)
        return name if plain else f"Symbol({name!r})"

    def word(self, word: str) -> str:
        return "oo" if word == "inf" else word

    def choice(self, a: Piece, relation: str, b: Piece, then: Piece, otherwise: Piece) -> Piece:
        condition = f"Eq({a.text}, {b.text})" if relation == "==" else f"{a.text} < {b.text}"
        return Piece(f"Piecewise(({then.text}, {condition}), ({otherwise.text}, True))")

    def call(self, function: str, argument: Piece) -> Piece:
        return super().call("Abs" if function == "abs" else function, argument)


class _CodePrinter(Printer):
    """Keeps the order of every operation, and takes functions from the operator table."""

    times, over = " * ", " / "
    language: str
    infinity: str
    nan: str
    # The operators whose templates put an operand beside a sign.
    infix: tuple[int, ...] = (op.SAFE_DIV,)

    def literal(self, size: float) -> str:
        return repr(size)

    def number(self, value: float) -> Piece:
        if math.isnan(value):
            return Piece(self.nan)
        text = self.infinity if math.isinf(value) else self.literal(abs(value))
        return Piece("-" + text, PRODUCT) if math.copysign(1, value) < 0 else Piece(text)

    def apply(self, step: Step, operands: list[Piece]) -> Piece:
        pieces = [*operands, self.number(step.value)]
        *texts, power = (self.bound(p, ATOM) if step.op in self.infix else p.text for p in pieces)
        return Piece(getattr(op.OPERATORS[step.op], self.language).format(*texts, p=power))


class _NumpyPrinter(_CodePrinter):
    language, infinity, nan = "python", "np.inf", "np.nan"

    def variable(self, column: int) -> str:
        name = self.names[column]
        plain = _is_plain_identifier(name) and name not in ("np", "X", "column", "rows")
        return name if plain and self.names.count(name) == 1 else f"_x{column}"


class _CPrinter(_CodePrinter):
    language, infinity, nan = "c", "INFINITY", "NAN"

    def variable(self, column: int) -> str:
        return f"x[{column}]"


class _SpreadsheetPrinter(_CodePrinter):
    """Powers are always in brackets, because a spreadsheet reads -A2^2 as (-A2)^2."""

    times, over = "*", "/"
    language, infinity, nan = "spreadsheet", "NA()", "NA()"
    infix = (op.SAFE_DIV, op.SQUARE, op.POWER, op.RAISE)

    def literal(self, size: float) -> str:
        return repr(size).removesuffix(".0").upper()

    def variable(self, column: int) -> str:
        if column >= _SHEET_COLUMNS:
            raise ValueError(f"A spreadsheet has only {_SHEET_COLUMNS:,} columns.")
        letters, remaining = "", column + 1
        while remaining:
            remaining, letter = divmod(remaining - 1, 26)
            letters = chr(ord("A") + letter) + letters
        return letters + "2"

    def intermediate(self, prefix: str, number: int) -> str:
        return f"t_{number}"  # t1 would be a cell.


def _sympy(formula: Formula) -> str:
    tidied = tidy(formula)
    printer = _SympyPrinter(tidied)
    definitions, output = printer.lines(None if too_large_for_sympy(tidied.steps) else ())
    pairs = ", ".join(f"({name}, {text})" for name, text in definitions)
    return f"([{pairs}], {output})" if pairs else output


def _latex(formula: Formula) -> str:
    return to_latex(tidy(formula), None)


def _numpy(formula: Formula) -> str:
    # Python raises on 1.0 / 0.0 where NumPy does not, so constants are worked out first.
    formula = fold_constants(formula)
    printer = _NumpyPrinter(formula)
    definitions, output = printer.lines()
    columns = [
        f"{printer.variable(index)} = column({index}, {formula.feature_names[index]!r})"
        for index in _used_columns(formula)
    ]
    lines = [
        '"""X is a DataFrame, read by column name, or a 2-D array, read by position."""',
        "",
        "def column(index, name):",
        '    if hasattr(X, "columns"):',
        "        return np.asarray(X.rename(columns=str)[name], dtype=float)",
        "    return np.asarray(X, dtype=float)[:, index]",
        "",
        *columns,
        'with np.errstate(all="ignore"):',
        *(f"    {name} = {text}" for name, text in definitions),
        f"    return np.full(len(X), {output})",
    ]
    body = "".join(f"    {line}\n" if line else "\n" for line in lines)
    return f"import numpy as np\n\n\ndef predict(X):\n{body}"


def _c_comment(name: str) -> str:
    """Nothing in the name can end the comment, open another or continue the line."""
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", repr(name))


def _c(formula: Formula) -> str:
    formula = fold_constants(formula)
    definitions, output = _CPrinter(formula).lines()
    legend = [
        f"/* x[{i}]: {_c_comment(formula.feature_names[i])} */" for i in _used_columns(formula)
    ]
    lines = [
        *(legend or ["(void)x;"]),
        *(f"const double {name} = {text};" for name, text in definitions),
        f"return {output};",
    ]
    body = "".join(f"    {line}\n" for line in lines)
    return f"#include <math.h>\n\ndouble predict(const double *x)\n{{\n{body}}}\n"


def _spreadsheet(formula: Formula) -> str:
    definitions, output = _SpreadsheetPrinter(fold_constants(formula)).lines()
    pairs = "".join(f"{name},{text}," for name, text in definitions)
    text = (f"=LET({pairs}{output})" if pairs else f"={output}").replace(" ", "")
    for count, limit, what in (
        (len(text), _CELL_LENGTH, "characters"),
        (len(definitions), _LET_NAMES, "named values"),
    ):
        if count > limit:
            raise ValueError(
                f"This formula needs {count:,} {what}, and a spreadsheet cell takes {limit:,}. "
                "Choose a smaller formula, or export it as 'numpy' or 'c'."
            )
    return text


LANGUAGES: dict[str, Callable[[Formula], str]] = {
    "sympy": _sympy,
    "latex": _latex,
    "numpy": _numpy,
    "c": _c,
    "spreadsheet": _spreadsheet,
}


def export(formula: Formula, language: str) -> str:
    if not isinstance(language, str) or language.lower() not in LANGUAGES:
        choices = ", ".join(map(repr, LANGUAGES))
        raise ValueError(f"Cannot export as {language!r}. The languages are {choices}.")
    return LANGUAGES[language.lower()](formula)
