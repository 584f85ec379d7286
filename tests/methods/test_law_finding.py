"""What the default preset adds to GESR: each operator's speciality, and readable answers."""

import numpy as np
import pytest

import gesr_lab as gl
from gesr_lab.expr.operators import CONSTANT, OPCODES, VARIABLE
from gesr_lab.expr.parser import parse_formula

NAMES = ["x", "y", "dummy"]
WEIGHTS = {
    "new term": "term_weight",
    "new shape": "shape_weight",
    "regrown sum": "sum_weight",
    "regrown ratio": "ratio_weight",
    "power law": "power_law_weight",
}


def table_of(law, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0.5, 5, (300, 3))
    y = parse_formula(law, NAMES).predict(X) + noise * rng.normal(size=len(X))
    return gl.Dataset(X, y, feature_names=NAMES)


def finished(data, generations=60, **settings):
    run = gl.Run(data, generations=generations, stop_when_exact=True, **settings)
    list(run)
    return run


@pytest.mark.parametrize(
    ("origin", "law"),
    [
        ("new term", "3*x^2 + 0.7*x*y - 2/y"),
        ("new shape", "2 + sin(7.3*x)"),
        ("regrown sum", "sqrt(x^2 + 3*y^2)"),
        ("regrown ratio", "7.3*x/(0.42 + x + 2*y)"),
        ("power law", "0.023*x^0.8/y^1.4"),
    ],
)
def test_each_operator_alone_finds_its_kind_of_law(origin, law):
    alone = {weight: float(name == origin) for name, weight in WEIGHTS.items()}
    run = finished(table_of(law), pair_weight=0, geometric_rate=1, **alone)
    assert run.events[-1].test_error < 1e-20
    assert origin in {event.improved_by for event in run.events}


@pytest.mark.parametrize(
    "law",
    ["x*y", "7.3*x/(0.42 + x)", "0.023*x**0.8*y**0.4", "2.4*exp(-y/(8.314*x))", "(x - y)**2"],
)
def test_an_exact_law_is_written_as_a_person_would(law):
    for seed in range(3):
        run = finished(table_of(law), random_state=seed)
        assert run.stop_reason == "The formula fits exactly."
        assert str(run.best) == law


def test_a_noisy_law_is_short_and_ignores_the_dummy():
    best = finished(table_of("3*x/y + 2", noise=0.2), generations=25).best
    assert best.size <= 9
    assert {step.value for step in best.steps if step.op == VARIABLE} == {0, 1}


@pytest.mark.parametrize("seed", range(3))
def test_pure_noise_gives_a_constant(seed):
    assert finished(table_of("5", noise=1.0, seed=seed), generations=15).best.size == 1


@pytest.mark.parametrize("operators", [("add", "sub", "mul"), ("add", "sub", "mul", "div", "exp")])
def test_only_the_chosen_operators_appear(operators):
    run = finished(table_of("sin(x)/sqrt(y)"), generations=8, operators=operators)
    used = {step.op for each in run.events[-1].front for step in each.formula.steps}
    # A whole power is a product.
    allowed = {OPCODES[name] for name in (*operators, "square", "power")}
    assert used <= allowed | {CONSTANT, VARIABLE}
    exponents = [
        step.value
        for each in run.events[-1].front
        for step in each.formula.steps
        if step.op == OPCODES["power"]
    ]
    assert all(exponent == int(exponent) for exponent in exponents)
