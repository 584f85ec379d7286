"""The app and the replay, in a browser that lets no request leave the page's own server."""

import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import gesr_lab as gl
from gesr_lab.figures.style import r2_text

REPOSITORY = Path(__file__).resolve().parents[2]
PATIENCE_MS = 240_000
NAME, TARGET = "</script><u>$a$", "<img src=t>"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    x = np.linspace(0.1, 3, 40)
    rows = [f"{a},{b}" for a, b in zip(x, np.exp(np.sin(3 * x)) + np.cos(x**3), strict=True)]
    path = tmp_path_factory.mktemp("classroom") / "waves.csv"
    path.write_text("\n".join([f"{NAME},{TARGET}", *rows]))
    return path


@pytest.fixture
def address(table, tmp_path):
    flags = ["--no-browser", "--method=tgp", "--zoom=1.5", "--theme=dark", "--visitors=1"]
    flags += [f"--target={TARGET}", "--controls=seed,budget,table,share,tournament_size"]
    script = "from gesr_lab.cli.main import main; raise SystemExit(main())"
    with subprocess.Popen(
        [sys.executable, "-c", script, "app", str(table), *flags],
        env=os.environ | {"PYTHONPATH": str(REPOSITORY), "TMPDIR": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        watchdog = threading.Timer(PATIENCE_MS / 1000, server.terminate)
        watchdog.start()
        try:
            line = server.stderr.readline()
            watchdog.cancel()
            found = re.search(r"http://127\.0\.0\.1:\d+/\?token=\w+", line)
            assert found, line
            yield found[0]
        finally:
            server.terminate()
            server.communicate(timeout=60)
    assert list(tmp_path.glob("gesr-lab-app-*")) == []


@pytest.fixture
def offline_page(chromium):
    """Opens an address. Any request that does not start with `allowed` fails the test."""
    context, faults = chromium.new_context(permissions=["clipboard-read", "clipboard-write"]), []

    def open_page(address, allowed):
        def screen(route):
            if route.request.url.startswith(allowed):
                route.continue_()
            else:
                faults.append(route.request.url)
                route.abort()

        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.set_viewport_size({"width": 1920, "height": 1400})
        page.route("**/*", screen)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert faults == []


def press(page, label):
    page.get_by_role("button", name=re.compile(f"^{label}")).click()


def wait_for_generation(page, generation):
    page.locator(f'.gesr-panel[data-generation="{generation}"]').nth(2).wait_for()


def download(page, label, folder):
    with page.expect_download() as started:
        press(page, label)
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def test_the_app_shows_no_code_and_hands_over_the_run_on_screen(address, offline_page, tmp_path):
    origin = address.partition("?")[0]
    assert "/login" in offline_page(origin, origin).url
    page = offline_page(address, origin)
    wait_for_generation(page, 0)
    assert "import" not in page.locator("body").inner_text() and "App(" not in page.content()
    expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    expect(page.locator(".gesr-pickers label:visible")).to_have_text(["Seed"])
    expect(page.locator(".gesr-handles button")).to_have_text(["Your table", "Share"])
    assert page.get_by_role("button", name="Play").bounding_box()["height"] == 1.5 * 32
    expect(page.locator(".gesr-maths mjx-container")).to_be_visible()
    expect(page.locator(".gesr-lab :is(u, img, mjx-merror)")).to_have_count(0)
    assert "The app is full" in offline_page(address, origin).inner_text("body")
    page.bring_to_front()

    press(page, "Your table")
    page.get_by_role("button", name="Upload a table").wait_for()
    expect(page.get_by_text("or a path")).to_have_count(0)

    press(page, "Step")
    wait_for_generation(page, 1)
    page.locator(".gesr-settings").get_by_role("slider").press("End")
    # The answer comes after the change, which is queued before it.
    press(page, "Share")
    page.get_by_role("button", name="Copy as code").wait_for()
    press(page, "Step")
    wait_for_generation(page, 2)
    press(page, "Copy as code")
    page.get_by_text("Copied, up to generation 2.").wait_for()
    code, names = page.evaluate("navigator.clipboard.readText()"), {}
    exec(code, names)
    repeated, shown = names["run"], gl.Run.load(download(page, "Download the run", tmp_path))
    assert list(shown.events[2].changes) == ["tournament_size"]
    assert [e._fingerprint for e in repeated.events] == [e._fingerprint for e in shown.events]
    score = r2_text(repeated.events[2].train_error)
    expect(page.locator(".gesr-training b")).to_have_text(score)
    replay = download(page, "Download a replay", tmp_path)

    press(page, "Arena")
    page.locator(".gesr-lane mjx-container").nth(4).wait_for()
    expect(page.locator(".gesr-pickers label:visible")).to_have_text(["Seed", "Budget"])
    press(page, "Step")
    page.locator(".gesr-status:visible", has_text="Paused").wait_for()
    press(page, "Lab")
    expect(page.locator(".gesr-generation b:visible")).to_have_text("2", timeout=PATIENCE_MS)

    page = offline_page(replay.as_uri(), (replay.as_uri(), "blob:"))
    press(page, "Play")
    wait_for_generation(page, 2)
    expect(page.locator(".gesr-training b")).to_have_text(score)


def test_a_replay_plays_every_view_with_no_kernel_or_network(table, offline_page, tmp_path):
    run, path = gl.Run(gl.read_table(table), population_size=30), tmp_path / "replay.html"
    for generation in range(6):
        run.step()
        if generation == 2:
            run.update(tournament_size=9)
    gl.save_replay(run, path)
    page = offline_page(path.as_uri(), (path.as_uri(), "blob:"))

    def shows(generation):
        wait_for_generation(page, generation)
        event = run.events[generation]
        scores = [r2_text(event.train_error), r2_text(event.test_error), str(event.best.size)]
        expect(page.locator(".gesr-scores b")).to_have_text(scores)

    shows(0)
    expect(page.locator("h1")).to_have_text("GESR on waves")
    page.get_by_label("Timeline").fill("3")
    shows(3)
    expect(page.locator("#status")).to_contain_text("tournament_size = 9")
    press(page, "Back")
    shows(2)
    press(page, "Play")
    shows(5)
    expect(page.locator("#formula")).to_contain_text(f"{TARGET} = ")
    expect(page.locator("#formula")).to_contain_text(NAME)
    fit = page.locator('[data-title="Formula and data"]')
    expect(fit.locator(".xtitle")).to_have_text(NAME)
    expect(fit.locator(".scatterlayer .point")).to_have_count(len(run.data), timeout=PATIENCE_MS)

    for panel in page.locator(".gesr-panel").all():
        for tab in panel.locator(".gesr-tab").all()[1:]:
            before = panel.locator(".gesr-stage").inner_html()
            tab.click()
            page.wait_for_function(
                "([stage, before]) => stage.innerHTML !== before",
                arg=[panel.locator(".gesr-stage").element_handle(), before],
            )
    expect(page.locator('[data-title="R² by generation"] .ytitle')).to_contain_text("nodes")
    expect(page.locator(".gesr-markup svg")).to_be_visible()
    expect(page.locator("u, img")).to_have_count(0)

    press(page, "Dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(27, 29, 33)")
    press(page, "Larger type")
    assert page.locator("#play").bounding_box()["height"] == 1.25 * 32
