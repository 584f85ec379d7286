"""What the law-finding operators draw on: a library with a fixed core, and a set of shapes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gesr_lab.expr.operators import (
    ADD,
    CONSTANT,
    DIV,
    EXP,
    LOG,
    OPCODES,
    POWER,
    SIN,
    SQRT,
    SQUARE,
    TANH,
    VARIABLE,
)
from gesr_lab.expr.parser import parse_formula
from gesr_lab.expr.tree import NODE, Forest, forest_of, from_formula
from gesr_lab.kernels.arrays import Indices, Matrix
from gesr_lab.kernels.elementary import vector_log
from gesr_lab.kernels.jit import kernel
from gesr_lab.methods.gesr.library import Library

# Factors of one input. A product is improved by trying each of them in turn.
_CORE = (
    *("x", "1/x", "x^2", "1/x^2", "sqrt(x)", "1/sqrt(x)"),
    *("sin(x)", "cos(x)", "1/sin(x)", "1/cos(x)", "log(x)", "1 + x", "1 - x", "1/(1 + x)"),
)
_WHOLE_POWERS = 4
# Curves of one argument, whose scale is found by a scan: waves, then peaks, steps and bends.
_SHAPES = (
    *("sin(x)", "sin(x)", "sin(x)", "exp(x)", "exp(x)", "exp(0 - x^2)", "1/(1 + x^2)", "tanh(x)"),
    *("1/(1 + exp(x))", "exp(x) - 1", "1/(exp(x) - 1)", "1/(1 + x)", "1/(1 + x)", "sqrt(1 + x)"),
    *("log(1 + x)", "1 + x"),
)


class Toolkit(NamedTuple):
    """Library entry 0 is the constant 1, the inputs follow, and the first `core` are `_CORE`.

    `logs` holds log|semantics|. `links` are the operators that may wrap a regrown branch.
    """

    trees: Forest
    sizes: Indices
    semantics: Matrix
    logs: Matrix
    core: int
    shapes: Forest
    links: Indices
    candidates: int


def allowed_codes(operators: Sequence[str]) -> set[int]:
    """Sums and products are always allowed, and so a square, which is a product."""
    codes = {OPCODES[name] for name in (*operators, "add", "sub", "mul", "square")}
    return codes | {DIV, SQRT} if POWER in codes else codes


def _templates(texts: Sequence[str], operators: Sequence[str]) -> list[np.ndarray]:
    trees = [from_formula(parse_formula(text, ["x"])) for text in texts]
    allowed = allowed_codes(operators) | {CONSTANT, VARIABLE}
    return [tree for tree in trees if set(tree["op"].tolist()) <= allowed]


def shapes_for(operators: Sequence[str]) -> Forest:
    waves = "sin" if "sin" in operators else "cos"
    return forest_of(_templates([text.replace("sin", waves) for text in _SHAPES], operators))


def core_trees(operators: Sequence[str], variables: int) -> Forest:
    trees = [np.array([(CONSTANT, 0, 1, 1.0)], NODE)]
    for template in _templates(_CORE, operators):
        for column in range(variables):
            trees.append(template.copy())
            trees[-1]["value"][template["op"] == VARIABLE] = column
    return forest_of(trees)


def links_for(operators: Sequence[str]) -> Indices:
    """ADD stands for no link, and DIV for a reciprocal."""
    links = (ADD, ADD, ADD, ADD, DIV, DIV, SQRT, SQRT, EXP, EXP, LOG, SQUARE, TANH, SIN)
    return np.array([link for link in links if link in allowed_codes(operators)], np.int64)


def toolkit_of(
    library: Library, core: int, shapes: Forest, links: Indices, candidates: int
) -> Toolkit:
    logs = np.empty_like(library.semantics)
    vector_log(np.abs(library.semantics).ravel(), logs.ravel())
    return Toolkit(
        library.trees, library.sizes, library.semantics, logs, core, shapes, links, candidates
    )


@kernel(allocates=True)
def powers_only(kit: Toolkit, variables: int) -> Toolkit:
    """Hide all but the whole powers, which flexible entries would outbid term by term."""
    count = min(kit.core, 1 + _WHOLE_POWERS * variables)
    trees, sizes, semantics, logs, _, shapes, links, candidates = kit
    return Toolkit(trees, sizes[:count], semantics, logs, count, shapes, links, candidates)
