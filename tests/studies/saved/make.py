"""Writes a small study in the current format, and what it showed. Run it once for each format.

python tests/studies/saved/make.py
"""

import json
from pathlib import Path
from unittest import mock

import gesr_lab as gl
from gesr_lab.studies import jobs
from gesr_lab.studies.store import VERSION


def observed(study):
    """Text that must be equal, and numbers that must be close."""
    table, records = study.table, study._records()
    text = table[["problem", "variant", "method", "seed", "fold", "tuned", "error", "key"]]
    numbers = {
        name: table[name].astype(float).tolist()
        for name in ("noise", "train_r2", "test_r2", "test_rmse", "solved", "size", "seconds")
    }
    for key, record in records.items():
        if record.formula is not None:
            numbers[f"curve {key}"] = record.curve.ravel().tolist()
            numbers[f"predictions {key}"] = record.formula.predict([[0.5], [2.0]]).tolist()
    return {"text": text.to_dict("list"), "planned": len(study), "numbers": numbers}


def main():
    def search(job, working=jobs._search):
        if (job.method, job.sample.fold) == ("lr", 1):
            raise MemoryError("a failure for the fixture")
        return working(job)

    folder = Path(__file__).with_name(f"format-{VERSION}")
    folder.mkdir()  # a released format's folder is never written again
    methods = {"tgp": {"population_size": 8, "tune": {"generations": [1, 3]}}, "lr": {}}
    split = {"seeds": 1, "folds": 2, "inner_folds": 2, "rows": 20}
    study = gl.Study("nguyen-1", methods, grid={"noise": [0.01]}, folder=folder, **split)
    with mock.patch.object(jobs, "_search", search):
        study.run(n_jobs=1)
    folder.with_suffix(".json").write_text(json.dumps(observed(study)) + "\n")


if __name__ == "__main__":
    main()
