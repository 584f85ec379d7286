"""Run the study that a TOML file describes, or what is missing of it."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE.toml", help="its keys are the arguments of Study")
    add("--folder", type=Path, metavar="DIR", help="for the results (default: FILE.study)")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--jobs", type=int, default=-1, metavar="N", help="processes (default: all cores)")
    where("--cluster", metavar="ADDRESS", help="of a Dask scheduler")
    add("--retry-failed", action="store_true", help="try the runs that failed again")
    add("--export", type=Path, metavar="DIR", help="write the tables there as CSV and LaTeX")
    parser.set_defaults(command=run_study)


def run_study(arguments: argparse.Namespace) -> None:
    # Imported here, so that --help and a mistake in the flags are answered at once.
    from gesr_lab.datasets.wording import counted
    from gesr_lab.studies.export import LANGUAGES
    from gesr_lab.studies.study import TABLES
    from gesr_lab.studies.study_file import read_study

    study = read_study(arguments.file.expanduser(), arguments.folder)
    exports = arguments.export and arguments.export.expanduser()
    if exports and exports.is_file():
        raise ValueError(f"{exports} is a file; name a folder with --export.")
    for problem, notes in {cell.problem: cell.sample.data.notes for cell in study._cells}.items():
        for note in notes:
            print(f"{problem}: {note}", file=sys.stderr)
    print(f"{study!r}, in {study.folder}", file=sys.stderr)
    try:
        table = study.run(
            n_jobs=arguments.jobs, cluster=arguments.cluster, retry_failed=arguments.retry_failed
        )
    except ImportError as error:
        raise ValueError(error) from None
    except KeyboardInterrupt:
        print(f"Interrupted. {study!r}. The same command does the rest.", file=sys.stderr)
        raise
    if exports:
        exports.mkdir(parents=True, exist_ok=True)
        for name in TABLES:
            for language, suffix in LANGUAGES.items():
                (exports / f"{name}.{suffix}").write_bytes(study.export(language, name).encode())
    print(*(_text(each) for each in (study.summary(), study.compare()) if len(each)), sep="\n\n")
    errors = table["error"].dropna()
    if len(errors):
        raise ValueError(
            f"{counted(len(errors), 'run')} failed; --retry-failed tries again. "
            f"The first error: {errors.iloc[0]}"
        )


def _text(table: "pd.DataFrame") -> str:
    from gesr_lab.studies.export import number_text

    cells = table.copy()
    for name in table.select_dtypes(float):
        cells[name] = [number_text(name, value) or "-" for value in table[name]]
    return cells.to_string(index=False)
