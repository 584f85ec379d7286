"""The table a search works on: finite inputs, a target, and their names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gesr_lab.datasets.columns import as_numbers, distinct_names, find_column
from gesr_lab.datasets.limits import check_shape
from gesr_lab.datasets.synthetic import Ranges, sample_formula
from gesr_lab.datasets.wording import counted, left_out_notes, listing, quoted


class Dataset:
    """Inputs `X` and a target `y`, from arrays or pandas.

    `y` is one value a row, or the name of a column when `X` is a DataFrame. A 1-D `X` is one
    column. Rows with a gap or an infinity, and columns of text or dates, are left out, and
    `notes` says so. `law` is the true formula as text, where one is known.
    """

    X: np.ndarray
    y: np.ndarray
    feature_names: tuple[str, ...]
    target_name: str
    name: str
    law: str | None
    notes: tuple[str, ...]

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        feature_names: Sequence[str] | None = None,
        target_name: str | None = None,
        name: str | None = None,
    ) -> None:
        frame, target = _inputs_and_target(X, y)
        check_shape(*frame.shape)
        names, notes = distinct_names(_input_names(frame, feature_names))
        if target_name is None:
            target_name = target.name if isinstance(target.name, str) else _unused("y", names)
        self.target_name = str(target_name)
        self.name = "data" if name is None else str(name)
        self.law = None

        y_values = as_numbers(target)
        if isinstance(y_values, str):
            raise ValueError(f"The target {self.target_name!r} holds {y_values}, not numbers.")
        columns = _numeric_columns(frame, names, notes)
        keep = _usable_rows([*columns.items(), (self.target_name, y_values)], frame.index, notes)

        self.y = y_values[keep]
        self.X = _stack(list(columns.values()), keep)
        self.feature_names = tuple(columns)
        self.notes = tuple(notes)

    @classmethod
    def from_formula(
        cls,
        formula: str,
        *,
        ranges: Ranges | None = None,
        rows: int = 1000,
        noise: float = 0.0,
        random_state: int | np.random.Generator | None = 0,
    ) -> "Dataset":
        """A synthetic problem. The text is parsed, never executed.

        `ranges` gives each name `(low, high)` to draw it uniformly, or a number to fix it. Without
        `ranges`, every name is drawn from 1 to 5. `noise` is as in `load_problem`.
        """
        X, y, names, law = sample_formula(formula, ranges, rows, noise, random_state)
        data = cls(X, y, feature_names=names, name=law)
        data.law = law
        return data

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        lines = [
            f"Dataset {self.name!r}: {counted(len(self), 'row')}, "
            f"target {self.target_name!r}, inputs {quoted(self.feature_names)}"
        ]
        if self.law is not None:
            lines.append(f"  law: {self.law}")
        return "\n".join(lines + [f"  {note}" for note in self.notes])


def _inputs_and_target(X: Any, y: Any) -> tuple[pd.DataFrame, pd.Series]:
    frame = _as_frame(X, "X")
    if isinstance(y, str):
        if not isinstance(X, pd.DataFrame):
            raise TypeError(f"y={y!r} names a column, so X must be a DataFrame.")
        position = find_column(y, [str(name) for name in frame.columns])
        others = [i for i in range(frame.shape[1]) if i != position]
        return frame.iloc[:, others], frame.iloc[:, position]
    targets = _as_frame(y, "y")
    if targets.shape[1] != 1:
        raise ValueError(f"y must be one column, but it has {targets.shape[1]:,}.")
    if len(targets) != len(frame):
        raise ValueError(f"X has {counted(len(frame), 'row')} but y has {len(targets):,}.")
    labelled = all(isinstance(part, pd.DataFrame | pd.Series) for part in (X, y))
    if labelled and _is_reordering(frame.index, targets.index):
        raise ValueError(
            "X and y have the same row labels in a different order. Pass y.loc[X.index] to pair "
            "rows by label, or y.to_numpy() to pair them by position."
        )
    return frame, targets.iloc[:, 0]


def _is_reordering(first: pd.Index, second: pd.Index) -> bool:
    return not first.equals(second) and first.is_unique and bool(first.isin(second).all())


def _as_frame(values: Any, role: str) -> pd.DataFrame:
    if isinstance(values, pd.DataFrame):
        return values
    if isinstance(values, pd.Series):
        return values.to_frame()
    if isinstance(values, dict):
        return pd.DataFrame(values)
    if hasattr(values, "toarray"):
        raise TypeError(f"{role} is a sparse matrix; pass {role}.toarray().")
    try:
        array = np.asanyarray(values)
    except ValueError:
        raise ValueError(f"The rows of {role} differ in length.") from None
    if array.ndim == 0:
        hint = " To read a file, use read_table." if role == "X" else ""
        raise TypeError(f"{role} must be an array or a table, not {type(values).__name__}.{hint}")
    if array.ndim > 2:
        raise ValueError(f"{role} must have one or two dimensions, but its shape is {array.shape}.")
    return pd.DataFrame(array, copy=False)


def _input_names(frame: pd.DataFrame, given: Sequence[str] | None) -> list[Any]:
    width = frame.shape[1]
    if given is None:
        unnamed = list(frame.columns) == list(range(width))
        return [f"x{i + 1}" for i in range(width)] if unnamed else list(frame.columns)
    names = [given] if isinstance(given, str) else list(given)
    if len(names) != width:
        raise ValueError(
            f"feature_names has {counted(len(names), 'name')} but X has {counted(width, 'column')}."
        )
    return names


def _unused(name: str, taken: Sequence[str]) -> str:
    return distinct_names([*taken, name])[0][-1]


def _numeric_columns(
    frame: pd.DataFrame, names: Sequence[str], notes: list[str]
) -> dict[str, np.ndarray]:
    if len(frame) == 0:
        raise ValueError("The table has no rows.")
    columns: dict[str, np.ndarray] = {}
    left_out: dict[str, str] = {}
    for position, name in enumerate(names):
        values = as_numbers(frame.iloc[:, position])
        if isinstance(values, str):
            left_out[name] = values
        elif np.isnan(values).all():
            left_out[name] = "no values"
        else:
            columns[name] = values
    reasons = left_out_notes(left_out)
    if not columns:
        raise ValueError(" ".join(["There is no input column of numbers.", *reasons]))
    notes += reasons
    return columns


def _usable_rows(
    columns: Sequence[tuple[str, np.ndarray]], labels: pd.Index, notes: list[str]
) -> np.ndarray:
    keep = np.ones(len(labels), dtype=bool)
    causes = []
    for name, values in columns:
        finite = np.isfinite(values)
        if finite.all():
            continue
        keep &= finite
        for cause, rows in (("has no number", np.isnan(values)), ("is infinite", np.isinf(values))):
            if rows.any():
                # The reader names its index "line", so that a note points into the file.
                noun = "line" if labels.name == "line" else "row"
                noun += "s" if rows.sum() > 1 else ""
                causes.append(f"{quoted([name])} {cause} in {noun} {listing(labels[rows], 5)}")
    why = "; ".join(causes[:8]) + ("; and more" if len(causes) > 8 else "")
    if not keep.any():
        raise ValueError(f"No row is complete: {why}.")
    if causes:
        notes.append(f"Dropped {len(keep) - keep.sum():,} of {len(keep):,} rows: {why}.")
    return keep


def _stack(columns: Sequence[np.ndarray], keep: np.ndarray) -> np.ndarray:
    """Interleave the kept rows, in blocks so that the strided writes stay in cache."""
    X = np.empty((int(keep.sum()), len(columns)))
    done = 0
    for start in range(0, len(keep), 4096):
        rows = slice(start, start + 4096)
        block = np.array([column[rows] for column in columns]).T[keep[rows]]
        X[done : done + len(block)] = block
        done += len(block)
    return X
