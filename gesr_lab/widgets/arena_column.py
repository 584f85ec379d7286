"""One method's column in the arena: its formula, its scores and its genome."""

import html
import math
import re
import time
from collections.abc import Sequence

import ipywidgets

from gesr_lab.datasets.wording import counted
from gesr_lab.expr.display import raw_latex
from gesr_lab.expr.formula import Formula
from gesr_lab.figures.genome import best_specimen, genome_figure, genome_help, specimen_of
from gesr_lab.figures.standings import Lane, correlations
from gesr_lab.figures.style import method_colour, r2_text
from gesr_lab.methods.registry import method_named
from gesr_lab.widgets.formula_card import Simplifier
from gesr_lab.widgets.panel import Panel
from gesr_lab.widgets.parts import set_class, styled
from gesr_lab.widgets.publisher import Publisher
from gesr_lab.widgets.race import Budget

_FULL_NAMES = {
    "gesr": "semantic GP",
    "tgp": "tree GP",
    "lgp": "linear GP",
    "cgp": "Cartesian GP",
    "lr": "least squares",
}
# Typesetting is slow, so while the race plays a formula stays up for this many seconds.
_SHORTEST_STAY = 0.7
_LONG_LATEX = 150


class Column:
    def __init__(self, method: str, publisher: Publisher) -> None:
        self._label = method_named(method).label
        self._title = f"<b>{self._label}</b> {_FULL_NAMES.get(method, '')}"
        self._colour = method_colour(method)
        self._head = styled(ipywidgets.HTML(), "lane-head")
        self._maths = styled(ipywidgets.HTMLMath(), "maths")
        self._scores = styled(ipywidgets.HTML(), "lane-scores")
        views, help = ["Best"], genome_help(method)
        if method != "lr":
            views.append("Now")
            help += "\nBest is the formula above, as it last changed. Now leads this generation."
        self.genome = Panel(
            "Genome", views, help, submit=publisher.submit, on_drawn=publisher.acknowledge
        )
        parts = [self._head, self._maths, self._scores, self.genome]
        self.widget = styled(ipywidgets.VBox(parts), "lane")
        self.widget.add_class(f"is-{method}")
        self._lane: Lane | None = None
        self._formula: Formula | None = None
        self._is_simplified = False
        self._changed_at = 0.0
        self.clear("Waiting to start.")

    def clear(self, status: str) -> None:
        self._lane = self._formula = None
        self._maths.value = self._scores.value = ""
        self._show_head(0.0, "", status)

    def show(self, lane: Lane, budget: Budget, twins: Sequence[str], *, playing: bool) -> bool:
        """Returns True if the column has held back, and wants to be called again."""
        set_class(self.widget, "is-failed", lane.failed)
        set_class(self.widget, "is-empty", lane.generation < 0)
        if lane.generation < 0:
            self.clear(lane.ending or "")
            return False
        event = lane.event
        spent = f"{counted(event.evaluations, 'evaluation')} · {event.seconds:.2f} s"
        others = [label for label in twins if label != self._label]
        self._show_head(
            getattr(event, budget.unit) / budget.amount,
            spent,
            lane.ending or _activity(lane),
            f"≡ {', '.join(others)}" * bool(others),
        )
        if self._lane is None or lane.run is not self._lane.run or event.best != self._formula:
            if playing and time.monotonic() - self._changed_at < _SHORTEST_STAY:
                return True
            self._formula, self._is_simplified = event.best, False
            self._changed_at = time.monotonic()
            self._typeset(raw_latex(event.best))
            self._scores.value = _scores_html(lane)
        self._lane = lane
        choose, size = (
            best_specimen if self.genome.view == "Best" else specimen_of,
            self.genome.size,
        )
        self.genome.show(
            (lane.run, lane.generation, size),
            lambda: genome_figure(choose(lane.run, lane.generation), size=size),
        )
        return False

    def simplify(self, simplifier: Simplifier) -> bool:
        """Returns False while it waits for the simplifier, which takes one formula at a time."""
        if self._lane is not None and self._formula is not None and not self._is_simplified:
            latex = simplifier.latex(self._formula, self._lane.run.train.X)
            if latex is None:
                return False
            self._is_simplified = True
            self._typeset(latex)
        return True

    def _typeset(self, latex: str) -> None:
        self._maths.value = rf"\({html.escape(wrappable(latex), quote=False)}\)"
        set_class(self._maths, "is-long", len(latex) > _LONG_LATEX)

    def _show_head(self, share: float, spent: str, status: str, twins: str = "") -> None:
        status = html.escape(status)
        self._head.value = (
            f'<div style="--method: {self._colour}; --spent: {min(share, 1):.1%}">'
            f'<h4>{self._title}</h4><span class="gesr-twin" title="Same function">{twins}</span>'
            f'<div class="gesr-spent" title="The share of the budget spent"></div><p>{spent}</p>'
            f'<p class="gesr-lane-status" title="{status}">{status}</p></div>'
        )


def wrappable(latex: str) -> str:
    """MathJax breaks lines within a product, but not within sized brackets. This swaps the two."""
    if len(latex) <= _LONG_LATEX:
        latex = re.sub(r"(?<!\^\{)(?<!\^\{-)\\frac\{", r"\\dfrac{", latex)
    latex = latex.replace(r"\left(", "(").replace(r"\right)", ")")
    return latex.replace(r"\,", r"{\,}").replace(r" \cdot ", r"{\,\cdot\,}")


def _activity(lane: Lane) -> str:
    """The generation, and the latest start from scratch: the formula may be older than that."""
    for event in reversed(lane.run.events[: lane.generation + 1]):
        for mark in {"restart", "fresh start"}.intersection(event.marks):
            return f"Generation {lane.generation}, {mark} at {event.generation}."
    return f"Generation {lane.generation}."


def _correlation_text(value: float) -> str:
    return "–" if math.isnan(value) else f"{value:.4f}".replace("-", "−")


def _scores_html(lane: Lane) -> str:
    event, run = lane.event, lane.run
    r, rho = zip(
        correlations(event.best, run.train), correlations(event.best, run.test), strict=True
    )
    rows = [
        (
            "R²",
            "The share of variance explained",
            map(r2_text, (event.train_error, event.test_error)),
        ),
        ("r", "Pearson correlation, with its sign", map(_correlation_text, r)),
        ("ρ", "Spearman rank correlation, with its sign", map(_correlation_text, rho)),
    ]
    body = "".join(
        f'<tr><th title="{meaning}">{name}</th><td>{"</td><td>".join(cells)}</td></tr>'
        for name, meaning, cells in rows
    )
    size = counted(event.best.size, "node")
    return f"<table><tr><th><b>{size}</b></th><th>training</th><th>held-out</th></tr>{body}</table>"
