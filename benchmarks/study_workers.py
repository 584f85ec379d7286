"""How much faster a study is on two workers than on one.

    python benchmarks/study_workers.py [--seeds N]

Times the quick ablation in this process, on two local processes, and on a Dask cluster of two
worker processes. A time includes the workers' imports and storing each run, but not starting the
cluster or compiling. Exits with 1 if a table differs or a target is missed. Needs two idle cores.
"""

import argparse
import sys
import time

from dask.distributed import LocalCluster

import gesr_lab as gl

LEAST_SPEEDUP = 1.7


def timed(seeds, **where):
    study = gl.Study.ready_made("ablation", seeds=seeds)
    started = time.perf_counter()
    table = study.run(progress=False, **where)
    return time.perf_counter() - started, table.drop(columns="seconds")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=4, help="15 runs for each (default: 4)")
    seeds = parser.parse_args().seeds
    # Long enough to reach the first fitting of constants, so that every kernel is compiled.
    warm_up = gl.Study.ready_made("ablation", "tiny", problems="friedman-1", generations=21)
    warm_up.run(n_jobs=1, progress=False)

    results = {"One process": timed(seeds, n_jobs=1), "Two processes": timed(seeds, n_jobs=2)}
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        results["Two Dask workers"] = timed(seeds, cluster=cluster)

    alone, expected = results["One process"]
    misses = ["some runs failed"] if expected["error"].notna().any() else []
    print(f"| {len(expected)} runs | Seconds | Speed-up |\n|---|---|---|")
    for place, (name, (seconds, table)) in enumerate(results.items()):
        print(f"| {name} | {seconds:.1f} | {alone / seconds:.2f} |")
        if not table.equals(expected):
            misses.append(f"{name} gave another table")
        if place and alone / seconds < LEAST_SPEEDUP:
            misses.append(f"{name} are under {LEAST_SPEEDUP} times as fast")
    print(
        "\nMissed: " + "; ".join(misses) if misses else "\nAll targets met; the tables are equal."
    )
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
