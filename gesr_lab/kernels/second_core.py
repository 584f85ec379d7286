"""Shares a first compile with a second process, which leaves its kernels in the disk cache."""

import contextlib
import multiprocessing
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path

# Fewer are compiled before another process has finished its imports.
_FEWEST_KERNELS = 6


def _has_a_core_to_spare() -> bool:
    # A study's workers already fill the machine.
    if multiprocessing.current_process().name != "MainProcess":
        return False
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (cores or 1) > 1


@contextlib.contextmanager
def compiling_from_the_end(symbols: Sequence[str]) -> Iterator[None]:
    """The caller works through `symbols` from the start, so it never depends on the helper."""
    with contextlib.ExitStack() as stack:
        if len(symbols) >= _FEWEST_KERNELS and sys.executable and _has_a_core_to_spare():
            paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
            # -P keeps a user's own numpy.py, in the working folder, from being imported.
            command = [sys.executable, "-P", "-m", __name__, *reversed(symbols)]
            nowhere = subprocess.DEVNULL
            with contextlib.suppress(OSError):
                helper = subprocess.Popen(
                    command, env=environment, stdin=nowhere, stdout=nowhere, stderr=nowhere
                )
                stack.callback(helper.wait)
                stack.callback(helper.kill)
        yield


if __name__ == "__main__":
    for symbol in sys.argv[1:]:
        module, _, name = symbol.rpartition(".")
        getattr(import_module(module), name).compile()
