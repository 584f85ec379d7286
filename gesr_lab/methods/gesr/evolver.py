"""GESR's generation loop (Algorithm 1): vary every member, score the children, select."""

from collections.abc import Mapping

import numpy as np

from gesr_lab.expr.evaluate import semantics_of
from gesr_lab.expr.formula import Formula
from gesr_lab.expr.random_trees import Grammar, grammar_of
from gesr_lab.expr.tree import Forest, pack, to_formula
from gesr_lab.expr.validate import checked_forest, require
from gesr_lab.kernels.arrays import Matrix
from gesr_lab.kernels.jit import preload
from gesr_lab.kernels.random import open_stream
from gesr_lab.kernels.threads import run_slots
from gesr_lab.methods.gesr import origins, streams
from gesr_lab.methods.gesr.backprop import backpropagate
from gesr_lab.methods.gesr.brood import Brood, Limits, brood_of, score_children
from gesr_lab.methods.gesr.geometry import Geometry
from gesr_lab.methods.gesr.library import (
    Library,
    grow_trees,
    library_of,
    random_library,
    with_donations,
)
from gesr_lab.methods.gesr.mutation import (
    Guidance,
    choose_node,
    draw_operators,
    fit_parents,
    mutate_geometrically,
    mutate_randomly,
)
from gesr_lab.methods.gesr.settings import PRESETS, GESRSettings
from gesr_lab.search.fitting import fit_of
from gesr_lab.search.method import EXACT_ERROR, Method, NodeChoice, State
from gesr_lab.search.rows import Rows
from gesr_lab.search.selection import fittest, pareto_front, tournaments

_CONSTANT_CHANCE = 0.15
_FIT_TOLERANCE = 1e-2


def _forest(arrays: Mapping[str, np.ndarray], prefix: str = "") -> Forest:
    return Forest(arrays[f"{prefix}nodes"], arrays[f"{prefix}starts"])


def _guidance(settings: GESRSettings) -> Guidance:
    return Guidance(
        settings.semantic_gradient, settings.guided_nodes, settings.node_draws, settings.temperature
    )


def _is_fitting(settings: GESRSettings, generation: int) -> bool:
    return settings.constant_fitting and generation % settings.fit_interval == 0


