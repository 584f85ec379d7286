"""Reads constant fitting and polishing off their calls."""

from collections.abc import Iterator

import numpy as np

from gesr_lab.expr.evaluate import node_values
from gesr_lab.expr.jacobian import free_parameters
from gesr_lab.expr.tree import Tree
from gesr_lab.methods.replay.steps import Finishing, Fitting, Touch
from gesr_lab.methods.replay.watching import Call
from gesr_lab.search.fitness import tree_error
from gesr_lab.search.fitting import fit_constants
from gesr_lab.search.rows import Rows
from gesr_lab.search.snapping import PRUNE, ROUND, SIMPLIFY

_SNAPS = {PRUNE: "prune", SIMPLIFY: "simplify", ROUND: "round"}
_MOST_ITERATIONS = 100


def same_tree(a: Tree, b: Tree) -> bool:
    return np.array_equal(a["op"], b["op"]) and np.array_equal(a["value"], b["value"], True)


def _fitting(fit: Call, merged_from: int | None) -> Fitting:
    """Stop the real fit after 0, 1, 2, ... iterations, until it has arrived."""
    start, rows, settings = fit.given.tree, fit.given.rows, fit.given.fit
    trees, losses = [], []
    for iterations in [*range(min(settings.iterations, _MOST_ITERATIONS)), settings.iterations]:
        trees.append(start.copy())
        losses.append(fit_constants(trees[-1], rows, settings._replace(iterations=iterations)))
        if same_tree(trees[-1], fit.left.tree):
            break
    free = tuple(free_parameters(start, node_values(start, rows.columns)).tolist())
    return Fitting(tuple(trees), tuple(losses), free, bool(settings.l1 + settings.l2), merged_from)


def _touches(steps: list[tuple[str, Tree, tuple[int, ...]]], rows: Rows) -> tuple[Touch, ...]:
    """Leave out the steps that changed nothing."""
    touches: list[Touch] = []
    for kind, tree, moved in steps:
        if not touches or not same_tree(tree, touches[-1].tree):
            touches.append(Touch(kind, tree, tree_error(tree, rows), moved))
    return tuple(touches)


def constant_fit_steps(fitting: Call, rows: Rows) -> list[object]:
    """The paper's periodic fit. Errors are on `rows`."""
    fit, refit = fitting.all("fit_constants")
    zeroed = fitting.first("zero_idle_constants").left.tree
    idle = tuple(np.flatnonzero(zeroed["value"] != fit.left.tree["value"]).tolist())
    steps = [
        ("fitted", fit.left.tree, ()),
        ("zero", zeroed, idle),
        ("fall", fitting.first("prune").result, ()),
        ("unpenalised", refit.left.tree, ()),
    ]
    return [_fitting(fit, None), Finishing(_touches(steps, rows), False)]


def _snaps(snapping: Call) -> Iterator[tuple[str, Tree, tuple[int, ...]]]:
    """Yield each batch that stood, and then the tree that it left."""
    batches, mode = snapping.all("snap"), snapping.given.mode
    outcomes = [*(batch.given.tree for batch in batches[1:]), snapping.result[0]]
    for batch, outcome in zip(batches, outcomes, strict=True):
        before, after = batch.given.tree, batch.left.tree
        if not same_tree(before, outcome):
            moved = np.flatnonzero(after["fixed"] != before["fixed"])
            yield _SNAPS[mode], after, tuple(moved.tolist())
            yield "fall" if len(outcome) < len(after) else "refit", outcome, ()


def polish_steps(polishing: Call, rows: Rows) -> list[object]:
    """The default preset's treatment of every child. Errors are on `rows`."""
    first = polishing.first("_fitted")
    steps: list[tuple[str, Tree, tuple[int, ...]]] = []
    for call in polishing.inside:
        if call.name == "_fitted":
            steps.append(("fitted" if call is first else "all rows", call.result[0], ()))
        elif call.name == "_snapped":
            steps += _snaps(call)
        elif call.name in ("respelled", "_as_one_fraction"):
            steps.append(("respell", call.result, ()))
    fitting = _fitting(first.first("fit_constants"), len(polishing.given.tree))
    return [fitting, Finishing(_touches(steps, rows), not len(polishing.result))]
