import numpy as np
import pytest

import gesr_lab as gl


def linear_run(unit=1.0, **options):
    X = np.random.default_rng(0).uniform(1, 3, (2000, 3))
    data = gl.Dataset(X, unit * (X[:, 0] + 2 * X[:, 2]), feature_names=["a", "idle", "cost $"])
    run = gl.Run(data, "lr", **options)
    run.step()
    return run


@pytest.mark.parametrize("unit", [1.0, 1e-200])
def test_importance_is_each_inputs_share_of_the_variance(unit):
    table = linear_run(unit).importance()
    assert list(table["input"]) == ["cost $", "a", "idle"]
    assert list(table["importance"]) == pytest.approx([0.8, 0.2, 0.0], abs=0.03)


def test_a_constant_depends_on_nothing():
    run = linear_run()
    assert list(run.importance(run.add_guess("c"))["importance"]) == [0, 0, 0]


def test_the_response_marks_the_range_of_the_data():
    run = linear_run()
    table, X = run.response("a"), run.train.X
    assert list(table["prediction"]) == pytest.approx(table["value"] + 2 * np.median(X[:, 2]))
    inside = table["value"][table["in_range"]]
    assert (inside.min(), inside.max()) == (X[:, 0].min(), X[:, 0].max())
    assert (table["value"].min(), table["value"].max()) == pytest.approx((0.5, 3.5), abs=0.01)
    with pytest.raises(ValueError, match="no column 'b'"):
        run.response("b")


def test_the_front_as_a_latex_table():
    run = linear_run()
    lines = run.latex_table().splitlines()
    assert (lines[0], lines[-1]) == (r"\begin{tabular}{rrrl}", r"\end{tabular}")
    assert len(lines) == len(run.front) + 6 and lines[4].startswith("1 & $0.0000$ & ")
    assert lines[5].startswith(rf"\textbf{{{run.best.size}}} & $1.0000$ & $1.0000$ & ")
    assert run.best.latex(digits=4) in lines[5] and r"\$" in lines[5]
    assert "Held-out" not in linear_run(test_size=0).latex_table()
