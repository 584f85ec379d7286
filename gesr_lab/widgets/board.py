"""The four panels of a lab, and what the user has picked in them."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import ipywidgets

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.figures.branches import Branch
from gesr_lab.figures.genome import genome_figure, genome_help, specimen_of
from gesr_lab.figures.origins import operators_figure
from gesr_lab.figures.progress import Scale, progress_figure
from gesr_lab.figures.semantic_space import SemanticSpace, cloud_figure, individual_text
from gesr_lab.figures.style import Figure
from gesr_lab.figures.tree import subtree_text, tree_figure
from gesr_lab.methods.registry import method_named
from gesr_lab.runs.run import Run
from gesr_lab.runs.scored import Scored
from gesr_lab.search.method import Method
from gesr_lab.widgets.fit_panel import FitPanel
from gesr_lab.widgets.formula_card import Subject
from gesr_lab.widgets.panel import Panel
from gesr_lab.widgets.parts import Submit, set_class, styled

_SPACE_HELP = (
    "A formula's outputs on the training rows are the coordinates of a point: its semantics. "
    "The target is a point too, and the search tries to reach it. Target view: the distance from "
    "the star is the true error on a log scale, and the angle shows in which way a formula is "
    "wrong. Colours say which operator made each formula: point at a name to see what it does. "
    "Hover over a dot to read its formula; click to inspect it."
)
_CURVE_HELP = (
    "R² is 1 for a perfect fit and 0 for guessing the mean. On the log scale every extra nine is "
    "one step up. Held-out rows are hidden from the search, so a gap between the blue and orange "
    "lines means overfitting. A dot is a new best, in the colour of the operator that found it; "
    "the Operators view names them. The best can dip, when a smaller formula is nearly as good. "
    "Click the curve to go to that generation."
)
_TREE_HELP = (
    "The formula as a tree. The deeper a node's orange, the more of the error can be put down to "
    "it, and the likelier it is to be drawn for mutation (Eq. 11 of the paper). A few candidates "
    "are drawn and one is chosen. A square is a folded branch, with its number of nodes and "
    "the colour of its likeliest one."
)
_GUIDED_TREE = "Subtree probabilities", ["Folded", "Every node", "Genome"], _TREE_HELP
_GENOME = "Genome", ["Genome", "Formula tree", "Every node"]
_SCALES: dict[str, Scale] = {"Log": "log", "Linear": "linear", "Size": "size"}


class Board:
    def __init__(
        self,
        submit: Submit,
        *,
        on_drawn: Callable[[], None],
        seek: Callable[[int], None],
        use_drawing: Callable[[Dataset], None] | None,
    ) -> None:
        self._seek = seek
        panel = partial(Panel, submit=submit, on_drawn=on_drawn)
        self._space = panel(
            "Semantic space",
            ["Target", "PCA"],
            _SPACE_HELP,
            on_click=self._if_current(self._pick_individual),
            on_hover=self._if_current(self._describe_individual),
        )
        self._curve = panel(
            "R² by generation",
            [*_SCALES, "Operators"],
            _CURVE_HELP,
            on_click=self._if_current(lambda generation, _: seek(generation)),
        )
        self._tree = panel(
            *_GUIDED_TREE,
            on_click=self._if_current(self._open_branch),
            on_hover=self._if_current(self._describe_subtree),
            on_action=self._leave_branch,
        )
        self._fit = FitPanel(panel, self._if_current(self._pick_from_front), use_drawing)
        self._panels = [self._space, self._curve, self._tree, self._fit.widget]
        self.widget = styled(ipywidgets.Box(self._panels), "board")
        self._run: Any = None
        self._runs_seen = 0
        self._projection: SemanticSpace | None = None
        self._picked_at = -1
        self.unpick()

    @property
    def ready(self) -> bool:
        return all(panel.ready for panel in self._panels)

    def describe(self, method: str) -> None:
        chooses_nodes = method_named(method).node_choice is not Method.node_choice
        self._tree.describe(*(_GUIDED_TREE if chooses_nodes else (*_GENOME, genome_help(method))))

    def unpick(self) -> None:
        self._individual: int | None = None
        self._on_front: int | None = None
        self._guess: int | None = None
        self._branches: list[int] = []

    def picked(self) -> tuple[int | None, int | None]:
        """The individual and the place on the front that are picked, if any."""
        return self._individual, self._on_front

    def pick_guess(self, index: int, generation: int) -> None:
        self._stop_at({"generation": generation})
        self._guess = index

    def show(self, run: Run, generation: int, others: list[Branch]) -> Subject | None:
        """Draws one generation, and returns the formula that the panels are about."""
        if run is not self._run:
            self._run, self._projection = run, None
            self._runs_seen += 1
            self.describe(run.method)
            self.unpick()
        set_class(self.widget, "is-waiting", generation < 0)
        if generation < 0:
            self._fit.show(run, None, {})
            return None
        if generation != self._picked_at:
            self.unpick()
        subject = self._subject(generation)
        place = {"run": self._runs_seen, "generation": generation}
        self._show_space(generation, place, others)
        self._show_curve(generation, place, others)
        self._show_tree(generation, place)
        self._fit.show(run, subject.formula, place)
        return subject

    def _show_curve(self, generation: int, place: dict[str, int], others: list[Branch]) -> None:
        events, view = self._run.events[:], self._curve.view
        if view in _SCALES:
            scale = _SCALES[view]
            draw = partial(progress_figure, generation=generation, scale=scale, others=others)
        else:
            draw = partial(operators_figure, generation=generation)
        self._curve.show((place, len(events), _reach(others)), partial(draw, events), **place)

    def _subject(self, generation: int) -> Subject:
        event = self._run.events[generation]
        if scored := self._outsider(generation, self._on_front, self._guess):
            title = "From the front" if self._guess is None else "Your guess"
            errors = scored.train_error, scored.test_error
            return Subject(title, scored.formula, *errors, picked=True)
        if self._individual is None:
            return Subject("Best so far", event.best, event.train_error, event.test_error)
        population = self._run.population(generation)
        formula = population.formula(self._individual)
        return Subject(
            f"Individual {self._individual} ({population.origins[self._individual]})",
            formula,
            self._run.train.error(formula),
            self._run.test.error(formula),
            picked=True,
        )

    def _outsider(self, generation: int, on_front: int | None, guess: int | None) -> Scored | None:
        """A picked formula that need not be in the population."""
        if guess is not None:
            return cast(Scored, self._run._guesses[guess].scored)
        return None if on_front is None else self._run.events[generation].front[on_front]

    def _show_space(self, generation: int, place: dict[str, int], others: list[Branch]) -> None:
        space = self._projection = self._projection or SemanticSpace(self._run)
        project = space.around_target if self._space.view == "Target" else space.principal_plane
        self._space.show(
            (place, self._individual, _reach(others)),
            lambda: cloud_figure(project(generation, others), selected=self._individual),
            **place,
        )

    def _show_tree(self, generation: int, place: dict[str, int]) -> None:
        root = self._branches[-1] if self._branches else None
        pick = {"individual": self._individual, "on_front": self._on_front, "guess": self._guess}
        outsider = self._outsider(generation, self._on_front, self._guess)
        as_genome = self._tree.view == "Genome" and not outsider
        self._tree.action = "↑ Up" if self._branches and not as_genome else ""

        def draw() -> Figure:
            size, fold = self._tree.size, self._tree.view != "Every node"
            if as_genome:
                specimen = specimen_of(self._run, generation, self._individual)
                figure = genome_figure(specimen, size=size)
            else:
                figure = tree_figure(
                    *self._tree_of({**place, **pick}), size=size, root=root, fold=fold
                )
            if self._individual is None and not outsider and self._has_lost_best(generation):
                meta = figure["layout"]["meta"]
                meta["note"] = f"This generation's best, not the run's. {meta['note']}"
            return figure

        key = place, pick, outsider and outsider.formula, root, self._tree.size
        self._tree.show(key, draw, **place, **pick)

    def _has_lost_best(self, generation: int) -> bool:
        """True after a start from scratch, until the population has caught up."""
        population = self._run.population(generation)
        leader, event = population.formula(population.best_index), self._run.events[generation]
        return leader != event.best and self._run.train.error(leader) != event.train_error

    def _tree_of(self, meta: dict[str, Any]) -> tuple[Any, Any]:
        """The formula of a tree figure, and its node choice if it has one."""
        if scored := self._outsider(meta["generation"], meta["on_front"], meta["guess"]):
            return scored.formula, None
        population = self._run.population(meta["generation"])
        index = population.best_index if meta["individual"] is None else meta["individual"]
        choice = population.node_choice(index)
        return population.formula(index) if choice is None else choice.formula, choice

    def _if_current(self, handler: Callable[[int, dict[str, Any]], Any]) -> Any:
        """A panel that is holding still may show a run that Reset has since replaced."""
        return lambda point, meta: (
            handler(point, meta) if meta.get("run") == self._runs_seen else None
        )

    def _stop_at(self, meta: dict[str, Any]) -> None:
        self.unpick()
        self._picked_at = meta["generation"]
        self._seek(self._picked_at)

    def _pick_individual(self, index: int, meta: dict[str, Any]) -> None:
        self._stop_at(meta)
        self._individual = index

    def _pick_from_front(self, index: int, meta: dict[str, Any]) -> None:
        self._stop_at(meta)
        self._on_front = index

    def _open_branch(self, node: int, meta: dict[str, Any]) -> None:
        formula, _ = self._tree_of(meta)
        branches = self._branches if meta["generation"] == self._picked_at else []
        if formula.steps[node].operands and node not in [len(formula.steps) - 1, *branches]:
            self._stop_at(meta)
            self._individual, self._on_front = meta["individual"], meta["on_front"]
            self._guess, self._branches = meta["guess"], [*branches, node]

    def _leave_branch(self) -> None:
        self._branches = self._branches[:-1]

    def _describe_individual(self, index: int, meta: dict[str, Any]) -> str:
        return individual_text(self._run, meta["generation"], index)

    def _describe_subtree(self, node: int, meta: dict[str, Any]) -> str:
        formula, choice = self._tree_of(meta)
        return subtree_text(formula, node, choice)


def _reach(branches: list[Branch]) -> list[tuple[str, int]]:
    return [(branch.name, branch.run.generation) for branch in branches]
