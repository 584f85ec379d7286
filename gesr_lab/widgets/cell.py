"""Ties a live widget to the notebook cell that made it."""

import atexit
from collections.abc import Callable
from typing import Any

from IPython import get_ipython


def follow_cell(
    *, close: Callable[[], None], after_any_cell: Callable[[], None]
) -> Callable[[], None]:
    """Calls `close` when the running cell is run again or Python exits. Returns the undo."""
    atexit.register(close)
    shell: Any = get_ipython()
    request = shell.get_parent() if hasattr(shell, "get_parent") else {}
    own_cell = (request.get("metadata") or {}).get("cellId")

    def before(info: Any) -> None:
        if own_cell is not None and info.cell_id == own_cell:
            close()

    def after(result: object) -> None:
        after_any_cell()

    hooks = {} if shell is None else {"pre_run_cell": before, "post_run_cell": after}
    for event, hook in hooks.items():
        shell.events.register(event, hook)

    def undo() -> None:
        atexit.unregister(close)
        for event, hook in hooks.items():
            shell.events.unregister(event, hook)

    return undo
