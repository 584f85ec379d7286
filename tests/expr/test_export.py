"""Every printed form of a formula is evaluated, by something else, and held against predict."""

import ctypes
import math
import operator
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import sympy

from gesr_lab.expr import operators as op
from gesr_lab.expr.display import raw_latex, raw_text, simplified
from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.parser import parse_formula
from gesr_lab.expr.printing import to_text
from gesr_lab.expr.tidy import tidy

NAMES = ["x", "y", "z"]
AWKWARD_NAMES = [
    *[
        "I",
        "E",
        "N",
        "S",
        "lambda",
        "gamma",
        "pi",
        "sin",
        "Symbol",
        "np",
        "X",
        "column",
        "rows",
        "t1",
        "x1",
        "x_1",
        "_x0",
        "wind_speed",
        "int",
    ],
    *[
        "wind speed",
        "T (°C)",
        "a<b>",
        "cost $",
        'it\'s "q"',
        "*/ /* ??/",
        "two\nlines\\",
        "{0}",
        "",
    ],
]
X = np.random.default_rng(0).uniform(-2, 2, (24, 3))
GUARDS = (op.SAFE_DIV, op.IF_LESS)
CONSTANTS = [0, 1, -1, 2, -3, 0.5, -2 / 3, math.pi, 1 / math.tau, 1.00004, -0.7310585786300049]
EXPONENTS = [2, 3, -1, -2, 0.5, -0.5, 1 / 3, 1.5, 0.8137, 1]


def random_formula(seed, without=()):
    """A random DAG, which is defined on some rows and stable under rounding."""
    rng = np.random.default_rng(seed)
    codes = [
        code
        for code in [*op.OPERATORS, *[op.ADD, op.SUB, op.MUL, op.DIV] * 3]
        if code not in without
    ]
    while True:
        steps = [Step(op.VARIABLE, (), column) for column in range(3)]
        steps += [Step(op.CONSTANT, (), float(value)) for value in rng.choice(CONSTANTS, 3)]
        for _ in range(rng.integers(1, 12)):
            code = int(rng.choice(codes))
            operands = rng.integers(len(steps), size=op.OPERATORS[code].arity)
            operands[rng.integers(len(operands))] = len(steps) - 1
            exponent = float(rng.choice(EXPONENTS)) if code == op.POWER else 0.0
            steps.append(Step(code, tuple(map(int, operands)), exponent))
        formula = Formula(steps, NAMES)
        values = formula.predict(X)
        stable = np.allclose(values, formula.predict(X * (1 + 1e-13)), 1e-9, 1e-11, equal_nan=True)
        if stable and np.isfinite(values).any():
            return formula


def reused(levels):
    """Each level reads the one before it three times."""
    steps = [Step(op.VARIABLE)]
    for _ in range(levels):
        last = len(steps) - 1
        steps += [
            Step(op.SIN, (last,)),
            Step(op.SAFE_DIV, (last + 1, last)),
            Step(op.ADD, (last + 2, last)),
        ]
    return Formula(steps, NAMES)


def deep(length):
    codes = [op.SIN, op.ADD, op.TANH, op.MUL]
    steps = [Step(op.VARIABLE)]
    for index in range(length):
        code = codes[index % 4]
        steps.append(Step(code, (index, 0)[: op.OPERATORS[code].arity]))
    return Formula(steps, NAMES)


TRAPS = [
    parse_formula(text, NAMES)
    for text in [
        "sqrt(x)^2", "exp(log(x))", "log(x) - log(x)", "0*sqrt(x)", "abs(exp(x))", "(x^2)^0.5",
        "sqrt(x)*sqrt(y)", "x^(1/3)", "(-8)^(1/3) + x", "log(-2)*x", "-x^2", "(-x)^2", "2^-x^2",
        "(2^x)^y", "x/(y/z)", "x/(y*z)", "1/(1/(x + y))", "x - (y - z)", "-(x + y)*z", "x/0",
        "exp(400*x/1e4 + 800.5 - 800)", "exp(-exp(exp(exp(100.5))))*x", "(x/2)^1000000000",
        "1e200*(1e200*(x*1e-300))*1e-100", "1.00004*x", "0.30000000000000004*x", "7", "x",
    ]
]  # fmt: skip
RANDOM = [random_formula(seed) for seed in range(200)]
LARGE = [reused(30), deep(1000)]


def assert_same(found, formula, rows=X, where_defined=False):
    expected = formula.predict(rows)
    found = np.broadcast_to(found, expected.shape)
    finite = np.isfinite(expected)
    note = raw_text(formula)
    np.testing.assert_allclose(found[finite], expected[finite], 1e-9, 1e-11, err_msg=note)
    assert where_defined or not np.isfinite(found[~finite]).any(), note


