"""How smoothly the lab plays in real JupyterLab and Chromium: frame rate, lag and Pause.

Run `python benchmarks/lab_frames.py` on a quiet machine. It needs the test extra and Chromium.
"""

import argparse
import statistics
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "browser"))

from jupyterlab import Notebook, find_chromium, notebook

# Neither is solved exactly, so the panels keep changing.
CASES = {"nguyen-7, 1 input": "nguyen-7", "friedman-1, 10 inputs": "friedman-1"}
PAUSES = 5

# The kernel and the browser share a machine, and so a clock.
TIME_THE_STEPS = """
import time
made = {}
def timed_step(run=lab.run, step=lab.run.step):
    event = step()
    made[event.generation] = time.time()
    return event
lab.run.step = timed_step
"""
WATCH_THE_PAGE = """() => {
    const log = (window.labLog = { frames: [], clicks: [], answers: [], stops: [] });
    const afterPaint = (record) => setTimeout(() => record(Date.now() / 1000));
    const watch = (selector, options, callback) => {
        const node = document.querySelector(selector);
        new MutationObserver(() => callback(node)).observe(node, options);
    };
    watch('[data-title="Semantic space"]', { attributeFilter: ["data-generation"] }, (panel) => {
        const generation = Number(panel.dataset.generation);
        afterPaint((now) => log.frames.push([now, generation]));
    });
    const pause = ".gesr-buttons > :nth-child(2)";
    const once = (list) => (now) => list.length < log.clicks.length && list.push(now);
    document.querySelector(pause).addEventListener("click", (event) =>
        log.clicks.push((performance.timeOrigin + event.timeStamp) / 1000));
    watch(pause, { attributeFilter: ["class"] }, (button) =>
        button.classList.contains("is-next") || afterPaint(once(log.answers)));
    watch(".gesr-status", { childList: true, subtree: true }, (status) =>
        status.textContent.includes("Paused") && afterPaint(once(log.stops)));
}"""


def measure(book: Notebook, problem: str, seconds: float) -> list[str]:
    book.open_lab(f"{problem!r}, preset='paper', generations=100_000")
    book.run_cell(1, TIME_THE_STEPS)
    book.slide_to_end("Speed")
    book.page.evaluate(WATCH_THE_PAGE)
    book.press("Play")
    book.page.wait_for_timeout(1000 * seconds)
    frames = book.page.evaluate("labLog.frames")
    for _ in range(PAUSES):
        book.press("Pause")
        book.wait_for_status("Paused")
        book.page.wait_for_timeout(500)
        book.press("Play")
        book.page.wait_for_timeout(1000)
    log = book.page.evaluate("labLog")
    book.press("Pause")
    made = {int(generation): when for generation, when in book.ask("made").items()}

    # The screen is behind from when a newer generation exists until the next frame is painted.
    lags = [
        painted - made[shown + 1]
        for (_, shown), (painted, following) in pairwise(frames)
        if following > shown
    ]
    span = frames[-1][0] - frames[0][0]

    def delays(name: str) -> list[float]:
        return [end - click for click, end in zip(log["clicks"], log[name], strict=True)]

    def summary(values: list[float]) -> str:
        return f"{statistics.median(values):.2f} / {max(values):.2f}"

    return [
        f"{(frames[-1][1] - frames[0][1]) / span:.1f}",
        f"{len(lags) / span:.1f}",
        *map(summary, (lags, delays("answers"), delays("stops"))),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="of play for each problem")
    seconds = parser.parse_args().seconds
    if find_chromium() is None:
        sys.exit("This benchmark needs chromium on PATH.")
    print("Paper preset, 500 individuals, 1,000 rows, full speed. Seconds are median / worst.\n")
    print("| Problem | Generations/s | Frames/s | Behind, s | Pause shown, s | Stopped, s |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, notebook(Path(folder)) as book:
        for label, problem in CASES.items():
            print("|", " | ".join([label, *measure(book, problem, seconds)]), "|", flush=True)


if __name__ == "__main__":
    main()
