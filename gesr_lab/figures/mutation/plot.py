"""Any stage of a mutation as a plain plotly figure."""

import math
import textwrap
from numbers import Real
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from gesr_lab.datasets.wording import quoted
from gesr_lab.figures import style
from gesr_lab.figures.mutation.ancestry import ancestry_scene
from gesr_lab.figures.mutation.scenes import Scene, Stage
from gesr_lab.figures.mutation.story import caveats, headline, stages_of
from gesr_lab.figures.plot import started
from gesr_lab.runs.inspection import inspect
from gesr_lab.runs.lineage import Lineage
from gesr_lab.runs.run import Run

# In pixels.
_WIDTH, _ROW, _GAP, _LINE, _SIDE, _LEGEND = 1000, 300, 80, 16, 60, 90
_LETTERS = 150


def plot_mutation(
    run: Run,
    stage: str = "child",
    *,
    generation: int | None = None,
    individual: int | None = None,
    operator: str | None = None,
    forward: bool = False,
    at: float | None = None,
) -> go.Figure:
    """One stage of a mutation, or "ancestry", as a plotly figure with its sentence and numbers.

    The keywords pick the mutation as they do for `MutationView`. `at` sets the stage's slider,
    such as k in "geometry". The figure's `layout.meta["stages"]` names this mutation's stages.
    """
    lineage = Lineage(started(run))
    found = inspect(lineage, generation, individual, operator, forward)
    stages = {each.name: each for each in stages_of(run, found.mutation)} if found.mutation else {}
    if stage == "ancestry":
        scene = ancestry_scene(lineage.ancestry(found.place))
        title, notes = "Ancestry of individual {1} of generation {0}".format(*found.place), []
    elif found.mutation is None:
        raise ValueError(found.note)
    elif stage not in list(stages):
        raise ValueError(
            f"For this {found.mutation.replay.operator}, stage must be one of "
            f"{quoted([*stages, 'ancestry'], 20)}, not {stage!r}."
        )
    else:
        scene, name = _scene_at(stages[stage], at), found.mutation.replay.operator
        title = f"{stage.capitalize()}: {name} {headline(run, found.mutation)}"
        notes = [found.note, *caveats(run, found.mutation)]
    return _composed(scene, title, notes).update_layout(meta={"stages": list(stages)})


@np.errstate(all="ignore")
def _scene_at(stage: Stage, at: Any) -> Scene:
    if at is None:
        return stage.opening()
    if stage.slider is None:
        raise ValueError(f"The stage {stage.name!r} has no slider, so it takes no value for at.")
    label, values, _, continuous = stage.slider
    if not (isinstance(at, Real) and math.isfinite(at) and (continuous or at in values)):
        rule = "a number" if continuous else f"a whole number from {values[0]} to {values[-1]}"
        raise ValueError(f"at sets the {label.lower()} here, and must be {rule}, not {at!r}.")
    return stage.scene(float(at))


@np.errstate(all="ignore")
def _composed(scene: Scene, title: str, notes: list[str]) -> go.Figure:
    """Pictures go side by side. Tables are left out, and the numbers go under the title."""
    size = (_WIDTH - 2 * _SIDE - _GAP) / 2, _ROW
    drawn = [(p.title, p.still() if p.still else p.draw(size)) for p in scene.pictures]
    drawn = [(name, part) for name, part in drawn if part["data"]]
    columns = max(1, min(2, len(drawn)))
    rows = max(1, math.ceil(len(drawn) / columns))
    needs = [part["layout"]["meta"].get("scroll", {}).get("size", size) for _, part in drawn]
    across, down = np.max([size, *needs], axis=0)
    width = max(_WIDTH - 2 * _SIDE, columns * (across + _GAP) - _GAP)
    height = rows * (down + _GAP) - _GAP
    figure = make_subplots(
        rows,
        columns,
        subplot_titles=[style.plain(name) for name, _ in drawn],
        horizontal_spacing=_GAP / width,
        vertical_spacing=_GAP / height,
    ).update_annotations(font_size=13)
    named = set()
    for place, (_, part) in enumerate(drawn):
        cell, layout = {"row": place // columns + 1, "col": place % columns + 1}, part["layout"]
        for trace in part["data"]:
            is_new = trace.get("showlegend", False) and trace["name"] not in named
            named.add(trace.get("name"))
            figure.add_trace(trace | {"showlegend": is_new}, **cell)
        figure.update_xaxes(layout["xaxis"] | {"fixedrange": False}, **cell)
        figure.update_yaxes(layout["yaxis"] | {"fixedrange": False}, **cell)
        for annotation in layout.get("annotations", ()):
            figure.add_annotation(annotation, **cell)
        for shape in layout.get("shapes", ()):
            figure.add_shape(shape, **cell)
    facts = "   ·   ".join(f"{name}: {value}" for name, value in scene.facts)
    texts = " ".join([*notes, scene.sentence]).strip(), facts
    lines = [style.plain(line) for text in texts for line in textwrap.wrap(text, _LETTERS)]
    top = 84 + _LINE * len(lines)
    heading = {"x": 0, "y": 1, "yanchor": "top", "pad": {"l": 14, "t": 30}, "font": {"size": 15}}
    return figure.update_layout(
        template="none",
        title=heading | {"text": title, "subtitle": {"text": "<br>".join(lines), "font_size": 12}},
        width=width + 2 * _SIDE,
        height=height + top + _LEGEND,
        margin={"l": _SIDE, "r": _SIDE, "t": top, "b": _LEGEND},
        legend={"orientation": "h", "y": -50 / height, "yanchor": "top"},
        font={"color": style.INK, "size": 12},
        paper_bgcolor=style.PAPER,
        plot_bgcolor=style.PAPER,
    )
