"""The panel that sets a formula against the data, and on which the data can be drawn."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.expr.formula import Formula
from gesr_lab.figures.fit import data_figure, drawing_figure, fit_figure, residuals_figure
from gesr_lab.figures.front import front_figure
from gesr_lab.figures.inputs import importance_figure, response_figure
from gesr_lab.runs.run import Run
from gesr_lab.widgets.drawing import FEWEST_POINTS, Drawing
from gesr_lab.widgets.panel import Panel, PointHandler

_HELP = (
    "Fit: the formula against the data. Residuals: what it gets wrong on each row. Front: the "
    "most accurate formula found at each size; the one after the last big step is often the law. "
    "Inputs: how much the formula leans on each input, and what it predicts along one of them. "
    "Draw: make data of your own; each stroke starts a new search."
)
_HOW_TO_DRAW = "Sketch a line, or drag a point. A click adds one; shift-click erases."


class FitPanel:
    """`use_drawing` starts a run on drawn points. Without it there is no Draw view."""

    def __init__(
        self,
        make: Callable[..., Panel],
        pick_from_front: PointHandler,
        use_drawing: Callable[[Dataset], None] | None,
    ) -> None:
        self._pick_from_front, self._use_drawing = pick_from_front, use_drawing
        self.widget = make(
            "Formula and data",
            ["Fit", "Residuals", "Front", "Inputs", *(["Draw"] if use_drawing else [])],
            _HELP,
            on_click=self._click,
            on_action=self._act,
            on_gesture=self._draw,
        )
        self._data: Dataset | None = None
        self._input: int | None = None
        self._drawing: Drawing | None = None

    def show(self, run: Run, formula: Formula | None, place: dict[str, int]) -> None:
        """`formula` is None until there is a generation 0."""
        panel, view, names = self.widget, self.widget.view, run.data.feature_names
        if run.data is not self._data:
            self._data, self._input = run.data, None
        column = 0 if len(names) == 1 else self._input
        actions = {"Draw": "Clear", "Inputs": "" if self._input is None else "← All inputs"}
        panel.action = actions.get(view, "")
        if view == "Draw":
            self._show_drawing(run.data, formula)
        elif formula is None:
            panel.show(run, partial(data_figure, run))
        elif view == "Front":
            front = partial(front_figure, run.events[place["generation"]], selected=formula)
            panel.show((place, formula), front, view=view, **place)
        elif view != "Inputs":
            draw = fit_figure if view == "Fit" else residuals_figure
            panel.show((run, formula), partial(draw, run, formula))
        elif column is None:
            panel.show((run, formula), partial(importance_figure, run, formula), view=view)
        else:
            response = partial(response_figure, run, formula, names[column])
            panel.show((run, formula, column), response)

    def _show_drawing(self, data: Dataset, formula: Formula | None) -> None:
        if self._drawing is None or self._drawing.data is not data:
            self._drawing = Drawing(data)
        drawing, note = self._drawing, _HOW_TO_DRAW
        if len(drawing.points) < FEWEST_POINTS:
            formula, note = (
                None,
                f"Sketch a line, or click to place {FEWEST_POINTS} points or more.",
            )
        self.widget.show(
            (drawing, drawing.edits, formula),
            partial(drawing_figure, drawing.points, formula, drawing.names, drawing.ranges, note),
        )

    def _draw(self, gesture: dict[str, Any]) -> None:
        if self._drawing and self._use_drawing:
            self._drawing.apply(gesture)
            if data := self._drawing.as_problem():
                self._use_drawing(data)

    def _act(self) -> None:
        self._input = None
        if self.widget.view == "Draw":
            self._draw({"kind": "clear"})

    def _click(self, index: int, meta: dict[str, Any]) -> None:
        if meta["view"] == "Front":
            self._pick_from_front(index, meta)
        elif self._data and index < len(self._data.feature_names):
            self._input = index
