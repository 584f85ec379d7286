import pandas as pd
import pytest

from gesr_lab.cli.main import main
from gesr_lab.studies import jobs

STUDY = """
problems = ["nguyen-1", { file = "pipe.csv", target = "loss" }]
methods = ["tgp", "lr"]
seeds = 2
generations = 1
population_size = 10
"""


@pytest.fixture
def study(tmp_path, capsys):
    """Runs the command on a file with this text, and gives its status, output and messages."""
    rows = "".join(f"{3 * x + 1},{x}\n" for x in range(12))
    (tmp_path / "pipe.csv").write_text("loss,flow\n" + rows)

    def run(text, *flags):
        (tmp_path / "mine.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return main(
            ["study", str(tmp_path / "mine.toml"), "--jobs=1", *flags]
        ), *capsys.readouterr()

    return run


def test_it_runs_a_file_and_exports_its_tables(study, tmp_path):
    status, out, err = study(STUDY, "--export", str(tmp_path / "tables"))
    assert status == 0 and "0 of 8 runs finished" in err and "Wilcoxon" in out
    runs = pd.read_csv(tmp_path / "tables" / "runs.csv").set_index(["problem", "method"])
    assert runs["solved"].sort_index()["pipe", "lr"].tolist() == [True, True]
    assert (tmp_path / "tables" / "tests.tex").read_text().startswith(r"\begin{tabular}")
    assert len(list((tmp_path / "mine.study" / "runs").glob("*.gesr"))) == 8
    status, again, err = study(STUDY)
    assert (status, again) == (0, out) and "8 of 8 runs finished" in err


def test_failed_runs_give_status_1_until_they_are_retried(study, monkeypatch):
    text = 'ready_made = "searches"\nsize = "tiny"'
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "_search", lambda job: 1 / 0)
        status, _, err = study(text)
    assert status == 1 and "6 runs failed" in err and "ZeroDivisionError" in err
    assert study(text)[0] == 1
    assert study(text, "--retry-failed")[0] == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('problems = ["nguyen-1"\nseeds = 2', "line 2"),
        (b"# caf\xe9", "UTF-8"),
        ("", "needs problems or ready_made"),
        ("problems = 3", "not int"),
        ('problems = [{ file = "lost.csv" }]', "lost.csv"),
        ('problems = [{ target = "y" }]', "needs a file"),
        ('problems = [{ file = "pipe.csv", taget = "y" }]', "not 'taget'"),
        ('problems = [{ file = "pipe.csv", target = "y" }]', "'y'"),
        ('problems = "nguyen-1"\nseeds = "ten"', "seeds must be a whole number"),
        ('problems = "nguyen-1"\nseeds = 2024-01-01', "seeds must be a whole number"),
        ('problems = "nguyen-1"\ngeneration = 5', "'generations'"),
        ('problems = "nguyen-1"\nfolder = 5', "folder must be a path"),
        ('problems = "nguyen-1"\nfolder = "pipe.csv"', "is a file"),
        ('problems = "nguyen-1"\n[methods]\ngesr = 5', "'gesr' has 5"),
        ('problems = "nguyen-1"\n[methods.mine]\nmax_size = 9', "'mine' needs a method"),
        ('problems = "nguyen-1"\n[[methods]]\nmethod = "tgp"', "method must be one of"),
        ('problems = "nguyen-1"\n[grid]\nnoise = 0.1', "list of values"),
        ('problems = "nguyen-1"\n[grid]\nnoise = [[0.1]]', "noise must be"),
        ('problems = "nguyen-1"\n[grid]\nseeds = [1, 2]', "above the first [table]"),
        ('ready_made = "ablations"', "ablation, noise, searches"),
        ('ready_made = "noise"\nsize = "huge"', "not 'huge'"),
    ],
)
def test_a_bad_file_gets_one_clear_line(study, tmp_path, text, cause):
    status, out, err = study(text)
    assert (status, out, err.count("\n")) == (1, "", 1) and cause in err
    assert not (tmp_path / "mine.study").exists()
