"""One mutation of a run, replayed and checked against what the run made."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gesr_lab.datasets.wording import quoted
from gesr_lab.expr.formula import Formula
from gesr_lab.expr.tree import to_formula
from gesr_lab.methods.cartesian_gp.evolver import CartesianGP
from gesr_lab.methods.gesr.evolver import GESR
from gesr_lab.methods.replay.cartesian import replay_cartesian
from gesr_lab.methods.replay.gesr import (
    acting_slot,
    operators_in_use,
    planned_operators,
    replay_gesr,
)
from gesr_lab.methods.replay.programs import replay_program
from gesr_lab.methods.replay.steps import Replay
from gesr_lab.runs.lineage import Lineage, Place
from gesr_lab.runs.past import fingerprint
from gesr_lab.runs.run import Run
from gesr_lab.search.method import State

_NOT_MUTATIONS = "random start", "copy", "your guess", "least squares"
_FRESH_MARKS = {"restart", "fresh start"}
_NEAR, _COMPARED, _LEAST_PARENT = 40, 8, 5


@dataclass(frozen=True, kw_only=True)
class Mutation:
    """What an operator did in making `generation`. Formulas are in the caller's units.

    `places` are the child's in that generation, and none if selection dropped it. It lies `ahead`
    if the run has yet to make the generation.
    """

    generation: int
    replay: Replay
    parent: Formula
    child: Formula | None
    places: tuple[int, ...]
    before: State
    after: State
    ahead: bool


@dataclass(frozen=True)
class NoMutation:
    """Why an individual has no mutation to show."""

    reason: str


def operators_of(lineage: Lineage) -> list[str]:
    """The operators that the run's settings allow, or have allowed."""
    run = lineage.run
    if not isinstance(run._search, GESR):
        unused = (*_NOT_MUTATIONS, *["constant fitting"] * (not _fits_constants(run)))
        return [name for name in run._search.origins if name not in unused]
    used = {name for settings in _all_settings(run) for name in operators_in_use(settings)}
    return [name for name in run._search.origins if name in used]


def _all_settings(run: Run) -> list[Any]:
    return [run.settings, *(e._settings for e in run.events[:] if e.changes or not e.generation)]


def _fits_constants(run: Run) -> bool:
    return any(getattr(settings, "constant_fitting", False) for settings in _all_settings(run))


def mutation_that_made(lineage: Lineage, place: Place) -> Mutation | NoMutation:
    """For a copy, this is the mutation that made the original."""
    (generation, index), _ = lineage.birth(place)
    state, search = lineage.state(generation), lineage.run._search
    origin = search.origins[state.origins[index]]
    if state.parents[index] < 0:
        when = f"when the search started afresh in generation {generation}"
        reasons = {
            "your guess": "It is one of your guesses, with its constants fitted.",
            "least squares": "Least squares solves for its coefficients in one step.",
            "copy": "It is one of the two leaves that the archive starts with.",
        }
        drawn = f"It was drawn at random {when if generation else 'for generation 0'}."
        return NoMutation(f"No mutation made this one. {reasons.get(origin, drawn)}")
    slot = int(state.parents[index]) if isinstance(search, GESR) else index
    return _replayed(lineage, generation, slot, *_repeated(lineage, generation))


def next_mutation(lineage: Lineage, place: Place) -> Mutation | NoMutation:
    """What the next generation does to an individual, whether or not the child survives."""
    search, generation, index = lineage.run._search, place.generation + 1, place.individual
    if not operators_of(lineage):
        return NoMutation("Least squares has no mutations.")
    before, settings, after = _repeated(lineage, generation)
    if _FRESH_MARKS & set(after.marks):
        return NoMutation(f"Generation {generation} starts afresh, and mutates nothing.")
    if isinstance(search, GESR) and index < before.members:
        slot = acting_slot(before, settings, generation, index)
        return _replayed(lineage, generation, slot, before, settings, after)
    is_child = (after.parents == index) & (after.origins != search.origins.index("copy"))
    if isinstance(search, GESR) or not is_child.any():
        return NoMutation(f"It is the parent of no new child in generation {generation}.")
    slot = int(min(np.flatnonzero(is_child), key=lambda child: after.costs[child]))
    return _replayed(lineage, generation, slot, before, settings, after)


