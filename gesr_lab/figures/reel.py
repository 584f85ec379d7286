"""Every view of a run's generations, packed for a page that has no kernel."""

import gzip
import json
import math
import time
from collections.abc import Iterator, Sequence
from typing import Any

from gesr_lab.expr.display import simplified
from gesr_lab.expr.formula import Formula
from gesr_lab.expr.markup import name_html, to_html
from gesr_lab.expr.tidy import tidy
from gesr_lab.figures.fit import fit_figure, residuals_figure
from gesr_lab.figures.front import front_figure
from gesr_lab.figures.genome import genome_figure, specimen_of
from gesr_lab.figures.progress import Scale, changes_text, progress_figure
from gesr_lab.figures.stills import Stills, caption
from gesr_lab.figures.style import Figure, r2_text
from gesr_lab.runs.events import Event
from gesr_lab.runs.run import Run

MOST_FRAMES = 250
_STAGE = (480.0, 240.0)
# The dots that have their formula in the tip. Formulas for all would be most of the file.
_SPELT_DOTS = 10
_SIMPLIFYING_SECONDS = 2.0
_SCALES: dict[str, Scale] = {"Log": "log", "Linear": "linear", "Size": "size"}
# Each trace, layout and list of coordinates is stored once, and named by its place in `parts`.
_SHARED_FIELDS = ("x", "y", "hovertext", "customdata")

Frame = dict[str, Any]


def chosen_generations(events: Sequence[Event], most: int) -> list[int]:
    """At most `most`: both ends, then changes of settings and new bests, then an even spread."""
    chosen = {0, len(events) - 1}
    changes = [event.generation for event in events if event.changes]
    records = [event.generation for event in events if event.improved_by]
    for wanted, limit in ((changes, most // 4), (records, most // 2), (range(len(events)), most)):
        rest, room = [each for each in wanted if each not in chosen], limit - len(chosen)
        if len(rest) <= room:
            chosen.update(rest)
        else:
            chosen.update(rest[(2 * k + 1) * len(rest) // (2 * room)] for k in range(room))
    return sorted(chosen)


def packed_reel(run: Run, most_bytes: int) -> bytes:
    """Gzipped JSON. A run that would not fit in `most_bytes` keeps fewer of its generations."""
    events, most = run.events[:], MOST_FRAMES
    while True:
        packed = gzip.compress(_Reel(run, events).json(most).encode(), 6, mtime=0)
        if len(packed) <= most_bytes or most == 2:
            return packed
        most = max(2, int(0.9 * min(most, len(events)) * most_bytes / len(packed)))


class _Reel:
    def __init__(self, run: Run, events: Sequence[Event]) -> None:
        self._run, self._events, self._stills = run, events, Stills(run)
        self._parts: dict[str, int] = {}
        self._of_formula: dict[Formula, dict[str, Any]] = {}

    def json(self, most: int) -> str:
        generations = chosen_generations(self._events, most)
        equations = self._equations([self._events[each].best for each in generations])
        frames = [self._frame(self._events[each], equations) for each in generations]
        last = self._events[-1].generation
        return f'{{"last":{last},"frames":{_json(frames)},"parts":[{",".join(self._parts)}]}}'

    def _equations(self, formulas: list[Formula]) -> dict[Formula, str]:
        """The newest are simplified first, for as long as there is time."""
        target, equations = name_html(self._run.data.target_name), {}
        deadline = math.inf
        for formula in dict.fromkeys(reversed(formulas)):
            in_time = time.monotonic() < deadline
            shown = simplified(formula, self._run.train.X) if in_time else tidy(formula)
            equations[formula] = f"{target} = {to_html(shown)}"
            deadline = min(deadline, time.monotonic() + _SIMPLIFYING_SECONDS)
        return equations

    def _frame(self, event: Event, equations: dict[Formula, str]) -> Frame:
        if event.best not in self._of_formula:
            self._of_formula[event.best] = {
                "Fit": self._stored(fit_figure(self._run, event.best)),
                "Residuals": self._stored(residuals_figure(self._run, event.best)),
            }
        views = {name: self._stored(figure) for name, figure in self._figures(event)}
        return {
            "generation": event.generation,
            "formula": self._part(equations[event.best]),
            "scores": [r2_text(event.train_error), r2_text(event.test_error), event.best.size],
            "changes": changes_text(event),
            "views": views | self._of_formula[event.best],
        }

    def _figures(self, event: Event) -> Iterator[tuple[str, Figure]]:
        run, stills, generation = self._run, self._stills, event.generation
        for name, scale in _SCALES.items():
            yield name, progress_figure(self._events, generation=generation, scale=scale)
        yield "Front", front_figure(event, selected=event.best)
        population = run.population(generation)
        shown = population.generation
        of_population = {
            "Target": stills.space(shown, pca=False, spelt=_SPELT_DOTS),
            "PCA": stills.space(shown, pca=True, spelt=_SPELT_DOTS),
            "Tree": stills.tree(shown, None, size=_STAGE, fold=True),
            "Every node": stills.tree(shown, None, size=_STAGE, fold=False),
            "Genome": genome_figure(specimen_of(run, shown), size=_STAGE),
        }
        leader = population.formula(population.best_index)
        is_behind = leader != event.best and run.train.error(leader) != event.train_error
        for name, figure in of_population.items():
            meta = figure["layout"]["meta"]
            if shown != generation:
                meta["note"] = f"Generation {shown}, the nearest that was saved. {meta['note']}"
            elif is_behind and name not in ("Target", "PCA"):
                meta["note"] = f"This generation's best, not the run's. {meta['note']}"
            yield name, figure

    def _stored(self, figure: Figure) -> list[int]:
        """The places of a figure's layout and of each of its traces."""
        layout = figure["layout"]
        layout["meta"] |= {"note": caption(figure), "generation": None}
        places = [self._part(layout)]
        for trace in figure["data"]:
            shared = {field: trace.pop(field) for field in _SHARED_FIELDS if field in trace}
            for side in "xy":
                shared[side] = _rounded(shared[side], layout[f"{side}axis"]["range"])
            trace["shared"] = {field: self._part(value) for field, value in shared.items()}
            places.append(self._part(trace))
        return places

    def _part(self, value: Any) -> int:
        return self._parts.setdefault(_json(value), len(self._parts))


def _rounded(values: Sequence[Any], limits: Sequence[float]) -> list[Any]:
    """To a ten-thousandth of the axis, which is well under a pixel."""
    span = abs(limits[1] - limits[0])
    if not 0 < span < math.inf:
        return list(values)
    decimals = 4 - math.floor(math.log10(span))
    return [round(value, decimals) if isinstance(value, float) else value for value in values]


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)