class GESR(Method[GESRSettings]):
    label = "GESR"
    presets = PRESETS
    origins = origins.ORIGINS

    _cached: tuple[np.ndarray, tuple[int, int], Rows, Library] | None = None

    def start(self, settings: GESRSettings) -> State:
        training, grammar = self.training, self._grammar(settings)
        protect = settings.interval_protection
        library = random_library(
            grammar._replace(constant_chance=0.0),
            settings.library_size,
            training.sample(32, 0).columns,
            training.ranges,
            protect,
            self.seed,
        )
        made_by = np.full(settings.population_size, origins.RANDOM_START)
        brood = brood_of(self.seed, 0, library, made_by, settings.max_size)
        stream = open_stream(self.seed, 0, 0, streams.START)
        depth = min(settings.initial_depth, settings.max_depth)
        grow_trees(grammar, depth, training.ranges, protect, stream, brood.children, brood.sizes)
        trees, errors = pack(brood.children, brood.sizes), self._score(brood)
        preload(mutate_geometrically, mutate_randomly, fit_parents, tournaments, draw_operators)
        return self._state(
            trees, library, errors, made_by, np.full(len(errors), -1), len(errors), len(errors), ()
        )

    def step(self, state: State, settings: GESRSettings, generation: int) -> State:
        count = state.members
        brood = self._vary(state, settings, generation)
        child_errors = self._score(brood)
        accepted = child_errors < np.inf
        sources = np.arange(count)
        fitting = _is_fitting(settings, generation)
        if fitting:
            accepted &= child_errors < state.errors[:count]
            sources = self._first_twins(state)

        # The pool is the children, and then the generation before. A rejected child is its parent.
        before = len(state.errors)
        pool = pack(brood.children, brood.sizes).extended(_forest(state.arrays))
        errors = np.concatenate([child_errors, state.errors])
        sizes = np.diff(pool.starts)
        entrants = np.where(accepted[sources], sources, count + np.arange(count))
        winners = np.empty(count, np.int64)
        stream = open_stream(self.seed, generation, 0, streams.SELECTION)
        tournaments(errors[entrants], sizes[entrants], settings.tournament_size, stream, winners)
        kept = entrants[winners]
        kept[0] = fittest(errors, np.where(sizes > 0, sizes, np.inf))
        front = pareto_front(child_errors, brood.sizes)
        kept = np.concatenate([kept, np.setdiff1d(front, kept)])

        marks: tuple[str, ...] = ("constant fitting",) if fitting else ()
        trees, library = pool.take(kept), _forest(state.arrays, "library_")
        if generation % settings.library_interval == 0 and settings.library_donations:
            donors = trees.take(
                np.unique(errors[kept], return_index=True)[1][: settings.library_donors]
            )
            stream = open_stream(self.seed, generation, 0, streams.LIBRARY)
            library = with_donations(
                library, donors, settings.library_donations, settings.library_size, stream
            )
            marks += ("library update",)
        made_by = np.concatenate([brood.operators, np.full(before, origins.COPY)])[kept]
        parents = np.concatenate([np.arange(count), np.arange(before)])[kept]
        evaluations = int(np.count_nonzero(brood.operators != origins.COPY))
        return self._state(
            trees, library, errors[kept], made_by, parents, count, evaluations, marks
        )

    def formula(self, state: State, index: int) -> Formula:
        return to_formula(_forest(state.arrays).tree(index), self.training.feature_names)

    def semantics(self, state: State, columns: Matrix) -> Matrix:
        trees = _forest(state.arrays)
        return semantics_of(trees._replace(starts=trees.starts[: state.members + 1]), columns)

    def check(self, state: State, settings: GESRSettings) -> None:
        """Raise ValueError if arrays from a file could make a kernel read out of bounds."""
        variables, count = len(self.training.feature_names), len(state.errors)
        require(1 <= state.members <= count, "it has more members than trees")
        checked_forest(state.arrays, variables, count=count, max_size=settings.max_size)
        checked_forest(state.arrays, variables, prefix="library_")

    def node_choice(
        self, state: State, settings: GESRSettings, generation: int, index: int
    ) -> NodeChoice:
        rows = self.training.sample(*self._sample_key(settings, generation))
        passed = backpropagate(_forest(state.arrays).tree(index), rows)
        stream = open_stream(self.seed, generation, index, streams.NODE_CHOICE)
        node, chances, drawn = choose_node(passed, rows, _guidance(settings), stream)
        operator = self._operators(state, settings, generation)[index]
        name = origins.ORIGINS[
            origins.CONSTANT_FIT if _is_fitting(settings, generation) else operator
        ]
        return NodeChoice(
            self.formula(state, index),
            chances,
            tuple(drawn.tolist()),
            node,
            name,
            operator == origins.GEOMETRIC,
        )

    def _grammar(self, settings: GESRSettings) -> Grammar:
        return grammar_of(settings.operators, len(self.training.feature_names), _CONSTANT_CHANCE)

    def _sample_key(self, settings: GESRSettings, generation: int) -> tuple[int, int]:
        return settings.sample_rows, (generation - 1) // settings.library_interval

    def _sample_and_library(
        self, state: State, settings: GESRSettings, generation: int
    ) -> tuple[Rows, Library]:
        trees, key, cached = (
            _forest(state.arrays, "library_"),
            self._sample_key(settings, generation),
            self._cached,
        )
        if cached is None or cached[0] is not trees.nodes or cached[1] != key:
            rows = self.training.sample(*key)
            cached = self._cached = trees.nodes, key, rows, library_of(trees, rows.columns)
        return cached[2:]

    def _first_twins(self, state: State) -> np.ndarray:
        """Map each member to the first one with the same error and size."""
        keys = np.column_stack([state.errors, state.sizes])[: state.members]
        _, firsts, inverse = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        return firsts[inverse]

    def _operators(self, state: State, settings: GESRSettings, generation: int) -> np.ndarray:
        if _is_fitting(settings, generation):
            is_first = self._first_twins(state) == np.arange(state.members)
            return np.where(is_first, origins.CONSTANT_FIT, origins.COPY)
        rates = np.zeros(len(origins.ORIGINS))
        rates[origins.GEOMETRIC] = settings.geometric_rate
        rates[[origins.RANDOM_SUBTREE, origins.RANDOM_NODE]] = (1 - settings.geometric_rate) / 2
        operators = np.empty(state.members, np.int64)
        draw_operators(self.seed, generation, rates, operators)
        return operators

    def _vary(self, state: State, settings: GESRSettings, generation: int) -> Brood:
        operators = self._operators(state, settings, generation)
        brood = brood_of(self.seed, generation, _forest(state.arrays), operators, settings.max_size)
        limits = Limits(
            settings.max_size,
            settings.max_functions,
            settings.max_depth,
            settings.interval_protection,
            self.training.ranges,
        )
        rows, library = self._sample_and_library(state, settings, generation)
        slots = state.members, self.threads, brood
        if _is_fitting(settings, generation):
            # Eq. 12 adds the penalty to a plain sum of squares, but these weights give 1 - R².
            weight = settings.penalty_weight * self.training.rows.weights.mean()
            fit = fit_of(settings.fit_iterations, _FIT_TOLERANCE, **{settings.penalty: weight})
            run_slots(fit_parents, *slots, rows, limits, fit)
        else:
            partners = settings.partners if settings.pair_combination else 0
            geometry = Geometry(
                settings.top_candidates, partners, settings.slack, settings.size_discount
            )
            run_slots(
                mutate_geometrically,
                *slots,
                rows,
                limits,
                library,
                _guidance(settings),
                settings.candidates,
                geometry,
            )
            run_slots(mutate_randomly, state.members, 1, brood, limits, self._grammar(settings))
        return brood

    def _score(self, brood: Brood) -> np.ndarray:
        errors = np.empty(len(brood.sizes))
        run_slots(score_children, len(errors), self.threads, brood, self.training.rows, errors)
        return errors

    def _state(
        self,
        trees: Forest,
        library: Forest,
        errors: np.ndarray,
        made_by: np.ndarray,
        parents: np.ndarray,
        members: int,
        evaluations: int,
        marks: tuple[str, ...],
    ) -> State:
        arrays = {
            "nodes": trees.nodes,
            "starts": trees.starts,
            "library_nodes": library.nodes,
            "library_starts": library.starts,
        }
        return State(
            arrays=arrays,
            errors=errors,
            costs=np.maximum(errors, EXACT_ERROR),
            sizes=np.diff(trees.starts),
            origins=made_by,
            parents=parents,
            members=members,
            evaluations=evaluations,
            marks=marks,
            exact=bool(errors.min() <= EXACT_ERROR),
        )
