"""The settings for the generations still to come."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gesr_lab.search.settings import Settings, describe


def differences(before: Settings, after: Settings) -> dict[str, Any]:
    if before is after:
        return {}
    return {name: value for name, value in vars(after).items() if value != getattr(before, name)}


def check_can_follow(before: Settings, after: Settings) -> None:
    for row in describe(after):
        if row.restart and row.value != getattr(before, row.name):
            raise ValueError(f"{row.name} cannot change during a run: start a new one with it.")


class Schedule(NamedTuple):
    """Each entry is in force from its generation on. Only a fork has entries that lie ahead."""

    entries: tuple[tuple[int, Settings], ...]

    def at(self, generation: int) -> Settings:
        started = (settings for start, settings in reversed(self.entries) if start <= generation)
        return next(started, self.entries[0][1])

    def since(self, generation: int) -> "Schedule":
        ahead = (entry for entry in self.entries if entry[0] > generation)
        return Schedule(((generation, self.at(generation)), *ahead))

    def changed(self, changes: Mapping[str, Any]) -> "Schedule":
        entries = tuple((start, settings.changed(**changes)) for start, settings in self.entries)
        check_can_follow(self.entries[0][1], entries[0][1])
        return Schedule(entries)
