"""Parse the command line, and turn a user's mistake into one line."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, version
from typing import NoReturn

from gesr_lab.cli import notebooks


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def build_parser() -> argparse.ArgumentParser:
    """Each command adds its own arguments, and sets `command` to the function that runs it."""
    parser = _Parser(
        prog="gesr-lab",
        description="Copy the notebooks into a working folder and open them in JupyterLab.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"gesr-lab {_version()}")
    notebooks.add_arguments(parser)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
        arguments.command(arguments)
    except (OSError, ValueError) as error:
        print("gesr-lab:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _version() -> str:
    try:
        return version("gesr-lab")
    except PackageNotFoundError:
        return "(not installed)"
