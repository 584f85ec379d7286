"""Puts a mutation's stages in order."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gesr_lab.figures.mutation import constants, genes, geometric, guidance, laws
from gesr_lab.figures.mutation.outcome import child_stage
from gesr_lab.figures.mutation.plane import geometry_stage
from gesr_lab.figures.mutation.scenes import Context, Stage, r2_change
from gesr_lab.methods.replay import steps
from gesr_lab.runs.mutations import Mutation
from gesr_lab.runs.run import Run

_TELLERS: dict[type, Callable[[Context, Any], Stage | None]] = {
    steps.Draw: guidance.node_stage,
    steps.Backpass: guidance.target_stage,
    steps.Weighting: guidance.weights_stage,
    steps.Ranking: geometric.library_stage,
    steps.Pair: geometry_stage,
    steps.Filters: geometric.filters_stage,
    steps.Leftover: laws.residual_stage,
    steps.TermSearch: laws.term_stage,
    steps.Regrowth: laws.regrowth_stage,
    steps.Graft: laws.graft_stage,
    steps.Finishing: constants.pruning_stage,
    steps.Parents: genes.parents_stage,
    steps.Changes: genes.genes_stage,
}


@np.errstate(all="ignore")
def stages_of(run: Run, mutation: Mutation) -> list[Stage]:
    context, told = Context(run, mutation), mutation.replay.steps
    stages: list[Stage | None] = []
    for place, step in enumerate(told):
        if isinstance(step, steps.Fitting):
            finishing: Any = told[place + 1]
            stages.append(constants.fitting_stage(context, step, finishing))
        elif not isinstance(step, steps.Limits):
            stages.append(_TELLERS[type(step)](context, step))
    return [*filter(None, stages), child_stage(context)]


def headline(run: Run, mutation: Mutation) -> str:
    """Who was mutated, and with what result."""
    source = f"of individual {mutation.replay.parent} of generation {mutation.generation - 1}"
    if mutation.child is None:
        return f"{source}: no child"
    return f"{source}: R² {r2_change(*map(run.train.error, (mutation.parent, mutation.child)))}"


def caveats(run: Run, mutation: Mutation) -> list[str]:
    notes = []
    if mutation.ahead:
        notes.append(
            f"The run has yet to make generation {mutation.generation}: this is a preview."
        )
    training = run._search.training
    if training.target_unit != 1 or (training._input_factors != 1).any():
        notes.append(
            "The search rescales this table by powers of ten, and the stages use its units."
        )
    if mutation.replay.strayed:
        notes.append("The child is exact, but rounding has changed a step shown on the way to it.")
    return notes
