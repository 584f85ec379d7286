"""Serve the lab and the arena as a web page, with no code showing."""

import argparse
import ipaddress
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gesr_lab.cli import reading
from gesr_lab.cli.notebooks import port_number

if TYPE_CHECKING:
    from gesr_lab.runs.run import Run

_PAGES = ("lab", "arena")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", metavar="DATA", help="a problem's name, a table or a .gesr run")
    add("--target", metavar="NAME", help="a table's column to predict (default: y, else the last)")
    add("--inputs", nargs="+", metavar="NAME", help="a table's columns to use (default: the rest)")
    add("--method", metavar="M", help="the lab's first: gesr (the default), tgp, lgp, cgp or lr")
    add("--preset", help="default or paper")
    add("--seed", type=int, metavar="N", help="default: 0")
    add("--only", choices=_PAGES, help="serve one of the two")
    add("--controls", metavar="LIST", help="those to show, such as problem,seed; or all, or none")
    add("--zoom", type=float, default=1.0, metavar="Z", help="1 to 3; try 1.5 on a projector")
    add("--theme", choices=("light", "dark"), default="light", help="default: light")
    add("--host", default="127.0.0.1", help="where to listen; 0.0.0.0 lets in other machines")
    add("--port", type=port_number, metavar="N", help="the first port to try (default: 8866)")
    add("--visitors", type=int, default=30, metavar="N", help="most open pages (default: 30)")
    add("--no-browser", action="store_true", help="only print the address")
    reading.add_options(parser)
    parser.set_defaults(command=app)


def app(arguments: argparse.Namespace) -> None:
    if find_spec("voila") is None:
        raise ValueError("app needs Voilà, which is not installed. Run: pip install 'voila>=0.5.8'")
    if arguments.visitors < 1:
        raise ValueError(f"--visitors must be 1 or more, not {arguments.visitors}.")
    # Imported here, so that --help and a mistake in the flags are answered at once.
    from gesr_lab.cli import app_server

    is_shared = not _is_loopback(arguments.host)
    with tempfile.TemporaryDirectory(prefix="gesr-lab-app-") as folder:
        page = _page_arguments(arguments, Path(folder), is_shared)
        if is_shared:
            _compile_methods()
            print(
                "Other machines can reach this, over plain HTTP. Anyone who has the address can "
                "see the data and use this machine's processors.",
                file=sys.stderr,
            )
        app_server.serve(
            Path(folder),
            page,
            host=arguments.host,
            port=arguments.port or 8866,
            theme=arguments.theme,
            visitors=arguments.visitors,
            open_browser=not arguments.no_browser,
        )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _page_arguments(arguments: argparse.Namespace, folder: Path, is_shared: bool) -> dict[str, Any]:
    """Everything is tried here first, since a visitor's page shows no traceback."""
    from gesr_lab.widgets.presentation import CONTROLS, Presentation

    if arguments.controls is None:
        # An upload costs this machine up to a gigabyte, so a class has it only if asked for.
        controls = [name for name in CONTROLS if name != "table"] if is_shared else None
    else:
        named = arguments.controls.replace(",", " ").split()
        controls = None if named == ["all"] else [] if named == ["none"] else named
        if "files" in named:
            raise ValueError(
                "The app has no 'files', since visitors must not reach this machine's. "
                "With 'share' they can download their runs."
            )
    Presentation(controls, arguments.zoom)
    run, problem = _first_run(arguments)
    if problem is None:
        run.save(folder / "start.gesr")
    return {
        "pages": [arguments.only] if arguments.only else list(_PAGES),
        "problem": problem,
        "run_file": None if problem else str(folder / "start.gesr"),
        "method": run.method,
        "preset": run.preset,
        "seed": run.random_state,
        "controls": controls,
        "zoom": arguments.zoom,
    }


def _first_run(arguments: argparse.Namespace) -> "tuple[Run, str | None]":
    """The run that the lab opens with, and its problem's name if it is from the catalogue."""
    from gesr_lab.datasets.catalogue import find_problem, load_problem
    from gesr_lab.datasets.reader import read_table
    from gesr_lab.runs.run import Run
    from gesr_lab.widgets.pickers import Recipe

    name, problem = arguments.file or Recipe.first("app", None, 0, None).problem, None
    of_table = {"target": arguments.target, "inputs": arguments.inputs} | reading.options(arguments)
    of_search = {flag: getattr(arguments, flag) for flag in ("method", "preset", "seed")}
    path = Path(name).expanduser()
    if path.suffix.lower() == ".gesr":
        _refuse(of_table | of_search, "a saved run, which brings its own")
        return Run.load(path), None
    if arguments.file and (name == "-" or path.is_file() or path.name != name):
        data = read_table(reading.source(arguments), **of_table)
        reading.report(data.notes)
    else:
        try:
            problem = find_problem(name).name
        except ValueError as error:
            raise ValueError(f"There is no file {name!r}. {error}") from None
        _refuse(of_table, "a problem from the catalogue")
        data = load_problem(problem)
    method, seed = arguments.method or "gesr", arguments.seed or 0
    return Run(data, method, preset=arguments.preset, random_state=seed), problem


def _refuse(flags: dict[str, Any], subject: str) -> None:
    for name, value in flags.items():
        if value is not None:
            raise ValueError(f"--{name.replace('_', '-')} does not apply to {subject}.")


def _compile_methods() -> None:
    """Otherwise, after an install, every visitor's process would compile them at once."""
    from gesr_lab.datasets.catalogue import load_problem
    from gesr_lab.methods.registry import METHODS
    from gesr_lab.runs.run import Run

    print("Preparing the methods. The first time, this takes a few minutes.", file=sys.stderr)
    for method in METHODS:
        run = Run(load_problem("nguyen-5", rows=50), method)
        for _ in range(3):
            run.step()
