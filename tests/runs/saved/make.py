"""Saves a small run of each method, and records what a later version must still find in it.

    python tests/runs/saved/make.py FOLDER

The folder of a released format is never written again: a new format gets a new folder.
"""

import json
import sys
from pathlib import Path

import numpy as np

import gesr_lab as gl

SEARCHES = {
    "gesr": {"population_size": 20, "library_size": 100},
    "gesr-paper": {"preset": "paper", "population_size": 20, "library_size": 100},
    "tgp": {"method": "tgp", "population_size": 20},
    "lgp": {"method": "lgp", "population_size": 20},
    "cgp": {"method": "cgp", "rounds": 20},
    "lr": {"method": "lr"},
}


def table():
    """Its units make the search rescale a column and the target."""
    random = np.random.RandomState(0)
    X = random.uniform(1, 3, (40, 2))
    y = 1e6 * (X[:, 0] / (1 + X[:, 0]) + np.sin(2 * X[:, 1]) + random.normal(0, 0.02, 40))
    return gl.Dataset(X * [1, 1e-9], y, feature_names=["dose", "T (°C)"], name="fixture")


def observed(run):
    """What a run shows, as plain data."""
    rows, events = run.data.X[:3], run.events
    populations = [run.population(event.generation) for event in events]
    numbers = {
        "best": [event.best.predict(rows) for event in events],
        "individual": [each.formula(each.best_index).predict(rows) for each in populations],
        "errors": [each.errors[:3] for each in populations],
        "history": run.history[["seconds", "train_r2", "test_r2", "median_train_r2"]],
        "front": run.front[["train_r2", "test_r2"]],
        "guesses": run.guesses[["train_r2", "test_r2"]],
    }
    exact = {
        "generations": [each.generation for each in populations],
        "origins": [each.origins[:3] for each in populations],
        "changes": [dict(event.changes) for event in events],
        "improved_by": [event.improved_by for event in events],
        "evaluations": [event.evaluations for event in events],
        "sizes": run.front["size"].tolist(),
        "constants": run.guesses["constants"].tolist(),
        "test_rows": run.test_rows.tolist(),
        "feature_names": list(run.data.feature_names),
    }
    return {"numbers": {k: np.ravel(v).tolist() for k, v in numbers.items()}, "exact": exact}


def main(folder):
    folder.mkdir(exist_ok=True)
    for name, options in SEARCHES.items():
        weights = np.linspace(1, 2, 40)
        run = gl.Run(table(), sample_weight=weights, guesses=["a*dose/(b+dose)"], **options)
        for generation in range(5):
            if generation == 3:
                run.update(max_time=60.0)
            run.step()
        run.save(folder / f"{name}.gesr")
        (folder / f"{name}.json").write_text(json.dumps(observed(run)) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
