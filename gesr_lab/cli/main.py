"""Parse the command line, and turn a user's mistake into one line."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, version
from typing import NoReturn

from gesr_lab.cli import app, fit, notebooks, predict, study
from gesr_lab.cli.reading import with_flags


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def build_parser() -> argparse.ArgumentParser:
    """Each command adds its own arguments, and sets `command` to the function that runs it."""
    parser = _Parser(
        prog="gesr-lab",
        description="With no command, copy the notebooks into a folder and open JupyterLab there.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"gesr-lab {_version()}")
    notebooks.add_arguments(parser)
    commands = parser.add_subparsers(title="commands", metavar="[COMMAND]")
    for name, command in (("fit", fit), ("predict", predict), ("study", study), ("app", app)):
        about = command.__doc__
        own = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        command.add_arguments(own)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a column's name may be in any script
    try:
        arguments.command(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`; the flush at exit would raise it again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (OSError, ValueError) as error:
        print("gesr-lab:", _one_line(error), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.strerror}: {str(error.filename)!r}"
    return with_flags(" ".join(str(error).splitlines()))


def _version() -> str:
    try:
        return version("gesr-lab")
    except PackageNotFoundError:
        return "(not installed)"
