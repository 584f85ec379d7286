"""Runs that were forked from one another, and so share a past."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from gesr_lab.runs.events import Event
    from gesr_lab.runs.run import Run


class Branch(NamedTuple):
    """`about` says in words where it came from."""

    name: str
    colour: str
    run: "Run"
    about: str = ""


def last_shared(events: Sequence["Event"], others: Sequence["Event"]) -> int:
    """The generation at which two branches part. Up to it, they hold the very same events."""
    return sum(one is other for one, other in zip(events, others, strict=False)) - 1


def first_difference(events: Sequence["Event"], others: Sequence["Event"]) -> int | None:
    """The first generation whose population has other errors or sizes in the two branches."""
    pairs = zip(events, others, strict=False)
    return next((a.generation for a, b in pairs if a._fingerprint != b._fingerprint), None)
