"""Prints a benchmark's tables, and writes them between their markers in the docs."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def publish(marker: str, text: str, write: bool, name: str = "benchmarks.md") -> None:
    print(text, end="\n\n")
    if write:
        page = DOCS / name
        block = re.compile(f"(<!-- {marker} -->\n).*?(?=<!-- end -->)", re.DOTALL)
        updated, count = block.subn(lambda at: f"{at[1]}{text}\n", page.read_text(encoding="utf-8"))
        if count != 1:
            raise SystemExit(f"{page} needs one '<!-- {marker} -->' block.")
        page.write_text(updated, encoding="utf-8")
