"""Replays a generation of Cartesian GP a round at a time, as far as one of its grids."""

from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gesr_lab.methods.cartesian_gp.evolver import CartesianGP
from gesr_lab.methods.cartesian_gp.grid import drawing
from gesr_lab.methods.cartesian_gp.settings import CartesianGPSettings
from gesr_lab.methods.cartesian_gp.strategy import Pool, run_rounds
from gesr_lab.methods.replay.steps import Change, Changes, Edit, Parents, Replay
from gesr_lab.methods.replay.watching import rewired
from gesr_lab.search.genes import Genes
from gesr_lab.search.genomes import GridGenome
from gesr_lab.search.method import State
from gesr_lab.search.scoring import ERROR

_MOST_SHOWN = 12
_PARTS = "op", "a", "b", "value"


class _Grid(NamedTuple):
    """Round 0 is the fit of the constants that starts a generation."""

    round: int
    genes: Genes
    error: float


def _differing(a: Genes, b: Genes) -> np.ndarray:
    return np.any([a[part] != b[part] for part in _PARTS], axis=0)


def replay_cartesian(
    method: CartesianGP, state: State, settings: CartesianGPSettings, generation: int, slot: int
) -> Replay:
    line = [_Grid(-1, state.arrays["genes"][0], state.errors[0])]
    # The round in which each of the grids kept for the front was last improved on.
    rounds_of: dict[float, int] = {}

    def run_singly(pool: Pool, rounds: int, *arguments: Any) -> float:
        evaluations = 0.0
        for number in range(rounds + 1):
            evaluations += run_rounds(pool, 1, *arguments) if number else 0.0
            line.append(_Grid(number, pool.genes[0].copy(), pool.scores[0, ERROR]))
            for error in pool.scores[pool.members :, ERROR].tolist():
                rounds_of.setdefault(error, number)
        return evaluations

    after = rewired(method, run_rounds=run_singly).step(state, settings, generation)
    child, error = after.arrays["genes"][slot], float(after.errors[slot])
    born = settings.rounds if slot < after.members else rounds_of[error]
    line = [*line[: born + 1], _Grid(born, child, error)]

    def drawn(genes: Genes, other: Genes) -> GridGenome:
        genes = genes.copy()
        genes["changed"] = _differing(genes, other)
        return drawing(genes, settings.grid_rows, method.training.feature_names)

    changes = [
        _change(drawn(old.genes, new.genes), drawn(new.genes, old.genes), old, new)
        for old, new in pairwise(line)
        if _differing(old.genes, new.genes).any()
    ]
    neutral = [change for change in changes if change.operator == "neutral mutation"]
    effective = [change for change in changes if change.operator != "neutral mutation"]
    by_gain = sorted(effective, key=lambda change: change.error / (change.error_before + 1e-300))
    shown = {change.round: change for change in (*changes[-1:], *neutral[:2], *by_gain)}
    picked = sorted([*shown.values()][:_MOST_SHOWN], key=lambda change: change.round or 0)
    return Replay(
        operator=method.origins[after.origins[slot]],
        parent=0,
        columns=method.training.rows.columns,
        steps=(
            Parents(drawn(line[0].genes, child), None, None),
            Changes(tuple(picked), len(changes), len(neutral)),
        ),
        child=child,
    )


def _change(before: GridGenome, after: GridGenome, old: _Grid, new: _Grid) -> Change:
    first = len(before.inputs)

    def name(address: int) -> str:
        return before.inputs[address] if address < first else f"node {address - first + 1}"

    def text(node: Any) -> str:
        if len(node.inputs) == 2:
            return f" {node.label} ".join(map(name, node.inputs))
        return node.label + f"({', '.join(map(name, node.inputs))})" * bool(node.inputs)

    edits = [Edit("output", name(before.output), name(after.output), False)] * after.output_changed
    for place, (a, b) in enumerate(zip(before.nodes, after.nodes, strict=True)):
        if b.changed:
            # A node has two input genes, whether or not its operator reads them.
            unread = (
                replace(a, active=b.active) == b
                and old.genes[place]["value"] == new.genes[place]["value"]
            )
            now = "the same: an unread input moved" if unread else text(b)
            edits.append(Edit(name(first + place), text(a), now, bool(unread) or not b.active))
    edits.sort(key=lambda edit: edit.neutral)
    operator = "neutral mutation" if all(edit.neutral for edit in edits) else "mutation"
    operator = operator if new.round else "constant fitting"
    return Change(operator, after, tuple(edits), old.error, new.error, new.round)
