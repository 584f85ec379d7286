"""A file from the browser. It comes in pieces, since a websocket drops a message over 10 MiB."""

import tempfile
from collections.abc import Callable, Sequence
from typing import IO, Any

import anywidget
import traitlets

from gesr_lab.widgets.chores import reason
from gesr_lab.widgets.parts import Submit, static_file

MAX_UPLOAD_BYTES = 2**30


class Upload(anywidget.AnyWidget):
    """`on_file` gets the name and a temporary file, which it must close."""

    _esm = static_file("upload.js")

    description = traitlets.Unicode().tag(sync=True)

    def __init__(
        self,
        description: str,
        submit: Submit,
        *,
        on_file: Callable[[str, IO[bytes]], None],
        on_error: Callable[[str], None],
    ) -> None:
        super().__init__(description=description)
        self._on_file, self._on_error = on_file, on_error
        self._file: IO[bytes] | None = None
        self._upload_id: object = None
        self.on_msg(lambda _, message, buffers: submit(self._receive, message, buffers))

    def close(self) -> None:
        self._discard()
        super().close()

    def _receive(self, message: dict[str, Any], buffers: Sequence[Any]) -> None:
        try:
            wants_more = self._take(message, buffers)
        except (OSError, ValueError) as error:
            self._discard()
            self._on_error(f"Could not upload {message['name']}. {reason(error)}")
            wants_more = False
        self.send({"id": message["id"], "more": wants_more})

    def _take(self, message: dict[str, Any], buffers: Sequence[Any]) -> bool:
        if "problem" in message:
            raise ValueError(f"The browser could not read it: {message['problem']}")
        if message["size"] > MAX_UPLOAD_BYTES:
            raise ValueError(
                f"It is over the upload limit of {MAX_UPLOAD_BYTES / 2**30:g} GiB. "
                "Copy it to the machine that runs the kernel, and type its path."
            )
        if message["start"] == 0:
            self._discard()
            self._file, self._upload_id = tempfile.TemporaryFile(), message["id"]  # noqa: SIM115
        elif message["id"] != self._upload_id:
            return False
        file = self._file
        if file is None or file.tell() != message["start"]:
            raise ValueError("A part of it was lost on the way. Try again.")
        file.writelines(buffers)
        if file.tell() < message["size"]:
            return True
        self._file = None
        self._on_file(message["name"], file)
        return False

    def _discard(self) -> None:
        if file := getattr(self, "_file", None):
            file.close()
        self._file = None
