"""Tree, linear and Cartesian GP with default settings: on exact laws, and on noisy signals.

python benchmarks/paradigms.py DATA, where DATA holds similarity/*-validation.txt from
github.com/jorge-martinez-gil/ijseke2023.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.model_selection import KFold

import gesr_lab as gl

PARADIGMS = ("tgp", "lgp", "cgp")
ACCURATE, SECONDS = 0.999, 10.0


def seconds_to_accuracy(problem, method, seed):
    """Stop on the training R², then judge on the held-out rows. Infinite for a miss."""
    data = gl.load_problem(problem, random_state=seed)
    for event in gl.Run(data, method, random_state=seed, max_time=SECONDS):
        if event.train_r2 > 1 - (1 - ACCURATE) / 10:
            break
    return event.seconds if event.test_r2 > ACCURATE else np.inf


def print_laws(seeds):
    print("| Problem | Method | Accurate | Median, s | Slowest, s |\n|---|---|---|---|---|")
    for problem in ("nguyen-1", "nguyen-10"):
        for method in PARADIGMS:
            times = np.array([seconds_to_accuracy(problem, method, seed) for seed in range(seeds)])
            cells = f"{np.isfinite(times).sum()} of {seeds} | {np.median(times):.3f}"
            print(f"| {problem} | {method.upper()} | {cells} | {times.max():.3f} |", flush=True)


def collinear_signals(rows):
    """Five slightly noisy, differently bent views of one quantity, and a noisy rating of it."""
    random = np.random.RandomState(rows)
    hidden = random.uniform(0.1, 0.9, rows)
    X = np.column_stack([hidden**power for power in (1.0, 1.5, 1.6, 0.9, 0.6)])
    return X + random.normal(0, 0.02, X.shape), hidden + random.normal(0, 0.25, rows)


def held_out_r(X, y, method, repeats):
    """Pool the predictions of five folds, correlate them, and average over the repeats."""
    scores = []
    for seed in range(repeats):
        predictions = np.empty(len(y))
        for train, test in KFold(5, shuffle=True, random_state=seed).split(X):
            run = gl.Run(gl.Dataset(X[train], y[train]), method, random_state=seed, test_size=0)
            predictions[test] = list(run)[-1].best.predict(X[test])
        scores.append(np.corrcoef(predictions, y)[0, 1])
    return np.mean(scores)


def print_signals(tables, repeats):
    methods = ("lr", *PARADIGMS)
    print(f"| Data | Rows | {' | '.join(map(str.upper, methods))} |\n|---|---|---|---|---|---|")
    for name, X, y in tables:
        scores = " | ".join(f"{held_out_r(X, y, method, repeats):.3f}" for method in methods)
        print(f"| {name} | {len(y)} | {scores} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds similarity/")
    parser.add_argument("--seeds", type=int, default=10, help="for each law")
    parser.add_argument("--repeats", type=int, default=2, help="of five-fold cross-validation")
    arguments = parser.parse_args()
    tables = []
    for name, stem in (("MC-30", "mc"), ("GeReSiD", "geresid")):
        path = arguments.data / "similarity" / f"{stem}-validation.txt"
        if not path.is_file():
            parser.error(f"there is no file {path}")
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        tables.append((name, table[:, 1:], table[:, 0]))
    tables += [("Synthetic", *collinear_signals(rows)) for rows in (100, 500)]
    print_laws(arguments.seeds)
    print()
    print_signals(tables, arguments.repeats)


if __name__ == "__main__":
    main()
