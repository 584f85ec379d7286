import json
import pickle
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gesr_lab.expr import operators as op
from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.parser import parse_formula
from gesr_lab.expr.serialize import from_json, to_json

RATIO = parse_formula("a/b", ["a", "b", "unused"])


def test_is_an_immutable_value():
    assert {RATIO, pickle.loads(pickle.dumps(RATIO))} == {
        Formula(list(RATIO.steps), ["a", "b", "unused"])
    }
    assert Formula(RATIO.steps, ["b", "a", "unused"]) != RATIO
    with pytest.raises(AttributeError):
        RATIO.steps = ()


def test_size_counts_needed_steps_once():
    steps = [Step(op.VARIABLE), Step(op.SIN, (0,)), Step(op.COS, (0,)), Step(op.MUL, (2, 2))]
    assert Formula(steps, ["x"]).size == 3


@pytest.mark.filterwarnings("error")
def test_undefined_rows_give_nan_or_infinity_quietly():
    np.testing.assert_equal(RATIO.predict([[1, 2, 0], [1, 0, 0], [0, 0, 0]]), [0.5, np.inf, np.nan])


def test_frames_are_read_by_name():
    frame = pd.DataFrame({"note": ["p", "q"], "b": [4, 4], "a": pd.array([1, None], dtype="Int64")})
    np.testing.assert_equal(RATIO.predict(frame), [0.25, np.nan])
    assert parse_formula("2*`1`", ["0", "1"]).predict(pd.DataFrame([[5, 7]])) == [14]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"a": [1], "B": [1]}), "needs the column 'b'"),
        (pd.DataFrame([[1, 2, 3]], columns=["a", "b", "b"]), "more than one column named 'b'"),
        (pd.DataFrame({"a": [1], "b": ["high"]}), "'b' does not hold real numbers"),
        (pd.DataFrame({"a": [1], "b": pd.to_datetime(["2020"])}), "'b' does not hold real numbers"),
        (np.ones((2, 3), dtype=complex), "'a' does not hold real numbers"),
        (np.ones((4, 2)), r"shape \(rows, 3\)"),
    ],
)
def test_bad_input_is_named(X, message):
    with pytest.raises(ValueError, match=message):
        RATIO.predict(X)


@pytest.mark.parametrize("text", ["3", "x"])
@pytest.mark.parametrize("rows", [0, 1, 5])
def test_predict_gives_a_new_array_with_a_value_for_each_row(text, rows):
    X = np.full((rows, 1), 3.0)
    result = parse_formula(text, ["x"]).predict(X)
    assert result.tolist() == [3.0] * rows
    assert not np.shares_memory(result, X)


def test_predict_frees_intermediates():
    formula, X = parse_formula("+".join(["2*x"] * 100), ["x"]), np.ones((50_000, 1))
    tracemalloc.start()
    formula.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * X.nbytes


def test_printing_does_not_load_sympy():
    script = (
        "import sys; from gesr_lab.expr import display, parser;"
        "f = parser.parse_formula('x + 1', ['x']); str(f), f.latex(), display.raw_latex(f);"
        "sys.exit('sympy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])


def test_json_round_trip_is_exact():
    steps = [
        Step(np.int8(op.VARIABLE), (), np.float64(1)),
        Step(op.CONSTANT, (), 0.1 + 0.2),
        Step(op.CONSTANT, (), -np.inf),
        Step(op.IF_LESS, (np.int64(2), 0, 1, 0)),
    ]
    formula = Formula(steps, ["a", "b"])
    assert (
        from_json(json.loads(json.dumps(to_json(formula), allow_nan=False)), ["a", "b"]) == formula
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "list of 1 to"),
        ({"steps": 1}, "list of 1 to"),
        ([[op.CONSTANT, []]], "Step 0.*not a list of"),
        ([[99, [], 0]], "operator is unknown"),
        ([[True, [], 0]], "operator is unknown"),
        ([[op.SIN, [], 0]], "1 operands"),
        ([[op.SIN, [0], 0]], "earlier steps"),
        ([[op.CONSTANT, [], 0], [op.SIN, [-1], 0]], "Step 1.*earlier steps"),
        ([[op.CONSTANT, [], "1+1"]], "not a number"),
        ([[op.CONSTANT, [], [1]]], "not a number"),
        ([[op.CONSTANT, [], 10**400]], "too large"),
        ([[op.VARIABLE, [], 1]], "reads column 1"),
        ([[op.VARIABLE, [], 0.5]], "reads column 0.5"),
        ([[op.VARIABLE, [], "nan"]], "reads column nan"),
    ],
)
def test_damaged_json_is_refused(rows, message):
    with pytest.raises(ValueError, match=message):
        from_json(rows, ["x"])
