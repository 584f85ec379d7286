"""Cartesian GP's generation: some rounds of (1+λ) from the last generation's parent."""

import numpy as np

from gesr_lab.expr.operators import ABS, ADD, CONSTANT
from gesr_lab.expr.validate import checked_array, require, within
from gesr_lab.kernels.jit import preload
from gesr_lab.kernels.random import open_stream
from gesr_lab.methods.cartesian_gp.grid import Layout, decode, drawing
from gesr_lab.methods.cartesian_gp.seeding import grid_of
from gesr_lab.methods.cartesian_gp.settings import PRESETS, CartesianGPSettings
from gesr_lab.methods.cartesian_gp.strategy import (
    ORIGINS,
    Pool,
    admit_child,
    fit_parent,
    run_rounds,
    start_afresh,
)
from gesr_lab.search.genes import GENE
from gesr_lab.search.genomes import GridGenome
from gesr_lab.search.mating import COPY, VARIATION
from gesr_lab.search.method import State
from gesr_lab.search.program_method import ProgramMethod
from gesr_lab.search.programs import Program
from gesr_lab.search.scoring import COST, ERROR, SCORE_WIDTH, SIZE
from gesr_lab.search.selection import pareto_front

_CONSTANT_CHANCE = 0.1


def _empty_pool(settings: CartesianGPSettings) -> Pool:
    members = 1 + settings.offspring
    count = members + 1 + settings.max_size
    genes = np.empty((count, settings.grid_columns * settings.grid_rows + 1), GENE)
    return Pool(
        genes, np.full((count, SCORE_WIDTH), np.inf), np.full(count, COPY, np.int64), members
    )


class CartesianGP(ProgramMethod[CartesianGPSettings]):
    label = "CGP"
    presets = PRESETS
    origins = (*ORIGINS, "your guess")

    def populate(self, settings: CartesianGPSettings, generation: int) -> State:
        preload(run_rounds, fit_parent)
        pool, stream = _empty_pool(settings), open_stream(self.seed, generation, 0, VARIATION)
        layout, judge = self._layout(settings), self._judge(settings)
        evaluations = start_afresh(pool, layout, judge, stream)
        seeds = [tree for tree in self.seeds if len(tree) <= settings.max_size and not generation]
        for number, tree in enumerate(seeds):
            row, origin = 1 + number % settings.offspring, self.origins.index("your guess")
            if (genes := grid_of(tree, pool.genes[row], layout)) is not None:
                evaluations += admit_child(pool, row, genes, origin, layout, judge)
        return self._kept(pool, None, settings, evaluations)

    def evolve(self, state: State, settings: CartesianGPSettings, generation: int) -> State:
        pool, layout, judge = _empty_pool(settings), self._layout(settings), self._judge(settings)
        parent = state.arrays["genes"][0]
        pool.genes[0], pool.scores[0] = parent, state.arrays["scores"][0]
        evaluations = fit_parent(pool, layout, judge) if settings.constant_fitting else 0.0
        stream = open_stream(self.seed, generation, 0, VARIATION)
        rate = settings.mutation_rate
        evaluations += run_rounds(pool, settings.rounds, rate, layout, judge, stream)
        return self._kept(pool, parent, settings, evaluations)

    def program(self, state: State, index: int) -> Program:
        return decode(state.arrays["genes"][index], len(self.training.feature_names))

    def genome(self, state: State, index: int) -> GridGenome:
        rows = int(state.arrays["grid_rows"][0])
        return drawing(state.arrays["genes"][index], rows, self.training.feature_names)

    def check(self, state: State, settings: CartesianGPSettings) -> None:
        super().check(state, settings)
        rows = checked_array(state.arrays, "grid_rows", np.int64, 1)[0]
        require(rows == settings.grid_rows, "the grid has the wrong number of rows")
        length = settings.grid_columns * rows + 1
        genes = checked_array(state.arrays, "genes", GENE, len(state.errors), length)
        known = within(genes["op"][genes["op"] != CONSTANT], ADD, ABS)
        require(known, "a node has an unknown operator")
        last = len(self.training.feature_names) + np.arange(length) // rows * rows - 1
        require(all(within(genes[side], 0, last) for side in "ab"), "a node reads a later one")

    def _layout(self, settings: CartesianGPSettings) -> Layout:
        levels = settings.levels_back or settings.grid_columns
        return Layout(self._grammar(settings, _CONSTANT_CHANCE), settings.grid_rows, levels)

    def _kept(
        self,
        pool: Pool,
        parent: np.ndarray | None,
        settings: CartesianGPSettings,
        evaluations: float,
    ) -> State:
        """Keep the members, and of the rest only the best answer and the Pareto front."""
        members, scores = pool.members, pool.scores
        met = members + pareto_front(scores[members:, ERROR], scores[members:, SIZE])
        best = [members] if scores[members, COST] < np.inf and members not in met else []
        kept = np.array([*range(members), *best, *met], np.int64)
        genes = pool.genes.take(kept, axis=0)
        genes["changed"] = 0
        if parent is not None:
            for part in ("op", "a", "b", "value"):
                genes["changed"] |= genes[part] != parent[part]
        arrays = {"genes": genes, "grid_rows": np.array([settings.grid_rows], np.int64)}
        parents = np.full(len(kept), -1 if parent is None else 0)
        origins = pool.origins[kept]
        return self._state(arrays, scores[kept], origins, parents, members, evaluations)
