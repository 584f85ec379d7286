"""The page that `gesr-lab app` serves: a lab and an arena, each built when it is first shown."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import ipywidgets

from gesr_lab.runs.run import Run
from gesr_lab.widgets.arena import Arena
from gesr_lab.widgets.lab import Lab
from gesr_lab.widgets.parts import set_class, styled
from gesr_lab.widgets.presentation import Presentation


class _VisitorsLab(Lab):
    _takes_paths = False


class App(ipywidgets.VBox):
    """Shows the saved run in `run_file`, or else a new run on `problem`."""

    def __init__(
        self,
        pages: Sequence[str],
        *,
        problem: str | None,
        run_file: str | None,
        method: str,
        preset: str | None,
        seed: int,
        controls: Sequence[str] | None,
        zoom: float,
    ) -> None:
        look: dict[str, Any] = {"controls": controls, "zoom": zoom}
        if run_file is None:
            start: dict[str, Any] = {"preset": preset, "random_state": seed}
            lab = partial(_VisitorsLab, problem, method, **start, **look)
            arena = partial(Arena, problem, **start, **look)
        else:
            run = Run.load(run_file)
            start = {"random_state": run.random_state, "test_size": run.test_size}
            lab = partial(_VisitorsLab, run, **look)
            arena = partial(Arena, run.data, preset=run.preset, **start, **look)
        self._makers: dict[str, Any] = {"lab": lab, "arena": arena}
        self._views: dict[str, Lab | Arena] = {}
        self._tabs = {page: ipywidgets.Button(description=page.capitalize()) for page in pages}
        for page, tab in self._tabs.items():
            tab.on_click(lambda _, page=page: self._show(page))
        bar = styled(styled(ipywidgets.HBox(list(self._tabs.values())), "lab"), "pages")
        Presentation(None, zoom).apply(bar, {})
        super().__init__([bar] if len(self._tabs) > 1 else [])
        styled(self, "app")
        self._show(pages[0])

    def _show(self, page: str) -> None:
        # The old page goes first, so that the two never show together.
        for name, view in self._views.items():
            if name != page:
                set_class(view, "gesr-hidden", True)
                view._player.pause()
        for name, tab in self._tabs.items():
            set_class(tab, "is-open", name == page)
        if page not in self._views:
            self._views[page] = self._makers[page]()
            self.children += (self._views[page],)
        set_class(self._views[page], "gesr-hidden", False)
