"""Draws an operator for each member, and calls the kernels that make the children."""

import numpy as np

from gesr_lab.expr.operators import CONSTANT, DIV, MUL, VARIABLE
from gesr_lab.expr.random_trees import Grammar, grammar_of
from gesr_lab.expr.tree import Forest, forest_of, leaf, pack, paste
from gesr_lab.kernels.jit import preload
from gesr_lab.kernels.random import open_stream
from gesr_lab.kernels.threads import run_slots
from gesr_lab.methods.gesr import origins, streams
from gesr_lab.methods.gesr.brood import Brood, Limits, brood_of
from gesr_lab.methods.gesr.epochs import Plan
from gesr_lab.methods.gesr.geometry import Geometry
from gesr_lab.methods.gesr.judging import COMPLEXITY, LOSS, Judge
from gesr_lab.methods.gesr.law_mutation import mutate_for_laws, polish_children
from gesr_lab.methods.gesr.library import Library, grow_trees, library_of, random_library
from gesr_lab.methods.gesr.mutation import (
    Guidance,
    draw_operators,
    fit_parents,
    mutate_geometrically,
    mutate_randomly,
)
from gesr_lab.methods.gesr.polish import Polish
from gesr_lab.methods.gesr.settings import GESRSettings
from gesr_lab.methods.gesr.toolkit import (
    allowed_codes,
    core_trees,
    links_for,
    shapes_for,
    toolkit_of,
)
from gesr_lab.search.fitting import fit_of
from gesr_lab.search.method import State
from gesr_lab.search.rows import Rows, TrainingRows

_CONSTANT_CHANCE = 0.15
_FIT_TOLERANCE = 1e-2
# A child may be this much over the size limit until it has been polished.
_DRAFT_ROOM = 3
_LEAST_ROOM = 24


def guidance_of(settings: GESRSettings) -> Guidance:
    return Guidance(
        settings.semantic_gradient,
        settings.guided_nodes,
        settings.node_draws,
        settings.temperature,
        settings.branch_bias,
    )


def is_fitting(settings: GESRSettings, generation: int) -> bool:
    periodic = settings.constant_fitting and not settings.polish
    return periodic and generation % settings.fit_interval == 0


def operator_rates(settings: GESRSettings) -> np.ndarray:
    guided = np.zeros(len(origins.ORIGINS))
    guided[origins.GEOMETRIC] = settings.pair_weight
    guided[origins.NEW_TERM] = settings.term_weight
    guided[origins.NEW_SHAPE] = settings.shape_weight
    guided[origins.REGROWN_SUM] = settings.sum_weight
    guided[origins.REGROWN_RATIO] = settings.ratio_weight
    guided[origins.POWER_LAW] = settings.power_law_weight
    rates = guided * (settings.geometric_rate / guided.sum() if guided.any() else 0.0)
    unguided = 1 - settings.geometric_rate if guided.any() else 1.0
    rates[origins.REGROUPING] = unguided * settings.regroup_share
    rates[[origins.RANDOM_SUBTREE, origins.RANDOM_NODE]] = (
        unguided * (1 - settings.regroup_share) / 2
    )
    return rates


