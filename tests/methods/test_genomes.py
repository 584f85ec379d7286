"""Each encoding against a slow interpreter of its own, and what its view says has changed."""

import itertools

import numpy as np
import pytest

import gesr_lab as gl
from gesr_lab.expr.formula import Formula
from gesr_lab.expr.operators import ADD, CONSTANT, IF_LESS, OPERATORS
from gesr_lab.methods.linear_gp import machine
from gesr_lab.search.genes import GENE
from gesr_lab.search.programs import steps_of

X = np.random.RandomState(0).uniform(-2, 2, (20, 3))
DATA = gl.Dataset(X, X[:, 0] * np.exp(X[:, 1]) + np.abs(X[:, 2]))


def populations(method, **settings):
    run = gl.Run(DATA, method, test_size=0, generations=6, **settings)
    return [run.population(event.generation) for event in run]


def output(program):
    return Formula(steps_of(program, X.T.copy())[0], "abc").predict(X)


def apply(op, a, b):
    return OPERATORS[op].numpy(*(a, b)[: OPERATORS[op].arity])


def run_machine(genes, registers, row):
    memory, runs = [row[k % len(row)] for k in range(registers)] + list(row), True
    for op, _, target, a, b, value in genes.tolist():
        a, b = (value if each == machine.LITERAL else memory[each] for each in (a, b))
        if op == IF_LESS:
            runs = runs and a < b
            continue
        if runs:
            memory[target] = float(apply(op, a, b))
        runs = True
    return memory[0]


def test_a_decoded_list_equals_the_machine_with_and_without_its_introns():
    branches = introns = 0
    for population in populations("lgp", population_size=20, branch_rate=0.3)[::3]:
        arrays = population.state.arrays
        for index, genes in enumerate(np.split(arrays["genes"], arrays["starts"][1:-1])):
            program = population.method.program(population.state, index)
            kept = np.array([not line.intron for line in population.genome(index).instructions])
            for version in (genes, genes[kept]):
                assert output(program).tolist() == [run_machine(version, 4, row) for row in X]
            branches += IF_LESS in program["op"]
            introns += not kept.all()
    assert branches > 5 and introns > 5


def test_a_value_reused_thirty_times_stays_shared():
    program = machine.decode(np.array([(ADD, 0, 0, 0, 0, 0.0)] * 30, GENE), 1, 3)
    assert len(program) == 32
    assert output(program).tolist() == (2.0**30 * X[:, 0]).tolist()


def test_a_listing_shows_registers_branches_and_introns():
    genes = [(ADD, 0, 1, 2, -1, 3.0), (IF_LESS, 1, 0, 0, 3, 0.0), (ADD, 0, 0, 0, 2, 0.0)]
    genome = machine.listing(np.array(genes, GENE), 2, ["x", "y"])
    assert [tuple(vars(line).values()) for line in genome.instructions] == [
        ("r1 = x + 3", True, False, False),
        ("if r0 < y", False, True, False),
        ("r0 = r0 + x", False, False, True),
    ]
    assert genome.registers == (("r0", "x"), ("r1", "y"))


def test_a_decoded_grid_equals_running_every_node_and_respects_levels_back():
    for population in populations("cgp", grid_rows=3, grid_columns=8, levels_back=2, rounds=5):
        for index in range(len(population)):
            *nodes, last = population.state.arrays["genes"][index].tolist()
            values = list(X.T)
            for k, (op, _, _, a, b, value) in enumerate(nodes):
                assert all(each < 3 or 1 <= k // 3 - (each - 3) // 3 <= 2 for each in (a, b))
                is_constant = op == CONSTANT
                values.append(
                    np.full(20, value) if is_constant else apply(op, values[a], values[b])
                )
            program = population.method.program(population.state, index)
            assert output(program).tolist() == values[last[3]].tolist()


def test_a_grid_drifts_and_flags_its_neutral_changes():
    history = populations("cgp", rounds=3, constant_fitting=False)
    neutral = 0
    for before, after in itertools.pairwise(history):
        for old, new in zip(before.genome(0).nodes, after.genome(0).nodes, strict=True):
            assert new.changed or (old.label, old.inputs) == (new.label, new.inputs)
            neutral += new.changed and not new.active
    assert neutral > 10


@pytest.mark.parametrize(
    ("method", "parts", "text"), [("tgp", "nodes", "label"), ("lgp", "instructions", "text")]
)
def test_what_is_not_flagged_comes_from_the_parent_in_order(method, parts, text):
    *_, before, after = populations(method, population_size=300)
    assert set(after.origins) >= set(after.method.origins) - {
        "random start",
        "constant fitting",
        "your guess",
    }
    for index, parent in enumerate(after.state.parents):
        inherited = iter([getattr(each, text) for each in getattr(before.genome(parent), parts)])
        own = getattr(after.genome(index), parts)
        assert all(getattr(each, text) in inherited for each in own if not each.changed)
        if after.origins[index] in ("copy", "crossover"):
            assert any(each.changed for each in own) == (after.origins[index] == "crossover")


def test_least_squares_shows_coefficients_in_the_callers_units():
    run = gl.Run(gl.Dataset(X * [1e9, 1, 1], (X @ [2, -3, 0.5] + 4) * 1e-20), "lr")
    run.step()
    genome = run.population(0).genome(0)
    values = [each.value for each in genome.coefficients] + [genome.intercept]
    np.testing.assert_allclose(values, [2e-29, -3e-20, 0.5e-20, 4e-20], rtol=1e-9)


def test_gesr_shows_its_changes_when_given_the_generation_before():
    *_, before, after = populations("gesr", preset="paper", population_size=40)
    flagged = 0
    for index, parent in enumerate(after.state.parents[: len(after)]):
        is_flagged = any(node.changed for node in after.genome(index, before).nodes)
        assert is_flagged == (after.genome(index) != before.method.genome(before.state, parent))
        flagged += is_flagged
    assert flagged
