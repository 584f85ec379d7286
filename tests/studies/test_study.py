"""Planning, running and storing a study, in one process."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
import sympy
from threadpoolctl import threadpool_info, threadpool_limits

import gesr_lab as gl
from gesr_lab.studies import jobs, store

SMALL = {"generations": 2, "population_size": 20}


def noisy_line(rows=40, **names):
    random = np.random.default_rng(0)
    X = random.uniform(1, 3, (rows, 2))
    return gl.Dataset(X, 2 * X[:, 0] - X[:, 1] ** 2 + random.normal(0, 0.1, rows), **names)


def finish(study, **options):
    return study.run(n_jobs=1, progress=False, **options)


@pytest.fixture
def searches(monkeypatch):
    """The jobs that have been carried out."""
    started, search = [], jobs._search
    monkeypatch.setattr(jobs, "_search", lambda job: started.append(job) or search(job))
    return started


def test_a_row_for_each_problem_method_grid_point_and_seed():
    problems = {"law": "nguyen-1", "mine": noisy_line()}
    study = gl.Study(problems, ["tgp", "lr"], grid={"max_size": [7, 15]}, seeds=[3, 5], **SMALL)
    assert study.table.empty and study.summary(by_problem=True).empty and study.compare().empty
    table = finish(study)
    assert len(table) == len(study) == 12 and table["key"].is_unique
    assert list(table["variant"][:3]) == ["tgp, max_size=7", "tgp, max_size=15", "lr"]
    assert table["max_size"][:3].tolist() == [7, 15, pd.NA]
    assert table.groupby(["problem", "seed"]).size().tolist() == [3] * 4
    assert repr(study) == "Study(2 problems, 3 variants: 12 of 12 runs finished)"
    assert study.summary(by_problem=True)["problem"].tolist() == ["law"] * 3 + ["mine"] * 3


def test_a_row_is_the_run_that_one_would_make_by_hand():
    study = gl.Study("friedman-1", seeds=[4], rows=80, **SMALL)
    row = finish(study).iloc[0]
    run = gl.Run(gl.load_problem("friedman-1", rows=80, random_state=4), random_state=4, **SMALL)
    *_, last = run
    assert (row.formula, row.train_r2, row.test_r2) == (run.best, last.train_r2, last.test_r2)
    predicted = run.best.predict(run.test.X)
    assert row.test_rmse == pytest.approx(np.sqrt(np.mean((predicted - run.test.y) ** 2)))
    assert row.test_pearson == pytest.approx(np.corrcoef(predicted, run.test.y)[0, 1])
    assert study.load_run(row.key).step().best == run.step().best


def test_noise_reaches_only_the_training_rows():
    study = gl.Study("nguyen-1", "lr", grid={"noise": [0.0, 0.1]}, seeds=1)
    clean, noisy = map(study.load_run, finish(study)["key"])
    assert np.array_equal(clean.test.y, noisy.test.y)
    share = np.std(noisy.train.y - clean.train.y) / np.sqrt(np.mean(clean.train.y**2))
    assert share == pytest.approx(0.1, rel=0.1)


def test_folds_hold_out_each_row_once_and_the_same_for_each_method():
    data = noisy_line(23)
    study = gl.Study(data, ["tgp", "lr"], folds=4, seeds=1, **SMALL)
    table = finish(study)
    held = {
        method: [study.load_run(key).test.y.tolist() for key in runs["key"]]
        for method, runs in table.groupby("method")
    }
    assert held["tgp"] == held["lr"]
    assert sorted(np.concatenate(held["lr"])) == sorted(data.y)
    assert study.compare()["test"].tolist() == ["corrected t"]


def test_tuning_picks_the_better_setting_without_seeing_a_held_out_row(searches):
    methods = {"tgp": {"tune": {"generations": [0, 12]}, "population_size": 40}}
    study = gl.Study("nguyen-3", methods, seeds=1, inner_folds=3, rows=60)
    row = finish(study).iloc[0]
    assert (row.tuned, row.generation) == ({"generations": 12}, 12)
    run, trials = study.load_run(row.key), [job for job in searches if job.is_trial]
    assert len(trials) == 6
    for job in trials:
        assert sorted(job.sample.arranged()[0].y) == sorted(run.train.y)


def test_running_again_does_only_what_is_missing(tmp_path, searches):
    def new_searches(data=None, **changes):
        searches.clear()
        arguments = SMALL | {"seeds": 2, "folder": tmp_path} | changes
        finish(gl.Study(data or noisy_line(), ["tgp", "lr"], **arguments))
        return [(job.method, job.sample.seed) for job in searches]

    assert len(new_searches()) == 4
    assert new_searches() == new_searches({"renamed": noisy_line()}) == []
    assert new_searches(seeds=3) == [("tgp", 2), ("lr", 2)]
    assert new_searches(population_size=21) == [("tgp", 0), ("tgp", 1)]
    edited = noisy_line()
    edited.y[0] += 1e-9
    assert len(new_searches(edited)) == 4


def test_a_failure_is_a_row_and_can_be_tried_again(tmp_path, monkeypatch):
    def search(job, working=jobs._search):
        if (job.method, job.sample.seed) == ("tgp", 1):
            raise MemoryError("no room")
        return working(job)

    study = gl.Study(noisy_line(), ["tgp", "lr"], seeds=3, folder=tmp_path, **SMALL)
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "_search", search)
        table = finish(study)
    assert table["error"].tolist() == [None, None, "MemoryError: no room", None, None, None]
    assert np.isnan(table["test_r2"][2]) and table["formula"][2] is None
    assert study.summary()[["runs", "failed"]].to_numpy().tolist() == [[3, 1], [3, 0]]
    assert study.compare()["pairs"].tolist() == [2]
    assert "no room" in study.export("csv") and "no room" in study.export("latex")
    with pytest.raises(ValueError, match="no room"):
        study.load_run(table["key"][2])
    assert finish(study)["error"].notna().sum() == 1
    assert finish(study, retry_failed=True)["error"].isna().all()


def test_a_full_disk_leaves_no_half_stored_run(tmp_path, monkeypatch, searches):
    def write_json(path, document, working=store._write_json):
        if len(searches) == 3:
            raise OSError("No space left on device")
        working(path, document)

    study = gl.Study(noisy_line(), "lr", seeds=4, folder=tmp_path)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(store, "_write_json", write_json)
        finish(study)
    assert gl.Study.load(tmp_path).table["seed"].tolist() == [0, 1]
    assert finish(study)["seed"].tolist() == [0, 1, 2, 3]


def test_a_damaged_record_is_named_and_run_again(tmp_path):
    before = finish(gl.Study(noisy_line(), "lr", seeds=2, folder=tmp_path))
    record = tmp_path / "runs" / f"{before['key'][1]}.json"
    record.write_bytes(record.read_bytes()[:50])
    with pytest.warns(UserWarning, match=f"{record.name} is damaged"):
        after = finish(gl.Study(noisy_line(), "lr", seeds=2, folder=tmp_path))
    assert after["formula"].tolist() == before["formula"].tolist()


def test_a_folder_that_is_not_a_study_of_this_version_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(ValueError, match="other files and no study"):
        gl.Study("nguyen-1", folder=tmp_path)
    index = tmp_path / "study.json"
    for text, message in [
        (json.dumps({"format": store.FORMAT, "version": store.VERSION + 1}), "upgrade"),
        ("[1, 2", "damaged"),
    ]:
        index.write_text(text)
        with pytest.raises(ValueError, match=message):
            gl.Study("nguyen-1", folder=tmp_path)
        assert index.read_text() == text
    with pytest.raises(FileNotFoundError, match="no study"):
        gl.Study.load(tmp_path / "elsewhere")


def test_a_run_has_one_thread_and_the_limit_is_lifted_afterwards(monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info()}

    during, search = [], jobs._search
    monkeypatch.setattr(jobs, "_search", lambda job: during.append(threads()) or search(job))
    with threadpool_limits(2):
        finish(gl.Study(noisy_line(), "lr", seeds=1))
        assert (during, threads()) == ([{1}], {2})


def test_labels_stay_text_in_csv_and_latex():
    data = noisy_line(feature_names=["a_b", "cost $"])
    study = gl.Study({"=1+1": data}, {r"50% & \bye": {"method": "lr"}}, seeds=1)
    row = finish(study).iloc[0]
    read = pd.read_csv(io.StringIO(study.export("csv"))).iloc[0]
    assert (read.problem, read.variant) == ("'=1+1", r"50% & \bye")
    assert read.test_r2 == pytest.approx(row.test_r2, rel=1e-14)
    assert sympy.sympify(read.formula).free_symbols == set(sympy.symbols(["a_b", r"cost\ $"]))
    for name in ("runs", "summary"):
        latex = study.export("latex", name)
        assert r"\bye" not in latex and not re.search(r"(?<!\\)%", latex)
        header, body = (line for line in latex.splitlines() if line.endswith(r"\\"))
        assert len(re.findall(r"(?<!\\)&", body)) == header.count("&")
    rounded = study.export("latex", pd.DataFrame({"test_r2": [0.9999991], "p": [2e-7]}))
    assert r"$0.999999$ & $2 \times 10^{-7}$" in rounded


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"problems": []}, "at least one problem"),
        ({"problems": "nguyen-99"}, "nguyen-99"),
        ({"problems": pd.DataFrame({"x": [1], "y": [2]})}, "must be a Dataset"),
        ({"problems": noisy_line(5)}, "8 rows or more"),
        ({"problems": noisy_line(), "rows": 10}, "rows and dummies apply only"),
        ({"methods": ["gesr", "gp"]}, "not 'gp'"),
        ({"methods": {"a": {"method": "tgp", "noise": 0.1}}}, "same for all methods"),
        ({"populaton_size": 5}, "population_size"),
        ({"grid": {"max_size": 9}}, "list of values"),
        ({"grid": {"max_size": [9, 0]}}, "In the method 'gesr': max_size must be"),
        ({"grid": {"noise": [-1]}}, "noise must be"),
        ({"generations": None}, "might never end"),
        ({"seeds": [1, 1]}, "each once"),
        ({"seeds": 10**9}, "at most"),
        ({"folds": 5, "test_size": 0.2}, "not both"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(arguments, message, tmp_path):
    with pytest.raises((TypeError, ValueError), match=message):
        gl.Study(**({"problems": "nguyen-1"} | arguments), folder=tmp_path / "study")
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    ("name", "quick", "full"), [("ablation", 15, 15), ("noise", 112, 1072), ("searches", 30, 30)]
)
def test_the_ready_made_studies_can_be_planned(name, quick, full):
    assert len(gl.Study.ready_made(name, seeds=1)) == quick
    assert len(gl.Study.ready_made(name, "full", seeds=1)) == full


def test_each_ablation_switches_off_one_part_of_the_papers_method():
    cells = gl.Study.ready_made("ablation", "full", seeds=1)._cells[:5]
    whole, *others = (cell.variant.candidates[0].settings for cell in cells)
    assert (whole["population_size"], whole["generations"]) == (500, 200)
    removed = [[name for name in whole if each[name] != whole[name]] for each in others]
    parts = ["constant_fitting", "guided_nodes", "semantic_gradient", "pair_combination"]
    assert removed == [[part] for part in parts]
