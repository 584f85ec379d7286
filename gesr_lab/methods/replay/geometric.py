"""Reads the paper's geometric mutation off its calls: the ranking, the pair and the filters."""

from typing import NamedTuple

import numpy as np

from gesr_lab.expr.operators import ADD
from gesr_lab.expr.tree import join
from gesr_lab.methods.gesr.geometry import reward
from gesr_lab.methods.gesr.mutation import weighted_entry
from gesr_lab.methods.replay.steps import Candidate, Check, Filters, Pair, Ranking
from gesr_lab.methods.replay.watching import Call

_LISTED = 8


class _Trial(NamedTuple):
    """A replacement that was weighed. `a` and `b` are places among the candidates."""

    a: int
    b: int
    first: int
    second: int
    k: float
    weights: tuple[float, float]
    functions: int
    loss: float
    variance: float
    reward: float


def _trial(misfit: Call) -> _Trial:
    at, (loss, variance) = misfit.scope, misfit.result
    functions = int(at.count + (at.second >= 0))
    weights = misfit.given.first_weight, misfit.given.second_weight
    return _Trial(at.a, at.b, at.first, at.second, at.k, weights, functions, loss, variance, 0.0)


def geometric_steps(mutation: Call) -> list[object]:
    search, library = mutation.first("best_combination"), mutation.given.library
    problem, geometry, best = search.given.problem, search.given.geometry, search.result
    ranked, lowest = search.first("rank_candidates").left, search.first("lowest")
    usable = problem.usable > 0
    target = np.where(usable, problem.target, np.nan)
    spread = np.var(target[usable]) * usable.sum() if usable.any() else np.nan

    def candidate(place: int) -> Candidate:
        entry, share = ranked.candidates[place], 1 - ranked.scores[place] / spread
        tree, values = library.trees.tree(entry), library.semantics[entry]
        return Candidate(tree, ranked.scales[place], share, values)

    # An entry can be drawn twice.
    order = {ranked.candidates[place]: place for place in lowest.left.out[: lowest.result]}
    listed = tuple(map(candidate, list(order.values())[:_LISTED]))
    steps: list[object] = [Ranking(listed, target, len(ranked.candidates) - 1, len(library.sizes))]

    own, *tried = search.all("misfit")
    old_loss, old_variance = own.result if np.isfinite(own.result[0]) else (np.inf, np.inf)
    unit = search.first("weighted_distance").result + 1e-300
    trials = [
        trial._replace(reward=reward(trial.loss / unit, trial.functions, geometry.discount))
        for trial in map(_trial, tried)
        if np.isfinite(trial.loss)
    ]
    allowed, won = 1 + geometry.slack, best.first >= 0
    losses, variances = np.reshape([(each.loss, each.variance) for each in trials], (-1, 2)).T
    passed = (losses <= allowed * old_loss) & (variances <= allowed * old_variance)

    def standing(place: int) -> tuple[bool, bool, float]:
        trial = trials[place]
        return (trial.first, trial.second) == best[:2], bool(passed[place]), trial.reward

    places = sorted(range(len(trials)), key=standing, reverse=True)
    if pairs := [trials[place] for place in places if trials[place].second >= 0]:
        pair = pairs[0]
        ends, is_winner = (candidate(pair.a), candidate(pair.b)), pair[2:4] == best[:2]
        steps.append(Pair(*ends, pair.k, pair.loss, old_loss, target, problem.weights, is_winner))

    shown, graft, functions = places[0] if places else None, None, 0
    checks: tuple[Check, ...] = ()
    if shown is not None:
        trial, to_beat = trials[shown], search.first("reward").result
        graft, functions = weighted_entry(library, trial.first, trial.weights[0]), trial.functions
        if trial.second >= 0:
            graft = join(ADD, graft, weighted_entry(library, trial.second, trial.weights[1]))
        most_loss, most_variance = allowed * old_loss, allowed * old_variance
        rows = usable.sum()
        checks = (
            Check("loss", trial.loss, most_loss, trial.loss <= most_loss),
            Check(
                "variance",
                trial.variance / rows,
                most_variance / rows,
                trial.variance <= most_variance,
            ),
            Check("reward", trial.reward, to_beat, trial.reward > to_beat),
        )
    ratios = losses / old_loss, variances / old_variance
    discount = geometry.discount
    return [
        *steps,
        Filters(*ratios, passed, allowed, shown, graft, functions, discount, checks, won),
    ]
