"""The default preset with one addition taken away at a time, at one processor second a problem."""

import time
from typing import Any

from doc_tables import markdown, publish
from law_runs import Job, command_line, results_of, start
from protocol import Task, names_in, score

from gesr_lab.methods.gesr.settings import PAPER

SECONDS = 1.0
WITHOUT: dict[str, dict[str, Any]] = {
    "nothing": {},
    "New term": {"term_weight": 0},
    "New shape": {"shape_weight": 0},
    "Power law": {"power_law_weight": 0},
    "Regrown sum": {"sum_weight": 0},
    "Regrown ratio": {"ratio_weight": 0},
    "Regrouping": {"regroup_share": 0},
    "Powers only": {"plain_share": 0},
    "Core factors": {"library_core": False},
    "Branch bias": {"branch_bias": 0},
    "Polishing": {"polish": False},
    "Fitted exponents": {"fit_exponents": False},
    "Pruned terms": {"prune_terms": False},
    "Simple numbers": {"simple_numbers": False},
    "Selection along the front": {"selection": "error"},
    "Description length": {"answer": "error"},
    "Relative errors": {"relative_rows": False},
    "Restarts": {"restarts": False},
    "Small samples": {"sample_rows": PAPER.sample_rows},
    "sqrt, square, power, tanh": {"operators": PAPER.operators},
}


def solve(job: Job, task: Task) -> dict[str, Any]:
    run = start("default", task, job.seed, **WITHOUT[job.solver])
    started, exact_at = time.process_time(), SECONDS
    while not run.done and time.process_time() - started < SECONDS:
        if run.step().train_error < 1e-16:
            exact_at = min(exact_at, time.process_time() - started)
    return score(run.best, task) | {"exact_at": exact_at}


def main() -> None:
    options = command_line(__doc__, seed=7).parse_args()
    problems = [(suite, name) for suite in ("srsd", "textbook") for name in names_in(suite)[::2]]
    laws = len(problems)
    problems += [("strogatz-noisy", name) for name in names_in("strogatz") if options.data]
    jobs = (Job(label, *problem, options.seed) for label in WITHOUT for problem in problems)
    path = options.results / "ablation.jsonl"
    results = results_of(solve, jobs, path, options.data, options.workers)
    rows = []
    for label, runs in results.groupby("solver", sort=False):
        noisy, clean = (runs[(runs.suite == "strogatz-noisy") == flag] for flag in (True, False))
        found = clean[clean.recovered]
        rows.append(
            [
                label,
                ", ".join(f"`{name}`" for name in WITHOUT[label]),
                len(found),
                f"{clean.exact_at.mean():.2f}",
                f"{noisy.accurate.sum()} / {noisy.nodes.median():g}" if len(noisy) else "",
            ]
        )
    header = ["Without", "Setting", f"Recovered of {laws}", "Seconds", "Noisy: accurate / nodes"]
    publish("ablation", markdown(header, rows), options.write_docs)


if __name__ == "__main__":
    main()
