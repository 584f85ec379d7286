import io
import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest

import gesr_lab as gl
from gesr_lab.runs import checkpoint, container, saving

SEARCHES = {
    "gesr": ({"population_size": 30}, {"tournament_size": 5}),
    "paper": ({"population_size": 30, "library_size": 200}, {"tournament_size": 5}),
    "tgp": ({"population_size": 30}, {"tournament_size": 2}),
    "lgp": ({"population_size": 30}, {"tournament_size": 2}),
    "cgp": ({"rounds": 10}, {"mutation_rate": 0.2}),
    "lr": ({}, {"max_time": float("inf")}),
}
each_search = pytest.mark.parametrize("name", SEARCHES)


def started(name, steps, **options):
    data = gl.load_problem("friedman-1", rows=80, noise=0.05)
    which = {"preset": "paper"} if name == "paper" else {"method": name}
    return stepped(gl.Run(data, **which, **SEARCHES[name][0], **options), steps)


def stepped(run, steps):
    for _ in range(steps):
        run.step()
    return run


def steered(name):
    run = started(name, 4, sample_weight=np.linspace(0, 2, 80))
    run.update(**SEARCHES[name][1])
    return stepped(run, 4)


def saved(run):
    run.save(file := io.BytesIO())
    return file.getvalue()


def reopened(run):
    return gl.Run.load(io.BytesIO(saved(run)))


def assert_same(first, second):
    histories = (run.history.drop(columns="seconds") for run in (first, second))
    pd.testing.assert_frame_equal(*histories, check_exact=True)
    pd.testing.assert_frame_equal(first.front, second.front, check_exact=True)
    assert first.settings == second.settings
    for one, other in zip(first.events, second.events, strict=True):
        assert (one.best, one.marks, one.changes) == (other.best, other.marks, other.changes)
        shown, again = (run.population(one.generation) for run in (first, second))
        assert (shown.origins, shown.formula(-1)) == (again.origins, again.formula(-1))
        np.testing.assert_array_equal(shown.errors, again.errors)


def edited(content, document=None, **members):
    """A copy of a file in which functions have changed its document or some arrays."""
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(out, "w") as copy:
        for name in source.namelist():
            raw, change = source.read(name), members.get(name.removesuffix(".npy"))
            if name == "run.json" and document:
                document(parsed := json.loads(raw))
                raw = json.dumps(parsed)
            elif change:
                np.save(file := io.BytesIO(), change(np.load(io.BytesIO(raw))))
                raw = file.getvalue()
            copy.writestr(name, raw)
    return out


def with_value(field, value):
    def change(array):
        (array if field is None else array[field])[-1] = value
        return array

    return change


@each_search
def test_a_loaded_run_is_the_same_and_resumes_exactly(name):
    run = steered(name)
    run.update(generations=50)
    loaded = reopened(run)
    assert_same(run, loaded)
    assert loaded.history["seconds"].equals(run.history["seconds"])
    assert vars(loaded.data).keys() == vars(run.data).keys() and repr(loaded.data) == repr(run.data)
    assert_same(stepped(run, 5), stepped(loaded, 5))


def test_a_run_can_be_saved_before_it_starts():
    run = started("tgp", 0)
    assert_same(stepped(reopened(run), 3), stepped(run, 3))


@each_search
def test_a_pickle_replays_the_populations_that_it_leaves_out(name):
    run = steered(name)
    copy = pickle.loads(pickle.dumps(run))
    assert list(copy._past.snapshots.states) == [0, 7]
    assert_same(run, copy)


def test_a_generation_that_cannot_be_replayed_is_never_made_up(monkeypatch):
    monkeypatch.setattr(saving, "_MOST_POPULATIONS", 4)
    run = started("tgp", 10)
    # Another seed stands for a later version, whose search takes other steps.
    loaded = gl.Run.load(edited(saved(run), lambda each: each.update(random_state=5)))
    assert [loaded.population(g).generation for g in range(10)] == [0, 0, 0, 0, 4, 4, 4, 4, 8, 9]
    assert loaded.history.equals(run.history) and loaded.step().generation == 10
    with pytest.raises(ValueError, match="nearest before it is generation 4"):
        loaded.fork(6)


def test_generations_share_their_library_in_the_file():
    names = zipfile.ZipFile(io.BytesIO(saved(started("paper", 8)))).namelist()
    assert sum(name.endswith("/nodes.npy") for name in names) == 8
    assert sum(name.endswith("/library_nodes.npy") for name in names) == 1


def test_a_setting_that_a_file_lacks_takes_its_fields_default():
    content = saved(run := started("cgp", 2))
    loaded = gl.Run.load(edited(content, lambda each: each["settings"][0].pop("patience")))
    assert loaded.settings.patience == type(run.settings)().patience != run.settings.patience