def run_sympy(expression, names=NAMES, rows=X, definitions=()):
    symbols = [sympy.Symbol(name) for name in names]
    function = sympy.lambdify(
        symbols, expression, "numpy", cse=lambda e: (definitions, e), docstring_limit=0
    )
    with np.errstate(all="ignore"):
        return function(*rows.T)


def run_numpy(formula, rows):
    namespace = {}
    exec(formula.export("numpy"), namespace)
    return namespace["predict"](rows)


def run_c(formulas, rows, folder):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler named cc")
    source = "".join(f.export("c").replace("predict(", f"f{i}(") for i, f in enumerate(formulas))
    (folder / "f.c").write_text(source, encoding="utf-8")
    command = "cc -std=c99 -Wall -Wextra -Werror -shared -fPIC f.c -o f.so -lm"
    subprocess.run(command.split(), cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "f.so"))
    for index in range(len(formulas)):
        function = library[f"f{index}"]
        function.restype = ctypes.c_double
        yield np.array([function((ctypes.c_double * len(row))(*row)) for row in rows])


def run_spreadsheet(text, rows):
    """Excel's grammar: a leading minus binds tighter than ^, and ^ groups from the left."""
    tokens = re.findall(r"[\d.]+(?:E[-+]\d+)?|\w+|\S", text.removeprefix("="))[::-1]
    levels = [
        {"<": operator.lt, "=": operator.eq},
        {"+": np.add, "-": np.subtract},
        {"*": np.multiply, "/": np.divide},
        {"^": np.power},
    ]
    functions = {"LN": np.log, "IF": np.where, "NA": lambda: np.nan}
    functions |= {
        n.upper(): getattr(np, n)
        for n in ["sin", "cos", "tan", "exp", "sqrt", "tanh", "abs", "asin", "acos", "atan"]
    }
    cells = {f"{'A' * (i // 26)}{chr(65 + i % 26)}2": column for i, column in enumerate(rows.T)}

    def take(sign):
        return tokens and tokens[-1] == sign and tokens.pop()

    def expression(level=0):
        if level == len(levels):
            return atom()
        value = expression(level + 1)
        while tokens and tokens[-1] in levels[level]:
            value = levels[level][tokens.pop()](value, expression(level + 1))
        return value

    def atom():
        token = tokens.pop()
        if token == "-":
            return -atom()
        if token == "(" or take("("):
            while token == "LET" and tokens[-2] == ",":
                name, _ = tokens.pop(), tokens.pop()
                assert not re.fullmatch(r"[A-Za-z]{1,3}\d+", name), "a name must not be a cell"
                cells[name] = expression()
                assert take(",")
            arguments = []
            while not take(")"):
                arguments.append(expression())
                take(",")
            return arguments[0] if token in ("(", "LET") else functions[token](*arguments)
        return cells[token] if token in cells else np.float64(token)

    with np.errstate(all="ignore"):
        value = expression()
    assert not tokens
    return value


def test_the_spreadsheet_evaluator_has_excels_precedence():
    assert run_spreadsheet("=-3^2+2^3^2", X) == 9 + 64


def test_tidying_keeps_values_and_gaps():
    for formula in TRAPS + RANDOM + LARGE:
        assert_same(tidy(formula).predict(X), formula)


def test_sympy_expression():
    for formula in TRAPS + RANDOM:
        expression = formula.sympy()
        assert_same(run_sympy(expression), formula)
        assert str(expression) and sympy.latex(expression), "a notebook must be able to show it"


def test_sympy_steps():
    for formula in RANDOM[:30] + LARGE:
        definitions, output = formula.sympy_steps()
        assert_same(run_sympy(output, definitions=definitions), formula)


def test_sympy_text():
    # Near 1, asin and acos would magnify the rounding that sympy's rewrites change.
    formulas = [random_formula(seed, [op.RAISE, op.ASIN, op.ACOS]) for seed in range(60)]
    for formula in [*formulas, parse_formula("asin(x/2) - 2^acos(y/2)", NAMES)]:
        # Reading it back lets sympy rewrite it, which may fill gaps, as in exp(log(x)).
        parts = [Formula(formula.steps[: end + 1], NAMES) for end in range(len(formula.steps))]
        # sympy takes limits at an infinity, as in atan(log(0)), where NumPy gives a value.
        if not any(np.isinf(part.predict(X)).any() for part in parts):
            text = formula.export("sympy")
            assert_same(np.real(run_sympy(sympy.sympify(text))), formula, where_defined=True)


def test_sympy_text_of_a_large_formula_has_named_steps():
    definitions, output = sympy.sympify(reused(30).export("sympy"))
    assert_same(run_sympy(output, definitions=definitions), reused(30))


def test_plain_text_is_read_back_by_the_parser():
    for formula in [random_formula(seed, GUARDS) for seed in range(200)]:
        for form in (formula, tidy(formula)):
            text = to_text(form, None)
            if not re.search("where|inf|nan", text):
                assert_same(parse_formula(text, NAMES).predict(X), formula)


