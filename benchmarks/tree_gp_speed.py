"""Tree GP against gplearn on the same settings, one thread each.

python benchmarks/tree_gp_speed.py DATA, where DATA holds similarity/mc-training.txt from
github.com/jorge-martinez-gil/ijseke2023. Needs the `benchmark` extra.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
from gplearn.genetic import SymbolicRegressor

import gesr_lab as gl

OPERATORS = ("add", "sub", "mul", "div", "sin", "cos")
GENERATIONS, PARSIMONY = 40, 0.001


def run_gplearn(X, y, population, seed):
    model = SymbolicRegressor(
        population_size=population,
        generations=GENERATIONS,
        function_set=OPERATORS,
        metric="pearson",
        parsimony_coefficient=PARSIMONY,
        stopping_criteria=2.0,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore"):
        return model.fit(X, y)


def run_ours(X, y, population, seed):
    # gplearn counts the random start as a generation.
    model = gl.TreeGPRegressor(
        preset="paper", population_size=population, generations=GENERATIONS - 1, random_state=seed
    )
    return model.fit(X, y)


def measure(fit, X, y, population, seeds):
    """Return the median CPU seconds, and the median |r| of the answers on the training rows."""
    results = []
    for seed in range(seeds):
        started = time.process_time()
        model = fit(X, y, population, seed)
        seconds = time.process_time() - started
        results.append((seconds, abs(np.corrcoef(model.predict(X), y)[0, 1])))
    return np.median(results, axis=0)


def thousand_rows():
    random = np.random.RandomState(0)
    X = random.uniform(-3, 3, (1000, 5))
    y = X[:, 0] * X[:, 1] + 2 * np.sin(1.5 * X[:, 2]) + X[:, 3] / (1 + X[:, 4] ** 2)
    return X, y + random.normal(0, 0.3, 1000)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds similarity/")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--population", type=int, default=2000, help="on MC-30")
    parser.add_argument("--large-population", type=int, default=500, help="on 1,000 rows")
    arguments = parser.parse_args()
    path = arguments.data / "similarity" / "mc-training.txt"
    if not path.is_file():
        parser.error(f"there is no file {path}")
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    cases = [
        ("MC-30", table[:, 1:], table[:, 0], arguments.population),
        ("1,000 rows", *thousand_rows(), arguments.large_population),
    ]
    run_ours(*cases[0][1:3], 10, 0)  # Loads the kernels.
    print("| Data | Population | gplearn, s | TGP, s | Ratio | gplearn, r | TGP, r |")
    print("|---|---|---|---|---|---|---|")
    for name, X, y, population in cases:
        their_time, their_r = measure(run_gplearn, X, y, population, arguments.seeds)
        our_time, our_r = measure(run_ours, X, y, population, arguments.seeds)
        times = f"{their_time:.1f} | {our_time:.3f} | {their_time / our_time:.0f}×"
        print(f"| {name} | {population:,} | {times} | {their_r:.4f} | {our_r:.4f} |", flush=True)


if __name__ == "__main__":
    main()
