"""A parsed file, and the choice of its target and inputs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import pandas as pd

from gesr_lab.datasets.columns import find_column, folded
from gesr_lab.datasets.dataset import Dataset
from gesr_lab.datasets.wording import left_out_notes, quoted

Column = str | int


@dataclass(frozen=True)
class Table:
    """Every column of a file, indexed by line number. The lab previews this."""

    frame: pd.DataFrame
    name: str
    notes: tuple[str, ...]
    unusable: dict[str, str]  # column: what it holds in place of numbers
    doubtful: dict[str, str]  # columns of numbers that are inputs only on request, and why

    @property
    def numeric_names(self) -> list[str]:
        return [name for name in self.frame.columns if name not in self.unusable]

    def default_target(self) -> str:
        names = [name for name in self.numeric_names if name not in self.doubtful]
        names = names if len(names) > 1 else self.numeric_names
        telling = {folded(name): name for name in names}
        return next((telling[k] for k in ("target", "label", "y") if k in telling), names[-1])

    def default_inputs(self, target: str) -> list[str]:
        others = [name for name in self.numeric_names if name != target]
        return [name for name in others if name not in self.doubtful] or others

    def dataset(
        self, target: Column | None = None, inputs: Sequence[Column] | None = None
    ) -> Dataset:
        notes = list(self.notes)
        if target is None:
            target = self.default_target()
            notes.append(f"Took {target!r} as the target; target= changes that.")
        target = self._numeric_column(target)
        if inputs is None:
            names = self.default_inputs(target)
            reasons = self.unusable | self.doubtful
            notes += left_out_notes({n: reasons[n] for n in reasons if n not in (*names, target)})
        else:
            listed = [inputs] if isinstance(inputs, str | Integral) else inputs
            names = list(dict.fromkeys(map(self._numeric_column, listed)))
        if target in names:
            raise ValueError(f"{target!r} is the target, so it cannot also be an input.")
        if not names:
            raise ValueError(
                " ".join([f"There is no input column of numbers beside {target!r}.", *notes])
            )
        # Picking columns one by one shares their memory; frame[names] may copy it.
        chosen = pd.DataFrame({name: self.frame[name] for name in names}, copy=False)
        data = Dataset(chosen, self.frame[target], name=self.name)
        data.notes = (*notes, *data.notes)
        return data

    def _numeric_column(self, column: Column) -> str:
        names = list(self.frame.columns)
        if isinstance(column, Integral) and not isinstance(column, bool):
            if not -len(names) <= int(column) < len(names):
                raise ValueError(f"There is no column {column} among {quoted(names, 20)}.")
            name = names[int(column)]
        else:
            try:
                name = names[find_column(column, names)]
            except ValueError as error:
                hints = [note for note in self.notes if re.search("header_line=|encoding=", note)]
                raise ValueError(" ".join([str(error), *hints])) from None
        if name in self.unusable:
            examples = self.frame[name].dropna().iloc[:3]
            shown = f", such as {quoted(examples)}" if len(examples) else ""
            raise ValueError(
                f"Column {name!r} must hold numbers but has {self.unusable[name]}{shown}."
            )
        return name