@pytest.mark.filterwarnings("error")
def test_numpy_function_gives_the_same_bits():
    for formula in TRAPS + RANDOM + LARGE:
        np.testing.assert_array_equal(run_numpy(formula, X), formula.predict(X), strict=True)


def test_c_function(tmp_path):
    formulas = TRAPS + RANDOM + LARGE
    for formula, found in zip(formulas, run_c(formulas, X, tmp_path), strict=True):
        assert_same(found, formula)


def test_spreadsheet_formula():
    for formula in TRAPS + RANDOM + LARGE:
        text = formula.export("spreadsheet")
        if "NA()" not in text:  # A cell cannot hold an infinite constant.
            assert_same(run_spreadsheet(text, X), formula)


def test_simplified_forms_hold_on_other_rows():
    for formula in RANDOM[:25]:
        shorter = simplified(formula, X[:12], seconds=0.05)
        assert_same(shorter.predict(X), formula, where_defined=True)
        assert len(raw_latex(shorter)) <= len(raw_latex(formula))


def test_guards_act_in_every_export(tmp_path):
    leaves = [Step(op.VARIABLE, (), column) for column in range(3)]
    guards = [Step(op.SUB, (0, 1)), Step(op.SAFE_DIV, (2, 3)), Step(op.IF_LESS, (0, 1, 0, 4))]
    formula = Formula(leaves + guards, NAMES)
    rows, expected = np.array([[1.0, 1, 7], [3, 1, 7], [1, 3, 7]]), [7, 3.5, 1]
    assert formula.predict(rows).tolist() == expected
    assert run_sympy(formula.sympy(), rows=rows).tolist() == expected
    assert run_sympy(sympy.sympify(formula.export("sympy")), rows=rows).tolist() == expected
    assert run_numpy(formula, rows).tolist() == expected
    assert run_spreadsheet(formula.export("spreadsheet"), rows).tolist() == expected
    assert next(run_c([formula], rows, tmp_path)).tolist() == expected


def test_any_column_name_is_a_plain_variable(tmp_path):
    names = AWKWARD_NAMES
    text = " + ".join(f"{i + 1}*`{name}`" for i, name in enumerate(names)) + " + π"
    formula = parse_formula(text, names)
    rows = np.random.default_rng(0).normal(size=(5, len(names)))
    for expression in (formula.sympy(), sympy.sympify(formula.export("sympy"))):
        assert expression.free_symbols == {sympy.Symbol(name) for name in names}
        found = [
            expression.xreplace(dict(zip(map(sympy.Symbol, names), row, strict=True)))
            for row in rows
        ]
        assert_same(np.array(found, dtype=float), formula, rows)
    assert_same(run_numpy(formula, pd.DataFrame(rows, columns=names).iloc[:, ::-1]), formula, rows)
    assert_same(run_spreadsheet(formula.export("spreadsheet"), rows), formula, rows)
    assert_same(next(run_c([formula], rows, tmp_path)), formula, rows)


def test_constants_keep_every_bit():
    rng = np.random.default_rng(0)
    for value in rng.normal(size=150) * 10.0 ** rng.integers(-40, 40, 150):
        formula = Formula(
            [Step(op.VARIABLE), Step(op.CONSTANT, (), value), Step(op.MUL, (1, 0))], NAMES
        )
        one = np.ones((1, 3))
        assert float(formula.sympy().args[0]) == value
        assert run_sympy(formula.sympy(), rows=one) == [value]
        assert float(formula.export("sympy").removesuffix("*x")) == value
        assert run_spreadsheet(formula.export("spreadsheet"), one) == [value]


@pytest.mark.parametrize("formula", LARGE, ids=["reused", "deep"])
def test_text_grows_linearly(formula):
    texts = [str(formula), raw_text(formula), raw_latex(formula), formula._repr_latex_()]
    texts += [formula.export(each) for each in ("sympy", "latex", "numpy", "c", "spreadsheet")]
    for text in texts:
        assert re.search(r"t_?\{?1\b", text)
        assert len(text) < 100 * formula.size


@pytest.mark.parametrize("formula", LARGE, ids=["reused", "deep"])
def test_sympy_of_a_large_formula_shares_its_nodes_and_warns(formula):
    with pytest.warns(UserWarning, match="sympy_steps"):
        pending, seen = [formula.sympy(), formula.sympy()][1:], set()
    while pending:
        node = pending.pop()
        if id(node) not in seen:
            seen.add(id(node))
            pending.extend(node.args)
    assert formula.size / 2 < len(seen) < 4 * formula.size


def test_exports_that_cannot_be_made_say_why():
    with pytest.raises(ValueError, match="a spreadsheet cell takes 8,192"):
        deep(3000).export("spreadsheet")
    with pytest.raises(ValueError, match="'numpy', 'c', 'spreadsheet'"):
        RANDOM[0].export("fortran")
