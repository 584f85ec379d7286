"""Rated pairs of text as a Dataset whose inputs are their similarity signals."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gesr_lab.datasets.bundled import bundled_folder
from gesr_lab.datasets.dataset import Dataset
from gesr_lab.similarity.pair_tables import pair_table
from gesr_lab.similarity.signals import signal_table

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
SHIPPED = ("mc30", "wordsim353")

Model = str | os.PathLike[str]


def _model_names(models: Model | Sequence[Model]) -> tuple[str, ...]:
    listed = [models] if isinstance(models, str | os.PathLike) else models
    if not isinstance(listed, Sequence) or not all(
        isinstance(model, str | os.PathLike) and model != "" for model in listed
    ):
        raise TypeError(f"models must be Hugging Face names or folders, not {models!r}.")
    # A folder is made absolute, so that scoring still finds it after a change of directory.
    return tuple(
        os.path.abspath(os.path.expanduser(model))
        if isinstance(model, os.PathLike) or os.path.isdir(model)
        else model
        for model in listed
    )


class RatedPairs(Dataset):
    """Pairs of text, with their ratings as `y` and their similarity signals as `X`.

    `pairs` is a CSV or TSV file, a DataFrame or a list of tuples. Its first three columns are two
    texts and a rating. Each of `models`, a Hugging Face name or a folder, gives five signals, and
    `spelling` adds one more. `table` has the texts, the ratings and the signals together.
    """

    table: pd.DataFrame
    models: tuple[str, ...]
    spelling: bool

    def __init__(
        self,
        pairs: Any,
        *,
        models: Model | Sequence[Model] = DEFAULT_MODEL,
        spelling: bool = True,
    ) -> None:
        self.models, self.spelling = _model_names(models), bool(spelling)
        if not self.models and not self.spelling:
            raise ValueError("There is no signal: give a model, or spelling=True.")
        table = pair_table(pairs, rated=True)
        name = Path(pairs).stem if isinstance(pairs, str | os.PathLike) else "pairs"
        self._hold(table.join(self.signals(table)), name)

    def signals(self, pairs: Any) -> pd.DataFrame:
        """The same signals for other pairs, ready for `Formula.predict`. No rating is needed."""
        table = pair_table(pairs, rated=False)
        signals = signal_table(list(table.text1), list(table.text2), self.models, self.spelling)
        return signals.set_axis(pairs.index) if isinstance(pairs, pd.DataFrame) else signals

    def _hold(self, table: pd.DataFrame, name: str) -> None:
        self.table = table
        super().__init__(table.iloc[:, 3:], table["rating"], name=name)


def load_pairs(name: str) -> RatedPairs:
    """Load "mc30" or "wordsim353". Their signals ship with the package, so no model is needed."""
    if name not in SHIPPED:
        raise ValueError(
            f"name must be {' or '.join(map(repr, SHIPPED))}, not {name!r}. "
            "For a file of your own, use RatedPairs."
        )
    path = bundled_folder("data") / "similarity" / f"{name}.csv"
    pairs = RatedPairs.__new__(RatedPairs)
    pairs.models, pairs.spelling = (DEFAULT_MODEL,), True
    pairs._hold(pd.read_csv(path, keep_default_na=False), name)
    return pairs
