"""The table reader's options as flags, for each command that reads a table."""

import argparse
import re
import sys
from collections.abc import Iterable
from typing import Any

_OPTIONS = ("separator", "decimal", "header_line", "encoding", "sheet")
_ARGUMENT = re.compile(rf"\b({'|'.join(_OPTIONS)}|target|inputs)=(?=(['\"\d])?)")
_SUBJECT = re.compile(r"^(random_state|n_jobs|max_time|max_size|test_size|header_line)\b")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="CSV, TSV, text columns or xlsx; - for stdin")
    add_options(parser)


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the table (worked out from the file by default)")
    group.add_argument("--separator", help=r"between cells: such as ';', '\t', or ' ' for spaces")
    group.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="'.' or ','")
    group.add_argument("--header-line", type=int, metavar="N", help="from 1; 0 for no header")
    group.add_argument("--encoding", help="such as cp1252")
    group.add_argument("--sheet", help="the name of a workbook's sheet")


def source(arguments: argparse.Namespace) -> Any:
    return sys.stdin.buffer.read() if arguments.file == "-" else arguments.file


def options(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(arguments, name) for name in _OPTIONS}
    return given | {"separator": "\t"} if arguments.separator == r"\t" else given


def with_flags(message: str) -> str:
    """Name flags where the library's message names its arguments."""

    def flag(match: re.Match[str]) -> str:
        name = {"random_state": "seed", "n_jobs": "jobs"}.get(match[1], match[1])
        return "--" + name.replace("_", "-") + (" " if match.lastindex == 2 else "")

    return _SUBJECT.sub(flag, _ARGUMENT.sub(flag, message))


def report(notes: Iterable[str]) -> None:
    for note in notes:
        print(with_flags(note), file=sys.stderr)
