"""Search a table for a formula."""

import argparse
import json
import math
import os
from typing import TYPE_CHECKING, Any

from gesr_lab.cli import reading

if TYPE_CHECKING:
    from gesr_lab.runs.run import Run

_SETTINGS = ("generations", "max_time", "operators", "max_size")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    reading.add_arguments(parser)
    add = parser.add_argument
    add("--target", metavar="NAME", help="the column to predict (default: y, else the last)")
    add("--inputs", nargs="+", metavar="NAME", help="the columns to use (default: all others)")
    add("--method", default="gesr", metavar="M", help="gesr (the default), tgp, lgp, cgp or lr")
    add("--preset", help="default or paper")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("--generations", type=int, metavar="N", help="how many to run")
    add("--max-time", type=float, metavar="S", help="seconds of search")
    add("--operators", metavar="LIST", help="such as add,mul,div,exp")
    add("--max-size", type=int, metavar="N", help="the most nodes in a program")
    add("--guess", action="append", metavar="FORMULA", help="such as 'a*x/(b+x)'; repeatable")
    add("--test-size", type=float, default=0.25, metavar="SHARE", help="held out (default: 0.25)")
    add("--jobs", type=int, default=1, metavar="N", help="threads; -1 for all cores")
    add("--save", metavar="RUN", help="write the run to this .gesr file")
    add("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(command=fit)


def fit(arguments: argparse.Namespace) -> None:
    # Imported here, so that --help and a mistake in the flags are answered at once.
    from gesr_lab.datasets.reader import read_table
    from gesr_lab.methods.registry import settings_for
    from gesr_lab.runs.container import writable_path
    from gesr_lab.runs.progress import play
    from gesr_lab.runs.run import Run

    given = {name: getattr(arguments, name) for name in _SETTINGS}
    settings = {name: value for name, value in given.items() if value is not None}
    settings_for(arguments.method, arguments.preset, settings)
    if arguments.save is not None:
        path, table = writable_path(arguments.save), os.path.expanduser(arguments.file)
        if path.exists() and os.path.exists(table) and path.samefile(table):
            raise ValueError("--save names the table itself, which would be overwritten.")
    source, options = reading.source(arguments), reading.options(arguments)
    data = read_table(source, arguments.target, inputs=arguments.inputs, **options)
    run = Run(
        data,
        arguments.method,
        preset=arguments.preset,
        random_state=arguments.seed,
        n_jobs=arguments.jobs,
        test_size=arguments.test_size,
        guesses=arguments.guess,
        **settings,
    )
    reading.report(data.notes)
    reason = run.stop_reason if play(run, show_progress=True) else "Interrupted."
    # A save that fails must not lose the result, nor a closed pipe the save.
    try:
        if arguments.save is not None:
            run.save(arguments.save)
    finally:
        print(json.dumps(_summary(run, reason)) if arguments.json else _report(run, reason))


def _plain(record: dict[Any, Any]) -> dict[str, Any]:
    """JSON has no NaN or infinity, so such a score is null."""
    scores = {n: record[n] if math.isfinite(record[n]) else None for n in ("train_r2", "test_r2")}
    return record | scores | {"formula": record["formula"].export("sympy")}


def _summary(run: "Run", reason: str | None) -> dict[str, Any]:
    front = [_plain(row) for row in run.front.to_dict("records")]
    chosen = next(row for row in front if row["chosen"])
    return {name: chosen[name] for name in ("formula", "size", "train_r2", "test_r2")} | {
        "target": run.data.target_name,
        "inputs": run.data.feature_names,
        "train_rows": len(run.train),
        "test_rows": len(run.test),
        "method": run.method,
        "seed": run.random_state,
        "generation": run.generation,
        "seconds": run.events[-1].seconds,
        "stop_reason": reason,
        "front": front,
        "guesses": [_plain(row) for row in run.guesses.to_dict("records")],
        "notes": [reading.with_flags(note) for note in run.data.notes],
    }


def _report(run: "Run", reason: str | None) -> str:
    from gesr_lab.expr.names import text_name
    from gesr_lab.expr.printing import to_text
    from gesr_lab.expr.tidy import tidy
    from gesr_lab.runs.tables import r2_text

    def line(mark: str, row: Any) -> str:
        scores = "".join(f"{r2_text(each) or '-':>16}" for each in (row.train_r2, row.test_r2))
        return f"{mark:5}{row.size:4}{scores}  {row.formula}"

    event = run.events[-1]
    held_out = f"{r2_text(event.test_r2)} on {len(run.test):,} held-out rows"
    return "\n".join(
        [
            f"{'size':>9}{'training R²':>16}{'held-out R²':>16}  formula",
            *(line("*" if row.chosen else "", row) for row in run.front.itertuples()),
            *(line("guess", row) for row in run.guesses.itertuples()),
            "",
            f"{text_name(run.data.target_name)} = {to_text(tidy(run.best), None)}",
            f"R² is {r2_text(event.train_r2)} on {len(run.train):,} training rows"
            + (f", and {held_out}." if len(run.test) else "; no row is held out."),
            str(reason),
        ]
    )
