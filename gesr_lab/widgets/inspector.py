"""Steps through one mutation. It replays on its own thread, so a lab's controls never wait."""

from collections.abc import Callable
from functools import partial
from typing import Any

import anywidget
import ipywidgets
import numpy as np
import traitlets

from gesr_lab.figures import style
from gesr_lab.figures.mutation.ancestry import ancestry_scene
from gesr_lab.figures.mutation.scenes import Scene, Stage, formula_text, still_stage
from gesr_lab.figures.mutation.story import caveats, headline, stages_of
from gesr_lab.runs.inspection import (
    Inspection,
    checked_place,
    inspect_example,
    inspect_place,
)
from gesr_lab.runs.lineage import Ancestry, Lineage
from gesr_lab.runs.mutations import generations_near, operators_of
from gesr_lab.widgets.chores import reason
from gesr_lab.widgets.drawers import set_visible
from gesr_lab.widgets.panel import Panel
from gesr_lab.widgets.parts import script, set_class, static_file, styled
from gesr_lab.widgets.publisher import Publisher

_MOST_PICTURES = 4
Finder = Callable[[Lineage], Inspection]


class Guide(anywidget.AnyWidget):
    """The controls and the words above the pictures."""

    _esm = script("guide.js")
    _css = static_file("mutation.css")

    subject = traitlets.Dict().tag(sync=True)
    line: Any = traitlets.List().tag(sync=True)
    scene = traitlets.Dict().tag(sync=True)
    # Why what is on show may be out of date, and what went wrong.
    waiting = traitlets.Unicode().tag(sync=True)
    problem = traitlets.Unicode().tag(sync=True)


