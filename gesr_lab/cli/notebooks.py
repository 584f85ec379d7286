"""The default command: lay out a working folder and open JupyterLab in it."""

import argparse
import os
import sys
from pathlib import Path

from gesr_lab.datasets.bundled import bundled_folder

WALKTHROUGH = "notebooks/gesr_walkthrough.ipynb"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--folder",
        type=Path,
        help="the working folder (default: this one if it has the notebooks, else ./gesr-lab)",
    )
    parser.add_argument("--port", type=port_number, help="the first port to try (default: 8888)")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.set_defaults(command=open_notebooks)


def port_number(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to 65535")
    return int(text)


def open_notebooks(arguments: argparse.Namespace) -> None:
    default = Path() if Path(WALKTHROUGH).is_file() else Path("gesr-lab")
    folder = (arguments.folder or default).expanduser().resolve()
    if folder.is_file():
        raise ValueError(f"{folder} is a file; name a folder with --folder.")
    for kept in copy_notebooks(bundled_folder("notebooks"), folder / "notebooks"):
        print(f"Kept your {kept}; move it away to get a fresh copy.", file=sys.stderr)
    print(f"Opening JupyterLab in {folder}. Ctrl-C stops it.", file=sys.stderr)
    _serve(folder, arguments.port, arguments.no_browser)


def copy_notebooks(source: Path, destination: Path) -> list[Path]:
    """Copy the files that are missing. Return those that differ, which are left as they are."""
    kept = []
    for original in sorted(source.rglob("*")):
        relative = original.relative_to(source)
        if original.is_dir() or any(part.startswith((".", "__")) for part in relative.parts):
            continue
        copy, content = destination / relative, original.read_bytes()
        copy.parent.mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(copy):
            with copy.open("xb") as file:
                file.write(content)
        elif not copy.is_file() or copy.read_bytes() != content:
            kept.append(copy)
    return kept


def _serve(folder: Path, port: int | None, no_browser: bool) -> None:
    from jupyterlab.labapp import LabApp

    options = [
        "--ServerApp.ip=127.0.0.1",
        f"--ServerApp.root_dir={folder}",
        f"--LabApp.default_url=/lab/tree/{WALKTHROUGH}",
    ]
    if port is not None:
        options.append(f"--ServerApp.port={port}")
    if no_browser:
        options.append("--no-browser")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.append("--allow-root")  # the only user in many containers
    LabApp.launch_instance(argv=options)
