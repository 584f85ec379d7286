import json
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import distance

from gesr_lab.similarity import Ensemble, RatedPairs, load_pairs
from gesr_lab.similarity.signals import embedding_signals, spelling_signal

PAIRS = [("car", "automobile", 3.9), ("null", "nan", 2.0), ("007", 'a "b", c', 0.5)]


def test_the_five_signals_follow_their_definitions():
    a, b = np.random.default_rng(0).normal(size=(2, 16))
    signals = {name: value[0] for name, value in embedding_signals(a[None], b[None]).items()}
    cosine = 1 - distance.cosine(a, b)
    assert signals == pytest.approx(
        {
            "cosine": cosine,
            "manhattan": 1 / (1 + distance.cityblock(a, b) / 16),
            "euclidean": 1 / (1 + distance.euclidean(a, b) / 4),
            "inner": a @ b / 4,
            "angular": 1 - np.arccos(cosine) / np.pi,
        }
    )


def test_spelling_counts_shared_trigrams():
    assert spelling_signal("night", "light") == 2 * 3 / 10
    assert spelling_signal("Caf\u00e9  noir", "cafe\u0301 noir") == 1
    assert spelling_signal("a", "b") == 0


@pytest.mark.parametrize(
    "text",
    [
        'a,b,score\ncar,automobile,3.9\nnull,nan,2\n007,"a ""b"", c",0.5\n\n',
        '\ufeff# A comment\ncar\tautomobile\t3.9\r\nnull\tnan\t2\r\n007\ta "b", c\t0.5',
    ],
)
def test_a_file_keeps_its_text(tmp_path, text):
    (tmp_path / "mine.csv").write_bytes(text.encode())
    pairs = RatedPairs(tmp_path / "mine.csv", models=[])
    assert list(pairs.table.iloc[:, :3].itertuples(index=False, name=None)) == PAIRS
    assert (pairs.name, pairs.feature_names) == ("mine", ("spelling",))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no pairs"),
        (b"a,b,score\nx,y,1\nx,z,high\n", "Line 3 has the rating 'high'"),
        (b"x,y,\nx,z,2\n", "Line 1 has the rating ''"),
        (b"a,b,score\nx,,1\n", "Line 2 must start with two texts"),
        (b"a,b,score\nx,y,1,5\n", "Line 2 has 4 cells"),
        (b"a,b\nx,y\n", "two texts and a rating"),
        (b"caf\xe9,tea,1\n", "not UTF-8"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, content, message):
    (tmp_path / "bad.csv").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        RatedPairs(tmp_path / "bad.csv", models=[])


def test_bad_arguments_are_named(tmp_path):
    with pytest.raises(TypeError, match="list of tuples"):
        RatedPairs(PAIRS, models=[]).signals(["car", "bus"])
    with pytest.raises(ValueError, match="Row 1 must start with two texts"):
        RatedPairs(pd.DataFrame([PAIRS[0], ("x", None, 1)]), models=[])
    with pytest.raises(ValueError, match="no signal"):
        RatedPairs(PAIRS, models=[], spelling=False)
    with pytest.raises(FileNotFoundError, match="no model folder"):
        RatedPairs(PAIRS, models=tmp_path / "absent")
    with pytest.raises(ValueError, match="'mc30' or 'wordsim353'"):
        load_pairs("simlex")
    with pytest.raises(TypeError, match="must be RatedPairs"):
        Ensemble(pd.DataFrame(PAIRS))


def test_without_the_extra_shipped_pairs_load_and_text_names_it(monkeypatch):
    for name in ("huggingface_hub", "onnxruntime", "tokenizers"):
        monkeypatch.setitem(sys.modules, name, None)
    assert load_pairs("wordsim353").X.shape == (353, 6)
    ensemble = Ensemble(load_pairs("mc30"), "lr")
    with pytest.raises(ImportError, match="`similarity` extra"):
        ensemble.predict([("car", "bus")])


def test_a_model_that_cannot_be_had_is_named(monkeypatch):
    hub = pytest.importorskip("huggingface_hub")

    def refuse(*_):
        raise RuntimeError("no route")

    monkeypatch.setattr(hub, "hf_hub_download", refuse)
    with pytest.raises(OSError, match=r"'some/model' is not a folder.*no route"):
        RatedPairs(PAIRS, models="some/model")


@pytest.mark.parametrize("name", ["mc30", "wordsim353"])
def test_shipped_signals_are_what_the_model_gives(model_folder, name):
    shipped = load_pairs(name)
    computed = RatedPairs(shipped.table)
    assert computed.feature_names == shipped.feature_names
    # The arc cosine magnifies rounding when a word is paired with itself.
    np.testing.assert_allclose(computed.X, shipped.X, atol=1e-4)


def test_an_ensemble_scores_new_text_whatever_else_is_in_the_batch(model_folder):
    pairs = load_pairs("wordsim353")
    ensemble = Ensemble(pairs)
    new = [("sofa", "couch"), ("sofa", "algebra"), ("a long text " * 400, "日本語 🙂")]
    scores = ensemble.predict(new)
    assert scores[0] > 7 and scores[1] < 5 and pairs.y.min() <= scores[2] <= 10
    assert scores.tolist() == [ensemble.predict([pair])[0] for pair in new]
    assert ensemble.predict([("couch", "sofa")])[0] == scores[0]
    fitted = ensemble.formula.predict(pairs.X[:5]).clip(pairs.y.min(), 10)
    np.testing.assert_allclose(ensemble.predict(pairs.table[:5]), fitted, atol=1e-3)


@pytest.fixture
def own_folder(model_folder, tmp_path):
    shutil.copy(model_folder / "tokenizer.json", tmp_path)
    shutil.copy(model_folder / "onnx" / "model.onnx", tmp_path)
    (tmp_path / "1_Pooling").mkdir()
    yield tmp_path
    (tmp_path / "model.onnx").unlink(missing_ok=True)


def test_each_model_gives_its_own_signals(model_folder, own_folder):
    (own_folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    table = RatedPairs(PAIRS, models=[model_folder, own_folder], spelling=False).table
    assert table.shape == (3, 13)
    assert table.cosine_1[0] == pytest.approx(load_pairs("mc30").table.cosine[0], abs=1e-4)
    assert (table.cosine_2 - table.cosine_1).abs().min() > 0.01


def test_a_broken_model_folder_names_the_file(own_folder):
    pooling = own_folder / "1_Pooling/config.json"
    pooling.write_text(json.dumps({"pooling_mode_max_tokens": True}))
    with pytest.raises(ValueError, match="only mean and CLS pooling"):
        RatedPairs(PAIRS, models=own_folder)
    pooling.unlink()
    (own_folder / "model.onnx").write_text("not a network")
    with pytest.raises(ValueError, match=r"model\.onnx could not be read"):
        RatedPairs(PAIRS, models=own_folder)
    (own_folder / "model.onnx").unlink()
    with pytest.raises(FileNotFoundError, match=r"has no onnx/model\.onnx or model\.onnx"):
        RatedPairs(PAIRS, models=own_folder)
