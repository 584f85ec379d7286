"""Any panel of the lab or the arena as a plain plotly figure."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import plotly.graph_objects as go

from gesr_lab.figures import style
from gesr_lab.figures.fit import fit_figure, residuals_figure
from gesr_lab.figures.front import front_figure
from gesr_lab.figures.genome import best_specimen, specimen_of
from gesr_lab.figures.genome_traces import genome_traces_figure
from gesr_lab.figures.progress import Scale, progress_figure
from gesr_lab.figures.race import SharedSpace, curves_figure
from gesr_lab.figures.standings import Lane
from gesr_lab.figures.stills import Stills, caption
from gesr_lab.figures.style import Figure
from gesr_lab.runs.run import Run

PANELS = {
    "progress": "R² by generation",
    "size": "Size by generation",
    "space": "Semantic space",
    "pca": "Semantic space, principal plane",
    "tree": "Formula tree",
    "genome": "Genome",
    "fit": "Formula and data",
    "residuals": "Residuals",
    "front": "Pareto front",
}
RACE_PANELS = {
    "evaluations": "R² by evaluations",
    "seconds": "R² by seconds",
    "space": "Semantic space",
}
_OF_A_POPULATION = ("space", "pca", "tree", "genome")
_HEIGHT, _TITLE, _LEGEND = 430, 62, 130


def plot(
    run: Run | Mapping[str, Run],
    panel: str | None = None,
    *,
    generation: int | None = None,
    individual: int | None = None,
    linear: bool = False,
) -> go.Figure:
    """One panel as a plotly figure, which needs no kernel once it is drawn.

    For a run, `panel` is "progress" (the default), "size", "space", "pca", "tree", "genome",
    "fit", "residuals" or "front". It shows the newest `generation` and the best formula, unless
    another generation or an `individual` of its population is named. `linear` takes the curves of
    R² off their log scale.

    For several runs on one split, such as `arena.runs`, `panel` is "evaluations" (the default),
    "seconds" or "space".
    """
    if isinstance(run, Mapping):
        if generation is not None or individual is not None:
            raise ValueError("generation and individual are for one run, such as runs['tgp'].")
        panel = _checked_panel(panel, RACE_PANELS, "several runs")
        return _plain(_race_figure(run, panel, linear), RACE_PANELS[panel])
    panel, newest = _checked_panel(panel, PANELS, "a run"), started(run).generation
    generation = newest if generation is None else _index("generation", generation, newest)
    if individual is not None or panel in _OF_A_POPULATION:
        population = run.population(generation)
        if population.generation != generation:
            raise ValueError(
                f"The population of generation {generation} was not saved, and cannot be made "
                f"again here. The nearest before it is generation {population.generation}."
            )
        if individual is not None:
            individual = _index("individual", individual, len(population) - 1)
    figure = _run_figure(run, panel, generation, individual, linear)
    title = "Subtree probabilities" if "scale" in figure["layout"]["meta"] else PANELS[panel]
    return _plain(figure, title)


def started(run: Any) -> Run:
    """The run itself, or an error that says what to pass instead."""
    if not isinstance(run, Run):
        raise TypeError(
            f"Expected a Run, not a {type(run).__name__}. A lab has lab.run, an arena has "
            "arena.runs, and a fitted estimator has model.run_."
        )
    if not run.events:
        raise ValueError("The run has not started: call step(), or iterate over it.")
    return run


def _checked_panel(panel: Any, panels: dict[str, str], subject: str) -> str:
    if panel is not None and panel not in list(panels):
        names = ", ".join(map(repr, panels))
        raise ValueError(f"For {subject}, panel must be one of {names}, not {panel!r}.")
    return panel or next(iter(panels))


def _index(name: str, value: Any, last: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 0 <= int(value) <= last:
        raise ValueError(f"{name} must be from 0 to {last}, not {value!r}.")
    return int(value)


def _run_figure(
    run: Run, panel: str, generation: int, individual: int | None, linear: bool
) -> Figure:
    stills = Stills(run)
    match panel:
        case "progress" | "size":
            scale: Scale = "size" if panel == "size" else "linear" if linear else "log"
            return progress_figure(run.events[:], generation=generation, scale=scale)
        case "space" | "pca":
            return stills.space(generation, pca=panel == "pca", individual=individual)
        case "tree":
            return stills.tree(generation, individual, size=(640, 340), fold=False)
        case "genome" if individual is None:
            return genome_traces_figure(best_specimen(run, generation))
        case "genome":
            return genome_traces_figure(specimen_of(run, generation, individual))
    formula = stills.formula(generation, individual)
    if panel == "front":
        return front_figure(run.events[generation], selected=formula)
    return (fit_figure if panel == "fit" else residuals_figure)(run, formula)


def _race_figure(runs: Mapping[str, Run], panel: str, linear: bool) -> Figure:
    lanes = [Lane(started(run), run.generation) for run in runs.values()]
    if not lanes or len({lane.label for lane in lanes}) < len(lanes):
        raise ValueError("Runs that share a figure must be one or more, each of another method.")
    first = lanes[0].run.train
    for lane in lanes:
        own = lane.run.train
        if not (np.array_equal(own.X, first.X) and np.array_equal(own.y, first.y)):
            raise ValueError("The runs must have the same data, random_state and test_size.")
    if panel == "space":
        return SharedSpace(lanes).figure(lanes)
    return curves_figure(lanes, "seconds" if panel == "seconds" else "evaluations", linear=linear)


def _plain(figure: Figure, title: str) -> go.Figure:
    """Gives a panel the title, caption, legend and paper that the lab puts around it."""
    note, layout = caption(figure), figure["layout"]
    meta = layout.pop("meta")
    if scale := meta.get("scale"):
        note += f" The deepest orange is a chance of {scale['top']}."
    margin = layout["margin"] = {side: room + 10 for side, room in layout["margin"].items()}
    margin["t"] += _TITLE
    layout["height"] = _HEIGHT
    if "scroll" in meta:
        width, height = meta["scroll"]["size"]
        margin["r"] += _LEGEND
        layout["width"] = width + margin["l"] + margin["r"]
        layout["height"] = height + margin["t"] + margin["b"]
    for axis in (layout["xaxis"], layout["yaxis"]):
        axis.update(fixedrange=False, automargin=True)
    heading = {"text": title, "x": 0, "xref": "container", "pad": {"l": 10}, "font": {"size": 15}}
    layout.update(
        title=heading | {"subtitle": {"text": style.plain(note.strip()), "font": {"size": 12}}},
        template="none",
        showlegend=True,
        dragmode="zoom",
        # Dark ink needs its own paper in a dark notebook.
        paper_bgcolor=style.PAPER,
        font=layout["font"] | {"size": 12},
    )
    return go.Figure(figure)
