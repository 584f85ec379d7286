"""A study's folder. Each file appears whole or not at all. See docs/studies.md."""

import json
import os
import re
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gesr_lab.runs.container import replacing
from gesr_lab.studies.jobs import Job, Outcome
from gesr_lab.studies.records import Record, plain

FORMAT, VERSION = "gesr-lab study", 1
_INDEX, _RUNS, _TRIALS = "study.json", "runs", "trials"
_KEY = re.compile(r"[0-9a-f]{24}")
_LABELS = {"problem": str, "variant": str, "method": str, "seed": int, "key": str}
_DAMAGE = (LookupError, TypeError, ValueError, OverflowError, RecursionError)


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def _write_json(path: Path, document: Any) -> None:
    _write(path, json.dumps(document, allow_nan=False, separators=(",", ":")).encode())


def _is_row(row: Any) -> bool:
    return (
        isinstance(row, dict)
        and all(isinstance(row.get(name), kind) for name, kind in _LABELS.items())
        and all(isinstance(value, str | int | float) for value in row.values())
        and _KEY.fullmatch(row["key"]) is not None
    )


class Store:
    """Without a `folder`, it uses a temporary one that goes when the store does."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        if folder is None:
            self._temporary = tempfile.TemporaryDirectory(prefix="gesr-study-")
            folder = self._temporary.name
        if not isinstance(folder, str | os.PathLike):
            raise TypeError(f"folder must be a path, not {type(folder).__name__}.")
        self.folder = Path(folder).expanduser().absolute()
        self._known: dict[str, tuple[object, Record | None]] = {}
        self._check()

    def _check(self) -> None:
        if (self.folder / _INDEX).exists():
            self.rows()
        elif self.folder.is_file():
            raise ValueError(f"{str(self.folder)!r} is a file; a study needs a folder.")
        elif self.folder.exists() and any(name[0] != "." for name in os.listdir(self.folder)):
            raise ValueError(
                f"{str(self.folder)!r} has other files and no study; name a new or empty folder."
            )

    def rows(self) -> list[dict[str, Any]]:
        """The labels and the key of each run of the study that last ran here."""
        path = self.folder / _INDEX
        if not path.exists():
            raise FileNotFoundError(f"There is no study in {str(self.folder)!r}.")
        try:
            index = json.loads(path.read_bytes())
            is_study, is_newer = index["format"] == FORMAT, index["version"] > VERSION
        except _DAMAGE:
            is_study = is_newer = False
        if is_study and is_newer:
            raise ValueError(
                f"A newer gesr-lab saved {str(path)!r}, in format {index['version']}: "
                "upgrade to open it."
            )
        rows = index.get("rows") if is_study else None
        if not (isinstance(rows, list) and rows and all(map(_is_row, rows))):
            raise ValueError(f"{str(path)!r} is damaged, or is not a study's index.")
        return rows

    def begin(self, rows: list[dict[str, Any]]) -> None:
        self._check()
        self.folder.mkdir(parents=True, exist_ok=True)
        _write_json(self.folder / _INDEX, {"format": FORMAT, "version": VERSION, "rows": rows})

    def add(self, job: Job, outcome: Outcome) -> None:
        folder = self.folder / (_TRIALS if job.is_trial else _RUNS)
        folder.mkdir(exist_ok=True)
        if outcome.saved_run is not None:
            _write(self.run_path(job.key), outcome.saved_run)
        # The record goes last, because it is what marks a run as finished.
        document = outcome.record.to_document() | plain(job.identity)
        _write_json(folder / f"{job.key}.json", document)

    def run_path(self, key: str) -> Path:
        return self.folder / _RUNS / f"{key}.gesr"

    def records(self, keys: Iterable[str], *, trials: bool = False) -> dict[str, Record]:
        """Those that are finished. A file is read again only if it has changed."""
        folder = self.folder / (_TRIALS if trials else _RUNS)
        found = {key: self._record(key, folder / f"{key}.json") for key in keys}
        return {key: record for key, record in found.items() if record is not None}

    def _record(self, key: str, path: Path) -> Record | None:
        try:
            status = path.stat()
        except FileNotFoundError:
            return None
        stamp = status.st_ino, status.st_mtime_ns, status.st_size
        if key not in self._known or self._known[key][0] != stamp:
            try:
                record = Record.from_document(json.loads(path.read_bytes()))
            except _DAMAGE:
                record = None
                warnings.warn(f"{path} is damaged, so its run counts as missing.", stacklevel=2)
            self._known[key] = stamp, record
        return self._known[key][1]
