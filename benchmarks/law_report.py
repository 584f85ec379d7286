"""The law benchmark's tables and plot."""

from pathlib import Path

import numpy as np
import pandas as pd
from doc_tables import markdown
from law_runs import SECONDS
from matplotlib.figure import Figure

LABELS = {"default": "GESR", "operon": "Operon", "paper": "GESR, paper preset"}
COLOURS = {"default": "#0072b2", "operon": "#d55e00", "paper": "#8a8a8a"}
SUITES = {
    "srsd": "SRSD with dummies",
    "classic": "Classic",
    "strogatz": "Strogatz",
    "strogatz-noisy": "Strogatz, noise 0.01",
    "textbook": "Textbook, tuned on",
    "unseen": "Textbook, unseen",
}


def _by_suite(laws: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    present = set(laws.suite)
    return [(title, laws[laws.suite == key]) for key, title in SUITES.items() if key in present]


def suite_table(laws: pd.DataFrame) -> str:
    solvers, rows = laws.solver.unique(), []
    for title, runs in _by_suite(laws):
        each = [runs[runs.solver == solver] for solver in solvers]
        cells = [f"{r.accurate.sum()} / {r.recovered.sum()} / {r.nodes.median():g}" for r in each]
        rows.append([title, runs.problem.nunique(), *cells])
        if title == SUITES["srsd"]:
            early = [
                "" if solver == "operon" else str(int(r.recovered_in_1s.sum()))
                for solver, r in zip(solvers, each, strict=True)
            ]
            rows.append(["The same, recovered at 1 s", runs.problem.nunique(), *early])
    return markdown(["Suite", "Problems", *(LABELS[solver] for solver in solvers)], rows)


def measured_table(measured: pd.DataFrame) -> str:
    solvers = measured.solver.unique()
    medians = measured.groupby(["problem", "solver"])[["error", "nodes"]].median()

    def cell(problem: str, solver: str) -> str:
        error, nodes = medians.loc[problem, solver]
        return f"{1 - error:.4f} / {nodes:g}"

    rows = [[name, *(cell(name, each) for each in solvers)] for name in measured.problem.unique()]
    sizes = medians.nodes.groupby("solver").median()
    rows.append(["Median nodes", *(f"{sizes[solver]:g}" for solver in solvers)])
    return markdown(["Table", *(LABELS[solver] for solver in solvers)], rows)


def failures(laws: pd.DataFrame) -> str:
    rows = []
    for title, runs in _by_suite(laws):
        # Noise leaves constants too loose to count as recovered.
        near = runs[runs.accurate & ~runs.recovered & (runs.suite != "strogatz-noisy")]
        names = [", ".join(group.problem) or "none" for group in (runs[~runs.accurate], near)]
        rows.append([title, *names] if title != SUITES["strogatz-noisy"] else [title, names[0], ""])
    return markdown(["Suite", "Not accurate", "Accurate, but not recovered"], rows)


def plot(laws: pd.DataFrame, path: Path) -> None:
    laws = laws[laws.suite != "strogatz-noisy"]
    if laws.empty:
        return
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    bars, curve = figure.subplots(1, 2, width_ratios=(3, 2))
    solvers, suites = laws.solver.unique(), _by_suite(laws)
    for place, solver in enumerate(solvers):
        shares = [100 * runs[runs.solver == solver].recovered.mean() for _, runs in suites]
        height, style = 0.8 / len(solvers), {"color": COLOURS[solver], "label": LABELS[solver]}
        drawn = bars.barh(np.arange(len(suites)) + place * height, shares, height, **style)
        bars.bar_label(drawn, fmt="%.0f", padding=2, fontsize=8)
        runs = laws[laws.solver == solver]
        if solver == "operon":
            curve.plot(SECONDS, 100 * runs.recovered.mean(), "o", clip_on=False, **style)
        else:
            times = np.sort(runs[runs.recovered].found_at)
            counts = np.append(np.arange(1, len(times) + 1), len(times))
            curve.step(np.append(times, SECONDS), 100 * counts / len(runs), where="post", **style)
    middle = 0.4 - 0.4 / len(solvers)
    bars.set_yticks(np.arange(len(suites)) + middle, [title for title, _ in suites])
    bars.set(xlim=(0, 106), xlabel=f"Laws recovered in {SECONDS} s (%)")
    bars.invert_yaxis()
    curve.set(xscale="log", xlim=(0.01, SECONDS), ylim=(0, 100), ylabel="All laws recovered (%)")
    curve.set_xlabel("Seconds until the final formula appeared")
    for axes in (bars, curve):
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*bars.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.savefig(path, dpi=130)
