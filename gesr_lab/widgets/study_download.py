"""A menu that saves one of a study's tables through the browser."""

from collections.abc import Callable
from typing import Any

import anywidget
import pandas as pd
import traitlets

from gesr_lab.studies.export import LANGUAGES, exported
from gesr_lab.studies.study import TABLES
from gesr_lab.widgets.parts import Submit, script, static_file

_FILES = {
    f"{table}.{suffix}": (table, language)
    for table in TABLES
    for language, suffix in LANGUAGES.items()
}


class DownloadMenu(anywidget.AnyWidget):
    _esm = script("download_menu.js")
    _css = static_file("study.css")

    files = traitlets.List(list(_FILES)).tag(sync=True)

    def __init__(self, submit: Submit, table_named: Callable[[str], pd.DataFrame]) -> None:
        super().__init__()
        self._table_named = table_named
        self.on_msg(lambda _, message, __: submit(self._answer, message))

    def _answer(self, message: dict[str, Any]) -> None:
        table, language = _FILES[message["file"]]
        text = exported(self._table_named(table), language)
        self.send({"file": message["file"]}, [text.encode()])
