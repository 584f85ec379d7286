"""The user's own table: upload or path, a preview, and the choice of target and inputs."""

import html
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

import anywidget
import ipywidgets
import pandas as pd
import traitlets

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.datasets.reader import parse_table
from gesr_lab.datasets.reading.table import Table
from gesr_lab.datasets.wording import clipped, counted, left_out_notes
from gesr_lab.runs.split import held_out_rows
from gesr_lab.widgets.chores import Chores
from gesr_lab.widgets.drawers import Drawer, Message, column, row, set_visible, text_box
from gesr_lab.widgets.parts import Submit, button, on_value, script, styled
from gesr_lab.widgets.upload import Upload

_PREVIEW_ROWS = 5
_SHARES = (0.0, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5)
_AUTOMATIC = "auto"
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "spaces": " ", "bar": "|", "colon": ":"}
_FORMATS = "CSV, TSV, whitespace columns (also gzipped) or xlsx. Nothing changes until you use it."


class Preview(anywidget.AnyWidget):
    _esm = script("preview.js")

    content: Any = traitlets.Dict({"lines": [], "columns": []}).tag(sync=True)
    roles: Any = traitlets.Dict({"target": None, "inputs": []}).tag(sync=True)


class TableDrawer(Drawer):
    """`use` gets the chosen columns and the share of rows to hold out."""

    def __init__(
        self,
        submit: Submit,
        chores: Chores,
        test_size: float,
        use: Callable[[Dataset, float], Any],
        takes_paths: bool,
    ) -> None:
        self._chores, self._use = chores, use
        self._source: Path | IO[bytes] | None = None
        self._name = ""
        self._table: Table | None = None
        self._data: Dataset | None = None
        self._unticked: set[str] = set()
        # Counts requests, so that the answer to one that has been overtaken is dropped.
        self._asked = 0

        self._message = Message(_FORMATS)
        upload = Upload(
            "Upload a table…", submit, on_file=self._read_new, on_error=self._message.warn
        )
        source = row(upload)
        if takes_paths:
            self._path = text_box("or a path", "on the kernel's machine", submit, self._read_path)
            read = button("Read", "Read the file at this path", submit, self._read_path)
            source.children += (self._path, read)
        self._options = _reader_options()
        for control in self._options.values():
            on_value(control, submit, lambda _: self._read())
        self._option_row = styled(row(*self._options.values()), "options")

        self._preview = Preview()
        self._preview.on_msg(lambda _, said, __: submit(self._tick, said["names"], said["use"]))
        self._notes = styled(ipywidgets.HTML(), "notes")
        self._target = ipywidgets.Dropdown(description="Target", tooltip="The column to predict")
        self._share = ipywidgets.Dropdown(
            options=[(f"{100 * share:g}%", share) for share in sorted({*_SHARES, test_size})],
            value=test_size,
            description="Held out",
            tooltip="Rows hidden from the search, to test its formulas on",
        )
        on_value(self._target, submit, lambda _: self._choose())
        on_value(self._share, submit, lambda _: self._show_notes())
        self._start = button("Use this table", "Start a new run on it", submit, self._start_run)
        self._start.add_class("is-next")
        choices = row(
            self._target,
            button("All inputs", "Tick every column", submit, partial(self._tick_all, True)),
            button("No inputs", "Untick every column", submit, partial(self._tick_all, False)),
            self._share,
            self._start,
        )
        self._found = column(self._preview, self._notes, choices)
        for part in (self._option_row, self._found):
            set_visible(part, False)
        self.widget = column(source, self._option_row, self._message, self._found)

    def close(self) -> None:
        if not isinstance(self._source, Path | None):
            self._source.close()

    def _read_path(self) -> None:
        # Windows puts quotes round a copied path.
        if text := self._path.value.strip().strip('"'):
            self._read_new(Path(text).name, Path(text))
        else:
            self._message.warn("Type the path of a file, or upload one.")

    def _read_new(self, name: str, source: Path | IO[bytes]) -> None:
        if not isinstance(self._source, Path | None):
            # In turn, because an earlier job may still be reading it.
            self._chores.do(self._source.close, lambda _: None, self._message.warn)
        if name != self._name:
            for control in self._options.values():
                control.value = "" if isinstance(control, ipywidgets.Text) else _AUTOMATIC
        self._name, self._source = name, source
        set_visible(self._option_row, True)
        self._read()

    def _read(self) -> None:
        if self._source is not None:
            self._table = self._data = None
            set_visible(self._found, False)
            self._message.say(f"Reading {self._name}…")
            typed = {name: control.value.strip() for name, control in self._options.items()}
            job = partial(_parse, self._source, self._name, typed)
            self._ask(job, self._show_table, f"Could not read {self._name}. ")

    def _ask(self, job: Callable[[], Any], done: Callable[[Any], None], failure: str) -> None:
        asked = self._asked = self._asked + 1
        self._chores.do(
            lambda: job() if asked == self._asked else None,
            lambda result: done(result) if asked == self._asked else None,
            lambda text: self._message.warn(failure + text) if asked == self._asked else None,
        )

    def _show_table(self, table: Table) -> None:
        names, target = table.numeric_names, self._target.value
        if not names:
            reasons = " ".join([*table.notes, *left_out_notes(table.unusable)])
            self._message.warn(f"{self._name} has no column of numbers. {reasons}")
            return
        if list(self._target.options) != names:
            target = table.default_target()
            self._unticked = {*names} - {target, *table.default_inputs(target)}
        self._table, self._target.options = table, names
        self._target.value = target
        self._preview.content = _first_rows(table)
        set_visible(self._found, True)
        self._choose()

    def _tick(self, names: list[str], use: bool) -> None:
        self._unticked = self._unticked - {*names} if use else self._unticked | {*names}
        self._choose()

    def _tick_all(self, use: bool) -> None:
        self._tick(list(self._target.options), use)

    def _choose(self) -> None:
        table, target = self._table, self._target.value
        if table is None:
            return
        inputs = [n for n in table.numeric_names if n != target and n not in self._unticked]
        self._preview.roles = {"target": target, "inputs": inputs}
        self._data, self._start.disabled = None, True
        self._show_notes()
        if inputs or len(table.numeric_names) == 1:
            self._ask(partial(_dataset, table, target, inputs), self._show_data, "")
        else:
            self._asked += 1
            self._message.warn("Tick at least one column as an input.")

    def _show_data(self, data: Dataset) -> None:
        self._data, self._start.disabled = data, False
        self._show_notes()

    def _show_notes(self) -> None:
        data, notes = self._data, self._table.notes if self._table else ()
        if data is not None:
            notes, held = data.notes, len(held_out_rows(len(data), self._share.value, 0))
            self._message.say(
                f"{self._name}: {counted(len(data), 'usable row')} ({held:,} held out) and "
                f"{counted(len(data.feature_names), 'input')}."
            )
        items = "".join(f"<li>{html.escape(note)}</li>" for note in notes)
        self._notes.value = items and f"<ul>{items}</ul>"

    def _start_run(self) -> None:
        if self._data is not None:
            self._use(self._data, self._share.value)


