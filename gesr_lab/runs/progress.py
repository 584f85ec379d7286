"""Plays a run to its end, for an estimator or the command line."""

import sys
from contextlib import ExitStack
from typing import Any

from gesr_lab.kernels.jit import watch_compilation
from gesr_lab.runs.run import Run
from gesr_lab.runs.tables import r2_text


def _share_done(run: Run) -> float:
    event, settings = run.events[-1], run.settings
    spent = (event.generation, settings.generations), (event.seconds, settings.max_time)
    return min(1.0, max((used / limit for used, limit in spent if limit), default=0.0))


def _progress_bar(stack: ExitStack) -> Any:
    from tqdm.auto import tqdm

    # A log gets a line now and then, where a terminal or a notebook redraws one.
    is_live = sys.stderr.isatty() or "ipykernel" in sys.modules
    shape = "{percentage:3.0f}%|{bar}| {elapsed} {desc}"
    bar = tqdm(total=1.0, bar_format=shape, miniters=0, mininterval=0.2 if is_live else 5.0)
    notice = "compiling, which only the first search needs"

    def announce(kernel: str) -> None:
        if bar.desc != notice:
            bar.set_description_str(notice)

    stack.enter_context(bar)
    stack.enter_context(watch_compilation(announce))
    return bar


def play(run: Run, *, show_progress: bool) -> bool:
    """Return False if Ctrl-C stopped it. That is raised only while there is no result to keep."""
    try:
        with ExitStack() as stack:
            bar = _progress_bar(stack) if show_progress else None
            for event in run:
                if bar is not None:
                    best = f"R² {r2_text(1 - event._best.search_error)}, size {event._best.size}"
                    bar.set_description_str(f"generation {event.generation}, {best}", False)
                    bar.n = 1.0 if run.done else _share_done(run)
                    bar.update(0)
    except KeyboardInterrupt:
        if not run.events:
            raise
        return False
    return True
