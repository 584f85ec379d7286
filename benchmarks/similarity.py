"""The held-out table of docs/similarity.md: five methods on five sets of rated pairs.

python benchmarks/similarity.py FOLDER [--write], where FOLDER holds mc30.csv, rg65.csv,
geresid.csv, mayosrs.csv and umnsrs-sim.csv, each with two texts and a rating in a row.
"""

import argparse
import os
import platform
import time
from pathlib import Path

import numpy as np

import gesr_lab as gl

SETS = {
    "mc30": "MC-30",
    "rg65": "RG-65",
    "geresid": "GeReSiD",
    "mayosrs": "MayoSRS",
    "umnsrs-sim": "UMNSRS",
}
PAGE = Path(__file__).resolve().parents[1] / "docs" / "similarity.md"
START, END = "<!-- held-out table: start -->", "<!-- held-out table: end -->"


def label(method):
    return method.capitalize() if " " in method else method.upper()


def rows_of(title, pairs, table):
    first = f"**{title}**, {len(pairs)} pairs"
    for method, row in table.iterrows():
        p = "" if method == "lr" else f"{row.p_vs_lr:.2g}"
        yield (
            f"| {first} | {label(method)} | {row.r:.3f} ({row.r_low:.2f} to {row.r_high:.2f}) "
            f"| {row.rho:.3f} | {row.r2:.3f} | {p} | {row['size']:g} |"
        )
        first = ""
    cosine = pairs.table.cosine
    r, rho = (cosine.corr(pairs.table.rating, method=kind) for kind in ("pearson", "spearman"))
    yield f"| | Cosine, not fitted | {r:.3f} | {rho:.3f} | | | 1 |"


def summary(tables):
    evolved = [
        (f"{label(method)} on {title}", row, table)
        for title, table in tables.items()
        for method, row in table.drop(["lr", "best signal"]).iterrows()
    ]
    behind = [
        f"{name} ({row.r - table.r['lr']:+.3f})"
        for name, row, table in evolved
        if row.r < table.r["lr"]
    ]
    significant = [
        f"{name} ({'better' if row.r2 > table.r2['lr'] else 'worse'})"
        for name, row, table in evolved
        if row.p_vs_lr < 0.05
    ]
    gains = [row.r - table.r["best signal"] for _, row, table in evolved]
    return [
        f"- Evolved formulas have an r at least as high as LR's in {len(evolved) - len(behind)} of "
        f"{len(evolved)} cases. Below it: {', '.join(behind) or 'none'}.",
        f"- Different from LR at p < 0.05: {', '.join(significant) or 'none'}.",
        f"- Their r minus the best single signal's runs from {min(gains):+.3f} to "
        f"{max(gains):+.3f}, with a median of {np.median(gains):+z.3f}.",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the table in the docs")
    arguments = parser.parse_args()

    lines = ["| Set | Method | r (95% interval) | ρ | R² | p against LR | Size |", "|---" * 7 + "|"]
    print(*lines, sep="\n")
    tables = {}
    for name, title in SETS.items():
        pairs = gl.similarity.RatedPairs(arguments.folder / f"{name}.csv")
        tables[title] = gl.similarity.compare(pairs)
        rows = list(rows_of(title, pairs, tables[title]))
        print(*rows, sep="\n", flush=True)
        lines += rows
    machine = f"{os.cpu_count()}-core {platform.machine()} {platform.system()} machine"
    closing = [
        "",
        *summary(tables),
        "",
        f"It took {time.process_time():.0f} CPU seconds on a {machine}.",
    ]
    print(*closing, sep="\n")

    if arguments.write:
        before, rest = PAGE.read_text(encoding="utf-8").split(START)
        page = [before + START, "", *lines, *closing, "", END + rest.split(END)[1]]
        PAGE.write_text("\n".join(page), encoding="utf-8")


if __name__ == "__main__":
    main()
