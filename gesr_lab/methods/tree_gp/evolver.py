"""Tree GP's generation loop: select by tournament, vary, and replace the whole population."""

from dataclasses import replace

import numpy as np

from gesr_lab.expr.operators import CONSTANT
from gesr_lab.expr.tree import NODE, Forest, pack, to_formula
from gesr_lab.expr.validate import checked_array, checked_forest, require
from gesr_lab.kernels.jit import preload
from gesr_lab.kernels.threads import run_slots
from gesr_lab.methods.tree_gp.settings import PRESETS, TreeGPSettings
from gesr_lab.methods.tree_gp.variation import ORIGINS, Litter, breed, decode, plant, rescore
from gesr_lab.search.genomes import TreeGenome, tree_genome
from gesr_lab.search.mating import CONSTANT_FIT, COPY, Plan, first_plan, next_plan
from gesr_lab.search.method import State
from gesr_lab.search.program_method import ProgramMethod
from gesr_lab.search.programs import Program
from gesr_lab.search.scoring import EVALUATIONS, MISFIT, assess, losses_of
from gesr_lab.search.selection import fittest

_CONSTANT_CHANCE = 0.2


def _forest(state: State) -> Forest:
    return Forest(state.arrays["nodes"], state.arrays["starts"])


def _empty_litter(count: int, max_size: int) -> Litter:
    trees = np.empty((count, max_size), NODE)
    return Litter(trees, np.empty(count, np.int64), np.zeros((count, 2), np.int64))


class TreeGP(ProgramMethod[TreeGPSettings]):
    label = "TGP"
    presets = PRESETS
    origins = (*ORIGINS, "your guess")

    def populate(self, settings: TreeGPSettings, generation: int) -> State:
        count = settings.population_size
        plan, litter = (
            first_plan(self.seed, generation, count),
            _empty_litter(count, settings.max_size),
        )
        grammar, judge = self._grammar(settings, _CONSTANT_CHANCE), self._judge(settings)
        run_slots(plant, count, self.threads, plan, grammar, settings.initial_depth, judge, litter)
        seeds = [tree for tree in self.seeds if len(tree) <= settings.max_size and not generation]
        for slot, tree in enumerate(seeds[:count]):
            litter.trees[slot, : len(tree)], litter.sizes[slot] = tree, len(tree)
            plan.origins[slot] = self.origins.index("your guess")
            assess(decode(tree), judge, plan.scores[slot])
        preload(breed)
        return self._born(plan, litter, settings, 0)

    def evolve(self, state: State, settings: TreeGPSettings, generation: int) -> State:
        count, trees, judge = state.members, _forest(state), self._judge(settings)
        scores, sampled = state.arrays["scores"], 0
        sample_size = max(3, round(settings.row_share * len(self.training)))
        if sample_size < len(self.training):
            sample_judge = self._judge(settings, self.training.sample(sample_size, generation))
            scores, sampled = np.empty_like(scores), count
            run_slots(rescore, count, self.threads, trees, sample_judge, scores)
        rates = [
            settings.crossover_rate,
            settings.subtree_rate,
            settings.hoist_rate,
            settings.point_rate,
        ]
        losses, entrants = losses_of(scores, judge), settings.tournament_size
        plan = next_plan(
            self.seed, generation, state, losses, entrants, rates, settings.constant_fitting
        )
        litter = _empty_litter(count, settings.max_size)
        grammar = self._grammar(settings, _CONSTANT_CHANCE)
        run_slots(breed, count, self.threads, plan, trees, grammar, judge, litter)
        return self._born(plan, litter, settings, sampled)

    def program(self, state: State, index: int) -> Program:
        return decode(_forest(state).tree(index))

    def genome(self, state: State, index: int) -> TreeGenome:
        tree = _forest(state).tree(index)
        changed = range(*state.arrays["spans"][index].tolist())
        genome = tree_genome(to_formula(tree, self.training.feature_names), changed)
        if state.origins[index] != CONSTANT_FIT:
            return genome
        nodes = zip(genome.nodes, tree["op"].tolist(), strict=True)
        return TreeGenome(tuple(replace(node, changed=op == CONSTANT) for node, op in nodes))

    def check(self, state: State, settings: TreeGPSettings) -> None:
        super().check(state, settings)
        count, variables = state.members, len(self.training.feature_names)
        require(count == len(state.errors), "it has the wrong number of members")
        checked_forest(state.arrays, variables, count=count, max_size=settings.max_size)
        checked_array(state.arrays, "spans", np.int16, count, 2)

    def _born(self, plan: Plan, litter: Litter, settings: TreeGPSettings, sampled: int) -> State:
        trees, scores = pack(litter.trees, litter.sizes), plan.scores
        spans = np.where(plan.origins[:, None] == COPY, 0, litter.spans).astype(np.int16)
        arrays = {"nodes": trees.nodes, "starts": trees.starts, "spans": spans}
        evaluations = sampled + scores[:, EVALUATIONS].sum()
        state = self._state(arrays, scores, plan.origins, plan.parents, len(scores), evaluations)
        if scores[fittest(state.costs, state.sizes), MISFIT] < settings.stopping_threshold:
            return replace(state, exact=True, marks=("stopping threshold",))
        return state
