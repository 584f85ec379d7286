"""The formula on show, typeset, with its scores."""

import html
import math
import time
from collections.abc import Callable
from typing import NamedTuple

import anywidget
import ipywidgets
import numpy as np
import traitlets

from gesr_lab.expr.display import raw_latex, simplified_latex
from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.operators import VARIABLE
from gesr_lab.figures.style import r2_text
from gesr_lab.widgets.parts import Submit, button, on_value, set_class, static_file, styled
from gesr_lab.widgets.worker import Worker

_FORMATS = {
    "SymPy": "sympy",
    "LaTeX": "latex",
    "NumPy": "numpy",
    "C": "c",
    "Spreadsheet": "spreadsheet",
}
_FRONT = "Front as a LaTeX table"
# Above this size, simplifying and typesetting every new best would slow a playing run.
_LARGE = 30
# Longer LaTeX than this gets smaller type, so that it wraps within the card, which can grow
# while it is paused.
_LONG_LATEX, _LONG_LATEX_IF_PAUSED = 220, 320
# How long the last formula may stay up while the next is being simplified, in seconds.
_GRACE, _GRACE_IF_LARGE = 0.3, 1.5


class Subject(NamedTuple):
    """The formula that the panels are about. `picked` is False for the best so far."""

    title: str
    formula: Formula
    train_error: float
    test_error: float
    picked: bool = False


class CopyMenu(anywidget.AnyWidget):
    _esm = static_file("copy_menu.js")

    formats = traitlets.List([*_FORMATS, _FRONT]).tag(sync=True)


class CardHeight(anywidget.AnyWidget):
    _esm = static_file("card_height.js")


class Simplifier:
    """Simplifies the newest formula asked for, away from the controls."""

    def __init__(self, on_done: Callable[[], None]) -> None:
        self._on_done = on_done
        self._wanted: tuple[Formula, np.ndarray] | None = None
        self._done: tuple[Formula, np.ndarray, str] | None = None
        self._worker = Worker("simplifier", self._work)

    def latex(self, formula: Formula, X: np.ndarray) -> str | None:
        """The result if it is ready. If not, `on_done` is called once it is."""
        done = self._done
        if done is not None and done[0] == formula and done[1] is X:
            return done[2]
        self._wanted = formula, X
        self._worker.wake()
        return None

    def close(self) -> None:
        self._worker.stop()

    def _work(self) -> None:
        wanted, done = self._wanted, self._done
        if wanted is None or (done is not None and done[0] == wanted[0] and done[1] is wanted[1]):
            return
        try:
            latex = simplified_latex(*wanted)
        except Exception:
            # Sympy fails in many ways on odd formulas, and the raw form is always right.
            latex = raw_latex(wanted[0])
        self._done = (*wanted, latex)
        self._on_done()


class FormulaCard:
    def __init__(
        self,
        submit: Submit,
        *,
        refresh: Callable[[], None],
        unpick: Callable[[], None],
        front: Callable[[], str],
    ) -> None:
        self._front = front
        self._simplifier = Simplifier(refresh)
        self._subject: Subject | None = None
        self._behind_since: float | None = None
        self._maths = styled(ipywidgets.HTMLMath("The best formula will appear here."), "maths")
        self._scores = styled(ipywidgets.HTML(), "scores")
        self._back = styled(button("Back to the best", "", submit, unpick), "back")
        self._raw = ipywidgets.Checkbox(
            description="Raw form", indent=False, tooltip="The tree as it is, not simplified"
        )
        on_value(self._raw, submit, lambda _: refresh())
        self._menu = CopyMenu()
        self._menu.on_msg(lambda _, message, __: submit(self._copy, message["format"]))
        self.parts = {"copy": self._menu}
        footer = ipywidgets.HBox([self._scores, self._back, self._raw, self._menu])
        parts = [self._maths, styled(footer, "card-row"), CardHeight()]
        self.widget = styled(ipywidgets.VBox(parts), "card")

    def show(self, subject: Subject, X: np.ndarray, target_name: str, *, playing: bool) -> bool:
        """Returns True if the card has held back, and wants to be called again."""
        formula = subject.formula
        set_class(self._maths, "is-still", not playing)
        busy = playing and formula.size > _LARGE
        latex = None if busy or self._raw.value else self._simplifier.latex(formula, X)
        is_new = self._subject is not None and self._subject.formula != formula
        if is_new and latex is None and (playing or not self._raw.value):
            self._behind_since = self._behind_since or time.monotonic()
            if time.monotonic() - self._behind_since < (_GRACE_IF_LARGE if busy else _GRACE):
                return True
        if busy and subject == self._subject:
            return False
        self._subject, self._behind_since = subject, None

        target = raw_latex(Formula([Step(VARIABLE)], [target_name]))
        equation = html.escape(f"{target} = {latex or raw_latex(formula)}", quote=False)
        is_long = len(equation) > (_LONG_LATEX if playing else _LONG_LATEX_IF_PAUSED)
        self._maths.value = rf"\({equation}\)" if is_long else rf"\(\displaystyle {equation}\)"
        set_class(self._maths, "is-long", is_long)
        self._scores.value = _scores_html(subject)
        set_class(self.widget, "is-picked", subject.picked)
        return False

    def close(self) -> None:
        self._simplifier.close()

    def _copy(self, name: str) -> None:
        if self._subject is not None:
            text = self._front() if name == _FRONT else self._subject.formula.export(_FORMATS[name])
            self._menu.send({"text": text})


def _scores_html(subject: Subject) -> str:
    size = subject.formula.size
    held_out = (
        f'<span class="gesr-held-out">held-out R² <b>{r2_text(subject.test_error)}</b></span> '
    )
    return (
        f'<span class="gesr-subject">{html.escape(subject.title)}</span> '
        f'<span class="gesr-training">training R² <b>{r2_text(subject.train_error)}</b></span> '
        f"{'' if math.isnan(subject.test_error) else held_out}"
        f"<span><b>{size}</b> node{'s' * (size != 1)}</span>"
    )
