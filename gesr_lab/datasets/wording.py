"""Short phrases shared by the notes and errors of this layer."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any


def listing(items: Sequence[Any], limit: int = 8) -> str:
    """Join the first few items, and count the rest."""
    shown = ", ".join(str(item) for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def quoted(names: Iterable[Any], limit: int = 8) -> str:
    return listing([repr(clipped(str(name))) for name in names], limit)


def clipped(text: str, limit: int = 60) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """' Did you mean ...?' for near matches, or nothing."""
    by_folded = {name.casefold(): name for name in known}
    folded = wanted.casefold()
    near = [name for name in by_folded if folded and folded in name][:3]
    near = near or get_close_matches(folded, by_folded, n=3)
    return f" Did you mean {' or '.join(repr(by_folded[n]) for n in near)}?" if near else ""


def lines_named(lines: Sequence[int]) -> str:
    return ("line " if len(lines) == 1 else "lines ") + listing(lines, 5)


def left_out_notes(reasons: Mapping[str, str]) -> list[str]:
    """One sentence for each kind of content that kept columns out."""
    groups: dict[str, list[str]] = {}
    for name, content in reasons.items():
        groups.setdefault(content, []).append(name)
    return [
        f"Left out {counted(len(names), 'column')} with {content}: {quoted(names)}."
        for content, names in groups.items()
    ]
