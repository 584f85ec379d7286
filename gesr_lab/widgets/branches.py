"""The original run of a lab and its forks."""

from gesr_lab.figures import style
from gesr_lab.figures.branches import Branch
from gesr_lab.runs.run import Run

# Blue and orange are taken by the branch on show.
_COLOURS = (style.GREEN, style.PINK, style.VERMILION, "#8f6be8", style.OLIVE, style.GREY)


class Branches:
    """`all` is replaced, never changed, so any thread may read it."""

    def __init__(self, original: Run) -> None:
        self.start_from(original)

    def start_from(self, original: Run) -> None:
        self.all: tuple[Branch, ...] = (Branch("Original", _COLOURS[0], original),)
        self._forks_made = 0

    def of(self, run: Run) -> Branch | None:
        return next((branch for branch in self.all if branch.run is run), None)

    def others(self, run: Run) -> list[Branch]:
        return [branch for branch in self.all if branch.run is not run]

    def add(self, fork: Run, about: str) -> None:
        free = [c for c in _COLOURS if all(branch.colour != c for branch in self.all)]
        if not free:
            raise ValueError(f"A lab holds {len(_COLOURS)} branches. Remove one first.")
        self._forks_made += 1
        self.all = (*self.all, Branch(f"Fork {self._forks_made}", free[0], fork, about))

    def remove(self, run: Run) -> None:
        self.all = tuple(self.others(run))
