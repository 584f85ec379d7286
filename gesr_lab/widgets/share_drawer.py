"""Takes a run out of the lab: as code, as a replay or as a file. All go through the browser."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import anywidget
import traitlets

from gesr_lab.runs.run import Run
from gesr_lab.runs.script import as_code
from gesr_lab.widgets.chores import Chores
from gesr_lab.widgets.drawers import Drawer, Message, column
from gesr_lab.widgets.file_drawer import file_name
from gesr_lab.widgets.parts import Submit, script
from gesr_lab.widgets.replay import replay_page

_ABOUT = (
    "The code repeats this run, with its changes. A replay is one HTML file that plays in any "
    "browser, offline. A run's file can be opened and continued."
)


class ShareButtons(anywidget.AnyWidget):
    """Buttons that each ask the kernel for something to copy or to download."""

    _esm = script("share.js")

    offers = traitlets.List(traitlets.Unicode()).tag(sync=True)


class ShareDrawer(Drawer):
    def __init__(self, submit: Submit, chores: Chores, started_run: Callable[[], Run]) -> None:
        self._chores, self._started_run = chores, started_run
        self._makers = {
            "Copy as code": _code,
            "Download a replay": _replay,
            "Download the run": _saved,
        }
        self._buttons = ShareButtons(offers=list(self._makers))
        self._buttons.on_msg(lambda _, asked, __: submit(self._make, asked["offer"]))
        self._message = Message(_ABOUT)
        self.widget = column(self._message, self._buttons)

    def _make(self, offer: str) -> None:
        make = self._makers[offer]
        self._chores.do(
            lambda: make(self._started_run()),
            partial(self._hand_over, offer),
            partial(self._refuse, offer),
        )

    def _hand_over(self, offer: str, made: tuple[dict[str, Any], bytes]) -> None:
        self._message.say(_ABOUT)
        self._buttons.send({"offer": offer, **made[0]}, [made[1]])

    def _refuse(self, offer: str, reason: str) -> None:
        self._message.warn(f"{offer} failed. {reason}")
        self._buttons.send({"offer": offer})


def _code(run: Run) -> tuple[dict[str, Any], bytes]:
    return {"generation": run.generation}, as_code(run).encode()


def _replay(run: Run) -> tuple[dict[str, Any], bytes]:
    # A fork holds still while the run plays on.
    still = run.fork()
    return _named(still, ".html"), replay_page(still)


def _saved(run: Run) -> tuple[dict[str, Any], bytes]:
    still, file = run.fork(), io.BytesIO()
    still.save(file)
    return _named(still, ".gesr"), file.getvalue()


def _named(run: Run, suffix: str) -> dict[str, Any]:
    return {"generation": run.generation, "file": file_name(run, suffix)}
