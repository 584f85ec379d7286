"""Replays one slot of a GESR generation, through the method's own step."""

import copy
from typing import Any

import numpy as np

from gesr_lab.expr.intervals import is_bounded
from gesr_lab.expr.tree import Forest, Tree, count_functions, height
from gesr_lab.methods.gesr import origins
from gesr_lab.methods.gesr.brood import is_allowed
from gesr_lab.methods.gesr.evolver import GESR
from gesr_lab.methods.gesr.library import Library
from gesr_lab.methods.gesr.mutation import sub_problem_at
from gesr_lab.methods.gesr.settings import GESRSettings
from gesr_lab.methods.gesr.toolkit import Toolkit
from gesr_lab.methods.gesr.variation import first_twins, is_fitting, operator_rates
from gesr_lab.methods.replay.finishing import constant_fit_steps, polish_steps
from gesr_lab.methods.replay.geometric import geometric_steps
from gesr_lab.methods.replay.laws import regrowth_step, term_steps
from gesr_lab.methods.replay.steps import (
    Backpass,
    Check,
    Draw,
    Graft,
    Limits,
    Outcome,
    Replay,
    Weighting,
)
from gesr_lab.methods.replay.watching import Call, Watcher, rewired
from gesr_lab.search.fitness import tree_error
from gesr_lab.search.method import State
from gesr_lab.search.rows import Rows

_KERNELS = {
    origins.GEOMETRIC: "mutate_geometrically",
    origins.RANDOM_SUBTREE: "mutate_randomly",
    origins.RANDOM_NODE: "mutate_randomly",
    origins.CONSTANT_FIT: "fit_parents",
}


def operators_in_use(settings: GESRSettings) -> list[str]:
    rates = operator_rates(settings)
    rates[origins.CONSTANT_FIT] = is_fitting(settings, settings.fit_interval)
    return [origins.ORIGINS[code] for code in np.flatnonzero(rates)]


def planned_operators(
    method: GESR, state: State, settings: GESRSettings, generation: int
) -> np.ndarray:
    """Return what `generation` does to each member, unless it is a restart."""
    return method._variation(settings).operators(state, settings, generation)


def acting_slot(state: State, settings: GESRSettings, generation: int, index: int) -> int:
    """Return the slot that varies a member. Twins are fitted once, in the first one's slot."""
    if not is_fitting(settings, generation):
        return index
    return int(first_twins(state.errors[: state.members], state.sizes[: state.members])[index])


class _Slot:
    """A generation in which only one slot is run, and watched."""

    def __init__(
        self, method: GESR, state: State, settings: GESRSettings, generation: int, slot: int
    ) -> None:
        self.watcher, self.rows = Watcher(Rows, Forest, Library, Toolkit), method.training.rows
        calls: dict[str, Call] = {}

        def run_slot(kernel: Any, slots: int, threads: int, *arguments: Any) -> None:
            calls[kernel.__name__] = self.watcher.call(kernel, slot, slot + 1, *arguments)

        watched = copy.copy(method)
        watched._built = rewired(method._variation(settings), run_slots=run_slot)
        watched.step(state, settings, generation)
        brood = [*calls.values()][-1].left.brood
        self.operator, self.parent = int(brood.operators[slot]), brood.parents.tree(slot)
        self.child = brood.children[slot, : brood.sizes[slot]] if brood.sizes[slot] else None
        self.mutation = calls[_KERNELS.get(self.operator, "mutate_for_laws")]
        self.polish = calls.get("polish_children")

    def error(self) -> float:
        return np.inf if self.child is None else tree_error(self.child, self.rows)

    def outcome(self) -> Outcome:
        mutation, graft = self.mutation, None
        if acting := mutation.all("add_term"):
            graft = acting[0].first("values_of").given.tree
        elif splices := [*mutation.all("regrow"), mutation][0].all("splice"):
            graft = splices[-1].given.replacement
        return Outcome(mutation.first("choose_node").result[0], graft, self.error())


def replay_gesr(
    method: GESR, state: State, settings: GESRSettings, generation: int, slot: int
) -> Replay:
    real = _Slot(method, state, settings, generation, slot)
    mutation, refusal = real.mutation, ""
    if real.operator == origins.CONSTANT_FIT:
        steps = constant_fit_steps(mutation, real.rows)
    elif real.operator in origins.GUIDED:
        switched = settings.changed(semantic_gradient=not settings.semantic_gradient)
        other = _Slot(method, state, switched, generation, slot)
        steps, refusal = _guided_steps(real, other.outcome())
    elif real.operator == origins.REGROUPING:
        steps = [_regrouping(mutation.first("regroup"))]
    else:
        steps = _random_steps(mutation)

    deliveries = mutation.all("deliver")
    if real.polish and (polishing := real.polish.all("polished")):
        steps += polish_steps(polishing[0], real.rows)
        deliveries = real.polish.all("deliver")
        refusal = "" if deliveries else "Even with its constants fitted, it was far from the front."
    if deliveries:
        steps.append(_limits(deliveries[0], real.rows))
        if real.child is None:
            refusal = "It broke a limit that every tree must keep."
        elif real.error() == np.inf:
            refusal = "It is undefined on some of the training rows."
    sample = getattr(mutation.given, "rows", real.rows)
    return Replay(
        operator=origins.ORIGINS[real.operator],
        parent=slot,
        columns=sample.columns,
        steps=tuple(steps),
        child=None if refusal else real.child,
        refusal=refusal,
        strayed=real.watcher.strayed,
    )


