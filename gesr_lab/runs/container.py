"""A zip of one JSON document and plain arrays: written atomically, and read within limits."""

import json
import math
import os
import secrets
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from gesr_lab.datasets.limits import MAX_CELLS
from gesr_lab.expr.tree import NODE

Location = str | os.PathLike[str] | IO[bytes]

DOCUMENT = "run.json"
MAX_DOCUMENT_BYTES = 32 * 2**20
# The table's inputs may be as large as a Dataset allows. This is for all other members together.
MAX_OTHER_BYTES = 2 * 2**30
_INPUTS, _MAX_INPUT_BYTES = "X.npy", 8 * MAX_CELLS + 1024
_CHUNK = 2**22


def _check_sizes(sizes: Mapping[str, int]) -> None:
    inputs = sizes.get(_INPUTS, 0)
    for what, size, limit in (
        (DOCUMENT, sizes.get(DOCUMENT, 0), MAX_DOCUMENT_BYTES),
        ("The table", inputs, _MAX_INPUT_BYTES),
        ("The history", sum(sizes.values()) - inputs, MAX_OTHER_BYTES),
    ):
        if size > limit:
            raise ValueError(f"{what} is over a saved run's limit of {limit // 2**20:,} MiB.")


def writable_path(path: str | os.PathLike[str]) -> Path:
    """Return the file that saving would replace, or raise if it plainly could not."""
    file = Path(os.path.realpath(Path(path).expanduser()))
    if file.exists() and not file.is_file():
        raise OSError(f"Cannot save to {str(path)!r}: it is a folder or a device, not a file.")
    if not file.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {str(path)!r}: its folder does not exist.")
    if not os.access(file.parent, os.W_OK) or (file.exists() and not os.access(file, os.W_OK)):
        raise PermissionError(f"Cannot save to {str(path)!r}: it or its folder is read-only.")
    return file


@contextmanager
def replacing(location: Location) -> Iterator[IO[bytes]]:
    if not isinstance(location, str | os.PathLike):
        yield location
        return
    path = writable_path(location)
    draft = path.with_name(f".gesr-{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def check_location(location: Any, action: str) -> None:
    if not isinstance(location, str | os.PathLike) and not hasattr(location, action):
        raise TypeError(f"Expected a path or a binary file, not {type(location).__name__}.")


def write(location: Location, document: Any, arrays: Mapping[str, np.ndarray]) -> None:
    check_location(location, "write")
    text = json.dumps(document, allow_nan=False, separators=(",", ":"))
    sizes = {f"{name}.npy": array.nbytes + 512 for name, array in arrays.items()}
    _check_sizes(sizes | {DOCUMENT: len(text)})
    with (
        replacing(location) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
    ):
        with archive.open(DOCUMENT, "w") as member:
            member.write(text.encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=array.nbytes > 2**30) as member:
                npy.write_array(member, np.ascontiguousarray(array), (1, 0), allow_pickle=False)


def _is_plain(dtype: np.dtype) -> bool:
    parts = [dtype[name] for name in dtype.names] if dtype.names else [dtype]
    return all(part.kind in "biuf" for part in parts)


class Reader:
    """Reads members on request. One that is asked for twice is one array."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._sizes = {info.filename: info.file_size for info in archive.infolist()}
        self._arrays: dict[str, np.ndarray] = {}
        _check_sizes(self._sizes)

    def _open(self, name: str) -> IO[bytes]:
        if name not in self._sizes:
            raise ValueError(f"It has no {name}.")
        info = self._archive.getinfo(name)
        # zipfile cannot bound the memory that its other decompressors take.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"Its {name} is compressed in an unsupported way.")
        return self._archive.open(info)

    def document(self) -> Any:
        with self._open(DOCUMENT) as member:
            return json.loads(member.read(MAX_DOCUMENT_BYTES + 1))

    def array(self, name: str) -> np.ndarray:
        if name not in self._arrays:
            self._arrays[name] = self._read(f"{name}.npy")
        return self._arrays[name]

    def _read(self, name: str) -> np.ndarray:
        with self._open(name) as member:
            if npy.read_magic(member) != (1, 0):
                raise ValueError(f"Its {name} is not in version 1.0 of NumPy's format.")
            shape, by_column, dtype = npy.read_array_header_1_0(member)
            if by_column or not _is_plain(dtype):
                raise ValueError(f"Its {name} is not a plain array of numbers.")
            size = math.prod(shape) * dtype.itemsize
            if size != self._sizes[name] - member.tell():
                raise ValueError(f"The shape of its {name} does not match its length.")
            # The format drops a type's alignment flag, which numba tells types apart by.
            array = np.empty(shape, NODE if dtype == NODE else dtype)
            flat = array.reshape(-1).view(np.uint8)
            for start in range(0, size, _CHUNK):
                chunk = member.read(_CHUNK)
                if len(chunk) != min(_CHUNK, size - start):
                    raise ValueError(f"Its {name} is cut short.")
                flat[start : start + _CHUNK] = np.frombuffer(chunk, np.uint8)
        return array
