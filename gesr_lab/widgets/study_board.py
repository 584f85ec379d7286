"""The study panel's four pictures."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import ipywidgets
import numpy as np
import pandas as pd

from gesr_lab.figures.study_curves import curves_figure
from gesr_lab.figures.study_rates import rates_figure
from gesr_lab.figures.study_sizes import sizes_figure
from gesr_lab.figures.study_style import looks
from gesr_lab.figures.study_tests import tests_figure
from gesr_lab.figures.style import Figure
from gesr_lab.studies.records import CURVE
from gesr_lab.studies.statistics import paired_tests, summary_table
from gesr_lab.widgets.panel import Panel
from gesr_lab.widgets.parts import styled
from gesr_lab.widgets.publisher import Publisher
from gesr_lab.widgets.study_runner import Results

_CURVES_HELP = (
    "The R² of each run's best formula so far. A run that has ended keeps its last value.\n"
    "A generation or an evaluation is not the same work in every method, and seconds depend on "
    "the machine and its load."
)
_RATES_HELP = (
    "The share of runs whose formula has a held-out R² above 0.999, with Wilson's 95% interval. "
    "A run that failed counts as not solved. An accurate formula need not be the true law."
)
_SIZES_HELP = (
    "Each dot is the formula that one run ended with, in its variant's colour. Higher is more "
    "accurate, and further left is easier to read. Dots on the floor have an R² well below 0."
)
_TESTS_HELP = (
    "Two variants that ran on the same rows make a pair. p is the chance of so one-sided a result "
    "if they were equally good. Many tests find something by luck, so read the last column, which "
    "has Holm's correction. A large p does not show that two variants are equal."
)
_SCORES = {"R²": "test_r2", "r": "test_pearson", "Solved": "solved", "Size": "size"}


class Selection(NamedTuple):
    """None stands for all problems, and for all pairs of variants."""

    results: Results
    problem: str | None
    baseline: str | None

    @property
    def table(self) -> pd.DataFrame:
        table = self.results.table
        return table if self.problem is None else table[table["problem"] == self.problem]


class StudyBoard:
    def __init__(
        self, variants: list[str], folds: int, publisher: Publisher, open_run: Callable[[str], None]
    ) -> None:
        def on_click(key: Any, meta: object) -> None:
            open_run(key)

        panel = partial(Panel, submit=publisher.submit, on_drawn=publisher.acknowledge)
        units = ["Generation", "Evaluations", "Seconds"]
        self._curves = panel("Median R²", units, _CURVES_HELP)
        self._rates = panel("Solution rate", ["Solved"], _RATES_HELP)
        self._sizes = panel("Accuracy against size", ["Runs"], _SIZES_HELP, on_click=on_click)
        self._tests = panel("Paired tests", list(_SCORES), _TESTS_HELP)
        self._panels = [self._curves, self._rates, self._sizes, self._tests]
        self._looks, self._folds = looks(variants), folds
        self.widget = styled(ipywidgets.Box(self._panels), "board")

    @property
    def ready(self) -> bool:
        return all(panel.ready for panel in self._panels)

    def show(self, chosen: Selection, *, complete: bool) -> None:
        key, table = (chosen.results.serial, chosen.problem), chosen.table
        if chosen.results.table.empty:
            return  # each panel shows its explanation until it has a figure
        self._curves.show(key, partial(self._curves_figure, chosen))
        self._rates.show(key, lambda: rates_figure(summary_table(table), self._looks))
        self._sizes.show(key, partial(sizes_figure, table, self._looks))
        self._tests.show(
            (key, chosen.baseline),
            lambda: tests_figure(self.tests(chosen), provisional=not complete),
        )

    def tests(self, chosen: Selection) -> pd.DataFrame:
        table, baseline = chosen.table, chosen.baseline
        if baseline is not None and baseline not in set(table["variant"]):
            table, baseline = table.iloc[:0], None
        return paired_tests(table, _SCORES[self._tests.view], baseline, self._folds)

    def _curves_figure(self, chosen: Selection) -> Figure:
        unit, table = self._curves.view.lower(), chosen.table
        columns = [CURVE.index(unit), CURVE.index("test_error")]
        curves: dict[str, list[np.ndarray]] = {name: [] for name in self._looks}
        for name, key in table.loc[table["error"].isna(), ["variant", "key"]].to_numpy():
            curves[name].append(chosen.results.records[key].curve[:, columns])
        return curves_figure(curves, self._looks, unit)
