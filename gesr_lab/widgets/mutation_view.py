"""The two homes of the inspector: a cell of its own, and a drawer of the lab."""

from collections.abc import Callable
from functools import partial

import ipywidgets

from gesr_lab.figures.plot import started
from gesr_lab.runs.inspection import Inspection, inspect, inspect_place
from gesr_lab.runs.lineage import Lineage, Place
from gesr_lab.runs.run import Run
from gesr_lab.widgets.cell import follow_cell
from gesr_lab.widgets.drawers import Drawer
from gesr_lab.widgets.inspector import Inspector
from gesr_lab.widgets.parts import close_parts, styled

# The individual and the place on the front that are picked in a lab, if any.
Pick = tuple[int | None, int | None]


class MutationView(ipywidgets.VBox):
    """Step through one real mutation of a run, and follow a formula's ancestry.

    It opens on the mutation that made the run's best formula. With `generation` it is that
    generation's best, or else its `individual`. `forward` shows what happens to it next, whether
    or not the child survives. `operator` finds an example of that operator instead.
    """

    # ipywidgets calls close() on collection, also after a constructor that raised.
    _is_open = False

    def __init__(
        self,
        run: Run,
        *,
        generation: int | None = None,
        individual: int | None = None,
        operator: str | None = None,
        forward: bool = False,
    ) -> None:
        lineage = Lineage(started(run))
        found = inspect(lineage, generation, individual, operator, forward)
        self._run, self._inspector = run, Inspector()
        super().__init__([self._inspector.widget])
        styled(self, "lab")
        self._is_open = True
        self._leave_cell = follow_cell(close=self.close, after_any_cell=lambda: None)
        self._inspector.show(lineage, lambda _: found)

    def close(self) -> None:
        """Removes the view from the page. The run is not touched."""
        if self._is_open:
            self._is_open = False
            self._leave_cell()
            self._inspector.close()
            super().close()
            close_parts(self)

    def __repr__(self) -> str:
        return f"MutationView({self._run.data.name!r}, method={self._run.method!r})"


class MutationDrawer(Drawer):
    """Follows the lab's timeline and what is picked in its panels, while the search is paused."""

    def __init__(self, picked: Callable[[], Pick], is_playing: Callable[[], bool]) -> None:
        self._picked, self._is_playing, self._inspector = picked, is_playing, Inspector()
        self.widget = self._inspector.widget
        self._followed: object = None

    def show(self, run: Run, generation: int) -> None:
        state = "playing" if self._is_playing() else (run, generation, self._picked())
        if state == self._followed:
            return
        self._followed = state
        if state == "playing":
            self._inspector.wait("Pause the search to look inside its newest mutations.")
        elif generation < 0:
            self._inspector.wait("Waiting for generation 0…")
        else:
            find = partial(_inspect_pick, generation=generation, pick=self._picked())
            self._inspector.show(Lineage(run), find)

    def close(self) -> None:
        self._inspector.close()


def _inspect_pick(lineage: Lineage, generation: int, pick: Pick) -> Inspection:
    individual, rank = pick
    if individual is not None:
        return inspect_place(lineage, Place(generation, individual))
    place = lineage.best(generation) if rank is None else lineage.of_front(generation, rank)
    return inspect_place(lineage, place)