def first_twins(errors: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Map each individual to the first one with the same error and size."""
    keys = np.column_stack([errors, sizes])
    _, firsts, inverse = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return firsts[inverse]


class Variation:
    """Built from the settings that need a restart; the others are passed with each call."""

    def __init__(
        self, training: TrainingRows, settings: GESRSettings, seed: int, threads: int
    ) -> None:
        self.training, self.seed, self.threads = training, seed, threads
        self.judge = Judge(training, settings.answer == "description_length", threads)
        self._operators, variables = settings.operators, len(training.feature_names)
        self.grammar = grammar_of(settings.operators, variables, _CONSTANT_CHANCE)
        if settings.library_core:
            self.core = core_trees(settings.operators, variables)
        else:
            self.core = forest_of(
                [leaf(CONSTANT, 1.0), *(leaf(VARIABLE, i) for i in range(variables))]
            )
        self._shapes, self._links = shapes_for(settings.operators), links_for(settings.operators)
        self._allowed = sum(
            1 << code for code in allowed_codes(settings.operators) | {CONSTANT, VARIABLE}
        )
        self._cached: tuple[np.ndarray, Rows, Library] | None = None

    def preload(self, settings: GESRSettings) -> None:
        rates = operator_rates(settings)
        preload(
            draw_operators,
            mutate_randomly,
            polish_children if settings.polish else fit_parents,
            *([mutate_geometrically] if rates[origins.GEOMETRIC] else []),
            *([mutate_for_laws] if rates[origins.NEW_TERM :].any() else []),
        )

    def new_library(self, settings: GESRSettings, generation: int) -> Forest:
        grammar = self.grammar._replace(constant_chance=0.0)
        if settings.library_core:
            common = [code for code in (MUL, MUL, MUL, DIV) if code in grammar.operators]
            grammar = Grammar(
                np.append(grammar.operators, common).astype(np.int64), grammar.variables, 0.05
            )
        stream = open_stream(self.seed, generation, 0, streams.LIBRARY)
        columns = self.training.sample(32, 0).columns
        return random_library(
            self.core,
            grammar,
            settings.library_size,
            columns,
            self.training.ranges,
            settings.interval_protection,
            settings.library_core,
            stream,
        )

    def new_trees(self, settings: GESRSettings, generation: int) -> Forest:
        brood = brood_of(
            self.seed, generation, self.core, np.zeros(settings.population_size), settings.max_size
        )
        stream = open_stream(self.seed, generation, 0, streams.START)
        depth = min(settings.initial_depth, settings.max_depth)
        protect = settings.interval_protection
        grow_trees(
            self.grammar, depth, self.training.ranges, protect, stream, brood.children, brood.sizes
        )
        if settings.answer == "description_length":
            # The answer to beat: on pure noise nothing should.
            _, target, weights = self.training.rows
            mean = leaf(CONSTANT, np.average(target, weights=weights))
            brood.sizes[0] = paste(mean, brood.children[0], 0)
        return pack(brood.children, brood.sizes)

    def sample(self, settings: GESRSettings, generation: int, plan: Plan) -> Rows:
        count = settings.sample_rows * plan.sampling
        draw = (generation - 1) // settings.sample_interval
        return self.training.sample(count, draw, self.judge.weightings[plan.weighting])

    def operators(self, state: State, settings: GESRSettings, generation: int) -> np.ndarray:
        errors, sizes = state.errors[: state.members], state.sizes[: state.members]
        if is_fitting(settings, generation):
            is_first = first_twins(errors, sizes) == np.arange(len(errors))
            return np.where(is_first, origins.CONSTANT_FIT, origins.COPY)
        operators = np.empty(len(errors), np.int64)
        draw_operators(self.seed, generation, operator_rates(settings), operators)
        if settings.regroup_share:
            # An exact formula has nothing left to fit, but it may have a shorter spelling.
            is_exact = self.judge.is_exact(state.arrays["scores"][: state.members])
            operators[is_exact & (np.arange(len(errors)) % 3 == 0)] = origins.REGROUPING
        return operators

    def children(
        self,
        parents: Forest,
        scores: np.ndarray,
        operators: np.ndarray,
        library: Forest,
        settings: GESRSettings,
        generation: int,
        plan: Plan,
    ) -> Brood:
        weighting = plan.weighting
        limits = Limits(
            min(settings.max_size, max(_LEAST_ROOM, round(plan.room * settings.max_size))),
            settings.max_functions,
            settings.max_depth,
            settings.interval_protection,
            self.training.ranges,
            self._allowed,
        )
        room = _DRAFT_ROOM * limits.size
        draft = (
            limits._replace(size=room, functions=room, depth=room, protect=False, operators=-1)
            if settings.polish
            else limits
        )
        brood = brood_of(self.seed, generation, parents, operators, draft.size)
        rows = self.sample(settings, generation, plan)
        slots = len(operators), self.threads, brood
        if is_fitting(settings, generation):
            # Eq. 12 adds the penalty to a plain sum of squares, but these weights give 1 - R².
            weight = settings.penalty_weight * self.judge.weightings[weighting].weights.mean()
            fit = fit_of(settings.fit_iterations, _FIT_TOLERANCE, **{settings.penalty: weight})
            run_slots(fit_parents, *slots, rows, limits, fit)
            return brood
        entries, guidance = self._library(library, rows), guidance_of(settings)
        polish = self._polish(scores, settings, weighting)
        run_slots(mutate_randomly, len(operators), 1, brood, draft, self.grammar)
        if np.any(operators == origins.GEOMETRIC):
            partners = settings.partners if settings.pair_combination else 0
            geometry = Geometry(
                settings.top_candidates, partners, settings.slack, settings.size_discount
            )
            run_slots(
                mutate_geometrically,
                *slots,
                rows,
                draft,
                entries,
                guidance,
                settings.candidates,
                geometry,
            )
        if np.any(operators >= origins.NEW_TERM):
            kit = toolkit_of(
                entries, len(self.core.starts) - 1, self._shapes, self._links, settings.candidates
            )
            run_slots(
                mutate_for_laws, *slots, rows, draft, kit, guidance, polish, settings.plain_share
            )
        if settings.polish:
            run_slots(
                polish_children, *slots, rows, self.judge.weightings[weighting], limits, polish
            )
        return brood

    def _library(self, trees: Forest, rows: Rows) -> Library:
        cached = self._cached
        if (
            cached is None
            or cached[0] is not trees.nodes
            or not np.array_equal(cached[1].columns, rows.columns)
        ):
            cached = self._cached = trees.nodes, rows, library_of(trees, rows.columns)
        return cached[2]

    def _polish(self, scores: np.ndarray, settings: GESRSettings, weighting: int) -> Polish:
        complexities = scores[:, COMPLEXITY].astype(np.int64)
        front = np.full(complexities.max() + 1, np.inf)
        np.minimum.at(front, complexities, scores[:, LOSS])
        floor = self.judge.floors[weighting]
        return Polish(
            positive=(self.training.ranges[:, 0] >= 0).astype(np.int64),
            may_swap={"sin", "cos"} <= set(self._operators),
            iterations=settings.fit_iterations if settings.constant_fitting else 0,
            free_exponents=settings.fit_exponents and "power" in self._operators,
            prune=settings.prune_terms,
            simplify=settings.simple_numbers,
            floor=floor,
            front=np.maximum(np.minimum.accumulate(front), floor),
        )
