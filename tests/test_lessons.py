"""Runs each lesson's cells and folded answers, and checks what its prose says about them."""

import ast
import re
from pathlib import Path
from types import SimpleNamespace

import nbformat
import numpy as np
import plotly.graph_objects as go
import pytest
from pytest import approx

import gesr_lab as gl

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"


def code_of(cell):
    if cell.cell_type == "code":
        return [cell.source]
    answers = "".join(re.findall(r"<details>.*?</details>", cell.source, re.S))
    return re.findall(r"```python\n(.*?)```", answers, re.S)


@pytest.fixture
def take(tmp_path, monkeypatch, capfd):
    """Gives a lesson's variables, and in `figures` the plots that it shows."""
    monkeypatch.chdir(tmp_path)
    shown = []

    def take(name, *, shows_progress=False):
        variables = {"display": shown.append}
        for cell in nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4).cells:
            for source in code_of(cell):
                # The studies' quick size takes minutes, and the prose claims nothing about it.
                module = ast.parse(source.replace('SIZE = "quick"', 'SIZE = "tiny"'))
                if isinstance(last := module.body[-1], ast.Expr):
                    last.value = ast.Call(ast.Name("display", ast.Load()), [last.value], [])
                exec(compile(ast.fix_missing_locations(module), cell.id, "exec"), variables)
        printed = capfd.readouterr().err
        if shows_progress:
            printed = "".join(line for line in printed.splitlines() if "%|" not in line)
        assert printed == ""
        figures = [each for each in shown if isinstance(each, go.Figure)]
        return SimpleNamespace(**variables, figures=figures)

    yield take
    for each in shown:
        if isinstance(each, gl.Lab | gl.Arena | gl.StudyPanel):
            each.close()


pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::FutureWarning")


def test_semantic_space(take):
    n = take("semantic_space")
    assert min(n.distance(n.first), n.distance(n.second)) > 1.6
    assert n.distance(n.foot) == approx(0.95, abs=0.005)
    assert np.median(n.distance(n.clouds[3])) < 0.1 * np.median(n.distance(n.clouds[0]))
    assert n.answers[[0, 1, 2]].to_numpy() == approx(np.tile(n.y, (5, 1)), abs=0.01)
    assert np.ptp(n.answers[3]) > 1

    # The right angle is in the picture too: true coordinates, on axes of one scale.
    picture = n.figures[1]
    orange, red = (np.transpose([each.x, each.y, each.z]) for each in picture.data[2:4])
    assert (orange[1] - orange[0]) @ (red[1] - red[0]) == approx(0)
    assert red[0] == approx(n.y) and np.cross(*(orange - red[1])) == approx(np.zeros(3))
    assert picture.layout.scene.aspectmode == "data"

    assert n.twin == approx(n.x)
    assert n.distance(n.nearest) == approx(0.82, abs=0.005)
    assert max(n.formulas, key=lambda f: n.distance(n.alpha(p := n.formulas[f]) * p)) == "cos x"
    assert n.partners.idxmin() == "1" and n.partners.max() <= n.distance(n.sine)


def test_three_encodings(take):
    n = take("three_encodings")
    assert all(run(genome).tolist() == n.wanted.tolist() for genome, run in n.genomes.values())
    assert n.counts.count().tolist() == [10, 10, 10] and n.counts.sum().tolist() == [0, 4, 4]
    assert n.woken.tolist() == ((n.x**2 + n.x) ** 2).tolist()
    assert list(n.arena.runs) == ["tgp", "lgp", "cgp"]
    assert n.with_reuse.solved["tgp"] < n.with_reuse.solved[["lgp", "cgp"]].min()

    t = n.x**2 - n.x
    assert n.run_program(n.five).tolist() == n.run_tree(n.big_tree).tolist()
    assert n.run_tree(n.big_tree).tolist() == ((t**2 - t) ** 2).tolist()
    assert len(re.findall(r"[-*]", str(n.big_tree))) == 17 and str(n.big_tree).count(str(n.t)) == 6
    assert n.run_tree(n.padded).tolist() == n.wanted.tolist()
    assert n.neutral(n.padded, n.run_tree).any()
    assert n.no_reuse.solved["tgp"] >= n.no_reuse.solved["lgp"]


