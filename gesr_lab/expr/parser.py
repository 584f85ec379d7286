"""Reads a typed formula by an allow-list. Nothing in the text is ever executed."""

import difflib
import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, NoReturn

from gesr_lab.expr import operators as op
from gesr_lab.expr.formula import Formula, Step, run_steps

MAX_LENGTH = 20_000
MAX_DEPTH = 100

_SINGLE_STEP_FUNCTIONS = {
    "sin": op.SIN,
    "cos": op.COS,
    "tan": op.TAN,
    "exp": op.EXP,
    "log": op.LOG,
    "ln": op.LOG,
    "sqrt": op.SQRT,
    "tanh": op.TANH,
    "abs": op.ABS,
    "asin": op.ASIN,
    "acos": op.ACOS,
    "atan": op.ATAN,
}
FUNCTIONS = (*_SINGLE_STEP_FUNCTIONS, "sinh", "cosh")
_PI = ("pi", "π")
_SPELLINGS = {"^": "**", "−": "-", "×": "*", "·": "*", "÷": "/"}
_TOKEN = re.compile(
    r"(?P<space>\s+)"
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<name>[^\W\d]\w*)"
    r"|`(?P<quoted>(?:[^`]|``)*)`"
    r"|(?P<sign>\*\*|[-+*/^()−×·÷])"
)
_HINTS = {
    "`": "a backtick is never closed",
    ",": "unexpected ','; decimals take a point, and functions take one argument",
    "=": "unexpected '='; type only the right-hand side",
}


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


def _fail(text: str, position: int, problem: str) -> NoReturn:
    near = text[max(0, position - 20) : position + 20]
    raise ValueError(f"Cannot read the formula at character {position + 1} of {near!r}: {problem}.")


def _tokens(text: str) -> Iterator[_Token]:
    position = 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        if match is None:
            sign = text[position]
            hint = f"unexpected {sign!r}; put a name that holds signs in `backticks`"
            _fail(text, position, _HINTS.get(sign, hint))
        kind = str(match.lastgroup)
        if kind == "quoted":
            yield _Token(kind, match[kind].replace("``", "`"), position)
        elif kind != "space":
            yield _Token(kind, _SPELLINGS.get(match[kind], match[kind]), position)
        position = match.end()
    yield _Token("end", "", position)


