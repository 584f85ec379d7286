"""The study panel: a study's results as they arrive, and a way into each of its runs."""

import html
from typing import Any

import ipywidgets
import pandas as pd

from gesr_lab.datasets.wording import counted
from gesr_lab.figures.study_sizes import run_label
from gesr_lab.studies.statistics import summary_table
from gesr_lab.studies.study import Study
from gesr_lab.studies.workers import check_n_jobs
from gesr_lab.widgets.cell import follow_cell
from gesr_lab.widgets.lab import Lab
from gesr_lab.widgets.parts import button, close_parts, on_value, set_class, styled
from gesr_lab.widgets.publisher import Publisher
from gesr_lab.widgets.study_board import Selection, StudyBoard
from gesr_lab.widgets.study_download import DownloadMenu
from gesr_lab.widgets.study_runner import StudyRunner


class StudyPanel(ipywidgets.VBox):
    """Show a study, and fill in as results reach its folder, whoever is running it.

    The Run button does the missing runs on `n_jobs` processes or on `cluster`, as `Study.run` does.
    """

    # ipywidgets calls close() on collection, also after a constructor that raised.
    _is_open = False

    def __init__(self, study: Study, *, n_jobs: int = -1, cluster: Any = None) -> None:
        if not isinstance(study, Study):
            raise TypeError(
                f"study must be a Study, such as Study.load(folder), not {type(study).__name__}."
            )
        check_n_jobs(n_jobs)
        self._study = study
        self._lab: Lab | None = None
        self._publisher = Publisher(
            show_controls=self._show_controls,
            show_frame=self._show_frame,
            browser_ready=lambda: self._board.ready,
            on_error=lambda error: self._tell(f"{type(error).__name__}: {error}"),
        )
        self._runner = StudyRunner(study, n_jobs, cluster, self._publisher.refresh)
        self._overview, self._run_heading = self._make_overview(), self._make_run_heading()
        super().__init__([self._overview])
        styled(self, "study-panel")
        self._is_open = True
        self._leave_cell = follow_cell(close=self.close, after_any_cell=self._runner.watch)
        self._publisher.start()
        self._runner.watch()

    @property
    def lab(self) -> Lab | None:
        """The lab that a click on a run has opened, or None while the study is on show."""
        return self._lab

    def close(self) -> None:
        """Stops the study after its next result, and removes the panel. Finished runs are kept."""
        if self._is_open:
            self._is_open = False
            self._leave_cell()
            self._runner.close()
            self._publisher.close()
            self._close_run()
            self.children = [self._overview, self._run_heading]
            super().close()
            close_parts(self)

    def __repr__(self) -> str:
        return f"StudyPanel({self._study!r})"

    def _make_overview(self) -> Any:
        submit, rows = self._publisher.submit, self._study._rows

        def names(column: str) -> list[str]:
            return list(dict.fromkeys(row[column] for row in rows))

        def picker(label: str, everything: str, column: str, tooltip: str) -> Any:
            menu = ipywidgets.Dropdown(description=label, tooltip=tooltip)
            menu.options, menu.index = [everything, *names(column)], 0
            on_value(menu, submit, lambda _: self._tell(""))
            return menu

        self._button = button("Run", "Do the runs that are missing", submit, self._press)
        self._progress = styled(ipywidgets.HTML(), "study-progress")
        self._problem = picker("Problem", "All", "problem", "The runs to show, test and download")
        self._baseline = picker("Test", "All pairs", "variant", "Test the others against just one")
        self._status = styled(ipywidgets.HTML(), "status")
        self._notice = styled(ipywidgets.HTML(), "notice")
        self._board = StudyBoard(
            names("variant"), self._study._folds, self._publisher, self._open_run
        )
        download = DownloadMenu(submit, self._table_named)
        controls = [self._button, self._progress, self._problem, self._baseline, download]
        parts = [styled(ipywidgets.Box(controls), "pickers"), self._status, self._notice]
        return styled(styled(ipywidgets.VBox([*parts, self._board.widget]), "lab"), "study")

    def _make_run_heading(self) -> Any:
        back = button("← Study", "Close this run", self._publisher.submit, self._close_run)
        self._run_label = ipywidgets.HTML()
        row = styled(ipywidgets.Box([back, self._run_label]), "pickers")
        return styled(ipywidgets.VBox([row]), "lab")

    @property
    def _selection(self) -> Selection:
        chosen = (menu.value if menu.index else None for menu in (self._problem, self._baseline))
        return Selection(self._runner.results, *chosen)

    @property
    def _complete(self) -> bool:
        return len(self._runner.results.table) == len(self._study)

    def _press(self) -> None:
        self._tell("")
        if self._runner.running:
            self._runner.stop()
        else:
            self._runner.start(retry_failed=self._complete)

    def _table_named(self, name: str) -> pd.DataFrame:
        chosen = self._selection
        if name == "tests":
            return self._board.tests(chosen)
        return summary_table(chosen.table) if name == "summary" else chosen.table

    def _open_run(self, key: str) -> None:
        lab, table = Lab(self._study.load_run(key)), self._runner.results.table
        self._close_run()
        label = run_label(table[table["key"] == key].to_dict("records")[0])
        self._run_label.value = (
            f"<b>{html.escape(label)}.</b> What you do here does not change the study."
        )
        self.children, self._lab = [self._run_heading, lab], lab
        self._tell("")

    def _close_run(self) -> None:
        if self._lab is not None:
            lab, self._lab, self.children = self._lab, None, [self._overview]
            lab.close()

    def _show_controls(self) -> None:
        runner, total = self._runner, len(self._study)
        table, can_run = runner.results.table, bool(self._study._cells)
        errors = table["error"].dropna()
        can_retry = self._complete and len(errors) > 0
        self._button.description = "Stop" if runner.running else "Retry" if can_retry else "Run"
        has_work = runner.running or can_retry or not self._complete
        self._button.disabled = not (can_run and has_work) or runner.stopping
        set_class(self._button, "is-next", not self._button.disabled)
        self._progress.value = (
            f'<i style="--filled: {len(table) / total:.1%}"></i>'
            f"<span><b>{len(table):,}</b> of {counted(total, 'run')}</span>"
        )
        status = _status_text(runner, can_run=can_run, complete=self._complete)
        if len(errors):
            status += f" {counted(len(errors), 'run')} failed. The first error: {errors.iloc[0]}"
        self._status.value = html.escape(status)
        set_class(self._status, "is-error", runner.error is not None or len(errors) > 0)

    def _show_frame(self) -> bool:
        self._board.show(self._selection, complete=self._complete)
        return False

    def _tell(self, text: str) -> None:
        self._notice.value = text and f'<p role="alert">{html.escape(text)}</p>'


def _status_text(runner: StudyRunner, *, can_run: bool, complete: bool) -> str:
    progress = runner.progress
    if runner.stopping:
        return "Stopping when the next run ends…"
    if runner.running and progress and progress.done:
        return f"Running: {progress.done:,} of {progress.total:,} searches done, tuning included."
    if runner.running:
        return "Starting. The very first time, the search is compiled, which takes a minute or two."
    if runner.error is not None:
        cause = f"{type(runner.error).__name__}: {runner.error}"
        return f"The study stopped, and its finished runs are kept. {cause}"
    if complete:
        return "Finished."
    if not can_run:
        return "Watching the folder. Results appear here as they are stored."
    return "Press Run to do the runs that are missing. Each is stored as soon as it ends."
