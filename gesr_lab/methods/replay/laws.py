"""Reads the law-finding operators off their calls: new terms and shapes, and regrown branches."""

from collections.abc import Iterator

import numpy as np

from gesr_lab.expr.operators import CONSTANT, DIV
from gesr_lab.expr.tree import Tree, join, leaf, subtree
from gesr_lab.kernels.arrays import Matrix, Vector
from gesr_lab.kernels.projection import rank_columns
from gesr_lab.methods.gesr.products import merit, values_of
from gesr_lab.methods.gesr.shapes import family_member
from gesr_lab.methods.replay.steps import (
    Addend,
    Factor,
    Leftover,
    Option,
    Regrowth,
    Scan,
    TermSearch,
)
from gesr_lab.methods.replay.watching import Call

_LISTED = 8


def term_steps(adding: Call) -> list[object]:
    """Return what refitting leaves of the residual, and the search for a term to explain it."""
    search, tangent = adding.first("next_term", "_next_shape"), adding.first("_outside_tangent")
    roots, probes = tangent.given.roots, search.given.probes
    residual = tangent.first("weighted_residual").left.out
    left = adding.first("probes_of").given.projection.residual
    leftover = Leftover(
        tangent.given.tree,
        search.scope.node,
        residual / roots,
        left / roots,
        float(left @ left / (residual @ residual)),
        len(probes) - 1,
        hasattr(search.scope, "stand_in"),
        bool(search.scope.relative),
    )
    units = np.linalg.norm(left) / roots
    rounds: list[Scan | Factor] = list(_scans(search, units))
    for climb in search.all("climb"):
        rounds += _factors(climb, units)
    return [leftover, TermSearch(leftover.left, tuple(rounds))]


def _explained(column: Vector, probes: Matrix) -> Vector:
    """Return the part of the unit residual, `probes[0]`, that a column adds to the other probes."""
    fresh = column / np.abs(column).max()
    fresh = fresh - probes[1:].T @ (probes[1:] @ fresh)
    length = fresh @ fresh
    return fresh * (fresh @ probes[0]) / length if length > 1e-20 else np.zeros(len(fresh))


def _shares(ranking: Call) -> Vector:
    given = ranking.given
    return rank_columns(given.probes, given.carrier, given.table, given.candidates)


def _scans(search: Call, units: Vector) -> Iterator[Scan]:
    rankings = search.all("best_entry")
    winner = max(rankings, key=lambda ranking: ranking.result[1], default=None)
    for drawn, ranking in zip(search.all("draw_family"), rankings, strict=True):
        family, (index, rating) = drawn.result, ranking.result
        explained = _explained(search.given.carrier * family.values[index], search.given.probes)
        best, won = family_member(family, index), ranking is winner and rating > 0
        yield Scan(best, family.slopes, _shares(ranking), index, explained * units, won)


def _options(entries: Call, own: Call, climb: Call, joined: Call | None) -> tuple[Option, ...]:
    kit, parts = climb.given.kit, climb.given.parts

    def part(index: int) -> Tree:
        branch = subtree(parts.tree, parts.nodes[index // 2])
        return join(DIV, leaf(CONSTANT, 1.0), branch) if index % 2 else branch

    leader = entries if entries.result[1] >= own.result[1] else own
    rated = {}
    for ranking in (entries, own):
        for index, share in zip(ranking.given.candidates.tolist(), _shares(ranking), strict=True):
            nodes = ranking.given.nodes + (kit.sizes[index] if ranking is entries else 0)
            picked = joined is not None and ranking is leader and index == leader.result[0]
            rated[ranking is own, index] = picked, merit(share, nodes), share
    best = sorted(rated.items(), key=lambda item: item[1], reverse=True)[:_LISTED]
    return tuple(
        Option(part(index) if is_own else kit.trees.tree(index), share, picked)
        for (is_own, index), (picked, _, share) in best
    )


def _factors(climb: Call, units: Vector) -> Iterator[Factor]:
    given, term, rankings = climb.given, climb.given.start, climb.all("best_entry")
    joins = {call.scope.step: call for call in climb.all("join")}
    for entries, own in zip(rankings[::2], rankings[1::2], strict=True):
        joined = joins.get(entries.scope.step)
        after = term if joined is None else joined.result
        explained = _explained(given.carrier * values_of(after, given.columns), given.probes)
        tried = len(entries.given.candidates) + len(own.given.candidates)
        options, share = _options(entries, own, climb, joined), float(explained @ explained)
        yield Factor(term, options, tried, after, explained * units, share)
        term = after


def regrowth_step(growing: Call) -> Regrowth:
    """Return the terms of `fit_sum` or the factors of `power_law`, in the order they were added."""
    in_logs = growing.name == "power_law"
    weighted = growing.first("projection_of").given.target
    roots = growing.first("_log_problem").result[1] if in_logs else growing.given.roots
    roots = np.where(roots > 0, roots, np.nan)
    powers = iter(growing.all("_times_power"))
    terms: list[Addend] = []
    tree, whole = leaf(CONSTANT, 1.0), np.nan
    for call in growing.inside:
        if call.name == "values_of" and not in_logs:
            tree = call.given.tree
        if call.name != "extend" or not call.result:
            continue
        residual = call.left.projection.residual
        whole = whole if terms else residual @ residual + 1e-300
        term = Addend(tree, (weighted - residual) / roots, float(residual @ residual / whole))
        if in_logs and terms:
            power = next(powers)
            rounded = power.result["value"][-2] if len(power.result) > len(power.given.term) else 0
            term = term._replace(
                tree=power.given.base, exponent=power.given.exponent, rounded=rounded
            )
        terms.append(term._replace(divides=bool(getattr(call.scope, "below_line", False))))
    return Regrowth(weighted / roots, tuple(terms), in_logs)
