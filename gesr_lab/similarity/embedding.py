"""Runs a sentence-embedding model, from Hugging Face or a folder, through ONNX Runtime."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

_TOKENIZER, _NETWORK, _POOLING = "tokenizer.json", "onnx/model.onnx", "1_Pooling/config.json"
# What BERT's position table holds, for a tokenizer that names no limit.
_MOST_TOKENS = 512


def _extra(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise ImportError(
            f"Signals from text need {name}, which is part of gesr-lab's `similarity` extra. "
            "In a clone, run: pip install '.[similarity]'"
        ) from error


def _hub_folder(name: str) -> Path:
    """A model that is already in Hugging Face's cache is used without the network."""
    hub = _extra("huggingface_hub")
    try:
        cached = hub.try_to_load_from_cache(name, _NETWORK)
        if isinstance(cached, str) and (Path(cached).parents[1] / _TOKENIZER).is_file():
            return Path(cached).parents[1]
        hub.hf_hub_download(name, _TOKENIZER)
        with suppress(_extra("huggingface_hub.errors").EntryNotFoundError):
            hub.hf_hub_download(name, _POOLING)
        # Last, so that its presence in the cache means that the download was finished.
        return Path(hub.hf_hub_download(name, _NETWORK)).parents[1]
    except Exception as error:  # The client's errors share no base class.
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise OSError(
            f"The model {name!r} is not a folder, and its {_TOKENIZER} and {_NETWORK} could not "
            f"be had from Hugging Face: {reason}"
        ) from error


def _file_in(folder: Path, *names: str) -> Path:
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise FileNotFoundError(f"The model folder {folder} has no {' or '.join(names)}.")


def _read(path: Path, reader: Callable[[Path], Any]) -> Any:
    try:
        return reader(path)
    except Exception as error:  # Both libraries raise subclasses of plain Exception.
        raise ValueError(f"{path} could not be read: {error}") from error


def _encoder(tokenizers: Any, path: Path) -> Callable[[str], Any]:
    tokenizer = tokenizers.Tokenizer.from_file(str(path))
    if hasattr(tokenizer, "compile"):  # tokenizers 1.0 and later
        tokenizer.padding = None
        tokenizer.truncation = tokenizer.truncation or tokenizers.Truncation(_MOST_TOKENS)
        return tokenizer.compile().encode
    tokenizer.no_padding()
    if tokenizer.truncation is None:
        tokenizer.enable_truncation(_MOST_TOKENS)
    return tokenizer.encode


def _pools_first_token(path: Path) -> bool:
    config = json.loads(path.read_text(encoding="utf-8"))
    modes = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    if modes not in (["pooling_mode_cls_token"], ["pooling_mode_mean_tokens"]):
        raise ValueError(f"only mean and CLS pooling are supported, not {modes}")
    return modes == ["pooling_mode_cls_token"]


class Embedder:
    def __init__(self, folder: Path) -> None:
        tokenizers, runtime = _extra("tokenizers"), _extra("onnxruntime")
        tokenizer, network = _file_in(folder, _TOKENIZER), _file_in(folder, _NETWORK, "model.onnx")
        pooling = folder / _POOLING
        self._first_token = pooling.is_file() and _read(pooling, _pools_first_token)
        self._encode = _read(tokenizer, lambda path: _encoder(tokenizers, path))
        options = runtime.SessionOptions()
        # A term is too short to share among threads.
        options.intra_op_num_threads = 1
        self._session = _read(
            network,
            lambda path: runtime.InferenceSession(str(path), options, ["CPUExecutionProvider"]),
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        if unknown := set(self._inputs) - {"input_ids", "attention_mask", "token_type_ids"}:
            raise ValueError(f"{network} is not a text encoder: it asks for {sorted(unknown)}.")

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """A row for each text, not normalised."""
        vectors = {text: self._embed_one(text) for text in dict.fromkeys(texts)}
        return np.array([vectors[text] for text in texts])

    def _embed_one(self, text: str) -> np.ndarray:
        # One text a call, because a quantised model's output depends on the rest of its batch.
        ids = np.array([self._encode(text).ids], np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        tokens = np.atleast_2d(output[0]).astype(np.float64)
        return tokens[0] if self._first_token else tokens.mean(axis=0)


_embedder_in = lru_cache(maxsize=4)(Embedder)


def embedder(model: str) -> Embedder:
    """Load a folder, or else a Hugging Face repository of that name."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        return _embedder_in(folder.resolve())
    if folder.is_absolute() or folder.exists() or model.startswith("."):
        raise FileNotFoundError(f"There is no model folder at {model}.")
    # Say what is missing before the download, not after it.
    _extra("tokenizers")
    _extra("onnxruntime")
    return _embedder_in(_hub_folder(model))
