"""GESR's generation loop (Algorithm 1): vary every member, score the children, select."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gesr_lab.expr.evaluate import semantics_of
from gesr_lab.expr.formula import Formula
from gesr_lab.expr.tree import Forest, forest_of, pack, to_formula
from gesr_lab.expr.validate import checked_array, checked_forest, require, within
from gesr_lab.kernels.arrays import Matrix
from gesr_lab.kernels.random import open_stream
from gesr_lab.methods.gesr import origins, streams
from gesr_lab.methods.gesr.backprop import backpropagate
from gesr_lab.methods.gesr.epochs import Epoch
from gesr_lab.methods.gesr.judging import COLUMNS, COMPLEXITY, ERROR, LOSS
from gesr_lab.methods.gesr.library import with_donations
from gesr_lab.methods.gesr.mutation import choose_node
from gesr_lab.methods.gesr.settings import PRESETS, GESRSettings
from gesr_lab.methods.gesr.survival import by_pareto_front, by_tournament
from gesr_lab.methods.gesr.variation import Variation, first_twins, guidance_of, is_fitting
from gesr_lab.search.method import Method, NodeChoice, State
from gesr_lab.search.selection import pareto_front


class Pool(NamedTuple):
    """Individuals: each one's tree, scores, origin, and parent's place in the generation before."""

    trees: Forest
    scores: Matrix
    origins: np.ndarray
    parents: np.ndarray

    def take(self, indices: np.ndarray) -> "Pool":
        return Pool(self.trees.take(indices), *(array[indices] for array in self[1:]))

    def extended(self, other: "Pool") -> "Pool":
        arrays = (np.concatenate(pair) for pair in zip(self[1:], other[1:], strict=True))
        return Pool(self.trees.extended(other.trees), *arrays)


def _forest(arrays: Mapping[str, np.ndarray], prefix: str = "") -> Forest:
    return Forest(arrays[f"{prefix}nodes"], arrays[f"{prefix}starts"])


def _copies(state: State) -> Pool:
    count, scores = len(state.errors), state.arrays["scores"]
    return Pool(_forest(state.arrays), scores, np.full(count, origins.COPY), np.arange(count))


class GESR(Method[GESRSettings]):
    """Beside the population, a state holds the library, the epoch, and an archive.

    The archive is the front of the epochs that have ended.
    """

    label = "GESR"
    presets = PRESETS
    origins = origins.ORIGINS

    _built: Variation | None = None

    def start(self, settings: GESRSettings) -> State:
        variation, epoch = self._variation(settings), Epoch()
        variation.preload(settings)
        pool = self._fresh(variation.new_trees(settings, 0), origins.RANDOM_START, epoch, settings)
        seeds = forest_of([tree for tree in self.seeds if len(tree) <= settings.max_size])
        if len(seeds.nodes):
            guesses = self._fresh(seeds, origins.GUESS, epoch, settings)
            pool = guesses.extended(pool).take(np.arange(settings.population_size))
        library, archive = variation.new_library(settings, 0), variation.core.take(np.arange(2))
        return self._state(pool, library, archive, epoch, settings, len(pool.scores), ())

    def step(self, state: State, settings: GESRSettings, generation: int) -> State:
        variation, epoch = self._variation(settings), Epoch.of(state.arrays["epoch"])
        if epoch.has_stalled(settings):
            return self._restart(state, settings, generation)
        before, library = _copies(state), _forest(state.arrays, "library_")
        operators, plan = variation.operators(state, settings, generation), epoch.plan(settings)
        brood = variation.children(
            before.trees, before.scores, operators, library, settings, generation, plan
        )
        trees = pack(brood.children, brood.sizes)
        scores = variation.judge.scores(trees, plan.weighting)
        children = Pool(trees, scores, operators, np.arange(state.members))
        pool = self._select(children, before, settings, generation)
        marks: tuple[str, ...] = ("constant fitting",) if is_fitting(settings, generation) else ()
        if generation % settings.library_interval == 0 and settings.library_donations:
            library = self._updated_library(library, pool, settings, generation)
            marks += ("library update",)
        archive = _forest(state.arrays, "archive_")
        epoch = epoch.after(pool.scores, variation.judge.floors[plan.weighting])
        evaluations = int(np.count_nonzero(operators != origins.COPY))
        return self._state(pool, library, archive, epoch, settings, evaluations, marks)

    def formula(self, state: State, index: int) -> Formula:
        return to_formula(_forest(state.arrays).tree(index), self.training.feature_names)

    def semantics(self, state: State, columns: Matrix) -> Matrix:
        trees = _forest(state.arrays)
        return semantics_of(trees._replace(starts=trees.starts[: state.members + 1]), columns)

    def check(self, state: State, settings: GESRSettings) -> None:
        variables, count = len(self.training.feature_names), len(state.errors)
        require(state.members == settings.population_size <= count, "it has too few trees")
        checked_forest(state.arrays, variables, count=count, max_size=settings.max_size)
        checked_forest(state.arrays, variables, prefix="archive_", max_size=settings.max_size)
        library = checked_forest(state.arrays, variables, prefix="library_", max_size=1000)
        core = len(self._variation(settings).core.starts) if settings.library_core else 2
        require(len(library.starts) >= core, "the library is too small")
        scores = checked_array(state.arrays, "scores", np.float64, count, len(COLUMNS))
        require(within(scores[:, COMPLEXITY], 1, 10 * settings.max_size), "a score is wrong")
        epoch = checked_array(state.arrays, "epoch", np.float64, len(Epoch._fields))
        is_sound = within(epoch[[0, 1, 2, 4]], 0, 1e12) and (
            epoch[5] == np.inf or 0 < epoch[5] < 1e9
        )
        require(is_sound, "the epoch is wrong")

    def node_choice(
        self, state: State, settings: GESRSettings, generation: int, index: int
    ) -> NodeChoice:
        variation, epoch = self._variation(settings), Epoch.of(state.arrays["epoch"])
        rows = variation.sample(settings, generation, epoch.plan(settings))
        tree = _forest(state.arrays).tree(index)
        stream = open_stream(self.seed, generation, index, streams.NODE_CHOICE)
        node, chances, drawn = choose_node(
            tree, backpropagate(tree, rows), rows, guidance_of(settings), stream
        )
        operator = variation.operators(state, settings, generation)[index]
        if epoch.has_stalled(settings):
            operator = origins.RANDOM_START
        elif is_fitting(settings, generation):
            operator = origins.CONSTANT_FIT
        formula, name = self.formula(state, index), origins.ORIGINS[operator]
        return NodeChoice(
            formula, chances, tuple(drawn.tolist()), node, name, operator in origins.GUIDED
        )

    def _variation(self, settings: GESRSettings) -> Variation:
        if self._built is None:
            self._built = Variation(self.training, settings, self.seed, self.threads)
        return self._built

    def _fresh(self, trees: Forest, origin: int, epoch: Epoch, settings: GESRSettings) -> Pool:
        scores = self._variation(settings).judge.scores(trees, epoch.plan(settings).weighting)
        return Pool(trees, scores, np.full(len(scores), origin), np.full(len(scores), -1))

    def _updated_library(
        self, library: Forest, pool: Pool, settings: GESRSettings, generation: int
    ) -> Forest:
        best = np.unique(pool.scores[:, LOSS], return_index=True)[1][: settings.library_donors]
        stream = open_stream(self.seed, generation, 0, streams.LIBRARY)
        reserved = len(self._variation(settings).core.starts) - 1 if settings.library_core else 1
        count, capacity = settings.library_donations, settings.library_size
        return with_donations(library, pool.trees.take(best), count, capacity, reserved, stream)

    def _select(
        self, children: Pool, before: Pool, settings: GESRSettings, generation: int
    ) -> Pool:
        count, pool = len(children.scores), children.extended(before)
        losses, sizes = pool.scores[:, LOSS].copy(), np.diff(pool.trees.starts)
        stream = open_stream(self.seed, generation, 0, streams.SELECTION)
        if settings.selection == "pareto" and losses.min() < np.inf:
            costs = self._variation(settings).judge.costs(pool.scores)
            # Among equals the elder stays, so that an origin always names a real change.
            losses[:count] *= 1 + 1e-9
            kept, others = by_pareto_front(
                losses, pool.scores[:, COMPLEXITY], costs, count, settings.tournament_size, stream
            )
        else:
            # A rejected child is its parent. Twins are fitted once, and share the result.
            accepted, sources = losses[:count] < np.inf, np.arange(count)
            if is_fitting(settings, generation):
                accepted &= losses[:count] < losses[count : 2 * count]
                sources = first_twins(before.scores[:count, ERROR], sizes[count : 2 * count])
            entrants = np.where(accepted[sources], sources, count + np.arange(count))
            kept = by_tournament(losses, sizes, entrants, settings.tournament_size, stream)
            others = pareto_front(losses[:count], sizes[:count])
        return pool.take(np.concatenate([kept, np.setdiff1d(others, kept)]))

    def _restart(self, state: State, settings: GESRSettings, generation: int) -> State:
        variation, ended = self._variation(settings), Epoch.of(state.arrays["epoch"])
        trees = _forest(state.arrays, "archive_").extended(_forest(state.arrays))
        plain = variation.judge.has_even_noise(variation.judge.scores(trees, 0))
        epoch = ended.following(plain)
        known = self._fresh(trees, origins.COPY, epoch, settings)
        complexities = known.scores[:, COMPLEXITY]
        fronts = (
            pareto_front(each, complexities)
            for each in (variation.judge.misfits(known.scores), known.scores[:, ERROR])
        )
        archive = known.take(np.union1d(*fronts))
        pool = self._fresh(
            variation.new_trees(settings, generation), origins.RANDOM_START, epoch, settings
        )
        if epoch.plan(settings).resumes and settings.selection == "pareto":
            pool = self._select(pool, archive, settings, generation)
        elif epoch.plan(settings).resumes:
            pool = pool.extended(archive)
        library = variation.new_library(settings, generation)
        return self._state(
            pool, library, archive.trees, epoch, settings, settings.population_size, ("restart",)
        )

    def _state(
        self,
        pool: Pool,
        library: Forest,
        archive: Forest,
        epoch: Epoch,
        settings: GESRSettings,
        evaluations: int,
        marks: tuple[str, ...],
    ) -> State:
        judge = self._variation(settings).judge
        exact = pool.scores[judge.is_exact(pool.scores), COMPLEXITY]
        epoch = epoch.with_exact(exact.min(initial=np.inf))
        arrays = {"scores": pool.scores, "epoch": np.array(epoch, np.float64)}
        for prefix, forest in (("", pool.trees), ("library_", library), ("archive_", archive)):
            arrays |= {f"{prefix}nodes": forest.nodes, f"{prefix}starts": forest.starts}
        is_final = epoch.wait <= 0 if settings.polish else epoch.exact < np.inf
        return State(
            arrays=arrays,
            errors=pool.scores[:, ERROR].copy(),
            costs=judge.costs(pool.scores),
            sizes=np.diff(pool.trees.starts),
            origins=pool.origins,
            parents=pool.parents,
            members=settings.population_size,
            evaluations=evaluations,
            marks=marks,
            exact=bool(is_final),
        )
