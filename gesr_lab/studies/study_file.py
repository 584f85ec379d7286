"""Reads a study from a TOML file, whose keys are the arguments of Study."""

import inspect
import tomllib
from pathlib import Path
from typing import Any

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.datasets.reader import read_table
from gesr_lab.studies.study import Study

_READER_OPTIONS = list(inspect.signature(read_table).parameters)[1:]


def read_study(path: Path, folder: Path | None = None) -> Study:
    """Paths are relative to the file. The folder is by default its name with ".study"."""
    try:
        arguments = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        own = arguments.get("folder", path.with_suffix(".study").name)
        arguments["folder"] = folder or _beside(path, own, "folder")
        if "problems" in arguments:
            arguments["problems"] = _problems(path, arguments["problems"])
        if "ready_made" in arguments:
            return Study.ready_made(arguments.pop("ready_made"), **arguments)
        if "problems" not in arguments:
            raise ValueError("It needs problems or ready_made.")
        return Study(**arguments)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None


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
    file = _beside(path, given.pop("file", None), "A table's file")
    for name in given.keys() - _READER_OPTIONS:
        raise ValueError(f"A table takes file, {', '.join(_READER_OPTIONS)}; not {name!r}.")
    return read_table(file, **given)
