"""Real worker processes give the serial table, also when they or the study are killed."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import dask
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster

import gesr_lab as gl
from gesr_lab.studies.study_file import read_study
from gesr_lab.studies.workers import workers

REPOSITORY = Path(__file__).resolve().parents[2]
STUDY = """
problems = ["nguyen-5", "friedman-1"]
seeds = 3
rows = 60
generations = 2
population_size = 20
grid.noise = [0.0, 0.1]
inner_folds = 2
methods.gesr = {}
methods.tgp.tune.max_size = [7, 15]
"""
# The command dies at the worst moment: the fourth run's record is written, but not yet in place.
KILLED_WHILE_STORING = """
import os, signal, sys
from gesr_lab.cli.main import main

def replace(draft, path, working=os.replace):
    if str(path).endswith(".json") and len(list(path.parent.glob("*.gesr"))) == 4:
        os.kill(os.getpid(), signal.SIGKILL)
    working(draft, path)

os.replace = replace
main(["study", sys.argv[1], "--jobs=1"])
"""


@pytest.fixture(scope="module")
def new_study(tmp_path_factory):
    def make():
        path = tmp_path_factory.mktemp("study") / "study.toml"
        path.write_text(STUDY)
        return read_study(path)

    return make


@pytest.fixture(scope="module")
def assert_is_serial(new_study):
    serial = new_study().run(n_jobs=1, progress=False).drop(columns="seconds")
    assert len(serial) == 24 and serial["error"].isna().all()

    def check(table):
        pd.testing.assert_frame_equal(table.drop(columns="seconds"), serial, check_exact=True)

    return check


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    config = {
        "distributed.scheduler.allowed-failures": 1,
        "temporary-directory": str(tmp_path_factory.mktemp("dask")),
    }
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set(config),
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **loopback) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def errors_of(monkeypatch):
    """Carries out stand-in jobs, so that the workers that replace dead ones start quickly."""

    def carry_out(job):
        if job.key == "deadly":
            os._exit(1)
        return SimpleNamespace(key=job.key, record=SimpleNamespace(error=None))

    def errors(keys, n_jobs=1, cluster=None):
        monkeypatch.setattr("gesr_lab.studies.workers.carry_out", carry_out)
        jobs = [SimpleNamespace(key=key, candidate=SimpleNamespace(tuned={})) for key in keys]
        with workers(n_jobs, cluster) as outcomes:
            return {each.key: each.record.error for each in outcomes(jobs)}

    return errors


def test_a_dask_cluster_gives_the_serial_table(client, new_study, assert_is_serial):
    assert_is_serial(new_study().run(cluster=client.scheduler.address, progress=False))
    executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(executed) == 2 and sum(executed.values()) >= 24 and min(executed.values()) > 0


def test_so_does_one_whose_worker_is_killed_midway(client, new_study, assert_is_serial, tmp_path):
    def die_in_the_third_job(note):
        from gesr_lab.studies import jobs

        search, started = jobs._search, []

        def doomed(job):
            started.append(job)
            if len(started) == 3:
                note.write_text(job.key)
                os.kill(os.getpid(), signal.SIGKILL)
            return search(job)

        jobs._search = doomed

    victim = next(iter(client.nthreads()))
    client.run(die_in_the_third_job, tmp_path / "killed", workers=[victim])
    assert_is_serial(new_study().run(cluster=client, progress=False))
    assert (tmp_path / "killed").exists() and victim not in client.nthreads()


def test_a_run_that_kills_every_dask_worker_is_a_failure_and_no_hang(client, errors_of):
    assert "worker died" in errors_of(["deadly"], cluster=client)["deadly"]


def test_local_processes_give_the_serial_table(new_study, assert_is_serial):
    assert_is_serial(new_study().run(n_jobs=2, progress=False))


def test_a_run_that_kills_its_process_fails_alone(errors_of):
    errors = errors_of(["a", "deadly", "b", "c"], n_jobs=2)
    assert "worker died" in errors.pop("deadly") and errors == dict.fromkeys("abc")


def test_a_killed_study_loses_no_finished_run(new_study, assert_is_serial):
    study = new_study()

    def stored():
        return {path: path.stat().st_mtime_ns for path in study.folder.glob("*/*.json")}

    command = [sys.executable, "-c", KILLED_WHILE_STORING, study.folder.with_suffix(".toml")]
    assert subprocess.run(command, cwd=REPOSITORY).returncode == -signal.SIGKILL
    before = stored()
    assert len(gl.Study.load(study.folder).table) == 3 and list(study.folder.glob("runs/.*.tmp"))
    assert_is_serial(study.run(n_jobs=1, progress=False))
    assert before.items() < stored().items()
