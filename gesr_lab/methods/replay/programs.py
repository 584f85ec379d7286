"""Replays one child of tree or linear GP, through the method's own step."""

from dataclasses import replace
from typing import Any

import numpy as np

from gesr_lab.expr.display import raw_text
from gesr_lab.expr.tree import Forest, to_formula
from gesr_lab.kernels.threads import run_slots
from gesr_lab.methods.linear_gp.evolver import LinearGP
from gesr_lab.methods.replay.gesr import graft_of
from gesr_lab.methods.replay.steps import Change, Changes, Edit, Parents, Replay
from gesr_lab.methods.replay.watching import Call, Watcher, rewired
from gesr_lab.methods.tree_gp.evolver import TreeGP
from gesr_lab.search.genomes import LinearGenome, TreeGenome
from gesr_lab.search.method import State


def replay_program(
    method: TreeGP | LinearGP, state: State, settings: Any, generation: int, slot: int
) -> Replay:
    """The slot must hold a child that differs in origin from a copy."""
    watcher, calls = Watcher(Forest), []

    def run_slot(kernel: Any, slots: int, threads: int, *arguments: Any) -> None:
        if kernel.__name__ != "breed":
            return run_slots(kernel, slots, threads, *arguments)
        kernel(0, slot, *arguments)
        calls.append(watcher.call(kernel, slot, slot + 1, *arguments))
        kernel(slot + 1, slots, *arguments)

    after = rewired(method, run_slots=run_slot).step(state, settings, generation)
    plan, varying = calls[0].given.plan, calls[0].all("vary")
    operator, index = method.origins[plan.origins[slot]], int(plan.parents[slot])
    mate_index = int(plan.mates[slot]) if operator == "crossover" else None
    parent, child = method.genome(state, index), method.genome(after, slot)
    mate = None if mate_index is None else method.genome(state, mate_index)
    is_tree = isinstance(method, TreeGP)
    if is_tree:
        lost, given, edits = _tree_edits(varying, parent, child, method.training.feature_names)
        pair = method.formula(state, index), method.formula(after, slot)
        old, new = (each.predict(method.training.rows.columns.T) for each in pair)
        same = np.allclose(old, new, rtol=1e-12, atol=0)
        edits = [edit._replace(neutral=same) for edit in edits]
    else:
        lost, given, edits = _line_edits(varying, parent, child)
    change = Change(operator, child, tuple(edits), state.errors[index], after.errors[slot])
    start, stop = after.arrays["starts"][slot : slot + 2]
    return Replay(
        operator=operator,
        parent=index,
        columns=method.training.rows.columns,
        steps=(
            Parents(_marked(parent, lost), mate and _marked(mate, given), mate_index),
            Changes((change,), 1, all(edit.neutral for edit in edits)),
        ),
        child=after.arrays["nodes" if is_tree else "genes"][start:stop],
        strayed=watcher.strayed,
    )


def _marked(genome: Any, places: Any) -> Any:
    part = "nodes" if isinstance(genome, TreeGenome) else "instructions"
    genes = (replace(gene, changed=i in places) for i, gene in enumerate(getattr(genome, part)))
    return replace(genome, **{part: tuple(genes)})


def _tree_edits(
    varying: list[Call], parent: Any, child: Any, names: tuple[str, ...]
) -> tuple[Any, range, list[Edit]]:
    """Return the nodes that the parent lost, those that the mate gave, and the edits."""
    if varying and (splices := varying[0].all("splice")):
        graft, given = graft_of("", splices[0]), range(0)
        if len(picks := varying[0].all("_pick_node")) == 2:
            given = range(picks[1].result + 1 - len(graft.added), picks[1].result + 1)
        old, new = (
            raw_text(to_formula(tree[nodes.start : nodes.stop], names))
            for tree, nodes in ((graft.before, graft.removed), (graft.after, graft.added))
        )
        return graft.removed, given, [Edit("branch", old, new, False)]
    places = [i for i, node in enumerate(child.nodes) if node.changed]
    labels = ((parent.nodes[i].label, child.nodes[i].label) for i in places)
    return places, range(0), [Edit("node" if varying else "constant", *ab, False) for ab in labels]


def _line_edits(varying: list[Call], parent: Any, child: Any) -> tuple[Any, range, list[Edit]]:
    """Return the lines that the parent lost, those that the mate gave, and the edits."""
    assert isinstance(parent, LinearGenome) and isinstance(child, LinearGenome)
    old, new = parent.instructions, child.instructions
    added = [i for i, line in enumerate(new) if line.changed]
    at = varying[0].inside[-1].scope if varying else None
    if at is not None and hasattr(at, "cut"):
        lost, given = range(at.cut, at.cut + at.removed), range(at.start, at.start + len(added))
    elif at is not None and len(old) != len(new):
        lost, given = range(at.at, at.at + (len(new) < len(old))), range(0)
    else:
        edits = [
            Edit(f"line {i + 1}", old[i].text, new[i].text, old[i].intron and new[i].intron)
            for i in added
        ]
        return added, range(0), edits
    edits = [Edit(f"line {i + 1}", old[i].text, "", old[i].intron) for i in lost]
    edits += [Edit(f"line {i + 1}", "", new[i].text, new[i].intron) for i in added]
    return lost, given, edits
