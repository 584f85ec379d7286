"""What if: fork the run at the generation on show, and compare the branches."""

from collections.abc import Callable
from functools import partial
from typing import Any

import anywidget
import ipywidgets
import traitlets

from gesr_lab.figures.branches import Branch, first_difference
from gesr_lab.figures.style import r2_text
from gesr_lab.runs.run import Run
from gesr_lab.search.settings import Setting, describe
from gesr_lab.widgets.branches import Branches
from gesr_lab.widgets.chores import Chores
from gesr_lab.widgets.drawers import Drawer, Message, column, row
from gesr_lab.widgets.parts import (
    Submit,
    button,
    close_parts,
    on_value,
    script,
    styled,
)
from gesr_lab.widgets.player import Player
from gesr_lab.widgets.settings_form import by_prominence, setting_control, value_text

_NOTHING = ""
_HINT = "Drag the timeline to where the runs should part. A fork with no change repeats this run."


class BranchTable(anywidget.AnyWidget):
    _esm = script("branches.js")

    rows: Any = traitlets.List().tag(sync=True)


class ForkDrawer(Drawer):
    """`switch` puts a branch on show."""

    def __init__(
        self,
        submit: Submit,
        chores: Chores,
        player: Player[Run],
        branches: Branches,
        switch: Callable[[Run], None],
    ) -> None:
        self._submit, self._chores, self._player = submit, chores, player
        self._branches, self._switch = branches, switch
        self._settings: dict[str, Setting] = {}
        self._change: dict[str, Any] = {}
        self._write: Callable[[Any], None] = lambda _: None
        self._place = ipywidgets.HTML()
        self._menu = ipywidgets.Dropdown(
            description="change", tooltip="Settings that shape the population cannot change"
        )
        on_value(self._menu, submit, self._choose)
        self._value = styled(ipywidgets.HBox(), "new-value")
        fork = button("Fork", "Play on from here in a new branch", submit, self._fork)
        fork.add_class("is-next")
        self._message = Message(_HINT)
        self._table = BranchTable()
        self._table.on_msg(lambda _, said, __: submit(self._act, said["action"], said["name"]))
        asking = row(self._place, self._menu, self._value, fork)
        self.widget = column(asking, self._message, self._table)

    def show(self, run: Run, generation: int) -> None:
        generation = max(generation, 0)
        self._place.value = f"After generation <b>{generation}</b>,"
        following = run.events[generation + 1 : generation + 2]
        described = describe(following[0]._settings if following else run.settings)
        settings = {each.name: each for each in by_prominence(described) if not each.restart}
        is_other_method, self._settings = list(settings) != list(self._settings), settings
        if is_other_method:
            labels = [(each.label, name) for name, each in settings.items()]
            self._menu.options = [("nothing", _NOTHING), *labels]
            self._menu.value = _NOTHING
            self._choose(_NOTHING)
        elif not self._change and self._menu.value:
            self._write(settings[self._menu.value].value)
        branches = self._branches.all
        listed = branches if len(branches) > 1 else ()
        self._table.rows = [_row(branch, branches[0], branch.run is run) for branch in listed]

    def _choose(self, name: str) -> None:
        for old in self._value.children:
            close_parts(old)
            old.close()
        self._change, self._value.children = {}, ()
        self._write = lambda _: None
        if setting := self._settings.get(name):
            to = setting._replace(label="on" if setting.kind == "bool" else "to")
            control = setting_control(to, self._submit, partial(self._set, name))
            control.write(setting.value)
            self._value.children, self._write = [control.widget], control.write
        self._message.say(setting.help if setting else _HINT)

    def _set(self, name: str, value: Any) -> None:
        self._change = {name: value}

    def _fork(self) -> None:
        run, playback = self._player.snapshot()
        source, generation = self._branches.of(run), playback.position
        if source is None or generation < 0:
            self._message.warn("There is nothing to fork until generation 0 has been made.")
            return
        self._player.pause()
        changes = [
            f"{self._settings[name].label}: {value_text(value)}"
            for name, value in self._change.items()
        ]
        about = f"{source.name} after {generation}, {changes[0] if changes else 'unchanged'}"
        self._chores.do(
            partial(run.fork, generation, **self._change),
            partial(self._take, run, about),
            self._refuse,
        )

    def _take(self, source: Run, about: str, fork: Run) -> None:
        if self._branches.of(source) is None:
            return
        try:
            self._branches.add(fork, about)
        except ValueError as error:
            self._refuse(str(error))
            return
        self._switch(fork)
        self._player.seek(fork.generation)
        if fork.done:
            self._message.say("The run was over by then. Step takes this branch further.")
        else:
            self._message.say("The other branches are the dashed lines in the two upper panels.")
            self._player.play()

    def _refuse(self, why: str) -> None:
        self._message.warn(f"Could not fork. {why}")

    def _act(self, action: str, name: str) -> None:
        original = self._branches.all[0].run
        run = next((each.run for each in self._branches.all if each.name == name), None)
        if run is not None and action == "show":
            self._switch(run)
        elif run is not None and run is not original:
            if run is self._player.run:
                self._switch(original)
            self._branches.remove(run)
            self._message.say(f"Removed {name}.")


def _row(branch: Branch, original: Branch, is_shown: bool) -> dict[str, Any]:
    events, originals = branch.run.events[:], original.run.events[:]
    last, parted = events[-1], first_difference(events, originals)
    if branch is original:
        likeness = ""
    elif parted is None:
        likeness = f"the same up to {min(len(events), len(originals)) - 1}"
    else:
        likeness = f"differs from {parted} on"
    scores = r2_text(last.train_error), r2_text(last.test_error), str(last.best.size)
    return {
        "name": branch.name,
        "colour": branch.colour,
        "shown": is_shown,
        "cells": [branch.about, likeness, str(last.generation), *scores],
    }