def test_overfitting(take):
    n = take("overfitting")
    assert (len(n.run.train.y), len(n.run.test.y), n.law["size"]) == (30, 270, 4)
    assert n.winner.train_r2 > n.law.train_r2 + 0.02 and n.winner.test_r2 < n.law.test_r2 - 0.02
    assert n.history.train_r2[10] < n.history.train_r2[40] < n.winner.train_r2
    assert n.history.test_r2[:20].max() > n.winner.test_r2
    assert n.winner.median_size > 10 * n.law["size"]
    assert n.choice["size"] < n.winner["size"] / 3 and n.choice.test_r2 > n.winner.test_r2
    medians = n.held_out.median()
    assert medians.drop("best fit").min() > max(medians["best fit"], n.law.test_r2 - 0.05)
    assert n.lab.run.step().best == n.run.events[1].best

    last, law = n.more_rows.history.iloc[-1], n.more_rows.guesses.iloc[0]
    assert len(n.more_rows.train.y) == 240 and last.train_r2 == approx(law.train_r2, abs=0.025)
    assert last.median_size > 10 * law["size"]
    assert n.free.formula == n.run.best
    assert n.dear["size"] == n.run.front["size"].min() and n.dear.test_r2 < 0.5


def test_your_own_data(take):
    n = take("your_own_data")
    assert (len(n.data), n.data.feature_names) == (79, ("length", "gravity", "mass"))
    assert n.run.events[-1].test_r2 > 0.99 > 0.9 > n.line.events[-1].test_r2
    assert n.run.test_rows.tolist() == n.line.test_rows.tolist()
    length, gravity, _ = n.data.X.T
    for formula in [n.run.best, *n.others]:
        assert formula.predict(n.data.X) == approx(2 * np.pi * np.sqrt(length / gravity), rel=0.02)
    assert n.run.best.size < 12 and "mass" not in str(n.run.best)
    predicted = n.run.best.predict(n.data.X)
    residuals, longer = n.data.y - predicted, predicted > np.median(predicted)
    assert residuals[longer].std() > residuals[~longer].std()
    assert residuals.std() > 3 * abs(residuals.mean())
    assert not n.curve.in_range.all()

    assert [n.constants[letter] for letter in "pqr"] == approx([0.5, -0.5, 0], abs=0.02)
    assert n.shuffled.events[-1].test_r2 < 0.1
    assert n.far / n.near == approx(8, rel=0.02) and n.kepler.size < 10


def test_similarity_ensembles(take):
    n = take("similarity_ensembles")
    lr, tgp = (gl.similarity.Ensemble(n.mc30, method).formula for method in ("lr", "tgp"))

    def lead_of_lr(order):
        r = np.corrcoef([n.mc30.y, *(each.predict(n.mc30.X[:, order]) for each in (lr, tgp))])[0]
        return r[1] - r[2]

    assert lead_of_lr([0, 1, 2, 3, 4, 5]) > 0 > lead_of_lr([0, 3, 1, 2, 4, 5])
    table = n.held_out
    assert table.r["lr"] == approx(table.r["tgp"], abs=0.03)
    assert table.r.max() - table.r["best signal"] < 0.04
    assert table.p_vs_lr.min() > 0.05
    assert (table.r_high - table.r_low).min() > 2 * np.ptp(table.r)

    assert n.angular.to_numpy() == approx(n.mc30.table.angular.to_numpy(), abs=1e-4)
    assert (n.larger.r_high - n.larger.r_low).max() < (table.r_high - table.r_low).min() / 2


def test_studies(take):
    n = take("studies", shows_progress=True)
    assert n.scores.shape == (12, 3) and n.scores.idxmax(axis=1).nunique() > 1
    widths = n.summary.solved_high - n.summary.solved_low
    assert widths.min() > 0.2
    tests = n.tests.set_index(["a", "b"])
    assert tests.p_holm["tgp", "lgp"] < 0.05 < tests.p_holm["tgp", "cgp"]
    assert tests.wins["tgp", "lgp"] > tests.losses["tgp", "lgp"]

    assert list(n.ours.index.str.removeprefix("GESR-")) == (
        ["baseline", "opt", "slt", "gradient", "mutation"]
    )
    assert all(each.table.error.isna().all() for each in (n.ablation, n.noise, n.searches))
    assert len(n.rates) == 8 and n.searches.table.tuned.notna().any()

    assert n.few.compare()[["wins", "losses", "p"]].to_numpy().tolist() == [[5, 0, 0.0625]]
    narrower = n.larger.summary().eval("solved_high - solved_low")
    assert n.kept == 36 and narrower.max() == approx(widths.max() / 2, rel=0.2)
