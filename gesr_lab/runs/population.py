"""A view of one generation's individuals, in the caller's units."""

from typing import Any

import numpy as np

from gesr_lab.expr.formula import Formula
from gesr_lab.search.genomes import Genome, TreeGenome, marked_against
from gesr_lab.search.method import Method, NodeChoice, State
from gesr_lab.search.selection import fittest
from gesr_lab.search.settings import Settings

_SEMANTIC_ROWS = 256


class Population:
    """`settings` are those that make, or made, the next generation."""

    def __init__(
        self, method: Method[Any], state: State, settings: Settings, generation: int
    ) -> None:
        self.method, self.state, self.settings, self.generation = (
            method,
            state,
            settings,
            generation,
        )
        self.errors, self.sizes = state.errors[: state.members], state.sizes[: state.members]
        self.origins = [method.origins[code] for code in state.origins[: state.members]]
        self.best_index = fittest(state.costs[: state.members], self.sizes)
        self._sample = method.training.sample(_SEMANTIC_ROWS, 0)
        self.target = self._sample.target * method.training.target_unit

    def __len__(self) -> int:
        return self.state.members

    def formula(self, index: int) -> Formula:
        formula = self.method.formula(self.state, range(len(self))[index])
        return self.method.training.in_caller_units(formula)[0]

    def genome(self, index: int, before: "Population | None" = None) -> Genome:
        """Return an individual as it is encoded.

        GESR does not record what a mutation changed: pass the generation `before` to see that.
        """
        index = range(len(self))[index]
        genome, parent = self.method.genome(self.state, index), int(self.state.parents[index])
        if before is None or parent < 0 or not isinstance(genome, TreeGenome):
            return genome
        if before.generation != self.generation - 1 or parent >= len(before.state.errors):
            return genome
        old = before.method.genome(before.state, parent)
        if any(node.changed for node in genome.nodes) or not isinstance(old, TreeGenome):
            return genome
        return marked_against(genome, old)

    def semantics(self) -> np.ndarray:
        """Return each individual's predictions on the rows of `target`."""
        with np.errstate(all="ignore"):
            return (
                self.method.semantics(self.state, self._sample.columns)
                * self.method.training.target_unit
            )

    def node_choice(self, index: int) -> NodeChoice | None:
        choice = self.method.node_choice(
            self.state, self.settings, self.generation + 1, range(len(self))[index]
        )
        if choice is None:
            return None
        formula, places = self.method.training.in_caller_units(choice.formula)
        probabilities = np.zeros(len(formula.steps))
        probabilities[places] = choice.probabilities
        return choice._replace(
            formula=formula,
            probabilities=probabilities,
            candidates=tuple(places[node] for node in choice.candidates),
            chosen=places[choice.chosen],
        )
