"""Operon, set up as the peer of the law-finding benchmark."""

import numpy as np
import pyoperon.sklearn
from pyoperon.sklearn import SymbolicRegressor

import gesr_lab as gl
from gesr_lab.expr.formula import Step
from gesr_lab.expr.operators import CONSTANT, MUL, OPCODES, VARIABLE

_NAMES = {"+": "add", "-": "sub", "*": "mul", "/": "div"}


def _squared_error(y: np.ndarray, predicted: np.ndarray, **_: object) -> float:
    with np.errstate(all="ignore"):
        return float(np.mean((np.ravel(y) - np.ravel(predicted).astype(float)) ** 2))


# scikit-learn's raises if any model on the front gives a NaN, which would lose Operon's whole run.
pyoperon.sklearn.mean_squared_error = _squared_error


def _unit(values: np.ndarray) -> float:
    magnitudes = np.abs(values[values != 0])
    if not len(magnitudes):
        return 1.0
    # The largest value's square has to fit in float32 too.
    return 10.0 ** np.round(np.log10(max(np.median(magnitudes), 1e-15 * magnitudes.max())))


def _steps(tree, columns: dict[int, int], units: list[float]) -> list[Step]:
    steps: list[Step] = []
    stack: list[int] = []

    def push(op: int, operands: tuple[int, ...] = (), value: float = 0.0) -> int:
        steps.append(Step(op, operands, value))
        return len(steps) - 1

    for node in tree.Nodes:
        if node.IsConstant:
            stack.append(push(CONSTANT, value=node.Value))
        elif node.IsVariable:
            column = columns[node.HashValue]
            weight = push(CONSTANT, value=node.Value / units[column])
            stack.append(push(MUL, (weight, push(VARIABLE, value=column))))
        else:
            # Operon puts a node's first operand last.
            operands = tuple(stack.pop() for _ in range(node.Arity))
            stack.append(push(OPCODES[_NAMES.get(node.Name, node.Name)], operands))
            if node.Value != 1:
                stack.append(push(MUL, (stack.pop(), push(CONSTANT, value=node.Value))))
    return steps


def fit_operon(data: gl.Dataset, seconds: int, seed: int) -> gl.Formula:
    """Return the smallest model on Operon's front within 2% of its least training error."""
    units, target_unit = [_unit(column) for column in data.X.T], _unit(data.y)
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,sin,cos,exp,log,sqrt,square,constant,variable",
        objectives=["r2", "length"],
        population_size=1000,
        optimizer_iterations=1,
        max_length=50,
        generations=10**9,
        max_evaluations=10**15,
        max_time=seconds,
        n_threads=1,
        random_state=seed,
    ).fit(data.X / units, data.y / target_unit)
    front = [each for each in model.pareto_front_ if np.isfinite(each["mean_squared_error"])]
    if not front:
        return gl.Formula([Step(CONSTANT, (), float(data.y.mean()))], data.feature_names)
    least = min(each["mean_squared_error"] for each in front)
    near = [each for each in front if each["mean_squared_error"] <= 1.02 * least]
    tree = min(near, key=lambda each: each["length"])["tree"]
    steps = _steps(tree, {key: column for column, key in enumerate(model.variables_)}, units)
    steps += [Step(CONSTANT, (), target_unit), Step(MUL, (len(steps) - 1, len(steps)))]
    return gl.Formula(steps, data.feature_names)
