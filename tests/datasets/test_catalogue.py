import json

import numpy as np
import pytest

from gesr_lab import Dataset, list_problems, load_problem
from gesr_lab.datasets import sampling
from gesr_lab.datasets.catalogue import problems
from gesr_lab.expr.parser import parse_formula

NUMPY = vars(np)


def test_the_catalogue_holds_every_suite():
    assert list_problems().suite.value_counts().to_dict() == {
        "classic": 25,
        "srsd-easy": 30,
        "srsd-medium": 40,
        "srsd-hard": 50,
        "friedman": 3,
        "strogatz": 14,
        "measured": 4,
    }


def test_every_law_gives_its_own_values():
    for entry in list_problems().dropna().itertuples():
        data = load_problem(entry.name, rows=60, dummies=1)
        columns = dict(zip(data.feature_names, data.X.T, strict=True))
        with np.errstate(all="ignore"):
            expected = eval(entry.law, NUMPY | columns)  # our own table, as a second opinion
        assert data.X.shape == (60, entry.inputs + 1), entry.name
        assert 1.2e-38 <= np.abs(data.y).min() <= np.abs(data.y).max() <= 3.4e38, entry.name
        np.testing.assert_allclose(data.y, expected, rtol=1e-6, err_msg=entry.name)


def test_definitions_match_the_benchmark_files(outside_data):
    folder = outside_data.parent / "benchmarks"
    if not folder.is_dir():
        pytest.skip("no benchmark definitions beside the benchmark tables")
    signs = {"+": "", "-": "-", "both": "+-"}
    for filename in ("srsd.json", "classic.json", "files.json"):
        for entry in json.loads((folder / filename).read_text()):
            if "formula" in entry:
                assert problems()[entry["name"]].law == entry["formula"]
            if "variables" in entry:
                assert list(problems()[entry["name"]].variables) == [
                    (v["name"], v["draw"], v["low"], v["high"], signs[v["sign"]])
                    for v in entry["variables"]
                ]


def test_each_kind_of_draw():
    rng = np.random.default_rng(0)
    logs = sampling.Variable("x", "log", 0.01, 100, "+-").sample(20_000, rng)
    quartiles = np.quantile(np.log10(np.abs(logs)), [0, 0.25, 0.5, 0.75, 1])
    assert quartiles == pytest.approx([-2, -1, 0, 1, 2], abs=0.05)
    assert np.mean(logs < 0) == pytest.approx(0.5, abs=0.02)
    assert set(sampling.Variable("n", "integer", 1, 4, "-").sample(100, rng)) == {-1, -2, -3}


def test_trajectories_solve_their_equations():
    starts = [sampling.Variable("x", "uniform", 1, 1), sampling.Variable("y", "uniform", 0, 0)]
    states = sampling.sample_trajectories(starts, ["-x/2", "1"], 100, np.random.default_rng(0))
    assert np.sort(states[:, 1]) == pytest.approx(np.arange(100) / 10)
    assert states[:, 0] == pytest.approx(np.exp(-states[:, 1] / 2), rel=1e-4)


def test_dummies_and_noise_leave_the_rest_alone():
    clean = load_problem("feynman-i.12.1", rows=5000)
    noisy = load_problem("feynman-i.12.1", rows=5000, noise=0.1)
    padded = load_problem("feynman-i.12.1", rows=5000, noise=0.1, dummies=3)
    real = np.array([not name.startswith("dummy") for name in padded.feature_names])
    assert np.array_equal(padded.X[:, real], clean.X)
    assert np.array_equal(padded.y, noisy.y)
    assert np.ptp(np.log10(padded.X[:, ~real]), axis=0) == pytest.approx([2, 2, 2], abs=0.01)
    assert np.std(noisy.y - clean.y) == pytest.approx(0.1 * np.mean(clean.y**2) ** 0.5, rel=0.05)
    assert not np.array_equal(load_problem("feynman-i.12.1", rows=5000, random_state=1).y, clean.y)


def test_measured_tables_obey_what_is_known_of_them():
    kepler, boyle, misra = map(load_problem, ["kepler", "boyle", "adsorption"])
    assert kepler.y == pytest.approx(365.256 * kepler.X[:, 0] ** 1.5, rel=2e-3)
    assert boyle.y * boyle.X[:, 0] == pytest.approx(1408, rel=0.011)
    certified = 238.94212918 * (1 - np.exp(-5.5015643181e-4 * misra.X[:, 0]))
    assert np.sum((misra.y - certified) ** 2) == pytest.approx(0.12455138894)
    assert len(load_problem("boyle", rows=10)) == 10
    assert "only 8" in load_problem("kepler", rows=1000).notes[0]


def test_names_are_forgiving():
    assert load_problem("Nguyen_5").name == "nguyen-5"
    with pytest.raises(ValueError, match="Did you mean 'kepler'"):
        load_problem("keppler")


@pytest.mark.parametrize(
    "option",
    [{"rows": 0}, {"rows": 2.5}, {"rows": 10**9}, {"noise": -1}, {"dummies": -1}],
)
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        load_problem("nguyen-1", **option)


def test_a_typed_formula_with_fixed_values():
    ranges = {"e": -2, "b": 0.5, "x": (0, 10), "idle": (3, 4)}
    data = Dataset.from_formula("e**2*x/(b+x) + 1e-3", ranges=ranges, rows=50)
    x = data.X[:, 0]
    assert data.feature_names == ("x", "idle")
    assert data.y == pytest.approx(4 * x / (0.5 + x) + 0.001)
    assert np.array_equal(parse_formula(data.law, data.feature_names).predict(data.X), data.y)


def test_a_typed_formula_is_drawn_where_it_is_defined():
    data = Dataset.from_formula("log(x)", ranges={"x": (-9, 1)}, rows=200)
    assert len(data) == 200
    assert data.X.min() > 0
    assert Dataset.from_formula("`wind speed`*y").target_name == "y_2"


@pytest.mark.parametrize(
    ("text", "ranges", "message"),
    [
        ("log(x)", {"x": (-2, -1)}, "Choose ranges"),
        ("a*x", {"x": (0, 1)}, "for 'a'"),
        ("x", {"x": (1, 0)}, "low < high"),
        ("x", {"x": 1}, "at least one"),
        ("open('file')", None, "Cannot read the formula"),
    ],
)
def test_typed_formula_errors(text, ranges, message):
    with pytest.raises(ValueError, match=message):
        Dataset.from_formula(text, ranges=ranges)
