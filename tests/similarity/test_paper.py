import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pooch
import pytest

import gesr_lab as gl
from gesr_lab.similarity import paper_files


@pytest.fixture
def real_files(outside_data, monkeypatch):
    monkeypatch.setenv("GESR_LAB_DATA", str(outside_data))
    return outside_data / "similarity"


@pytest.mark.parametrize(
    ("name", "lr", "printed", "signal"),
    [
        ("mc30", [0.705334, 0.757312], [0.7428, 0.7542], 0.751),
        ("geresid", [0.599513, 0.736168], [0.7268, 0.7426], 0.735),
    ],
)
def test_the_papers_figures_under_both_column_orders(real_files, name, lr, printed, signal):
    r = gl.similarity.published_protocol(name, [])[["r_published", "r_aligned"]]
    assert r.loc["lr"].round(6).tolist() == lr
    assert r.loc["paper's formula"].round(4).tolist() == printed
    assert round(r.r_aligned["best signal"], 3) == signal


def test_the_papers_rank_correlations(real_files):
    rho = gl.similarity.published_protocol("geresid", []).rho_published
    assert (round(rho["lr"], 6), round(rho["paper's formula"], 4)) == (0.638335, 0.7341)


def test_checksums_are_those_of_the_papers_files(real_files):
    assert {
        path.name: pooch.file_hash(path) for path in real_files.glob("*.txt")
    } == paper_files.SHA256


def write_files(folder):
    """Files in the paper's two schemas, whose rating is exactly manhattan - inner."""
    X = np.random.default_rng(0).uniform(0.1, 1, (20, 5))
    table = np.column_stack([X[:, 1] - X[:, 3], X])
    save = partial(np.savetxt, delimiter=",", comments="")
    save(folder / "mc-training.txt", table, header="a, b, c, d, e, f")
    header = "bert-ang,truth,bert-cos,bert-inn,bert-man,bert-euc"
    save(folder / "mc-validation.txt", table[:, [5, 0, 1, 4, 2, 3]], header=header)
    return X


def test_both_schemas_are_aligned_by_name(tmp_path):
    X = write_files(tmp_path)
    for data in gl.similarity.load_paper_data("mc30"):
        assert data.feature_names == ("cosine", "manhattan", "euclidean", "inner", "angular")
        np.testing.assert_allclose(data.X, X)


def test_the_published_order_spoils_an_exact_model_and_keeps_the_sign(tmp_path):
    X = write_files(tmp_path)
    table = gl.similarity.published_protocol("mc30", {"tgp": {"generations": 2}})
    expected = np.corrcoef(X[:, 3] - X[:, 2], X[:, 1] - X[:, 3])[0, 1]
    assert expected < 0
    for method in ("tgp", "lr"):
        assert table.r_aligned[method] == pytest.approx(1)
        assert table.r_published[method] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [("x,y\n1,2\n", "must have the columns a, b"), ("a,b\n1,two\n", "not a table of numbers")],
)
def test_a_wrong_file_is_named(tmp_path, text, message):
    (tmp_path / "mc-training.txt").write_text(text)
    with pytest.raises(ValueError, match=f"mc-training.txt.*{message}"):
        gl.similarity.load_paper_data("mc30")


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ValueError, match="'mc30' or 'geresid'"):
        gl.similarity.load_paper_data("rg65")


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A loopback server that stands in for the paper's repository, and an empty cache."""
    served, cache, requests = tmp_path / "served", tmp_path / "cache", []
    served.mkdir()
    write_files(served)

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served))
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    sums = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in served.iterdir()}
    monkeypatch.setattr(paper_files, "SOURCE", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setattr(paper_files, "SHA256", sums)
    monkeypatch.setattr(pooch, "os_cache", lambda name: cache)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("GESR_LAB_DATA")
    yield SimpleNamespace(served=served, cache=cache, requests=requests)
    server.shutdown()
    thread.join()
    server.server_close()


def test_each_file_is_downloaded_once_and_again_if_damaged(host):
    for download in (True, True, False):
        assert len(gl.similarity.load_paper_data("mc30", download=download)[1]) == 20
    assert host.requests == ["/mc-training.txt", "/mc-validation.txt"]
    (host.cache / "mc-training.txt").write_text("a,b,c,d,e,f\n1,2,3,4,5,6\n")
    assert len(gl.similarity.load_paper_data("mc30")[0]) == 20


def test_a_changed_download_is_refused_and_not_kept(host):
    (host.served / "mc-training.txt").write_text("a,b,c,d,e,f\n1,2,3,4,5,6\n")
    with pytest.raises(OSError, match="checksum is wrong"):
        gl.similarity.load_paper_data("mc30")
    assert list(host.cache.iterdir()) == []


def test_a_failed_download_says_what_to_do(host):
    (host.served / "mc-training.txt").unlink()
    with pytest.raises(OSError, match=r"Could not download.*GESR_LAB_DATA"):
        gl.similarity.load_paper_data("mc30")


def test_nothing_is_fetched_when_told_not_to_or_given_a_folder(host, monkeypatch, tmp_path):
    with pytest.raises(FileNotFoundError, match="download=True"):
        gl.similarity.load_paper_data("mc30", download=False)
    monkeypatch.setenv("GESR_LAB_DATA", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="has no mc-training"):
        gl.similarity.load_paper_data("mc30")
    assert host.requests == []
