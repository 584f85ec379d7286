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
from gesr_lab.methods.gesr.judging import COMPLEXITY, ERROR, LOSS
from gesr_lab.methods.gesr.library import with_donations
from gesr_lab.methods.gesr.mutation import choose_node
from gesr_lab.methods.gesr.settings import PRESETS, GESRSettings
from gesr_lab.methods.gesr.survival import by_pareto_rank, by_tournament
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
    count = len(state.errors)
    return Pool(
        _forest(state.arrays),
        state.arrays["scores"],
        np.full(count, origins.COPY),
        np.arange(count),
    )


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
        archive = variation.core.take(np.arange(2))
        return self._state(
            pool, variation.new_library(settings, 0), archive, epoch, settings, len(pool.scores), ()
        )

    def step(self, state: State, settings: GESRSettings, generation: int) -> State:
        epoch, variation, count = (
            Epoch.of(state.arrays["epoch"]),
            self._variation(settings),
            state.members,
        )
        if epoch.has_stalled(settings) and not state.exact:
            return self._restart(state, settings, generation)
        before, library = _copies(state), _forest(state.arrays, "library_")
        operators = variation.operators(
            state.errors[:count], state.sizes[:count], settings, generation
        )
        weighting = epoch.weighting(settings)
        brood = variation.children(
            before.trees, before.scores, operators, library, settings, generation, weighting
        )
        trees = pack(brood.children, brood.sizes)
        children = Pool(
            trees, variation.judge.scores(trees, weighting), operators, np.arange(count)
        )
        pool = self._select(children, before, settings, generation)
        marks: tuple[str, ...] = ("constant fitting",) if is_fitting(settings, generation) else ()
        if generation % settings.library_interval == 0 and settings.library_donations:
            best = np.unique(pool.scores[:, LOSS], return_index=True)[1][: settings.library_donors]
            stream = open_stream(self.seed, generation, 0, streams.LIBRARY)
            reserved = len(variation.core.starts) - 1 if settings.library_core else 1
            library = with_donations(
                library,
                pool.trees.take(best),
                settings.library_donations,
                settings.library_size,
                reserved,
                stream,
            )
            marks += ("library update",)
        evaluations = int(np.count_nonzero(operators != origins.COPY))
        archive = _forest(state.arrays, "archive_")
        return self._state(
            pool,
            library,
            archive,
            epoch.after(pool.scores, variation.judge.floors[weighting]),
            settings,
            evaluations,
            marks,
        )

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
        scores = checked_array(state.arrays, "scores", np.float64, count, 5)
        require(within(scores[:, COMPLEXITY], 1, 10 * settings.max_size), "a score is wrong")
        epoch = checked_array(state.arrays, "epoch", np.float64, len(Epoch._fields))
        require(within(epoch[:2], 0, 1e12), "the epoch is wrong")

    def node_choice(
        self, state: State, settings: GESRSettings, generation: int, index: int
    ) -> NodeChoice:
        variation, epoch, count = (
            self._variation(settings),
            Epoch.of(state.arrays["epoch"]),
            state.members,
        )
        rows, tree = (
            variation.sample(settings, generation, epoch.weighting(settings)),
            _forest(state.arrays).tree(index),
        )
        stream = open_stream(self.seed, generation, index, streams.NODE_CHOICE)
        node, chances, drawn = choose_node(
            tree, backpropagate(tree, rows), rows, guidance_of(settings), stream
        )
        operator = variation.operators(
            state.errors[:count], state.sizes[:count], settings, generation
        )[index]
        if epoch.has_stalled(settings) and not state.exact:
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
        scores = self._variation(settings).judge.scores(trees, epoch.weighting(settings))
        return Pool(trees, scores, np.full(len(scores), origin), np.full(len(scores), -1))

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
            kept, others = by_pareto_rank(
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
        epoch = Epoch(ended.number + 1)
        known = self._fresh(
            _forest(state.arrays, "archive_").extended(_forest(state.arrays)),
            origins.COPY,
            epoch,
            settings,
        )
        complexities = known.scores[:, COMPLEXITY]
        fronts = (
            pareto_front(each, complexities)
            for each in (variation.judge.misfits(known.scores), known.scores[:, ERROR])
        )
        archive = known.take(np.union1d(*fronts))
        pool = self._fresh(
            variation.new_trees(settings, generation), origins.RANDOM_START, epoch, settings
        )
        if epoch.resumes():
            pool = (
                self._select(pool, archive, settings, generation)
                if settings.selection == "pareto"
                else pool.extended(archive)
            )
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
        arrays = {"scores": pool.scores, "epoch": np.array(epoch, np.float64)}
        for prefix, forest in (("", pool.trees), ("library_", library), ("archive_", archive)):
            arrays |= {f"{prefix}nodes": forest.nodes, f"{prefix}starts": forest.starts}
        judge = self._variation(settings).judge
        exact = bool(judge.is_exact(pool.scores).any())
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
            exact=exact
            and (
                not settings.polish
                or epoch.has_settled(pool.scores[judge.is_exact(pool.scores), COMPLEXITY].min())
            ),
        )
