"""A disk cache for kernels that notices edits to the files a kernel depends on."""

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (gesr_lab[\w.]*) import (\w*)", re.MULTILINE)


@functools.cache
def source_hash(path: Path, root: Path = _ROOT) -> str:
    """Hash a source file with every file of the package that it imports, however indirectly."""
    source = path.read_bytes()
    digest = hashlib.sha256(source)
    for module, name in _IMPORT.findall(source):
        location = root.joinpath(*module.decode().split("."))
        for imported in (location.with_suffix(".py"), location / f"{name.decode()}.py"):
            if imported.is_file():
                digest.update(source_hash(imported, root).encode())
    return digest.hexdigest()


class _Files(IndexDataCacheFile):
    def save(self, key: Any, data: Any) -> None:
        # numba writes the index first, so another process could find an older version's code.
        overloads = self._load_index()
        name = overloads.setdefault(key, self._data_name(len(overloads) + 1))
        self._save_data(name, data)
        self._save_index(overloads)


class _SourceKeyedCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Files(
            cache_path=self._cache_path,
            filename_base=self._impl.filename_base,
            source_stamp=source_hash(Path(function.__code__.co_filename)),
        )

    def save_overload(self, sig: Any, data: Any) -> None:
        # A full disk costs the next start some time, and nothing else.
        with contextlib.suppress(OSError):
            super().save_overload(sig, data)


def enable_cache(dispatcher: Any) -> None:
    """Cache a numba function on disk, if there is any folder to write to."""
    with contextlib.suppress(RuntimeError, OSError):
        dispatcher._cache = _SourceKeyedCache(dispatcher.py_func)


def awaits_caching(dispatcher: Any) -> bool:
    """True if the function has a cache, and nothing current is in it."""
    cache = dispatcher._cache
    return isinstance(cache, _SourceKeyedCache) and not cache._cache_file._load_index()
