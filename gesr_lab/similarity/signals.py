"""The signals of a pair. Each depends on that pair alone, and is larger for closer texts."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gesr_lab.similarity.embedding import embedder

# In the order of the paper's files.
EMBEDDING_SIGNALS = ("cosine", "manhattan", "euclidean", "inner", "angular")


def embedding_signals(first: np.ndarray, second: np.ndarray) -> dict[str, np.ndarray]:
    inner, gap = np.sum(first * second, axis=1), first - second
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    cosine = np.clip(inner / np.maximum(lengths, 1e-300), -1.0, 1.0)
    return {
        "cosine": cosine,
        "manhattan": 1.0 / (1.0 + np.abs(gap).mean(axis=1)),
        "euclidean": 1.0 / (1.0 + np.sqrt((gap**2).mean(axis=1))),
        "inner": inner / np.sqrt(first.shape[1]),
        "angular": 1.0 - np.arccos(cosine) / np.pi,
    }


def _trigrams(text: str) -> set[str]:
    padded = f" {' '.join(unicodedata.normalize('NFKC', text).casefold().split())} "
    return {padded[start : start + 3] for start in range(max(1, len(padded) - 2))}


def spelling_signal(first: str, second: str) -> float:
    """Dice's coefficient of the two sets of character trigrams."""
    one, other = _trigrams(first), _trigrams(second)
    return 2 * len(one & other) / (len(one) + len(other))


def signal_table(
    first: Sequence[str], second: Sequence[str], models: Sequence[str], spelling: bool
) -> pd.DataFrame:
    columns = {}
    for number, model in enumerate(models, 1):
        vectors = embedder(model).embed([*first, *second])
        suffix = f"_{number}" if len(models) > 1 else ""
        for name, values in embedding_signals(*np.split(vectors, 2)).items():
            columns[name + suffix] = values
    if spelling:
        columns["spelling"] = np.array(list(map(spelling_signal, first, second)))
    return pd.DataFrame(columns)
