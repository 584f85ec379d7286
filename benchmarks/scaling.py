"""Time and peak memory of reading, fitting and scoring a table, from 1e3 to 1e6 rows.

    python benchmarks/scaling.py

Also how closely each method keeps to max_time on 200,000 rows. Each size runs in a fresh process,
with the kernels loaded first. Exits with 1 if a target is missed. Needs Linux or macOS.
"""

import itertools
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import gesr_lab as gl

SIZES, COLUMNS, GENERATIONS = (1_000, 10_000, 100_000, 1_000_000), 10, 10
METHODS = ("gesr", "tgp", "lgp", "cgp", "lr")
MOST_MEGABYTES, TIMING_NOISE = 2000, 1.25
LIMITED_ROWS, MAX_TIME, MOST_OVERRUN = 200_000, 2.0, 1.0


def problem(rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.uniform(1, 3, (rows, COLUMNS))
    return X, X[:, 0] * np.sin(X[:, 1]) + X[:, 2] / X[:, 3] + random.normal(0, 0.1, rows)


def write_table(path, rows):
    with path.open("w") as file:
        print(*(f"x{i + 1}" for i in range(COLUMNS)), "y", sep=",", file=file)
        for start in range(0, rows, 10_000):
            block = np.column_stack(problem(min(10_000, rows - start), start))
            np.savetxt(file, block, "%.8g", ",")


def fit_and_score(data, method, **limits):
    run = gl.Run(data, method, **limits)
    for _ in run:
        pass
    return run.front


def load_kernels():
    for method in METHODS:
        fit_and_score(gl.Dataset(*problem(100)), method, generations=1)


def measure_size(path):
    load_kernels()
    started = time.perf_counter()
    data = gl.read_table(path, "y")
    seconds = [time.perf_counter() - started]
    for method in METHODS:
        started = time.perf_counter()
        fit_and_score(data, method, generations=GENERATIONS)
        seconds.append(time.perf_counter() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / 1e6 * (1 if sys.platform == "darwin" else 1024)


def measure_limits():
    load_kernels()
    data, results = gl.Dataset(*problem(LIMITED_ROWS)), []
    for method in METHODS:
        started = time.perf_counter()
        front = fit_and_score(data, method, max_time=MAX_TIME)
        results.append((time.perf_counter() - started, front["test_r2"][front["chosen"]].item()))
    return results


def in_fresh_process(function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def main():
    in_fresh_process(load_kernels)  # so that no measured process pays for compiling
    results, misses = {}, []
    print(f"{'rows':>10}", *(f"{each + ' s':>8}" for each in ("read", *METHODS)), " peak MB")
    with tempfile.TemporaryDirectory() as folder:
        for rows in SIZES:
            write_table(path := Path(folder, "table.csv"), rows)
            seconds, peak = results[rows] = in_fresh_process(measure_size, path)
            print(f"{rows:10,}", *(f"{each:8.2f}" for each in seconds), f"{peak:8.0f}", flush=True)
    for small, large in itertools.pairwise(SIZES):
        (before, low), (after, high) = results[small], results[large]
        for place, method in enumerate(METHODS, start=1):
            growth = (after[0] + after[place]) / (before[0] + before[place])
            if growth > TIMING_NOISE * large / small:
                misses.append(f"{method} takes {growth:.1f} times as long at {large:,} rows")
        if high / low > large / small or high > MOST_MEGABYTES:
            misses.append(f"{high:.0f} MB at {large:,} rows")
    print(
        f"\nmax_time={MAX_TIME:g} on {LIMITED_ROWS:,} rows, with the front scored on all of them:"
    )
    for method, (seconds, r2) in zip(METHODS, in_fresh_process(measure_limits), strict=True):
        print(f"{method:>10} {seconds:6.2f} s, held-out R² {r2:.3f}")
        if seconds > MAX_TIME + MOST_OVERRUN:
            misses.append(f"{method} took {seconds:.2f} s")
    print("\nMissed: " + "; ".join(misses) if misses else "\nAll targets met.")
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