@pytest.fixture(scope="module")
def content():
    return saved(started("tgp", 3, guesses=["a*x1"]))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"document": lambda d: d.update(version=2)}, "newer gesr-lab"),
        ({"document": lambda d: d.update(format="other")}, "not a saved run"),
        ({"document": lambda d: d["settings"][0].update(magic=1)}, "setting 'magic'"),
        ({"document": lambda d: d["settings"][0].update(max_size=10**9)}, "max_size must be"),
        ({"document": lambda d: d["populations"].pop()}, "'populations'"),
        ({"document": lambda d: d["populations"][0].update(members=31)}, "generation 0"),
        ({"X": with_value(None, np.nan)}, "the table"),
        ({"X": lambda X: X.astype(object)}, "not a plain array"),
        ({"y": lambda y: y[1:]}, "shape of the table"),
        ({"weights": with_value(None, -1)}, "sample_weight"),
        ({"test_rows": with_value(None, 80)}, "test_rows"),
        ({"events": with_value("best", 10**6)}, "event's best"),
        ({"steps": with_value("a", 10**6)}, "operand"),
        ({"steps": with_value("op", 99)}, "unknown operator"),
        ({"formulas": with_value("end", 10**9)}, "list of formulas"),
        ({"front_members": with_value("formula", -1)}, "a front"),
        ({"populations/1": with_value("origins", 99)}, "generation 1"),
        ({"populations/1/nodes": with_value("size", 10**6)}, "subtree's size"),
    ],
)
def test_a_damaged_member_is_named(content, changes, message):
    with pytest.raises(ValueError, match=message):
        gl.Run.load(edited(content, **changes))


def test_any_wrong_type_in_the_document_gets_a_clear_error(content):
    document = json.loads(zipfile.ZipFile(io.BytesIO(content)).read("run.json"))
    for key in document:
        for wrong in (None, [[1]], {"a": 1}, -1):
            with pytest.raises(ValueError, match="Cannot open"):
                gl.Run.load(edited(content, lambda d, k=key, v=wrong: d.update({k: v})))


def test_a_flipped_byte_is_noticed_or_harmless(content):
    history, refused = gl.Run.load(io.BytesIO(content)).history, 0
    for place in range(0, len(content), len(content) // 80):
        flipped = content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :]
        try:
            assert gl.Run.load(io.BytesIO(flipped)).history.equals(history)
        except ValueError as error:
            refused += str(error).startswith("Cannot open")
    assert refused > 50


def test_oversized_members_are_refused_before_they_are_read(content, monkeypatch):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in (source := zipfile.ZipFile(io.BytesIO(content))).namelist():
            archive.writestr(name, source.read(name).replace(b"(80,), }    ", b"(800000,), }"))
    with pytest.raises(ValueError, match="does not match its length"):
        gl.Run.load(file)
    monkeypatch.setattr(container, "MAX_OTHER_BYTES", 1000)
    with pytest.raises(ValueError, match="over a saved run's limit"):
        gl.Run.load(io.BytesIO(content))


def test_a_place_that_cannot_be_saved_to_is_named(tmp_path):
    with pytest.raises(OSError, match="is a folder"):
        started("lr", 1).save(tmp_path)
    with pytest.raises(FileNotFoundError, match="folder does not exist"):
        started("lr", 0, checkpoint=tmp_path / "missing" / "run.gesr")


def test_a_checkpoint_is_written_when_due_and_at_the_end(tmp_path, monkeypatch):
    path = tmp_path / "run.gesr"
    run = started("tgp", 3, checkpoint=path, generations=6)
    assert not path.exists()
    monkeypatch.setattr(checkpoint, "INTERVAL_SECONDS", 0.0)
    run.checkpoint = path
    run.step()
    assert gl.Run.load(path).generation == 3
    list(run)
    assert_same(gl.Run.load(path), run)
    assert run.fork().checkpoint is None


def test_a_failed_checkpoint_does_not_stop_the_run(tmp_path):
    (folder := tmp_path / "gone").mkdir()
    run = started("tgp", 0, checkpoint=folder / "run.gesr", generations=2)
    folder.rmdir()
    with pytest.warns(UserWarning, match="checkpoint failed"):
        assert len(list(run)) == 3


@each_search
def test_an_unchanged_fork_repeats_the_original(name):
    run = steered(name)
    fork = run.fork(1)
    assert fork.generation == 1 and run.generation == 7
    assert_same(run, stepped(reopened(fork), 6))
    assert_same(run, stepped(fork, 6))


def test_a_changed_fork_goes_its_own_way():
    run = steered("tgp")
    before = run.history
    fork = stepped(run.fork(2, tournament_size=9), 5)
    assert [event.changes for event in fork.events[3:5]] == [{"tournament_size": 9}, {}]
    assert fork.history[:3].equals(before[:3]) and run.history.equals(before)
    assert run.settings.tournament_size == 2
    assert not np.array_equal(fork.population(7).errors, run.population(7).errors)
    with pytest.raises(ValueError, match="population_size cannot change"):
        run.fork(population_size=10)
    with pytest.raises(ValueError, match="from 0 to 7"):
        run.fork(8)
