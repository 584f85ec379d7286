"""Points that the user draws, drags and erases, as a problem for the search."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.figures import style

FEWEST_POINTS = 3
# Among many points, moving one would change nothing that can be seen.
_MOST_TAKEN_WHOLE, _TAKEN_FROM_MORE = 100, 30
_MOST_IN_A_STROKE = 200
_NAME = "drawing"


class Drawing:
    """Starts from the rows of a problem with one input, and otherwise from a blank page."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.names = "x", "y"
        self.points = np.empty((0, 2))
        self.ranges = [0.0, 10.0], [-5.0, 5.0]
        self.edits = 0
        if len(data.feature_names) == 1:
            x, y = data.X[:, 0], data.y
            self.names = data.feature_names[0], data.target_name
            self.ranges = style.padded_range(x, 0.08), style.padded_range(y, 0.4)
            rows = np.argsort(x, kind="stable")
            if len(rows) > _MOST_TAKEN_WHOLE and data.name != _NAME:
                rows = rows[np.linspace(0, len(rows) - 1, _TAKEN_FROM_MORE).round().astype(int)]
            self.points = np.c_[x[rows], y[rows]]

    def apply(self, gesture: Mapping[str, Any]) -> None:
        """Its `path` is in the data's units. A `kind` other than these three clears the page."""
        path = np.array(gesture.get("path", ()), dtype=float).reshape(-1, 2)
        points = self.points
        match gesture["kind"]:
            case "sketch":
                path = path[:: 1 + len(path) // _MOST_IN_A_STROKE]
                swept = (path[:, 0].min() < points[:, 0]) & (points[:, 0] < path[:, 0].max())
                self.points = np.r_[points[~swept], path]
            case "move":
                self.points = np.r_[self._without_nearest(path[0]), path[-1:]]
            case "erase":
                self.points = self._without_nearest(path[0])
            case _:
                self.points = points[:0]
        self.edits += 1

    def as_problem(self) -> Dataset | None:
        """None while there are too few points. The drawing then belongs to the new problem."""
        if len(self.points) < FEWEST_POINTS:
            return None
        x, y = self.points[np.argsort(self.points[:, 0], kind="stable")].T
        self.data = Dataset(
            x, y, feature_names=self.names[:1], target_name=self.names[1], name=_NAME
        )
        return self.data

    def _without_nearest(self, place: np.ndarray) -> np.ndarray:
        if not len(self.points):
            return self.points
        offsets = (self.points - place) / np.diff(self.ranges).ravel()
        return np.delete(self.points, np.hypot(*offsets.T).argmin(), axis=0)
