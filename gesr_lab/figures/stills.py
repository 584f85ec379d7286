"""The lab's panels for use without a kernel: each figure carries its own hover text."""

import re
from collections.abc import Callable
from functools import cached_property

import numpy as np

from gesr_lab.expr.formula import Formula
from gesr_lab.figures import style
from gesr_lab.figures.semantic_space import SemanticSpace, cloud_figure, individual_text
from gesr_lab.figures.style import Figure
from gesr_lab.figures.tree import subtree_text, tree_figure
from gesr_lab.runs.run import Run

_INVITATION = re.compile(r" ?(Click|Hover|Point at)\b[^.]*\.")
_TIP_LINE = 70


def caption(figure: Figure) -> str:
    """A figure's note, without the sentences that need the live lab."""
    return _INVITATION.sub("", figure["layout"]["meta"]["note"]).strip()


def with_tips(figure: Figure, describe: Callable[[int], str]) -> Figure:
    """Writes out the tips that the lab would ask the kernel for."""
    for trace in figure["data"]:
        if trace.get("hoverinfo") == "none" and "customdata" in trace:
            tips = [_tip(describe(point)) for point in trace.pop("customdata")]
            trace.update(hovertext=tips, hoverinfo="text")
    return figure


def _tip(text: str) -> str:
    return "<br>".join(style.plain(style.clipped(line, _TIP_LINE)) for line in text.split("\n"))


class Stills:
    """The panels of one run that look into a population."""

    def __init__(self, run: Run) -> None:
        self._run = run

    @cached_property
    def _space(self) -> SemanticSpace:
        return SemanticSpace(self._run)

    def space(
        self, generation: int, *, pca: bool, individual: int | None = None, spelt: int | None = None
    ) -> Figure:
        """With `spelt`, only that many of the most accurate have their formula in the tip."""
        population = self._run.population(generation)
        leaders = set(np.argsort(population.errors, kind="stable")[:spelt].tolist())

        def describe(index: int) -> str:
            if index in leaders:
                return individual_text(self._run, generation, index)
            r2 = style.r2_text(float(population.errors[index]))
            return f"R² {r2} · {population.sizes[index]} nodes · {population.origins[index]}"

        project = self._space.principal_plane if pca else self._space.around_target
        return with_tips(cloud_figure(project(generation), selected=individual), describe)

    def tree(
        self, generation: int, individual: int | None, *, size: tuple[float, float], fold: bool
    ) -> Figure:
        population = self._run.population(generation)
        index = population.best_index if individual is None else individual
        choice = population.node_choice(index)
        formula = population.formula(index) if choice is None else choice.formula
        figure = tree_figure(formula, choice, size=size, fold=fold)
        return with_tips(figure, lambda node: subtree_text(formula, node, choice))

    def formula(self, generation: int, individual: int | None) -> Formula:
        """An individual's formula, or else the best so far."""
        if individual is None:
            return self._run.events[generation].best
        return self._run.population(generation).formula(individual)
