"""Save, Open and the checkpoint switch. No file is replaced without the user's say."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

import ipywidgets

from gesr_lab.runs.checkpoint import INTERVAL_SECONDS
from gesr_lab.runs.container import writable_path
from gesr_lab.runs.run import Run
from gesr_lab.widgets.chores import Chores, reason
from gesr_lab.widgets.drawers import Drawer, Message, column, row, set_visible, text_box
from gesr_lab.widgets.parts import Submit, button, on_value, styled
from gesr_lab.widgets.upload import Upload

_SUFFIX = ".gesr"


class FileDrawer(Drawer):
    def __init__(
        self, submit: Submit, chores: Chores, current: Callable[[], Run], use: Callable[[Run], Any]
    ) -> None:
        self._chores, self._current, self._use = chores, current, use
        self._run = run = current()
        self._suggested = file_name(run)
        self._checkpoint: Path | None = None
        self._if_confirmed: Callable[[], None] | None = None
        self._message = Message(_about())
        self._path = text_box("File", "a name or a path on the kernel's machine", submit, _nothing)
        self._path.value = self._suggested
        save = button("Save", "Write the run to this file", submit, partial(self._save, False))
        open_ = button("Open", "Replace the run on show with this file's", submit, self._open_path)
        upload = Upload("Upload a run…", submit, on_file=self._open, on_error=self._message.warn)
        self._switch = ipywidgets.Checkbox(
            description="Checkpoint",
            indent=False,
            tooltip=f"Save to this file now, every {INTERVAL_SECONDS:g} s of play, and at the end",
        )
        on_value(self._switch, submit, self._set_checkpoint)
        self._question = row(
            styled(button("Replace it", "", submit, partial(self._answer, True)), "danger"),
            button("Keep it", "", submit, partial(self._answer, False)),
        )
        set_visible(self._question, False)
        self.widget = column(
            row(self._path, save, open_, upload, self._switch), self._message, self._question
        )
        self._follow(run)

    def show(self, run: Run, generation: int) -> None:
        self._follow(run)

    def _follow(self, run: Run) -> None:
        if run is not self._run:
            self._drop_question()
            left = self._run.checkpoint
            self._message.say(f"{left} keeps the run before this one." if left else _about())
            if self._path.value == self._suggested:
                self._path.value = self._suggested = file_name(run)
            self._run = run
        elif run.checkpoint == self._checkpoint:
            return
        self._checkpoint = run.checkpoint
        if run.checkpoint:
            self._path.value = str(run.checkpoint)
        self._switch.value = run.checkpoint is not None

    def _typed_path(self) -> Path:
        text = self._path.value.strip().strip('"')
        if not text:
            raise ValueError("Type a name for the file.")
        path = Path(text).expanduser()
        return path if path.exists() or path.suffix == _SUFFIX else Path(f"{path}{_SUFFIX}")

    def _set_checkpoint(self, on: bool) -> None:
        if on:
            self._save(True)
        else:
            self._drop_question()
            self._run.checkpoint = None
            self._message.say("Checkpoints are off.")

    def _save(self, keep_saving: bool) -> None:
        self._follow(self._current())
        self._drop_question()
        try:
            path = writable_path(self._typed_path())
        except (OSError, ValueError, RuntimeError) as error:
            self._not_saved(reason(error))
            return
        write = partial(self._write, self._run, path, keep_saving)
        if path.exists() and path != self._run.checkpoint:
            self._if_confirmed = write
            self._message.warn(f"{path} already exists. Replace it?")
            set_visible(self._question, True)
        else:
            write()

    def _answer(self, replace: bool) -> None:
        write = self._if_confirmed
        self._drop_question()
        if replace and write:
            write()
        elif write:
            self._not_saved("")

    def _drop_question(self) -> None:
        self._if_confirmed = None
        set_visible(self._question, False)

    def _write(self, run: Run, path: Path, keep_saving: bool) -> None:
        def job() -> int:
            generation = run.generation
            run.save(path)
            return generation

        def done(generation: int) -> None:
            text = f"Saved generation {max(generation, 0)} to {path}."
            if keep_saving and run is self._run and self._switch.value:
                run.checkpoint = path
                text += f" It is saved again every {INTERVAL_SECONDS:g} s of play, and at the end."
            self._message.say(text)

        self._message.say("Saving…")
        self._chores.do(job, done, self._not_saved)

    def _not_saved(self, why: str) -> None:
        self._switch.value = self._run.checkpoint is not None
        if why:
            self._message.warn(f"Not saved. {why}")
        else:
            self._message.say("Not saved. The file is as it was.")

    def _open_path(self) -> None:
        try:
            path = self._typed_path()
            if not path.is_file():
                raise ValueError(f"There is no file {path.absolute()}.")
        except (OSError, ValueError, RuntimeError) as error:
            self._message.warn(reason(error))
        else:
            self._open(path.name, path)

    def _open(self, name: str, source: Path | IO[bytes]) -> None:
        def job() -> Run:
            with source.open("rb") if isinstance(source, Path) else source as file:
                return Run.load(file, n_jobs=self._run.n_jobs)

        def done(run: Run) -> None:
            self._suggested = ""
            self._use(run)
            self._follow(run)
            self._message.say(f"Opened {name} at generation {max(run.generation, 0)}.")

        self._drop_question()
        self._message.say(f"Opening {name}…")
        self._chores.do(job, done, lambda why: self._message.warn(f"Could not open {name}. {why}"))


def _about() -> str:
    return f"A file holds the data and the whole history. Folder: {Path.cwd()}"


def _nothing() -> None:
    """Enter could mean Save or Open."""


def file_name(run: Run, suffix: str = _SUFFIX) -> str:
    return (re.sub(r"[^\w-]+", "-", run.data.name).strip("-")[:40] or "run") + suffix
