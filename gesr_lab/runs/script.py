"""Writes the Python that repeats a run and its forks, a generation for a generation."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, permutations
from typing import Any, NamedTuple

from gesr_lab.methods.registry import settings_for
from gesr_lab.runs.events import Event
from gesr_lab.runs.guesses import Guess, seed_trees
from gesr_lab.runs.past import fingerprint
from gesr_lab.runs.run import Run
from gesr_lab.runs.schedule import Schedule, differences
from gesr_lab.runs.script_data import call, data_lines, keywords, literal
from gesr_lab.search.settings import Settings

_MOST_TRIES = 40


class Branch(NamedTuple):
    """A run as it stood at one moment, since it may be playing on another thread."""

    name: str
    events: Sequence[Event]
    settings: Settings
    guesses: tuple[Guess, ...]

    def settings_at(self, generation: int) -> Settings:
        return self.events[generation]._settings if generation < len(self.events) else self.settings


def as_code(run: Run, *forks: Run) -> str:
    """A script that repeats `run`: its data, settings, guesses and mid-run changes.

    The script calls it `run`, and any of its `forks` that are given `fork_1`, `fork_2` and so on.
    """
    for each in (run, *forks):
        if not isinstance(each, Run):
            raise TypeError(f"Expected a Run, such as lab.run, not a {type(each).__name__}.")
    branches = [
        Branch(f"fork_{number}" if number else "run", each.events[:], each.settings, each._guesses)
        for number, each in enumerate((run, *forks))
    ]
    data = data_lines(run.data, run._experiment.weights, run.random_state)
    seeding = _seeding_guesses(run, branches[0])
    start = [_constructor(run, branches[0].settings_at(0), seeding or ())]
    if seeding is None:
        start.insert(0, "# Generation 0 could not be made again, so this search may differ.")
    schedule = Schedule(((0, branches[0].settings_at(0)),))
    blocks = [data, [*start, *_steps(branches[0], 0, schedule)]]
    blocks += [_fork(branch, branches[:number]) for number, branch in enumerate(branches) if number]
    early = {guess.text for guess in seeding or ()}
    blocks.append(
        [
            f"{branch.name}.add_guess({literal(guess.text)})"
            for branch in branches
            for guess in branch.guesses
            if guess.text not in early
        ]
    )
    blocks.append([f"print({branch.name}.best)" for branch in branches if branch.events])
    needs_numpy = any(line.startswith(("table = np.", "weights = np.")) for line in data)
    imports = ["import numpy as np", ""] * needs_numpy + ["import gesr_lab as gl"]
    return "\n\n".join("\n".join(block) for block in [imports, *blocks] if block) + "\n"


def _constructor(run: Run, settings: Settings, guesses: Sequence[Guess]) -> str:
    given: dict[str, Any] = differences(settings_for(run.method, run.preset, {}), settings)
    # Naming a limit changes other settings, which must then be named to be kept.
    while missing := differences(settings_for(run.method, run.preset, given), settings):
        given |= missing
    options: dict[str, Any] = {"preset": run.preset} if run.preset != "default" else {}
    options["random_state"] = run.random_state
    options |= {"test_size": run.test_size} if run.test_size != 0.25 else {}
    options |= {"guesses": [guess.text for guess in guesses]} if guesses else {}
    weights = ["sample_weight=weights"] * bool((run._experiment.weights != 1).any())
    return call("run = gl.Run", ["data", literal(run.method), *keywords(options | given), *weights])


def _seeding_guesses(run: Run, branch: Branch) -> tuple[Guess, ...] | None:
    """The guesses that were there before the first step, or None if no choice of them fits.

    A run does not record that, so each choice is tried against its generation 0.
    """
    guesses = branch.guesses
    if not guesses or not branch.events:
        return guesses
    counts = range(len(guesses) + 1)
    # A guess that is typed again moves to the end, so the early ones need not be in front.
    choices = chain((guesses[:n] for n in counts), *(permutations(guesses, n) for n in counts[1:]))
    first, search = branch.events[0], run._experiment.new_search(run.n_jobs)
    for choice in islice(choices, len(counts) + _MOST_TRIES):
        search.seeds = seed_trees(choice, run._experiment.training)
        if fingerprint(search.start(first._settings)) == first._fingerprint:
            return choice
    return None


def _steps(branch: Branch, first: int, schedule: Schedule) -> Iterator[str]:
    """From generation `first` on, for a run that would follow `schedule` if left alone."""
    made, end = first - 1, len(branch.events)
    for generation in range(first, end + 1):
        changes = differences(schedule.at(generation), branch.settings_at(generation))
        if (changes or generation == end) and made < generation - 1:
            made = generation - 1
            yield f"while {branch.name}.generation < {made}:\n    {branch.name}.step()"
        if changes:
            schedule = schedule.since(generation).changed(changes)
            yield call(f"{branch.name}.update", keywords(changes))


def _fork(branch: Branch, earlier: Sequence[Branch]) -> list[str]:
    def shared(other: Branch) -> int:
        return sum(a is b for a, b in zip(branch.events, other.events, strict=False))

    parent = max(earlier, key=shared)
    first = shared(parent)
    if not first:
        raise ValueError(
            "Each run after the first must be a fork of one before it. Write the others one by one."
        )
    # A fork repeats its parent's later changes.
    ahead = range(first, len(parent.events) + 1)
    schedule = Schedule(
        tuple(
            (generation, parent.settings_at(generation))
            for generation in ahead
            if generation == first
            or differences(parent.settings_at(generation - 1), parent.settings_at(generation))
        )
    )
    changes = differences(schedule.at(first), branch.settings_at(first))
    made = call(f"{branch.name} = {parent.name}.fork", [str(first - 1), *keywords(changes)])
    return [made, *_steps(branch, first, schedule.changed(changes))]