def _reader_options() -> dict[str, Any]:
    """Labelled as `read_table`'s arguments, because its notes and errors name those."""

    def box(name: str, tooltip: str) -> Any:
        return ipywidgets.Text(
            description=name, tooltip=tooltip, placeholder=_AUTOMATIC, continuous_update=False
        )

    def menu(name: str, options: Any, tooltip: str) -> Any:
        options = [_AUTOMATIC, *options]
        return ipywidgets.Dropdown(options=options, description=name, tooltip=tooltip)

    return {
        "separator": menu("separator", _SEPARATORS, "What stands between two cells"),
        "decimal": menu("decimal", ["point", "comma"], "The decimal mark: 1.5 or 1,5"),
        "header_line": box("header_line", "The line with the names, from 1; 0 if there is none"),
        "encoding": box("encoding", "Such as utf-8, cp1252 or shift_jis"),
        "sheet": box("sheet", "The name of a sheet in a workbook"),
    }


def _parse(source: Path | IO[bytes], name: str, typed: dict[str, str]) -> Table:
    line = typed["header_line"]
    if line and not line.isdecimal():
        raise ValueError(f"header_line must be a line's number, or 0 for no header, not {line!r}.")
    if name.lower().endswith(".gesr"):
        raise ValueError("It is a saved run, not a table: use Save and open.")
    if not isinstance(source, Path):
        source.seek(0)
    return parse_table(
        source,
        name=Path(name.removesuffix(".gz")).stem,
        separator=_SEPARATORS.get(typed["separator"]),
        decimal={"point": ".", "comma": ","}.get(typed["decimal"]),
        header_line=int(line) if line else None,
        encoding=typed["encoding"] or None,
        sheet=typed["sheet"] or None,
    )


def _dataset(table: Table, target: str, inputs: list[str]) -> Dataset:
    if inputs == table.default_inputs(target):
        return table.dataset(target)
    data = table.dataset(target, inputs)
    data.notes = (*data.notes, *left_out_notes(table.unusable))
    return data


def _first_rows(table: Table) -> dict[str, Any]:
    top = table.frame.head(_PREVIEW_ROWS)
    columns = [
        {"name": name, "unusable": table.unusable.get(name, ""), "cells": [*map(_cell, top[name])]}
        for name in top.columns
    ]
    return {"lines": [str(line) for line in top.index], "columns": columns}


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:.10g}" if isinstance(value, float) else clipped(str(value), 24)
