import io
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import gesr_lab as gl
from gesr_lab.expr.prune import prune
from gesr_lab.expr.tree import splice
from gesr_lab.methods.replay import steps
from gesr_lab.methods.replay.finishing import same_tree
from gesr_lab.runs.inspection import inspect
from gesr_lab.runs.lineage import Lineage, Place
from gesr_lab.runs.mutations import mutation_that_made, next_mutation, operators_of
from gesr_lab.runs.snapshots import Snapshots

EVEN_MIX = dict.fromkeys(["pair_weight", "term_weight", "sum_weight", "ratio_weight"], 0.5)
RECIPES = {
    "paper": ("gesr", {"preset": "paper", "population_size": 40, "fit_interval": 3}),
    "default": (
        "gesr",
        {"population_size": 80, "geometric_rate": 0.6, "regroup_share": 0.3, **EVEN_MIX}
        # Tournaments keep children of every operator, so that each can be compared.
        | {"selection": "error", "tournament_size": 1},
    ),
    "front": ("gesr", {"population_size": 20, "patience": 1}),
    "tgp": ("tgp", {"population_size": 200}),
    "lgp": ("lgp", {"population_size": 200}),
    "cgp": ("cgp", {"rounds": 6}),
}


@cache
def run_of(name):
    method, settings = RECIPES[name]
    generations = {"cgp": 40, "front": 14}.get(name, 4)
    data = gl.load_problem("nguyen-7", noise=0.01)
    run = gl.Run(data, method, generations=generations, **settings)
    list(run)
    return run


