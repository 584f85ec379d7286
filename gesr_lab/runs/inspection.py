"""Turns a wish, such as "the best formula" or "a power law", into an individual and a mutation."""

from numbers import Integral
from typing import NamedTuple

from gesr_lab.runs.lineage import Lineage, Place
from gesr_lab.runs.mutations import (
    Mutation,
    NoMutation,
    example_of,
    generations_near,
    mutation_that_made,
    next_mutation,
)


class Inspection(NamedTuple):
    """The mutation that made an individual or, if `forward`, the next one that it undergoes.

    `note` says why there is no mutation, or why it is not quite the one asked for.
    """

    place: Place
    forward: bool
    mutation: Mutation | None
    note: str = ""


def inspect_place(lineage: Lineage, place: Place, forward: bool = False) -> Inspection:
    """An individual that no mutation made is followed forwards instead."""
    found = (next_mutation if forward else mutation_that_made)(lineage, place)
    if isinstance(found, Mutation):
        is_copy = not forward and found.generation < place.generation
        note = f"It is an unchanged copy of a child made in generation {found.generation}."
        return Inspection(place, forward, found, note * is_copy)
    if not forward and not isinstance(following := next_mutation(lineage, place), NoMutation):
        return Inspection(
            place, True, following, f"{found.reason} Here is what happens to it next."
        )
    return Inspection(place, forward, None, found.reason)


def inspect_example(lineage: Lineage, operator: str, generations: list[int]) -> Inspection:
    mutation = example_of(lineage, operator, generations)
    if mutation.places and not mutation.ahead:
        return Inspection(Place(mutation.generation, mutation.places[0]), False, mutation)
    return Inspection(Place(mutation.generation - 1, mutation.replay.parent), True, mutation)


def checked_place(lineage: Lineage, generation: int, individual: int) -> Place:
    generation = lineage.run._checked_generation(generation)
    last = len(lineage.state(generation).errors) - 1
    is_whole = isinstance(individual, Integral) and not isinstance(individual, bool)
    if not (is_whole and 0 <= individual <= last):
        raise ValueError(f"individual must be from 0 to {last}, not {individual!r}.")
    return Place(generation, int(individual))


def inspect(
    lineage: Lineage,
    generation: int | None,
    individual: int | None,
    operator: str | None,
    forward: bool,
) -> Inspection:
    """With no generation this is about the run's best formula, and otherwise that generation's."""
    run = lineage.run
    at = run._checked_generation(run.generation if generation is None else generation)
    if operator is not None:
        if individual is not None or forward:
            raise ValueError("operator finds its own example, so give no individual or forward.")
        generations = generations_near(lineage, at) if generation is None else [at]
        return inspect_example(lineage, operator, generations)
    if individual is not None:
        return inspect_place(lineage, checked_place(lineage, at, individual), forward)
    place = lineage.best(at) if generation is None else lineage.leader(at)
    return inspect_place(lineage, place, forward)
