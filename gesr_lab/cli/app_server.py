"""Voilà, set up to serve one page: behind a token, with no files and nothing from the internet."""

import errno
import logging
import secrets
import socket
import sys
import threading
import webbrowser
from pathlib import Path
from typing import Any

import nbformat
import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_server.services.kernels.kernelmanager import MappingKernelManager
from tornado.ioloop import IOLoop
from tornado.web import Finish
from traitlets.config import Config
from voila.app import Voila

# Voilà's page links to icons on a CDN, and without a network it would wait for them.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'self'"
_ABANDONED_SECONDS = 300
_EVERY_ADDRESS = ("", "0.0.0.0", "::")


class _OwnPython(KernelSpecManager):
    """A user's own python3 kernel may be in an environment that lacks this package."""

    def _kernel_dirs_default(self) -> list[str]:
        return []


def serve(
    folder: Path,
    page: dict[str, Any],
    *,
    host: str,
    port: int,
    theme: str,
    visitors: int,
    open_browser: bool,
) -> None:
    """Runs until Ctrl-C. `page` holds the arguments of `App`, and `folder` is the server's own."""

    def admit(request: Any, **_: Any) -> None:
        if len(server.kernel_manager) >= visitors:
            request.set_status(503)
            raise Finish(f"<p>The app is full (--visitors {visitors}). Close a page and reload.")

    def announce() -> None:
        name = socket.gethostname() if host in _EVERY_ADDRESS else host
        address = f"http://{f'[{name}]' if ':' in name else name}:{server.port}/?token={token}"
        print(f"The app is at {address}\nCtrl-C stops it.", file=sys.stderr, flush=True)
        if open_browser:
            here = address.replace(name, "localhost", 1) if host in _EVERY_ADDRESS else address
            threading.Thread(target=webbrowser.open, args=[here], daemon=True).start()

    options = {
        "theme": theme,
        "allow_template_override": "NO",
        "file_allowlist": [],
        "kernel_spec_manager_class": _OwnPython,
        "prelaunch_hook": admit,
    }
    # A closed page ends its own process, but a laptop that is shut leaves one behind.
    kernels: dict[str, Any] = {"cull_idle_timeout": _ABANDONED_SECONDS, "cull_interval": 60}
    if zmq.has("curve") and hasattr(MappingKernelManager, "transport_encryption"):
        kernels["transport_encryption"] = "auto"
    # Short enough to copy from a projector.
    token = secrets.token_hex(6)
    server = Voila(
        config=Config(VoilaConfiguration=options, MappingKernelManager=kernels),
        # Voilà would otherwise run a voila.py that it finds in the working folder.
        config_file_paths=[str(folder)],
        notebook_path=str(_write_notebook(folder, page)),
        connection_dir_root=str(folder),
        ip=host,
        port=port,
        token=token,
        open_browser=False,
        log_level=logging.ERROR,
        tornado_settings={"headers": {"Content-Security-Policy": _POLICY}},
    )
    server.initialize([])
    logging.getLogger("tornado.general").setLevel(logging.ERROR)
    IOLoop.current().add_callback(announce)
    try:
        server.start()
    except OSError as error:
        if isinstance(error, socket.gaierror) or error.errno == errno.EADDRNOTAVAIL:
            raise ValueError(f"--host {host} is not an address of this machine.") from None
        raise


def _write_notebook(folder: Path, page: dict[str, Any]) -> Path:
    cell = nbformat.v4.new_code_cell(f"from gesr_lab.widgets.app import App\nApp(**{page!a})")
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(
        cells=[cell], metadata={"title": "GESR lab", "kernelspec": kernel}
    )
    nbformat.write(notebook, folder / "app.ipynb")
    return folder / "app.ipynb"
