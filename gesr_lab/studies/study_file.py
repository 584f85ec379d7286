"""Reads a study from a TOML file, whose keys are the arguments of Study."""

import inspect
import tomllib
from pathlib import Path
from typing import Any

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.datasets.reader import read_table
from gesr_lab.studies.study import Study

_READER_OPTIONS = list(inspect.signature(read_table).parameters)[1:]
_TOP_KEYS = ("problems", "methods", "seeds", "folds", "test_size", "inner_folds", "folder")


def read_study(path: Path, folder: Path | None = None) -> Study:
    """Paths are relative to the file. The folder is by default its name with ".study"."""
    try:
        arguments = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _check_placement(arguments)
        own = arguments.get("folder", path.with_suffix(".study").name)
        arguments["folder"] = folder or _beside(path, own, "folder")
        if "problems" in arguments:
            arguments["problems"] = _problems(path, arguments["problems"])
        if "ready_made" in arguments:
            return Study.ready_made(arguments.pop("ready_made"), **arguments)
        if "problems" not in arguments:
            raise ValueError("It needs problems or ready_made.")
        return Study(**arguments)
    except UnicodeDecodeError:
        raise ValueError(f"{path}: A TOML file must be text in UTF-8.") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None


def _check_placement(arguments: dict[str, Any]) -> None:
    """In TOML, a key that is added at the end of a file joins the last table."""
    methods = arguments.get("methods")
    for table in [arguments.get("grid"), *(methods.values() if isinstance(methods, dict) else ())]:
        for name in _TOP_KEYS:
            if isinstance(table, dict) and name in table:
                raise ValueError(f"{name} is for the whole study: put it above the first [table].")


def _beside(path: Path, name: Any, role: str) -> Path:
    if not isinstance(name, str):
        raise ValueError(f"{role} must be a path in quotes, not {name!r}.")
    return path.parent / Path(name).expanduser()


def _problems(path: Path, given: Any) -> Any:
    if isinstance(given, dict):
        return {label: _problem(path, each) for label, each in given.items()}
    return [_problem(path, each) for each in given] if isinstance(given, list) else given


def _problem(path: Path, given: Any) -> str | Dataset:
    if not isinstance(given, dict):
        return given
    if "file" not in given:
        raise ValueError('A table needs a file, as in { file = "pipe.csv", target = "loss" }.')
    file = _beside(path, given.pop("file"), "A table's file")
    for name in given.keys() - _READER_OPTIONS:
        raise ValueError(f"A table takes file, {', '.join(_READER_OPTIONS)}; not {name!r}.")
    return read_table(file, **given)
