"""A typed formula, as a guess to fit or as the law of a synthetic problem."""

import html
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.datasets.synthetic import DEFAULT_RANGE
from gesr_lab.datasets.wording import listing
from gesr_lab.expr.parser import free_names
from gesr_lab.figures.style import r2_text
from gesr_lab.runs.run import Run
from gesr_lab.runs.scored import Scored
from gesr_lab.widgets.chores import Chores
from gesr_lab.widgets.drawers import Drawer, Message, column, row, set_visible, text_box
from gesr_lab.widgets.parts import Submit, button, styled

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_RANGE = re.compile(rf"\s*`?([^=]+?)`?\s*=\s*({_NUMBER})(?:\s*(?:to|\.\.)\s*({_NUMBER}))?\s*")
_EXAMPLE = "x = 0 to 10, a = 2.5"


class FormulaDrawer(Drawer):
    """`restart` gets the guesses to seed a new run with, and `pick` the number of one to show."""

    def __init__(
        self,
        submit: Submit,
        chores: Chores,
        *,
        started_run: Callable[[], Run],
        use: Callable[[Dataset], Any],
        restart: Callable[[tuple[str, ...]], Any],
        pick: Callable[[Run, int], None],
    ) -> None:
        self._chores, self._started_run, self._use, self._pick = chores, started_run, use, pick
        self._texts: tuple[str, ...] = ()
        self._message = Message()
        self._text = text_box("Formula", "a*x/(b + x)", submit, self._fit)
        fit = button("Fit as a guess", "Fit its constants to the training rows", submit, self._fit)
        self._names = styled(ipywidgets.HTML(), "about")
        self._ranges = text_box("Ranges", f"{_EXAMPLE}; others are 1 to 5", submit, self._make)
        self._rows = ipywidgets.Dropdown(
            options=[(f"{n:,}", n) for n in (20, 100, 200, 1000, 10000)],
            value=1000,
            description="Draw",
            tooltip="How many rows to draw",
        )
        self._noise = ipywidgets.Dropdown(
            options=[("no noise", 0.0), *((f"{n:g}% noise", n / 100) for n in (0.1, 1, 5, 10, 20))],
            description="rows with",
            tooltip="Gaussian noise, as a share of the target's root mean square",
        )
        make = button("Make a problem", "Start a new run on rows of it", submit, self._make)
        self._table = styled(ipywidgets.HTML(), "guesses")
        seed = button(
            "Restart from the guesses",
            "Start a new run with the guesses in its first population",
            submit,
            lambda: restart(self._texts),
        )
        forget = button("Restart without them", "Forget the guesses", submit, partial(restart, ()))
        self._guesses = column(self._table, row(seed, forget))
        set_visible(self._guesses, False)
        self.widget = column(
            row(self._text, fit),
            self._names,
            row(self._ranges, self._rows, self._noise, make),
            self._message,
            self._guesses,
        )

    def show(self, run: Run, generation: int) -> None:
        names = listing([_as_typed(name) for name in run.data.feature_names], 12)
        self._names.value = (
            f"A guess can use <code>{html.escape(names)}</code>; any other name is a constant "
            "to fit. Or make a problem, and see if the search finds your formula:"
        )
        guesses = run._guesses
        self._texts = tuple(guess.text for guess in guesses)
        set_visible(self._guesses, bool(guesses))
        rows = [_table_row(guess.text, guess.constants, guess.scored) for guess in guesses]
        if rows and generation >= 0:
            rows.append(_table_row("Best of the search", {}, run.events[generation]._best))
        headings = ("Guess", "Constants", "Nodes", "Training R²", "Held-out R²")
        header = "".join(f"<th>{heading}</th>" for heading in headings)
        self._table.value = f"<table><tr>{header}</tr>{''.join(rows)}</table>" if rows else ""

    def _add(self, text: str) -> tuple[Run, int]:
        run = self._started_run()
        run.add_guess(text)
        return run, len(run._guesses) - 1

    def _fit(self) -> None:
        if text := self._typed():
            self._message.say("Fitting…")
            self._chores.do(partial(self._add, text), self._show_fitted, self._message.warn)

    def _show_fitted(self, found: tuple[Run, int]) -> None:
        self._message.say("")
        self._pick(*found)

    def _make(self) -> None:
        if text := self._typed():
            job = partial(_problem, text, self._ranges.value, self._rows.value, self._noise.value)
            self._message.say("")
            self._chores.do(
                job, self._use, lambda why: self._message.warn(f"Could not make a problem. {why}")
            )

    def _typed(self) -> str:
        text: str = self._text.value.strip()
        if not text:
            self._message.warn("Type a formula first.")
        return text


def _problem(text: str, typed_ranges: str, rows: int, noise: float) -> Dataset:
    ranges: dict[str, Any] = dict.fromkeys(free_names(text) or ["x"], DEFAULT_RANGE)
    for entry in filter(str.strip, re.split("[,;]", typed_ranges)):
        if not (found := _RANGE.fullmatch(entry)):
            raise ValueError(f"Write ranges like {_EXAMPLE!r}; {entry.strip()[:40]!r} is not so.")
        name, low, high = found.groups()
        if name not in ranges:
            raise ValueError(f"There is a range for {name!r}, which is not in the formula.")
        ranges[name] = float(low) if high is None else (float(low), float(high))
    return Dataset.from_formula(text, ranges=ranges, rows=rows, noise=noise)


def _as_typed(name: str) -> str:
    return name if name.isidentifier() else f"`{name.replace('`', '``')}`"


def _table_row(text: str, constants: dict[str, float], scored: Scored) -> str:
    values = ", ".join(f"{name} = {value:.6g}" for name, value in constants.items())
    cells = text, values, str(scored.size), r2_text(scored.train_error), r2_text(scored.test_error)
    return "<tr>" + "".join(f"<td>{html.escape(cell)}</td>" for cell in cells) + "</tr>"
