"""The arena's pictures and columns."""

import html
from functools import partial

import ipywidgets

from gesr_lab.figures.race import SharedSpace, curves_figure, suits_log_scale
from gesr_lab.figures.standings import Unit, twins
from gesr_lab.widgets.arena_column import Column
from gesr_lab.widgets.formula_card import Simplifier
from gesr_lab.widgets.panel import Panel
from gesr_lab.widgets.parts import set_class, styled
from gesr_lab.widgets.publisher import Publisher
from gesr_lab.widgets.race import Race

_SPACE_HELP = (
    "A formula's outputs on the training rows are the coordinates of a point, and the target is "
    "the star. The distance from it is the true error on a log scale, and the angle shows in which "
    "way a formula is wrong. All methods share the axes, so the same function is the same point."
)
_CURVE_HELP = (
    "Each method's best formula so far, against what it has spent. A dotted line below a solid one "
    "means overfitting.\nFor the three GPs an evaluation is one pass over the training rows, and "
    "fitting constants takes several. For GESR it is one new individual, with its library search "
    "and the fitting of its constants, so it is far more work. Seconds are the fairer measure; "
    "evaluations are the repeatable one."
)
_UNITS: dict[str, Unit] = {"Evaluations": "evaluations", "Seconds": "seconds"}


class ArenaBoard:
    def __init__(self, methods: list[str], publisher: Publisher) -> None:
        panel = partial(Panel, submit=publisher.submit, on_drawn=publisher.acknowledge)
        self._space = panel("Semantic space", ["Target"], _SPACE_HELP)
        self._curves = panel("R² by cost", list(_UNITS), _CURVE_HELP, on_action=self._switch_scale)
        self._is_linear = False
        self._columns = [Column(method, publisher) for method in methods]
        self._verdict = styled(ipywidgets.HTML(), "verdict")
        self._simplifier = Simplifier(publisher.refresh)
        self._race: Race | None = None
        self._projection: SharedSpace | None = None
        pictures = styled(ipywidgets.Box([self._space, self._curves]), "board")
        lanes = styled(ipywidgets.Box([column.widget for column in self._columns]), "lanes")
        self.widget = styled(ipywidgets.VBox([pictures, self._verdict, lanes]), "arena")

    @property
    def ready(self) -> bool:
        panels = [self._space, self._curves, *(column.genome for column in self._columns)]
        return all(panel.ready for panel in panels)

    def show(self, race: Race, position: int, *, playing: bool) -> bool:
        """Draws one round. Returns True if it has held something back."""
        if race is not self._race:
            if self._race is None or race.budget.unit != self._race.budget.unit:
                self._curves.view = race.budget.unit.capitalize()
            self._race, self._projection = race, None
        set_class(self.widget, "is-waiting", position < 0)
        if position < 0:
            return False
        lanes = race.rounds[position].lanes
        space = self._projection = self._projection or SharedSpace(lanes)
        self._space.show(lanes, partial(space.figure, lanes), generation=position)
        unit = _UNITS[self._curves.view]
        budget = race.budget.amount if unit == race.budget.unit else 0.0
        curves = partial(curves_figure, lanes, unit, budget=budget, linear=self._is_linear)
        other_scale = "Log R²" if self._is_linear else "Linear R²"
        self._curves.action = other_scale if suits_log_scale(lanes) else ""
        self._curves.show((lanes, self._is_linear), curves, generation=position)

        groups = twins(lanes)
        self._verdict.value = _verdict_html(groups) if len(lanes) > 1 else ""
        behind = False
        for column, lane in zip(self._columns, lanes, strict=True):
            group = next((group for group in groups if lane.label in group), [])
            behind |= column.show(lane, race.budget, group, playing=playing)
        # Sympy holds the interpreter's lock, so during play it would eat into a method's seconds.
        for column in [] if playing else self._columns:
            if not column.simplify(self._simplifier):
                break
        return behind

    def close(self) -> None:
        self._simplifier.close()

    def _switch_scale(self) -> None:
        self._is_linear = not self._is_linear


def _verdict_html(groups: list[list[str]]) -> str:
    sentences = [
        f"{', '.join(group[:-1])} and {group[-1]} are numerically the same function."
        for group in groups
    ]
    if not sentences:
        return "No two formulas are the same function."
    return f"<b>≡ {html.escape(' '.join(sentences))}</b>"
