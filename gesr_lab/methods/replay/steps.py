"""What a replay reports, as plain data in search units.

A tree is in the engine's own form, and a node is a place in it. A vector has an entry for each row
of the replay's `columns`.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gesr_lab.expr.tree import Tree
from gesr_lab.kernels.arrays import Matrix, Vector
from gesr_lab.search.genomes import Genome


class Draw(NamedTuple):
    """One of the evenly `drawn` nodes is chosen, in proportion to its chance."""

    tree: Tree
    chances: Vector
    drawn: tuple[int, ...]
    node: int
    guided: bool = False
    favours_branches: bool = False


class Backpass(NamedTuple):
    """`path` runs from the root to the node, or to a hole that was opened in its place."""

    tree: Tree
    path: tuple[int, ...]
    values: Matrix
    targets: Matrix
    hole: bool


class Outcome(NamedTuple):
    """Where a mutation cut, what it put there, and its child's 1 - R²."""

    node: int
    graft: Tree | None
    error: float


class Weighting(NamedTuple):
    """The rows' shares of the loss, with the gradient and without.

    `other` is the same mutation with the semantic gradient switched the other way.
    """

    parent: Tree
    wanted: Vector
    with_gradient: Vector
    without_gradient: Vector
    is_on: bool
    is_leverage: bool
    outcome: Outcome
    other: Outcome


class Candidate(NamedTuple):
    """`share` is the part of the sub-target's variance that scale·values accounts for."""

    tree: Tree
    scale: float
    share: float
    values: Vector


class Ranking(NamedTuple):
    best: tuple[Candidate, ...]
    target: Vector
    drawn: int
    library_size: int


class Pair(NamedTuple):
    """The mix (1 - k)·first + k·second of two scaled candidates. `won` if it was grafted."""

    first: Candidate
    second: Candidate
    k: float
    loss: float
    old_loss: float
    target: Vector
    weights: Vector
    won: bool


class Check(NamedTuple):
    name: str
    value: float | None
    limit: float | None
    passed: bool


class Filters(NamedTuple):
    """Each replacement's loss and variance, as multiples of the node's own.

    `shown` is the winner, or else the one that came closest. `checks` are about that one.
    """

    losses: Vector
    variances: Vector
    passed: np.ndarray
    allowed: float
    shown: int | None
    graft: Tree | None
    functions: int
    discount: float
    checks: tuple[Check, ...]
    won: bool


class Leftover(NamedTuple):
    """The residual, and the part of it that no refitting of the constants can remove."""

    tree: Tree
    node: int
    residual: Vector
    left: Vector
    share: float
    directions: int
    replaces: bool
    multiplies: bool


class Option(NamedTuple):
    tree: Tree
    share: float
    picked: bool


class Factor(NamedTuple):
    """One round of a climb: the factors tried on `term`, and the term `after` it."""

    term: Tree
    options: tuple[Option, ...]
    tried: int
    after: Tree
    explained: Vector
    share: float


class Scan(NamedTuple):
    """One curve, tried at many scales. `best` is the curve at `scales[chosen]`."""

    best: Tree
    scales: Vector
    shares: Vector
    chosen: int
    explained: Vector
    won: bool


class TermSearch(NamedTuple):
    left: Vector
    rounds: tuple[Scan | Factor, ...]


class Addend(NamedTuple):
    """A term, the fit once it is in, and the share of the first squared error that is `left`."""

    tree: Tree
    fitted: Vector
    left: float
    divides: bool = False
    exponent: float = np.nan
    rounded: float = np.nan


class Regrowth(NamedTuple):
    """A least-squares fit to a hole's sub-target, or to its logarithm for a power law."""

    target: Vector
    terms: tuple[Addend, ...]
    in_logs: bool


class Graft(NamedTuple):
    """`removed` are nodes of the tree `before`, and `added` of the tree `after`."""

    kind: str
    before: Tree
    removed: range
    after: Tree
    added: range


class Fitting(NamedTuple):
    """The tree and its loss at the start, and after each step of Levenberg-Marquardt."""

    trees: tuple[Tree, ...]
    losses: tuple[float, ...]
    free: tuple[int, ...]
    penalised: bool
    merged_from: int | None


class Touch(NamedTuple):
    """The tree after one step of finishing. `moved` are the constants that were snapped."""

    kind: str
    tree: Tree
    error: float
    moved: tuple[int, ...] = ()


class Finishing(NamedTuple):
    touches: tuple[Touch, ...]
    given_up: bool


class Limits(NamedTuple):
    """What a child must satisfy to be scored at all."""

    checks: tuple[Check, ...]


class Parents(NamedTuple):
    """The genes that each parent gives up or gives are marked as changed."""

    parent: Genome
    mate: Genome | None
    mate_index: int | None


class Edit(NamedTuple):
    place: str
    before: str
    after: str
    neutral: bool


class Change(NamedTuple):
    """One change of a genome. A Cartesian generation has many, each in its `round`."""

    operator: str
    after: Genome
    edits: tuple[Edit, ...]
    error_before: float
    error: float
    round: int | None = None


class Changes(NamedTuple):
    """`changes` are a few of the `total`, of which `neutral` left the program as it was."""

    changes: tuple[Change, ...]
    total: int
    neutral: int


@dataclass(frozen=True, kw_only=True)
class Replay:
    """`child` is the encoded child, or None with a `refusal` that says why there is none."""

    operator: str
    parent: int
    columns: Matrix
    steps: tuple[object, ...]
    child: np.ndarray | None
    refusal: str = ""
    strayed: bool = False

    def interest(self) -> int:
        """Count the steps in which there is something to see, for choosing an example."""
        return sum(map(_is_eventful, self.steps))


def _is_eventful(step: object) -> bool:
    match step:
        case Draw():
            return len(set(step.drawn)) > 2
        case Backpass():
            return len(step.path) > 1
        case Weighting():
            return not np.allclose(step.with_gradient, step.without_gradient, 0.2, 0)
        case Pair():
            return step.won
        case TermSearch():
            return any(each.shares.max() > 0.5 for each in step.rounds if isinstance(each, Scan))
        case Regrowth():
            return any(term.divides for term in step.terms)
        case Finishing():
            return len(step.touches[0].tree) - len(step.touches[-1].tree) > 3 and any(
                touch.kind == "fall" for touch in step.touches
            )
        case Changes():
            return any(not edit.neutral for change in step.changes for edit in change.edits)
    return False
