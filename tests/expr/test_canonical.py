"""Rewriting a tree never changes its values."""

import math

import numpy as np
import pytest

from gesr_lab.expr.canonical import canonical
from gesr_lab.expr.numbers import shortest_number
from gesr_lab.expr.regroup import expanded, factored, over_a_divisor
from gesr_lab.expr.spelling import BRIEF, FREE_EXPONENTS, FREE_WEIGHTS, spell
from gesr_lab.expr.tree import to_formula
from gesr_lab.kernels.random import open_stream
from tests.trees import NAMES, random_trees, tree_of, values_of

POSITIVE = np.array([1, 1, 0])
COLUMNS = np.random.default_rng(3).uniform([[0.3], [0.3], [-2]], 2, (3, 40))
NUDGED = COLUMNS * (1 + 1e-13)


def terms_of(tree):
    return canonical(tree, len(tree) - 1, POSITIVE, True)


def written(terms):
    return str(to_formula(spell(terms, 1.0, BRIEF), NAMES))


@pytest.mark.parametrize(
    "rewrite",
    [
        *(
            lambda t, _, s=style: spell(t, 1.0, s)
            for style in (BRIEF, FREE_WEIGHTS, FREE_EXPONENTS)
        ),
        lambda terms, stream: spell(factored(terms, stream), 1.0, BRIEF),
        lambda terms, stream: spell(expanded(terms, stream), 1.0, BRIEF),
    ],
    ids=["brief", "free weights", "free exponents", "factored", "expanded"],
)
def test_a_rewritten_tree_has_the_same_values(rewrite):
    compared = 0
    for index, tree in enumerate(random_trees(400)):
        before = values_of(tree, COLUMNS)
        # A row whose value hangs on the last bits, or that is undefined, says nothing.
        steady = np.isclose(before, values_of(tree, NUDGED), rtol=1e-9) & (np.abs(before) < 1e9)
        after = values_of(rewrite(terms_of(tree), open_stream(1, 0, index, 0)), COLUMNS)
        message = str(to_formula(tree, NAMES))
        np.testing.assert_allclose(after[steady], before[steady], 1e-6, 1e-9, err_msg=message)
        compared += steady.sum()
    assert compared > 8000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x*y + y*x - x/x", "2*x*y - 1"),
        ("exp(x)*exp(y)/exp(x)", "exp(y)"),
        ("exp(2*log(x))", "x**2"),
        ("sin(x + pi/2)", "cos(x)"),
        ("sqrt(x^2)", "x"),
        ("sqrt(z^2)", "sqrt(z**2)"),
    ],
)
def test_like_parts_merge(text, expected):
    assert written(terms_of(tree_of(text))) == expected


@pytest.mark.parametrize(
    ("regroup", "text", "expected"),
    [
        (factored, "x*y + x*z", "x*(y + z)"),
        (factored, "x^2 + y^2 - 2*x*y + z", "(x - y)^2 + z"),
        (expanded, "x*(y + 1/x)", "1 + x*y"),
        (expanded, "y/(x*(2 + 1/x))", "y/(1 + 2*x)"),
    ],
)
def test_some_draw_regroups_a_sum(regroup, text, expected):
    terms = terms_of(tree_of(text))
    results = [spell(regroup(terms, open_stream(1, 0, i, 0)), 1.0, BRIEF) for i in range(12)]
    assert min(map(len, results)) <= len(tree_of(expected)) < len(tree_of(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [("6 - 12/(2 + x)", "6*x/(2 + x)"), ("y - 2*y/(2 + x)", "x*y/(2 + x)"), ("y + 1/(2 + x)", "")],
)
def test_a_sum_goes_over_its_divisor_if_terms_cancel(text, expected):
    joined = over_a_divisor(terms_of(tree_of(text)))
    assert (written(joined) if len(joined) else "") == expected


def test_the_shortest_number_may_be_a_reciprocal_or_zero():
    assert shortest_number(7.299999999999998, 1e-13, 10) == 7.3
    assert shortest_number(0.120279047389945, 1e-14, 10) == 1 / 8.314
    assert shortest_number(3e-17, 1e-13, 10) == 0
    assert math.isnan(shortest_number(math.e, 1e-13, 10))
