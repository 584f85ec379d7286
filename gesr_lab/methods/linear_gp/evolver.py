"""Linear GP's generation loop: select by tournament, vary, and replace the whole population."""

import numpy as np

from gesr_lab.expr.operators import ABS, ADD, IF_LESS
from gesr_lab.expr.validate import check_starts, checked_array, require, within
from gesr_lab.kernels.jit import preload
from gesr_lab.kernels.threads import run_slots
from gesr_lab.methods.linear_gp.machine import LITERAL, decode, listing
from gesr_lab.methods.linear_gp.seeding import instructions_of
from gesr_lab.methods.linear_gp.settings import PRESETS, LinearGPSettings
from gesr_lab.methods.linear_gp.variation import ORIGINS, Listings, Machine, breed, write_first
from gesr_lab.search.genes import GENE, Genes
from gesr_lab.search.genomes import LinearGenome
from gesr_lab.search.mating import Plan, first_plan, next_plan
from gesr_lab.search.method import State
from gesr_lab.search.program_method import ProgramMethod
from gesr_lab.search.programs import Program
from gesr_lab.search.scoring import EVALUATIONS, assess, losses_of

_CONSTANT_CHANCE = 0.15


def _genes(state: State, index: int) -> tuple[Genes, int]:
    """Return an individual's instructions, and the number of registers."""
    arrays = state.arrays
    start, stop = arrays["starts"][index : index + 2]
    return arrays["genes"][start:stop], int(arrays["registers"][0])


class LinearGP(ProgramMethod[LinearGPSettings]):
    label = "LGP"
    presets = PRESETS
    origins = (*ORIGINS, "your guess")

    def populate(self, settings: LinearGPSettings, generation: int) -> State:
        preload(breed)
        return self._born(
            first_plan(self.seed, generation, settings.population_size), None, settings
        )

    def evolve(self, state: State, settings: LinearGPSettings, generation: int) -> State:
        losses = losses_of(state.arrays["scores"], self._judge(settings))
        rates = [settings.crossover_rate, settings.macro_rate, settings.micro_rate]
        entrants, fitting = settings.tournament_size, settings.constant_fitting
        plan = next_plan(self.seed, generation, state, losses, entrants, rates, fitting)
        return self._born(plan, Listings(state.arrays["genes"], state.arrays["starts"]), settings)

    def program(self, state: State, index: int) -> Program:
        return decode(*_genes(state, index), len(self.training.feature_names))

    def genome(self, state: State, index: int) -> LinearGenome:
        return listing(*_genes(state, index), self.training.feature_names)

    def check(self, state: State, settings: LinearGPSettings) -> None:
        super().check(state, settings)
        require(state.members == len(state.errors), "it has the wrong number of members")
        registers = checked_array(state.arrays, "registers", np.int64, 1)[0]
        require(registers == settings.registers, "it has the wrong number of registers")
        genes = checked_array(state.arrays, "genes", GENE, None)
        starts = checked_array(state.arrays, "starts", np.int64, state.members + 1)
        check_starts(starts, len(genes), settings.max_instructions)
        known = within(genes["op"][genes["op"] != IF_LESS], ADD, ABS)
        require(known, "an instruction has an unknown operator")
        last = registers + len(self.training.feature_names) - 1
        require(
            within(genes["target"], 0, registers - 1)
            and all(within(genes[side], LITERAL, last) for side in "ab"),
            "an instruction uses a register that does not exist",
        )

    def _seeded(self, settings: LinearGPSettings) -> list[Genes]:
        trees = (tree for tree in self.seeds if len(tree) <= settings.max_size)
        written = (instructions_of(tree, settings.registers) for tree in trees)
        held = [
            genes
            for genes in written
            if genes is not None and len(genes) <= settings.max_instructions
        ]
        return held[: settings.population_size]

    def _born(self, plan: Plan, before: Listings | None, settings: LinearGPSettings) -> State:
        count, grammar = len(plan.origins), self._grammar(settings, _CONSTANT_CHANCE)
        machine = Machine(grammar, settings.registers, settings.branch_rate)
        table = np.empty((count, settings.max_instructions), GENE)
        lengths = np.empty(count, np.int64)
        work = machine, self._judge(settings), table, lengths
        if before is None:
            run_slots(write_first, count, self.threads, plan, *work)
            for slot, genes in enumerate([] if plan.generation else self._seeded(settings)):
                table[slot, : len(genes)], lengths[slot] = genes, len(genes)
                plan.origins[slot] = self.origins.index("your guess")
                program = decode(genes, settings.registers, grammar.variables)
                assess(program, self._judge(settings), plan.scores[slot])
        else:
            run_slots(breed, count, self.threads, plan, before, *work)
        arrays = {
            "genes": table.take(np.flatnonzero(np.arange(table.shape[1]) < lengths[:, None])),
            "starts": np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64),
            "registers": np.array([settings.registers], np.int64),
        }
        evaluations = plan.scores[:, EVALUATIONS].sum()
        return self._state(arrays, plan.scores, plan.origins, plan.parents, count, evaluations)
