"""Finds and reads the four files of Martinez-Gil's paper, which the package does not carry."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.similarity.signals import EMBEDDING_SIGNALS

SOURCE = (
    "https://raw.githubusercontent.com/jorge-martinez-gil/ijseke2023/"
    "fa737f2594a823a354f8a58373dcc1d8f883fd86/datasets/"
)
SHA256 = {
    "geresid-training.txt": "491c3c54f841edd2e4c2984f8db51a253d76e989b07999cebbfdce44f4601525",
    "geresid-validation.txt": "333d4ad651471e33ace9a343a8a17975e01f1d54b67a1280d01f537794907a31",
    "mc-training.txt": "f6e30e00c702801d034aa9a87197ec635a3085846290ec175f2109bf272aa55e",
    "mc-validation.txt": "be11b743f4e5e1108fc79bdeb63c035055692be142ff9f82ec67c353f1619365",
}

# The rating and then the signals, in the order of EMBEDDING_SIGNALS.
_SCHEMAS = (
    ["a", "b", "c", "d", "e", "f"],
    ["truth", "bert-cos", "bert-man", "bert-euc", "bert-inn", "bert-ang"],
)


def locate(name: str, download: bool) -> Path:
    if folder := os.environ.get("GESR_LAB_DATA"):
        top = Path(folder).expanduser()
        for path in (top / name, top / "similarity" / name):
            if path.is_file():
                return path
        raise FileNotFoundError(f"GESR_LAB_DATA is {folder}, which has no {name}.")

    import pooch

    cache = Path(pooch.os_cache("gesr_lab"))
    if (cache / name).is_file() and pooch.file_hash(str(cache / name)) == SHA256[name]:
        return cache / name
    if not download:
        raise FileNotFoundError(
            f"The paper's {name} is not on this machine. Pass download=True to fetch it, "
            "or set GESR_LAB_DATA to a folder that has it."
        )
    try:
        return Path(pooch.retrieve(SOURCE + name, f"sha256:{SHA256[name]}", name, cache))
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if isinstance(error, ValueError) else type(error).__name__
        raise OSError(
            f"Could not download {SOURCE}{name} ({cause}). "
            "Put a copy in a folder, and set GESR_LAB_DATA to that folder."
        ) from error


def read_paper_file(path: Path) -> Dataset:
    """Read either schema. Columns are found by name, so both give the signals in one order."""
    try:
        table = pd.read_csv(path, dtype=np.float64, index_col=False).rename(columns=str.strip)
    except ValueError as error:
        raise ValueError(f"{path} is not a table of numbers: {error}") from None
    for schema in _SCHEMAS:
        if sorted(table.columns) == sorted(schema):
            return Dataset(
                table[schema[1:]],
                table[schema[0]],
                feature_names=EMBEDDING_SIGNALS,
                target_name="rating",
                name=path.stem,
            )
    wanted = " or ".join(", ".join(schema) for schema in _SCHEMAS)
    raise ValueError(f"{path} must have the columns {wanted}; it has {', '.join(table.columns)}.")