def span(tree: Tree, node: int) -> range:
    """Return the nodes of the subtree under a node."""
    return range(node + 1 - int(tree["size"][node]), node + 1)


def graft_of(kind: str, splice: Call) -> Graft:
    removed = span(splice.given.tree, splice.given.node)
    added = range(removed.start, removed.start + len(splice.given.replacement))
    return Graft(kind, splice.given.tree, removed, splice.result, added)


def _backpass(passing: Call, node: int, hole: bool) -> Backpass:
    tree = passing.given.tree
    path = tuple(above for above in range(len(tree) - 1, -1, -1) if node in span(tree, above))
    return Backpass(tree, path, passing.result.values, passing.result.targets, hole)


def _guided_steps(real: _Slot, other: Outcome) -> tuple[list[object], str]:
    """Return the steps up to the draft of the child, or the reason that there is no draft."""
    mutation, parent = real.mutation, real.parent
    guidance, rows = mutation.given.guidance, mutation.given.rows
    node, chances, drawn = mutation.first("choose_node").result
    steps: list[object] = [
        Draw(
            parent, chances, tuple(drawn.tolist()), node, guidance.guided, guidance.branch_bias > 0
        )
    ]

    def weighting(wanted: np.ndarray, gradient: np.ndarray, plain: np.ndarray) -> Weighting:
        shares = gradient / gradient.sum(), plain / plain.sum()
        is_leverage = real.operator in (origins.NEW_TERM, origins.NEW_SHAPE)
        is_on = guidance.use_gradient
        return Weighting(parent, wanted, *shares, is_on, is_leverage, real.outcome(), other)

    if real.operator == origins.GEOMETRIC:
        passing = mutation.first("backpropagate")
        on, off = (sub_problem_at(passing.result, node, rows, use) for use in (True, False))
        steps.append(_backpass(passing, node, False))
        steps.append(weighting(passing.result.targets[node], on.weights, off.weights))
        refusal = "" if mutation.all("splice") else "No replacement was better than the node."
        return steps + geometric_steps(mutation), refusal

    acting = mutation.first("add_term", "regrow")
    if acting.name == "add_term":
        carrier = acting.first("next_term", "_next_shape").given.carrier
        steps += [weighting(rows.target, carrier**2, rows.weights), *term_steps(acting)]
        if not len(acting.result):
            return steps, "Even a tiny dose of the new term made the error far worse."
        if not acting.last("extend").result:
            tree = acting.result
            return [*steps, Graft("nothing", parent, range(0), tree, range(0))], ""
        graft = graft_of(
            "multiply" if acting.last("splice").scope.relative else "add", acting.last("splice")
        )
        kept = len(graft.removed)
        return [*steps, graft._replace(removed=range(0), added=graft.added[kept:])], ""

    problem = acting.last("_hole_problem")
    passing, hole = problem.first("backpropagate"), problem.given.hole
    steps.append(_backpass(passing, hole, True))
    if not len(acting.result):
        return steps, "On over a third of the rows, no value in the hole could reach the target."
    on, off = (problem.again(use_gradient=use)[1] ** 2 for use in (True, False))
    steps.append(weighting(passing.result.targets[hole], on, off))
    steps.append(regrowth_step(acting.first("power_law", "fit_sum")))
    return [*steps, graft_of("fill", acting.last("splice"))], ""


def _regrouping(regrouping: Call) -> Graft:
    done = [call.name for call in regrouping.all("expanded", "factored")]
    return graft_of(" and ".join(done) or "cut", regrouping.last("splice"))


def _random_steps(mutation: Call) -> list[object]:
    replacing = mutation.first("replace_subtree", "replace_node")
    tree, node, after = replacing.given.tree, replacing.given.node, replacing.result
    removed = span(tree, node) if replacing.name == "replace_subtree" else range(node, node + 1)
    added = range(removed.start, removed.stop + len(after) - len(tree))
    draw = Draw(tree, np.full(len(tree), 1 / len(tree)), (node,), node)
    return [draw, Graft(replacing.name.removeprefix("replace_"), tree, removed, after, added)]


def _limits(delivery: Call, rows: Rows) -> Limits:
    child, limits = delivery.given.child, delivery.given.limits
    measured = [
        ("nodes", len(child), limits.size),
        ("functions", count_functions(child), limits.functions),
        ("depth", height(child), limits.depth),
    ]
    checks = [Check(name, value, limit, value <= limit) for name, value, limit in measured]
    unlimited = limits._replace(size=len(child), functions=len(child), depth=len(child))
    if not is_allowed(child, unlimited._replace(protect=False)):
        checks.append(Check("operators", None, None, False))
    if limits.protect:
        checks.append(Check("bounded", None, None, is_bounded(child, limits.ranges)))
    return Limits((*checks, Check("defined", None, None, tree_error(child, rows) < np.inf)))
