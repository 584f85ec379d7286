"""Runs a kernel over a range of slots on Python threads. numba's own threading is never used."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

_CHUNKS_PER_THREAD = 12


def run_slots(kernel: Callable[..., None], slots: int, threads: int, *arguments: Any) -> None:
    """Call `kernel(first, last, *arguments)` on ranges that cover the slots.

    No thread outlives the call, so a run has nothing to close.
    """
    if threads == 1:
        kernel(0, slots, *arguments)
        return
    width = max(1, slots // (threads * _CHUNKS_PER_THREAD))
    firsts = iter(range(0, slots, width))

    def work() -> None:
        for first in firsts:
            kernel(first, min(first + width, slots), *arguments)

    with ThreadPoolExecutor(threads - 1, thread_name_prefix="gesr-kernel") as pool:
        others = [pool.submit(work) for _ in range(threads - 1)]
        work()
        for other in others:
            other.result()
