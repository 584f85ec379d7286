"""Many runs: problems × methods × a grid of settings × seeds or folds."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Self

import pandas as pd

from gesr_lab.datasets.wording import counted
from gesr_lab.runs.run import Run
from gesr_lab.studies.export import exported
from gesr_lab.studies.plan import Cell, plan
from gesr_lab.studies.progress import Steps, complete, follow
from gesr_lab.studies.ready_made import ready_made
from gesr_lab.studies.records import Record
from gesr_lab.studies.samples import Source, sources
from gesr_lab.studies.statistics import paired_tests, summary_table
from gesr_lab.studies.store import Store
from gesr_lab.studies.table import run_table
from gesr_lab.studies.variants import variants

TABLES = ("runs", "summary", "tests")


class Study:
    """Each of `methods` on each of `problems`, at each point of `grid`, for each seed and fold.

    A problem is a Dataset or a name. `methods` is a list of names, or a dict from labels to their
    settings, which may include `method`, `preset`, and a grid to `tune` inside the training rows.
    Any other keyword is `preset`, `rows`, `noise`, `dummies`, or a setting for the methods that
    have it. Results are kept in `folder`; without one, they last as long as this object.
    """

    def __init__(
        self,
        problems: Source | Iterable[Source] | Mapping[str, Source],
        methods: str | Iterable[str] | Mapping[str, Mapping[str, Any]] = "gesr",
        *,
        grid: Mapping[str, Iterable[Any]] | None = None,
        seeds: int | Iterable[int] = 10,
        folds: int | None = None,
        test_size: float | None = None,
        inner_folds: int = 5,
        folder: str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> None:
        compared = variants(methods, grid, settings)
        cells = plan(sources(problems), compared, seeds, folds, test_size, inner_folds)
        self._take_up(Store(folder), cells, [cell.labels for cell in cells])

    def _take_up(self, store: Store, cells: Sequence[Cell], rows: list[dict[str, Any]]) -> Self:
        self._store, self._cells, self._rows = store, cells, rows
        self._folds = 1 + max(int(row.get("fold", -1)) for row in rows)
        self._running = threading.Lock()
        return self

    @classmethod
    def ready_made(cls, name: str, size: str = "quick", **changes: Any) -> Self:
        """The study "ablation", "noise" or "searches", in the size "tiny", "quick" or "full".

        Other keywords, such as `folder` or `seeds`, replace the study's own arguments.
        """
        return cls(**(ready_made(name, size) | changes))

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """The results of the study that last ran in a folder, even while it is still running."""
        store = Store(Path(folder))
        return cls.__new__(cls)._take_up(store, (), store.rows())

    @property
    def folder(self) -> Path:
        return self._store.folder

    @property
    def table(self) -> pd.DataFrame:
        """A row for each finished run."""
        return run_table(self._rows, self._records())

    def run(
        self,
        *,
        n_jobs: int = -1,
        cluster: Any = None,
        retry_failed: bool = False,
        progress: bool = True,
    ) -> pd.DataFrame:
        """Do the runs that are missing, and return the table. An interruption loses none of it.

        They go to `n_jobs` local processes, or to `cluster`: a Dask client or scheduler address.
        """
        with closing(self._steps(n_jobs, cluster, retry_failed)) as steps:
            follow(steps, show=progress)
        return self.table

    def summary(self, *, by_problem: bool = False) -> pd.DataFrame:
        """A row for each variant: its solution rate with an interval, R², rank and size."""
        table = self.table
        if not by_problem:
            return summary_table(table)
        if table.empty:
            return pd.concat([table[["problem"]], summary_table(table)], axis=1)
        parts = {name: summary_table(runs) for name, runs in table.groupby("problem", sort=False)}
        return pd.concat(parts, names=["problem"]).reset_index(0).reset_index(drop=True)

    def compare(self, score: str = "test_r2", *, baseline: str | None = None) -> pd.DataFrame:
        """Paired tests between variants, or of each against `baseline`, with Holm's correction."""
        return paired_tests(self.table, score, baseline, self._folds)

    def export(self, language: str, table: str | pd.DataFrame = "runs") -> str:
        """The table "runs", "summary" or "tests", or any DataFrame, as "csv" or "latex"."""
        match table:
            case pd.DataFrame():
                return exported(table, language)
            case "runs":
                return exported(self.table, language)
            case "summary":
                return exported(self.summary(), language)
            case "tests":
                return exported(self.compare(), language)
        raise ValueError(f"table must be {', '.join(TABLES)} or a DataFrame, not {table!r}.")

    def load_run(self, key: str) -> Run:
        """The run of the table's row with this `key`, ready for the lab."""
        is_planned = any(row["key"] == key for row in self._rows)
        record = self._store.records([key]).get(key) if is_planned else None
        if record is None:
            raise ValueError(f"No finished run has the key {key!r}; see the table's key column.")
        if record.error is not None:
            raise ValueError(f"That run failed. {record.error}")
        return Run.load(self._store.run_path(key))

    def __len__(self) -> int:
        """The number of rows that the finished table has."""
        return len(self._rows)

    def __repr__(self) -> str:
        sizes = (counted(len({row[n] for row in self._rows}), n) for n in ("problem", "variant"))
        records = self._records()
        finished = sum(row["key"] in records for row in self._rows)
        return f"Study({', '.join(sizes)}: {finished:,} of {counted(len(self), 'run')} finished)"

    def _records(self) -> dict[str, Record]:
        return self._store.records(row["key"] for row in self._rows)

    def _steps(self, n_jobs: int, cluster: Any, retry_failed: bool) -> Steps:
        if not self._cells:
            raise RuntimeError(
                "A loaded study only shows results. To go on, define it again with this folder."
            )
        # A cell that calls run() while the panel is running the study waits its turn.
        with self._running:
            yield from complete(self._cells, self._store, n_jobs, cluster, retry_failed)
