from itertools import pairwise

import numpy as np
import pytest

from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.operators import ADD, CONSTANT, SIN, VARIABLE
from gesr_lab.figures.tree import node_label, tree_figure, tree_nodes
from gesr_lab.figures.tree_layout import unshared
from gesr_lab.search.method import NodeChoice


def random_choice(size, seed):
    rng, steps = np.random.default_rng(seed), []

    def grow(nodes):
        if nodes == 1:
            steps.append(Step(CONSTANT, (), rng.normal()) if rng.random() < 0.5 else Step(VARIABLE))
        elif nodes == 2 or rng.random() < 0.2:
            steps.append(Step(SIN, (grow(nodes - 1),)))
        else:
            left = int(rng.integers(1, nodes - 1))
            steps.append(Step(ADD, (grow(left), grow(nodes - 1 - left))))
        return len(steps) - 1

    grow(size)
    drawn = tuple(rng.choice(size, 3).tolist())
    chances = rng.dirichlet(np.ones(size))
    return NodeChoice(Formula(steps, ["x"]), chances, drawn, drawn[0], "geometric mutation", True)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("fit_into", [None, (430, 230)])
def test_no_two_nodes_of_a_big_tree_overlap_and_no_probability_is_lost(seed, fit_into):
    choice = random_choice(150, seed)
    nodes = tree_nodes(choice.formula, choice, fit_into=fit_into)
    ordered = sorted(nodes, key=lambda node: (node.depth, node.x))
    assert all(b.x - a.x >= 24 for a, b in pairwise(ordered) if a.depth == b.depth)
    assert sum(node.probability for node in nodes) == pytest.approx(1)
    assert sum(int(node.label) if node.folded else 1 for node in nodes) == 150
    assert sum(node.chosen for node in nodes) == 1
    if fit_into:
        assert len(nodes) > 25
        assert max(abs(node.x) for node in nodes) <= 215 and max(n.depth for n in nodes) < 9


def test_nodes_carry_the_given_numbers_and_operands_keep_their_order():
    choice = random_choice(30, 0)
    nodes = {node.step: node for node in tree_nodes(choice.formula, choice)}
    assert [nodes[step].probability for step in range(30)] == choice.probabilities.tolist()
    assert {step for step, node in nodes.items() if node.candidate} == set(choice.candidates)
    assert nodes[choice.chosen].chosen
    for step in choice.formula.steps:
        assert all(nodes[a].x < nodes[b].x for a, b in pairwise(step.operands))


def test_long_column_names_get_short_labels_that_differ():
    names = ("x", "distance", "sensor 1", "sensor 2", "wind speed", "wind_speed")
    labels = [node_label(Step(VARIABLE, (), column), names) for column in range(6)]
    assert labels == ["x", "dist", "ser1", "ser2", "#5", "#6"]


def test_reused_values_are_copied_but_not_exponentially():
    def doubling(times):
        return Formula([Step(VARIABLE), *(Step(ADD, (i, i)) for i in range(times))], ["x"])

    tree, sources = unshared(doubling(3), 3)
    assert tree.size == 15 and sources.count(0) == 8
    assert tree.predict(np.array([[1.5, 0.0]])) == 12
    nodes = tree_figure(doubling(60), fold=False)["data"][-1]
    assert len(nodes["text"]) < 500 and "…" in nodes["text"]
    assert set(nodes["customdata"]) == set(range(61))


def test_a_very_deep_tree_scrolls_or_folds():
    chain = Formula([Step(VARIABLE), *(Step(SIN, (i,)) for i in range(1500))], ["x"])
    assert tree_figure(chain, fold=False)["layout"]["meta"]["scroll"]["size"][1] > 1500 * 20
    assert tree_figure(chain)["data"][-1]["text"][-1] == "+1493"
