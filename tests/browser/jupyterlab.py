"""Drives a real JupyterLab in Chromium. The browser tests and the lab's benchmark share it."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat

REPOSITORY = Path(__file__).resolve().parents[2]
# Generous, because the first generation may have to wait for the compiler on a busy machine.
PATIENCE_MS = 240_000
_QUIET_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "docmanager-extension/plugin": {"autosave": False},
}


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def server(folder):
    """Yields the address, with its token, of a server on loopback that uses only `folder`."""
    for name, values in _QUIET_SETTINGS.items():
        path = folder / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    token = secrets.token_hex(16)
    environment = os.environ | {
        "JUPYTER_TOKEN": token,
        "JUPYTER_CONFIG_DIR": str(folder / "config"),
        "JUPYTER_DATA_DIR": str(folder / "data"),
        "JUPYTER_RUNTIME_DIR": str(folder / "runtime"),
        "JUPYTERLAB_SETTINGS_DIR": str(folder / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(folder / "workspaces"),
        "IPYTHONDIR": str(folder / "ipython"),
        "PYTHONPATH": str(REPOSITORY),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    options = [
        *("--no-browser", "--allow-root", "--expose-app-in-browser", "--ip=127.0.0.1", "--port=0"),
        f"--ServerApp.root_dir={folder}",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    log = folder / "server.log"
    with log.open("w") as output:
        command = [sys.executable, "-m", "jupyterlab", *options]
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not (found := re.search(r"http://127\.0\.0\.1:[1-9]\d*", log.read_text())):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield f"{found[0]}/lab/tree/lab.ipynb?token={token}"
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()


@contextmanager
def notebook(folder, *, width=1100, height=1200, scale=1):
    """Yields a Notebook of two empty cells, open in Chromium with its kernel ready."""
    from playwright.sync_api import sync_playwright

    cells = [nbformat.v4.new_code_cell() for _ in range(2)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    document = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    nbformat.write(document, folder / "lab.ipynb")
    with server(folder) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        page = browser.new_page(
            viewport={"width": width, "height": height},
            device_scale_factor=scale,
            permissions=["clipboard-read", "clipboard-write"],
        )
        yield Notebook(page, address)
        browser.close()


class Notebook:
    """The first cell holds a lab, and the second asks the kernel questions."""

    def __init__(self, page, address):
        self.page, self.errors, self.requests = page, [], []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: self.errors.append(error.stack or str(error)))
        page.on("request", lambda request: self.requests.append(request.url))
        page.goto(address)
        self.wait_for_kernel()
        page.evaluate("jupyterapp.shell.collapseLeft()")
        self.lab = page.locator(".gesr-lab")
        self.status = self.lab.locator(".gesr-status")
        self.counter = self.lab.locator(".gesr-generation b")

    def wait_for_kernel(self):
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
            " && !document.querySelector('#jupyterlab-splash')",
            timeout=PATIENCE_MS,
        )

    def run_cell(self, index, source):
        """Returns the cell's printed output."""
        return self.page.evaluate(
            """async ([index, source, patience]) => {
                const book = jupyterapp.shell.currentWidget.content;
                const cell = book.widgets[index].model;
                cell.sharedModel.setSource(source);
                book.activeCellIndex = index;
                const late = new Promise((_, fail) => setTimeout(fail, patience, "no reply"));
                await Promise.race([jupyterapp.commands.execute("notebook:run-cell"), late]);
                const outputs = cell.outputs.toJSON();
                const failure = outputs.find((output) => output.output_type == "error");
                if (failure) throw new Error(`${failure.ename}: ${failure.evalue}`);
                return outputs.map((output) => output.text ?? "").join("").trim();
            }""",
            [index, source, PATIENCE_MS],
        )

    def ask(self, expression):
        return json.loads(self.run_cell(1, f"import json; print(json.dumps({expression}))"))

    def open_lab(self, arguments, setup=""):
        self.run_cell(0, f"import gesr_lab as gl{setup}\nlab = gl.Lab({arguments}); lab")
        self.wait_for_generation(0)

    def wait_for_generation(self, generation):
        # Panels that are out of sight do not draw, and running a cell can scroll the page.
        self.page.wait_for_function(
            """(generation) => {
                document.querySelector(".gesr-board")?.scrollIntoView({ block: "nearest" });
                const all = document.querySelectorAll(".gesr-board .gesr-panel");
                const panels = [...all].slice(0, 3);
                return panels.length && panels.every((p) => p.dataset.generation === generation);
            }""",
            arg=str(generation),
            polling=100,
            timeout=PATIENCE_MS,
        )

    def wait_for_status(self, text):
        self.status.filter(has_text=text).wait_for(timeout=PATIENCE_MS)

    def panel(self, title):
        return self.lab.locator(f'[data-title="{title}"]')

    def press(self, label):
        self.lab.get_by_role("button", name=label, exact=True).click()

    def slide_to_end(self, label):
        slider = self.lab.locator(".widget-slider", has=self.page.get_by_text(label, exact=True))
        slider.get_by_role("slider").press("End")

    def set_theme(self, theme):
        self.page.evaluate(
            "(theme) => jupyterapp.commands.execute('apputils:change-theme', { theme })", theme
        )
        self.page.locator(f'body[data-jp-theme-name="{theme}"]').wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")
