"""From a path or a binary file to plain bytes, and the encoding of those bytes."""

import codecs
import gzip
import io
import os
import tempfile
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from gesr_lab.datasets.limits import check_bytes
from gesr_lab.datasets.wording import suggestion

_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old .xls or a password-protected workbook; save it as xlsx or CSV",
    b"%PDF-": "a PDF; export the table as CSV",
    b"PAR1\x15": "Parquet; load it with pandas and pass the frame to Dataset",
    b"\x89HDF": "HDF5; load it with pandas and pass the frame to Dataset",
    b"\x93NUMPY": "a NumPy array; load it and pass it to Dataset",
    b"BZh91AY": "packed with bzip2; unpack it first",
    b"\xfd7zXZ": "packed with xz; unpack it first",
    b"\x1f\x8b": "packed with gzip twice; unpack it first",
}
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


def scratch_file(stack: ExitStack) -> IO[bytes]:
    return stack.enter_context(tempfile.SpooledTemporaryFile(max_size=2**25))


def open_bytes(source: Any, stack: ExitStack) -> IO[bytes]:
    """The unpacked content as a seekable file. A caller's file is left open."""
    file: IO[bytes]
    if isinstance(source, str | os.PathLike):
        file = _open_path(source, stack)
    elif isinstance(source, bytes | bytearray | memoryview):
        file = io.BytesIO(source)
    elif isinstance(source, io.TextIOBase):
        raise TypeError("Open the file in binary mode ('rb'), or pass text.encode().")
    elif hasattr(source, "read"):
        file = source
    else:
        raise TypeError(
            f"read_table takes a path or a binary file, not {type(source).__name__}. "
            "For arrays and DataFrames, use Dataset."
        )
    if not (hasattr(file, "seekable") and file.seekable() and file.tell() == 0):
        file = _copy(file, stack)
    check_bytes(file.seek(0, os.SEEK_END))
    if head(file).startswith(b"\x1f\x8b"):
        try:
            file = _copy(gzip.GzipFile(fileobj=file, mode="rb"), stack)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"The gzip file is cut short or damaged ({error}).") from None
    start = head(file)
    for signature, advice in _UNREADABLE.items():
        if start.startswith(signature):
            raise ValueError(f"The file is {advice}.")
    return file


def _open_path(source: str | os.PathLike[str], stack: ExitStack) -> IO[bytes]:
    if "\n" in os.fspath(source):
        raise ValueError("This looks like a table, not a path; pass text.encode() to read it.")
    if "://" in os.fspath(source):
        raise ValueError("read_table reads local files only; download the file first.")
    path = Path(source).expanduser()
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder, not a file.")
    if not path.exists():
        beside = os.listdir(path.parent) if path.parent.is_dir() else []
        raise FileNotFoundError(f"There is no file {path}.{suggestion(path.name, beside)}")
    return stack.enter_context(path.open("rb"))


def _copy(file: Any, stack: ExitStack) -> IO[bytes]:
    copy = scratch_file(stack)
    while chunk := file.read(2**22):
        check_bytes(copy.tell() + len(chunk))
        copy.write(chunk)
    return copy


def head(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(4096)
    file.seek(0)
    return start


def find_encoding(file: IO[bytes], given: str | None, notes: list[str]) -> str:
    if given is not None:
        try:
            "".encode(given)
        except LookupError:
            raise ValueError(f"encoding={given!r} is unknown; try 'utf-8' or 'cp1252'.") from None
        return given
    start = head(file)
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding
    # Digits and separators in UTF-16 have a zero in every other byte.
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 4 > 4 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    if _decodes(file, "utf-8"):
        return "utf-8"
    encoding = "cp1252" if _decodes(file, "cp1252") else "latin-1"
    notes.append(f"The file is not UTF-8; read it as {encoding}. If names look odd, set encoding=.")
    return encoding


def _decodes(file: IO[bytes], encoding: str) -> bool:
    decoder = codecs.getincrementaldecoder(encoding)()
    file.seek(0)
    try:
        while chunk := file.read(2**22):
            decoder.decode(chunk)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True
