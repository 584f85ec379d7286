"""Write a saved run's predictions for a table, as CSV."""

import argparse
import csv
import io
import sys
from typing import TYPE_CHECKING, Any

from gesr_lab.cli import reading

if TYPE_CHECKING:
    import pandas as pd

    from gesr_lab.datasets.reading.table import Table
    from gesr_lab.expr.formula import Formula
    from gesr_lab.runs.events import Event


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a file that fit --save or the lab wrote")
    reading.add_arguments(parser)
    parser.add_argument(
        "--size", type=int, metavar="N", help="use the front's formula of this size"
    )
    parser.set_defaults(command=predict)


def predict(arguments: argparse.Namespace) -> None:
    # Imported here, so that --help and a mistake in the flags are answered at once.
    import numpy as np

    from gesr_lab.datasets.reader import parse_table
    from gesr_lab.datasets.wording import lines_named
    from gesr_lab.runs.explain import used_columns
    from gesr_lab.runs.loading import read_run

    contents = read_run(arguments.run, with_populations=False)
    if not contents.events:
        raise ValueError("The run was saved before its first generation, so it has no formula.")
    formula = _chosen(contents.events[-1], arguments.size)
    needed = [formula.feature_names[column] for column in used_columns(formula)]
    hint = needed[0] if needed else None
    table = parse_table(reading.source(arguments), target=hint, **reading.options(arguments))
    inputs = _inputs(table, needed)
    values, notes = formula.predict(inputs), list(table.notes)
    gaps = ~np.isfinite(inputs.to_numpy(np.float64)).all(axis=1)
    undefined = ~gaps & ~np.isfinite(values)
    for rows, cause in ((gaps, "an input is missing"), (undefined, "the formula is undefined")):
        if rows.any():
            notes.append(f"No prediction for {lines_named(inputs.index[rows])}: {cause}.")
    reading.report(notes)
    header = [*map(_as_text, needed), f"predicted {contents.experiment.data.target_name}"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # csv quotes a lone carriage return only if the line terminator has one.
    quoting: Any = csv.QUOTE_ALL if "\r" in "".join(header) else csv.QUOTE_MINIMAL
    csv.writer(sys.stdout, lineterminator="\n", quoting=quoting).writerow(header)
    inputs.insert(len(needed), 0, np.where(gaps | undefined, np.nan, values))
    inputs.to_csv(sys.stdout, header=False, index=False, lineterminator="\n")


def _chosen(event: "Event", size: int | None) -> "Formula":
    if size is None:
        return event.best
    by_size = {each.size: each for each in reversed(event.front)}
    if size not in by_size:
        sizes = ", ".join(map(str, sorted(by_size)))
        raise ValueError(f"The front has no formula of size {size}; its sizes are {sizes}.")
    return by_size[size].formula


def _inputs(table: "Table", names: list[str]) -> "pd.DataFrame":
    found = [table._numeric_column(name) for name in names]
    if len(set(found)) < len(found):
        raise ValueError(f"The formula needs the columns {names}, spelled exactly.")
    return table.frame[found].set_axis(names, axis=1)


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts with one of these as a formula."""
    return "'" + name if name.lstrip().startswith(("=", "+", "-", "@")) else name