class _Parser:
    """Recursive descent with Python's precedence. Each rule leaves its result as the last step.

    `unknown` says what becomes of a name that is not a column: "error", "variable" or "constant".
    """

    def __init__(self, text: str, names: Iterable[str], unknown: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"A formula must be text, not {type(text).__name__}.")
        if len(text) > MAX_LENGTH:
            raise ValueError(
                f"The formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}."
            )
        if not text.strip():
            raise ValueError("The formula is empty.")
        self.text, self.names, self.unknown = text, list(names), unknown
        self.columns = {name: index for index, name in enumerate(self.names)}
        self.tokens = list(_tokens(text))[::-1]
        self.steps: list[Step] = []
        self.parameters: dict[str, int] = {}
        self.depth = 0
        self._sum()
        self._expect_end(None)

    def _fail(self, token: _Token, problem: str) -> NoReturn:
        _fail(self.text, token.position, problem)

    def _take(self, *signs: str) -> str:
        token = self.tokens[-1]
        return self.tokens.pop().text if token.kind == "sign" and token.text in signs else ""

    def _add(self, code: int, *operands: int, value: float = 0.0) -> int:
        self.steps.append(Step(code, operands, float(value)))
        return len(self.steps) - 1

    def _expect_end(self, opening: _Token | None) -> None:
        token = self.tokens[-1]
        if opening and self._take(")"):
            return
        if token.kind == "end":
            if opening:
                self._fail(opening, "this '(' is never closed")
        elif token.kind == "sign" and token.text == ")":
            self._fail(token, "this ')' closes nothing")
        else:
            self._fail(token, f"an operator such as * is missing before {token.text!r}")

    def _sum(self) -> int:
        left = self._product()
        while sign := self._take("+", "-"):
            left = self._add(op.ADD if sign == "+" else op.SUB, left, self._product())
        return left

    def _product(self) -> int:
        left = self._signed()
        while sign := self._take("*", "/"):
            left = self._add(op.MUL if sign == "*" else op.DIV, left, self._signed())
        return left

    def _signed(self) -> int:
        if self.depth > MAX_DEPTH:
            self._fail(self.tokens[-1], f"it is nested more than {MAX_DEPTH} levels deep")
        self.depth += 1
        sign = self._take("+", "-")
        result = self._signed() if sign else self._power()
        self.depth -= 1
        if sign != "-":
            return result
        if self.steps[result].op == op.CONSTANT and result not in self.parameters.values():
            self.steps[result] = Step(op.CONSTANT, (), -self.steps[result].value)
            return result
        return self._add(op.NEG, result)

    def _power(self) -> int:
        base = self._atom()
        if not self._take("**"):
            return base
        start, first = len(self.steps), self.tokens[-1]
        exponent = self._signed()
        fitted = set(self.parameters.values())
        if exponent in fitted or any(
            step.op == op.VARIABLE or fitted.intersection(step.operands)
            for step in self.steps[start:]
        ):
            return self._add(op.RAISE, base, exponent)
        own = [
            s._replace(operands=tuple(i - start for i in s.operands)) for s in self.steps[start:]
        ]
        value = float(run_steps(own, float))
        if not math.isfinite(value):
            self._fail(first, "this exponent is not a finite number")
        del self.steps[start:]
        return self._add(op.POWER, base, value=value)

    def _atom(self) -> int:
        token = self.tokens[-1]
        if self._take("("):
            inner = self._sum()
            self._expect_end(token)
            return inner
        if token.kind in ("sign", "end"):
            found = repr(token.text) if token.text else "the end"
            self._fail(token, f"expected a number, a name or '(', but found {found}")
        self.tokens.pop()
        if token.kind == "number":
            if not math.isfinite(float(token.text)):
                self._fail(token, "this number is too large")
            return self._add(op.CONSTANT, value=float(token.text))
        opening = self.tokens[-1]
        if token.kind == "name" and self._take("("):
            return self._call(token, opening)
        return self._name(token)

    def _call(self, function: _Token, opening: _Token) -> int:
        name = function.text
        if name not in FUNCTIONS:
            self._fail(
                function,
                f"{name!r} is not a function; write {name}*(…) for a product, "
                f"or use one of {', '.join(FUNCTIONS)}",
            )
        argument = self._sum()
        self._expect_end(opening)
        if name in _SINGLE_STEP_FUNCTIONS:
            return self._add(_SINGLE_STEP_FUNCTIONS[name], argument)
        rising = self._add(op.EXP, argument)
        falling = self._add(op.EXP, self._add(op.NEG, argument))
        total = self._add(op.ADD if name == "cosh" else op.SUB, rising, falling)
        return self._add(op.DIV, total, self._add(op.CONSTANT, value=2))

    def _name(self, token: _Token) -> int:
        name, bare = token.text, token.kind == "name"
        if name in self.columns:
            return self._add(op.VARIABLE, value=self.columns[name])
        if bare and name in _PI:
            return self._add(op.CONSTANT, value=math.pi)
        if bare and name in FUNCTIONS:
            self._fail(token, f"{name} needs its argument in brackets, as in {name}(x)")
        if bare and not name.isidentifier():
            self._fail(token, f"{name!r} is not a name; write a power as x^2")
        if self.unknown == "variable":
            self.columns[name] = len(self.names)
            self.names.append(name)
            return self._name(token)
        if self.unknown == "constant" and bare:
            if name not in self.parameters:
                self.parameters[name] = self._add(op.CONSTANT, value=1.0)
            return self.parameters[name]
        close = difflib.get_close_matches(name, self.names, n=1)
        listed = ", ".join(map(repr, self.names[:20])) + (", …" if len(self.names) > 20 else "")
        hint = f"the closest is {close[0]!r}" if close else f"the columns are {listed or 'none'}"
        self._fail(token, f"{name!r} is not a column; {hint}")


def parse_formula(text: str, feature_names: Iterable[str]) -> Formula:
    """The formula that `text` spells. Every name in it must be a feature, a function or pi."""
    parser = _Parser(text, feature_names, "error")
    return Formula(parser.steps, parser.names)


def free_names(text: str) -> list[str]:
    """The variables of `text`, in the order in which they first appear."""
    return _Parser(text, (), "variable").names


def parse_guess(text: str, feature_names: Iterable[str]) -> tuple[Formula, dict[str, int]]:
    """Like `parse_formula`, but each unknown name is a constant of 1, whose step is returned."""
    parser = _Parser(text, feature_names, "constant")
    return Formula(parser.steps, parser.names), parser.parameters
