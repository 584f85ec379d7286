"""What a search method has to provide. Runs, figures and widgets know methods by this alone."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from gesr_lab.expr.formula import Formula
from gesr_lab.kernels.arrays import Matrix
from gesr_lab.search.genomes import Genome, tree_genome
from gesr_lab.search.rows import TrainingRows
from gesr_lab.search.settings import Settings

# A 1 - R² below this is rounding error.
EXACT_ERROR = 1e-22

MethodSettings = TypeVar("MethodSettings", bound=Settings)


@dataclass(frozen=True, kw_only=True)
class State:
    """One generation, never changed once made. The next depends only on it and the settings.

    The first `members` individuals are the population; any after them are kept only for the front.
    `arrays` is the method's own: genomes and whatever else it carries forward. For each individual,
    `errors` is 1 - R² (infinite if it is invalid), `costs` ranks it as an answer (lower is better,
    and comparable between generations), `origins` indexes the method's `origins`, and `parents` is
    its parent's place in the generation before, or -1.
    """

    arrays: Mapping[str, np.ndarray]
    errors: np.ndarray
    costs: np.ndarray
    sizes: np.ndarray
    origins: np.ndarray
    parents: np.ndarray
    members: int
    evaluations: int
    marks: tuple[str, ...] = ()
    exact: bool = False


class NodeChoice(NamedTuple):
    """Where an individual would next be mutated, by step of `formula`.

    `operator` is what the next generation does to it, and `used` whether that acts on this draw.
    """

    formula: Formula
    probabilities: np.ndarray
    candidates: tuple[int, ...]
    chosen: int
    operator: str
    used: bool


class Method(ABC, Generic[MethodSettings]):
    """A search. It holds nothing but caches: all that evolves is in the `State`."""

    label: ClassVar[str]
    presets: ClassVar[Mapping[str, Any]]
    origins: ClassVar[tuple[str, ...]]

    def __init__(self, training: TrainingRows, seed: int, threads: int) -> None:
        self.training = training
        self.seed = seed
        self.threads = threads
        # Trees in search units, from the caller's guesses, to put into generation 0.
        self.seeds: tuple[np.ndarray, ...] = ()

    @abstractmethod
    def start(self, settings: MethodSettings) -> State:
        """Make generation 0."""

    @abstractmethod
    def step(self, state: State, settings: MethodSettings, generation: int) -> State:
        """Make `generation` from the one before it."""

    @abstractmethod
    def formula(self, state: State, index: int) -> Formula:
        """Return an individual's model, in search units."""

    @abstractmethod
    def semantics(self, state: State, columns: Matrix) -> Matrix:
        """Return each member's predictions, in search units."""

    @abstractmethod
    def check(self, state: State, settings: MethodSettings) -> None:
        """Raise ValueError if arrays from a file could make a kernel read out of bounds."""

    def genome(self, state: State, index: int) -> Genome:
        """Return an individual as it is encoded. By default that is its formula's tree."""
        return tree_genome(self.formula(state, index))

    def node_choice(
        self, state: State, settings: MethodSettings, generation: int, index: int
    ) -> NodeChoice | None:
        """Replay the choice of a node in making `generation`, if the method makes one."""
        return None
