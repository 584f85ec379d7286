"""The paper preset over its 200 generations, beside the GESR paper's Tables 4, 5 and 10."""

import csv
from pathlib import Path
from typing import Any

from doc_tables import markdown, publish
from law_runs import Job, command_line, results_of, start
from protocol import Task, names_in, score


def solve(job: Job, task: Task) -> dict[str, Any]:
    run = start("paper", task, job.seed)
    list(run)
    return score(run.best, task)


def shown(error: float) -> str:
    return "0" if error < 1e-20 else f"{error:.1e}"


def main() -> None:
    parser = command_line(__doc__, seed=7)
    parser.add_argument("--runs", type=int, default=3, help="seeds for each problem")
    options = parser.parse_args()
    with Path(__file__).with_name("paper_errors.csv").open(encoding="utf-8") as file:
        published = {row["problem"]: float(row["median_error"]) for row in csv.DictReader(file)}
    suites = ["classic", "strogatz"] if options.data else ["classic"]
    jobs = (
        Job("paper", suite, name, options.seed + run)
        for suite in suites
        for name in names_in(suite)
        for run in range(options.runs)
    )
    path = options.results / "paper_tables.jsonl"
    results = results_of(solve, jobs, path, options.data, options.workers)
    rows = []
    for suite, runs in results.groupby("suite", sort=False):
        problems = runs.groupby("problem", sort=False)
        medians, successes = problems.error.median(), problems.accurate.sum()
        rows += [
            [name, shown(published[name]), shown(error), f"{successes[name]} of {options.runs}"]
            for name, error in medians.items()
        ]
        counts = sum(published[name] < 1e-3 for name in medians.index), (medians < 1e-3).sum()
        rows.append([f"**Accurate, of {len(medians)} {suite}**", *(f"**{n}**" for n in counts), ""])
    header = ["Problem", "Paper", '`preset="paper"`', "Accurate runs"]
    publish("paper", markdown(header, rows), options.write_docs)


if __name__ == "__main__":
    main()