class Inspector:
    """`show` and `wait` may be called from any thread."""

    def __init__(self) -> None:
        self._publisher = Publisher(
            show_controls=lambda: None,
            show_frame=self._show_frame,
            browser_ready=lambda: all(panel.ready for panel in self._panels),
            on_error=self._report,
        )
        submit, on_drawn = self._publisher.submit, self._publisher.acknowledge
        self.guide = Guide()
        self.guide.on_msg(lambda _, message, __: submit(self._answer, message))
        self._panels = [
            Panel("", [""], "", submit=submit, on_drawn=on_drawn, on_click=self._click_ancestor)
            for _ in range(_MOST_PICTURES)
        ]
        for panel in self._panels:
            set_visible(panel, False)
        self._pictures = styled(ipywidgets.Box(self._panels), "pictures")
        self.widget = styled(ipywidgets.VBox([self.guide, self._pictures]), "inspector")

        self._lineage: Any = None
        self._found: Any = None
        # The newest request, and whether the ancestry on show stays.
        self._wish: tuple[Lineage, Finder, bool] | None = None
        self._ancestry = Ancestry((), False)
        self._stages: list[Stage] = []
        self._stage_name = ""
        self._tick: int | None = None
        self._serial = 0
        self._publisher.start()

    def show(self, lineage: Lineage, find: Finder) -> None:
        self._publisher.submit(setattr, self, "_wish", (lineage, find, False))

    def wait(self, why: str) -> None:
        self._publisher.submit(setattr, self.guide, "waiting", why)

    def close(self) -> None:
        self._publisher.close()

    def _answer(self, message: dict[str, Any]) -> None:
        if self._found is None:
            return
        lineage, (place, forward, *_) = self._lineage, self._found
        find: Finder
        match message:
            case {"stage": name}:
                self._stage_name, self._tick = name, None
                return
            case {"tick": tick, "of": name}:
                self._tick = tick if name == self._stage().name else self._tick
                return
            case {"ancestor": int(step)}:
                return self._click_ancestor(step, {})
            case {"operator": name}:
                near = generations_near(lineage, place.generation)
                find = partial(inspect_example, operator=name, generations=near)
            case {"generation": generation}:
                find = partial(_inspect_leader, generation=generation, forward=forward)
            case {"individual": index}:
                chosen = checked_place(lineage, place.generation, index)
                find = partial(inspect_place, place=chosen, forward=forward)
            case {"forward": wanted}:
                find = partial(inspect_place, place=place, forward=wanted)
            case _:
                find = partial(inspect_place, place=lineage.best(lineage.run.generation))
        self._wish = lineage, find, "forward" in message

    def _click_ancestor(self, step: int, _: dict[str, Any]) -> None:
        if 0 <= step < len(self._ancestry.ancestors):
            find = partial(inspect_place, place=self._ancestry.ancestors[step].place)
            self._wish = self._lineage, find, True
            if self._stage_name == "ancestry":
                self._stage_name = ""

    @np.errstate(all="ignore")
    def _show_frame(self) -> bool:
        if self._wish is not None:
            (lineage, find, keeps_line), self._wish = self._wish, None
            self.guide.waiting = "Replaying…"
            self._take_up(lineage, find(lineage), keeps_line)
            self._show_stage()
            self.guide.waiting = self.guide.problem = ""
        elif self._found is not None:
            self._show_stage()
        return False

    def _take_up(self, lineage: Lineage, found: Inspection, keeps_line: bool) -> None:
        run, mutation = lineage.run, found.mutation
        ancestry = self._ancestry if keeps_line else lineage.ancestry(found.place)
        stages = stages_of(run, mutation) if mutation else []
        born = lineage.birth(found.place)[0] if not ancestry.cut else found.place
        self._lineage, self._found, self._ancestry = lineage, found, ancestry
        self._stages = [*stages, still_stage("ancestry", ancestry_scene(ancestry))]
        self._tick, self._serial = None, self._serial + 1
        self.guide.line = [
            {
                "generation": each.place.generation,
                "operator": each.origin,
                "colour": style.operator_colour(each.origin),
                "r2": style.r2_text(each.error),
                "size": each.formula.size,
                "formula": formula_text(each.formula, 160),
                "open": each.place == born,
            }
            for each in ancestry.ancestors
        ]
        self.guide.subject = {
            "serial": self._serial,
            "generation": found.place.generation,
            "last": run.generation,
            "individual": found.place.individual,
            "count": len(lineage.state(found.place.generation).errors),
            "forward": found.forward,
            "operators": operators_of(lineage),
            "operator": mutation.replay.operator if mutation else "",
            "headline": headline(run, mutation) if mutation else "",
            "note": " ".join([found.note, *(caveats(run, mutation) if mutation else ())]).strip(),
            "stages": [stage.name for stage in self._stages],
        }

    def _stage(self) -> Stage:
        """Another mutation opens at the same stage, if it has one of that name."""
        return next((s for s in self._stages if s.name == self._stage_name), self._stages[0])

    def _show_stage(self) -> None:
        stage, slider = self._stage(), None
        scene = stage.opening()
        if stage.slider and len(values := stage.slider.values) > 1:
            label, start = stage.slider.label, stage.slider.start
            tick = start if self._tick is None else min(max(int(self._tick), 0), len(values) - 1)
            slider = {"label": label, "last": len(values) - 1, "tick": tick}
            scene = stage.scene(values[tick])
        self._show_pictures(scene, (self._serial, stage.name, self._tick))
        self.guide.scene = {
            "serial": self._serial,
            "stage": stage.name,
            "sentence": scene.sentence,
            "facts": [list(fact) for fact in scene.facts],
            "slider": slider,
            "reading": scene.reading,
        }

    def _show_pictures(self, scene: Scene, key: object) -> None:
        for count in (1, 4):
            set_class(self._pictures, f"has-{count}", len(scene.pictures) == count)
        for place, panel in enumerate(self._panels):
            set_visible(panel, place < len(scene.pictures))
            if place < len(scene.pictures):
                panel.title = scene.pictures[place].title
                panel.show((key, panel.size), partial(scene.pictures[place].draw, panel.size))

    def _report(self, error: Exception) -> None:
        self.guide.waiting, self.guide.problem = "", reason(error)


def _inspect_leader(lineage: Lineage, generation: int, forward: bool) -> Inspection:
    place = lineage.leader(lineage.run._checked_generation(generation))
    return inspect_place(lineage, place, forward)