def children_of(run, operator, most=3):
    lineage, code = Lineage(run), run._search.origins.index(operator)
    states = ((g, lineage.state(g)) for g in range(run.generation, 0, -1))
    found = [
        Place(g, int(index))
        for g, state in states
        for index in np.flatnonzero((state.origins == code) & (state.parents >= 0))
    ]
    return found[:: max(1, len(found) // most)][:most]


def stored_genes(state, index):
    if "starts" not in state.arrays:
        return state.arrays["genes"][index]
    genes = state.arrays["nodes" if "nodes" in state.arrays else "genes"]
    return genes[state.arrays["starts"][index] : state.arrays["starts"][index + 1]]


def step_of(mutation, kind):
    return next((step for step in mutation.replay.steps if isinstance(step, kind)), None)


@pytest.mark.parametrize("name", ["paper", "default", "tgp", "lgp", "cgp"])
def test_the_replayed_child_is_the_child_that_the_run_made(name):
    run = run_of(name)
    lineage = Lineage(run)
    for operator in operators_of(lineage):
        places = children_of(run, operator)
        assert places, f"this run kept no child of {operator}"
        for place in places:
            mutation, state = mutation_that_made(lineage, place), lineage.state(place.generation)
            assert mutation.replay.operator == operator and not mutation.replay.strayed
            assert mutation.replay.child.tolist() == stored_genes(state, place.individual).tolist()
            assert mutation.child == lineage.formula(state, place.individual)
            before = lineage.state(place.generation - 1)
            assert mutation.parent == lineage.formula(before, state.parents[place.individual])
            assert place.individual in mutation.places


def test_the_two_presets_use_every_operator():
    used = {name for each in ("paper", "default") for name in operators_of(Lineage(run_of(each)))}
    never_a_mutation = {"random start", "copy", "your guess"}
    assert used == set(run_of("paper")._search.origins) - never_a_mutation


def test_the_stages_of_a_geometric_mutation_lead_to_its_child():
    run = run_of("paper")
    for place in children_of(run, "geometric mutation", 6):
        mutation = mutation_that_made(Lineage(run), place)
        draw, back, filters = (
            step_of(mutation, kind) for kind in (steps.Draw, steps.Backpass, steps.Filters)
        )
        choice = run.population(place.generation - 1).node_choice(mutation.replay.parent)
        assert (draw.node, draw.drawn) == (choice.chosen, choice.candidates)
        assert (back.path[0], back.path[-1]) == (len(draw.tree) - 1, draw.node)
        assert all(check.passed for check in filters.checks)
        assert same_tree(prune(splice(draw.tree, draw.node, filters.graft)), mutation.replay.child)


def test_the_choice_without_the_gradient_is_the_one_that_a_fork_makes():
    run, differences = run_of("paper"), 0
    fork = Lineage(run.fork(3, semantic_gradient=False))
    for place in children_of(run, "geometric mutation", 100):
        if place.generation == 4:
            mutation = mutation_that_made(Lineage(run), place)
            forked = next_mutation(fork, Place(3, mutation.replay.parent))
            other = step_of(mutation, steps.Weighting).other
            assert other.node == step_of(forked, steps.Draw).node
            error = np.inf if forked.child is None else run.train.error(forked.child)
            assert other.error == pytest.approx(error)
            differences += forked.child != mutation.child
    assert differences


@pytest.mark.parametrize("name", ["paper", "default"])
def test_fitting_and_pruning_end_at_the_child(name):
    run = run_of(name)
    operators = ["constant fitting"] if name == "paper" else ["new term", "regrown sum"]
    for place in (place for each in operators for place in children_of(run, each)):
        mutation = mutation_that_made(Lineage(run), place)
        fitting, finishing = (step_of(mutation, kind) for kind in (steps.Fitting, steps.Finishing))
        assert same_tree(fitting.trees[-1], finishing.touches[0].tree)
        assert same_tree(finishing.touches[-1].tree, mutation.replay.child)


@pytest.mark.parametrize("name", ["tgp", "lgp", "cgp"])
def test_a_neutral_change_leaves_the_error_as_it_was(name):
    run, seen = run_of(name), set()
    for operator in operators_of(Lineage(run)):
        for place in children_of(run, operator, 10):
            for change in step_of(mutation_that_made(Lineage(run), place), steps.Changes).changes:
                is_neutral = all(edit.neutral for edit in change.edits)
                seen.add(is_neutral)
                if is_neutral:
                    assert change.error == pytest.approx(change.error_before)
    assert seen == {True, False}


def test_a_rejected_mutation_says_why_and_leaves_no_child():
    lineage = Lineage(run_of("paper"))
    mutations = [next_mutation(lineage, Place(0, index)) for index in range(40)]
    rejected = [each for each in mutations if each.child is None]
    assert rejected and all(each.replay.refusal and not each.places for each in rejected)


def test_a_preview_is_what_the_run_then_makes_and_changes_nothing():
    run = run_of("front").fork(1)
    found = inspect(Lineage(run), 1, 0, None, True)
    assert found.mutation.ahead and run.generation == 1
    assert run.step()._fingerprint == run_of("front").events[2]._fingerprint
    assert inspect(Lineage(run), 1, 0, None, True).mutation.child == found.mutation.child


@pytest.mark.parametrize("name", RECIPES)
def test_each_ancestor_is_the_parent_of_the_next(name):
    run = run_of(name)
    lineage = Lineage(run)
    line, cut = lineage.ancestry(lineage.best(run.generation))
    assert not cut and line[0].origin == "random start" and line[-1].formula == run.best
    assert line[0].place.generation == 0 or run.events[line[0].place.generation].marks
    for older, younger in pairwise(line[-6:]):
        mutation = mutation_that_made(lineage, younger.place)
        assert (mutation.parent, mutation.child) == (older.formula, younger.formula)


def test_a_line_is_followed_through_the_archive():
    run = run_of("front")
    lineage = Lineage(run)
    restarts = [event.generation for event in run.events if "restart" in event.marks]
    lines = [lineage.ancestry(lineage.leader(generation)).ancestors for generation in restarts]
    resumed = [line for line in lines if line[-1].archived]
    assert resumed and all(line[0].origin == "random start" for line in resumed)


@pytest.mark.parametrize("name", ["paper", "front", "lgp", "cgp"])
def test_loaded_forked_and_thinned_runs_replay_alike(name):
    run, file = run_of(name), io.BytesIO()
    run.save(file)
    thinned = run.fork()
    kept, thinned._past.snapshots = thinned._past.snapshots.states, Snapshots(most=2)
    for generation, state in sorted(kept.items()):
        thinned._past.snapshots.add(generation, state)

    def summary(each):
        lineage = Lineage(each)
        found = inspect(lineage, None, None, None, False)
        return found.place, found.mutation.child, lineage.ancestry(found.place)

    for other in (gl.Run.load(io.BytesIO(file.getvalue())), run.fork(), thinned):
        assert summary(other) == summary(run)


def test_a_fork_replays_with_the_settings_of_each_generation():
    fork = run_of("paper").fork(1, node_draws=7, geometric_rate=1.0)
    fork.step()
    mutations = (inspect(Lineage(fork), g, None, "geometric mutation", False) for g in (1, 2))
    assert [len(step_of(found.mutation, steps.Draw).drawn) for found in mutations] == [3, 7]


def test_a_generation_that_does_not_repeat_is_refused():
    run = run_of("paper").fork()
    run.events[2] = replace(run.events[2], _fingerprint=0)
    with pytest.raises(ValueError, match="does not repeat"):
        next_mutation(Lineage(run), Place(1, 0))