def example_of(lineage: Lineage, operator: str, generations: list[int]) -> Mutation:
    """Find a good child of an operator, in the first of the generations to have one.

    If selection kept none anywhere, return the first attempt.
    """
    search, known = lineage.run._search, operators_of(lineage)
    if operator not in known:
        rule = f"must be one of {quoted(known, 20)}" if known else "has no use with least squares"
        raise ValueError(f"operator {rule}, not {operator!r}.")
    code, attempt = search.origins.index(operator), None
    for generation in filter(None, generations):
        before, settings = lineage.state(generation - 1), _settings(lineage, generation)
        is_made = generation <= lineage.run.generation
        after = lineage.state(generation) if is_made else _repeated(lineage, generation)[2]
        if len(children := np.flatnonzero((after.origins == code) & (after.parents >= 0))):
            return _clearest(lineage, generation, children)
        if attempt is None and isinstance(search, GESR) and "restart" not in after.marks:
            slots = np.flatnonzero(planned_operators(search, before, settings, generation) == code)
            attempt = (generation, int(slots[0])) if len(slots) else None
    if attempt is None:
        first, last = min(generations), max(generations)
        where = f"generation {first}" if first == last else f"generations {first} to {last}"
        raise ValueError(f"There is no {operator} in {where}.")
    return _replayed(lineage, *attempt, *_repeated(lineage, attempt[0]))


def _clearest(lineage: Lineage, generation: int, children: np.ndarray) -> Mutation:
    """Of the few children that gained most on their parents, the one with most to show."""
    before, _, after = repeated = _repeated(lineage, generation)
    parents = after.parents[children]
    with np.errstate(all="ignore"):
        left = after.errors[children] / np.minimum(before.errors[parents], 1)
    # A child of its parent's size has often lost the new part again, and gained only by refitting.
    same_size = after.sizes[children] == before.sizes[parents]
    order = np.lexsort((left, same_size, before.sizes[parents] < _LEAST_PARENT))
    slots = (parents if isinstance(lineage.run._search, GESR) else children)[order]
    best = list(dict.fromkeys(slots.tolist()))[:_COMPARED]
    replayed = (_replayed(lineage, generation, slot, *repeated) for slot in best)
    return max(replayed, key=lambda mutation: mutation.replay.interest())


def generations_near(lineage: Lineage, generation: int) -> list[int]:
    """This one, then earlier ones, then later ones as far as the one that the run makes next."""
    last = min(generation + _NEAR, lineage.run.generation + 1)
    return [*range(generation, max(generation - _NEAR, 0), -1), *range(generation + 1, last + 1)]


def _settings(lineage: Lineage, generation: int) -> Any:
    events = lineage.run.events[generation : generation + 1]
    return events[0]._settings if events else lineage.run.settings


def _repeated(lineage: Lineage, generation: int) -> tuple[State, Any, State]:
    """Return the generation before, the settings, and the generation that they make."""
    run, before = lineage.run, lineage.state(generation - 1)
    events = run.events[generation : generation + 1]
    settings = _settings(lineage, generation)
    after = run._search.step(before, settings, generation)
    if events and fingerprint(after) != events[0]._fingerprint:
        raise ValueError(
            f"Generation {generation} was made by another version or kind of processor, and this "
            "one does not repeat it, so its mutations cannot be shown."
        )
    return before, settings, after


def _replayed(
    lineage: Lineage, generation: int, slot: int, before: State, settings: Any, after: State
) -> Mutation:
    search: Any = lineage.run._search
    with np.errstate(all="ignore"):
        if isinstance(search, GESR):
            replay, child = replay_gesr(search, before, settings, generation, slot), None
            code = search.origins.index(replay.operator)
            places = np.flatnonzero((after.parents == slot) & (after.origins == code)).tolist()
            if replay.child is not None:
                formula = to_formula(replay.child, search.training.feature_names)
                child = search.training.in_caller_units(formula)[0]
        else:
            replaying = replay_cartesian if isinstance(search, CartesianGP) else replay_program
            replay = replaying(search, before, settings, generation, slot)
            child, places = lineage.formula(after, slot), [slot]
    return Mutation(
        generation=generation,
        replay=replay,
        parent=lineage.formula(before, replay.parent),
        child=child,
        places=tuple(places),
        before=before,
        after=after,
        ahead=generation > lineage.run.generation,
    )
