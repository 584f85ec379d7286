"""Semantic space: each formula is the point given by its outputs, and the target is the origin."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gesr_lab.expr.display import raw_text
from gesr_lab.figures import style
from gesr_lab.figures.branches import Branch
from gesr_lab.figures.origins import operator_marker, operator_meaning
from gesr_lab.figures.style import Figure, numbers, trace

if TYPE_CHECKING:
    from gesr_lab.runs.population import Population
    from gesr_lab.runs.run import Run

# Where the ring for R² = 0 and the innermost ring lie, as shares of the disc's radius.
_OUTER_RING, _INNER_RING = 0.8, 0.1
# The rim stands for this many powers of ten beyond R² = 0. Anything worse is drawn on it.
_RIM_DECADES = 3
_LONGEST_TRAIL, _RECENT_HOPS, _ARC_POINTS = 32, 4, 16


class Cloud(NamedTuple):
    """One generation in the plane. Individuals that cannot be placed have NaN coordinates."""

    generation: int
    points: np.ndarray
    trail: np.ndarray
    origins: list[str]
    best_index: int
    rings: tuple[int, ...] = ()
    explained: float | None = None
    # The trail of each other branch.
    others: tuple[tuple[Branch, np.ndarray], ...] = ()


class SemanticSpace:
    """Projects the generations of one run, and remembers what keeps the picture steady."""

    def __init__(self, run: "Run") -> None:
        self._run = run
        first = run.population(0)
        self._target = np.asarray(first.target, dtype=float)
        peak = float(np.abs(self._target).max()) or 1.0
        spread = float(np.std(self._target / peak)) or 1.0
        # In these units a residual's length is the square root of 1 − R².
        self._unit = peak * spread * math.sqrt(len(self._target))
        residuals = self._residuals(first.semantics())
        lengths = np.linalg.norm(residuals, axis=1)
        usable = lengths > 0
        directions = residuals[usable] / lengths[usable, None]
        self._last_plane, _ = main_plane(directions)
        # Both axes get the same spread, or most formulas would line up along the first.
        spreads = np.linalg.norm(directions @ self._last_plane, axis=0)
        self._compass = self._last_plane / np.maximum(spreads, 1e-6)
        self._bests: dict[int, tuple[float, np.ndarray]] = {}
        self._relatives: dict[Run, SemanticSpace] = {}

    def around_target(self, generation: int, others: Sequence[Branch] = ()) -> Cloud:
        """The true distance as a logarithmic radius, and the angle from a basis that is fixed."""
        population, residuals = self._look_at(generation)
        trail_errors, trail = self._trail(generation)
        trails = self._trails_of(others, generation)
        reached = np.concatenate([trail_errors, *(errors for _, errors, _ in trails)])
        inexact = [count for count in style.nines(reached) if count < style.MOST_NINES]
        rings = style.nines_ticks(max(inexact, default=0))

        def place(residuals: np.ndarray, errors: np.ndarray) -> np.ndarray:
            flat = residuals @ self._compass
            angle = np.arctan2(flat[:, 1], flat[:, 0])
            return radius(errors, rings[-1])[:, None] * np.c_[np.cos(angle), np.sin(angle)]

        return Cloud(
            generation,
            place(residuals, population.errors),
            place(trail, trail_errors),
            list(population.origins),
            int(population.best_index),
            rings=tuple(rings),
            others=tuple((branch, place(stops, errors)) for branch, errors, stops in trails),
        )

    def principal_plane(self, generation: int, others: Sequence[Branch] = ()) -> Cloud:
        """PCA of the closer four fifths of the population, turned to match the last frame."""
        population, residuals = self._look_at(generation)
        lengths = np.linalg.norm(residuals, axis=1)
        valid = lengths[np.isfinite(lengths)]
        close = residuals[lengths <= (np.quantile(valid, 0.8) if len(valid) else 0)]
        plane, explained = main_plane(close - close.mean(axis=0) if len(close) else close)
        left, _, right = np.linalg.svd(plane.T @ self._last_plane)
        self._last_plane = plane = plane @ left @ right
        return Cloud(
            generation,
            residuals @ plane,
            self._trail(generation)[1] @ plane,
            list(population.origins),
            int(population.best_index),
            explained=explained,
            others=tuple((b, stops @ plane) for b, _, stops in self._trails_of(others, generation)),
        )

    def _trails_of(
        self, others: Sequence[Branch], generation: int
    ) -> list[tuple[Branch, np.ndarray, np.ndarray]]:
        """Branches have the same generation 0, so their points lie in this one's frame."""
        known = self._relatives
        self._relatives = {b.run: known.get(b.run) or SemanticSpace(b.run) for b in others}
        return [
            (b, *self._relatives[b.run]._trail(min(generation, b.run.generation))) for b in others
        ]

    def _residuals(self, semantics: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            residuals = (np.asarray(semantics, dtype=float) - self._target) / self._unit
        # The limit keeps squares finite, far beyond anything that is drawn.
        return np.where(np.isfinite(residuals), residuals.clip(-1e100, 1e100), np.nan)

    def _look_at(self, generation: int) -> tuple["Population", np.ndarray]:
        population = self._run.population(generation)
        residuals = self._residuals(population.semantics())
        best = population.best_index
        self._bests[generation] = float(population.errors[best]), residuals[best].copy()
        return population, residuals

    def _trail(self, generation: int) -> tuple[np.ndarray, np.ndarray]:
        """The errors and residuals of the best individual, at each of its improvements."""
        records = [e.generation for e in self._run.events[1:generation] if e.improved_by]
        stride = 2 ** (len(records) // _LONGEST_TRAIL).bit_length()
        stops = sorted({0, *records[::stride], generation})
        for stop in stops:
            if stop not in self._bests:
                self._look_at(stop)
        errors, residuals = zip(*(self._bests[stop] for stop in stops), strict=True)
        return np.array(errors), np.array(residuals)


def radius(errors: np.ndarray, innermost_ring: int) -> np.ndarray:
    """From 0 for an exact fit to 1 on the rim; NaN for an invalid formula."""
    knots = [-_RIM_DECADES, 0, innermost_ring, innermost_ring + 1]
    nines = style.nines(errors)
    radii = np.interp(nines, knots, [1, _OUTER_RING, _INNER_RING, 0])
    return np.where(np.isfinite(errors), np.where(nines < style.MOST_NINES, radii, 0), np.nan)


def main_plane(rows: np.ndarray) -> tuple[np.ndarray, float]:
    """The two directions in which the rows vary most, and their share of the variance."""
    variances, directions = np.linalg.eigh(rows.T @ rows)
    plane = np.zeros((rows.shape[1], 2))
    plane[:, : min(2, rows.shape[1])] = directions[:, ::-1][:, :2]
    total = variances.sum()
    return plane, float(min(1.0, variances[-2:].sum() / total)) if total > 0 else 1.0


def individual_text(run: "Run", generation: int, index: int) -> str:
    population = run.population(generation)
    return (
        f"{style.clipped(raw_text(population.formula(index)), 220)}\n"
        f"Individual {index} · R² {style.r2_text(float(population.errors[index]))} · "
        f"{population.sizes[index]} nodes · {population.origins[index]}"
    )


def cloud_figure(cloud: Cloud, *, selected: int | None = None) -> Figure:
    """Each point's `customdata` is its index in the population."""
    placed = np.isfinite(cloud.points).all(axis=1)
    if cloud.explained is None:
        reach, backdrop = 1.04, ring_traces(cloud.rings)
        note = "Each dot is a formula; the nearer the star, the better it fits."
        axes = {
            "xaxis": style.hidden_axis([-reach, reach]),
            "yaxis": style.hidden_axis([-reach, reach], scaleanchor="x"),
            "margin": {"l": 2, "r": 2, "t": 2, "b": 2},
        }
    else:
        spread = np.quantile(np.abs(cloud.points[placed]).max(axis=1), 0.8) if placed.any() else 1
        reach, backdrop = style.round_up(max(1.2 * float(spread), 1e-12)), []
        note = f"This plane holds {cloud.explained:.0%} of the variance of the closest four fifths."
        axes = {
            "xaxis": style.axis("first principal direction", [-reach, reach], nticks=4),
            "yaxis": style.axis("second", [-reach, reach], scaleanchor="x"),
        }
    if not placed.all():
        note += f" {np.count_nonzero(~placed)} are invalid."

    def tamed(points: np.ndarray) -> np.ndarray:
        return (points / reach).clip(-50, 50).round(3) * reach

    def path(stops: np.ndarray) -> np.ndarray:
        return tamed(spiral(stops) if cloud.rings else stops)

    scaled, trail = tamed(cloud.points), path(cloud.trail)
    origins = np.array(cloud.origins)
    traces = backdrop[:1] + [
        _dots(scaled, np.flatnonzero(placed & (origins == origin)), origin)
        for origin in sorted(set(origins[placed].tolist()), key=_greys_first, reverse=True)
    ]
    recent = max(0, len(trail) - (_RECENT_HOPS * _ARC_POINTS if cloud.rings else _RECENT_HOPS) - 1)
    line = {"color": style.INK, "width": 1.3}
    traces += [
        trace(numbers(part[:, 0]), numbers(part[:, 1]), "lines", name, line=line, opacity=opacity)
        for part, name, opacity in [
            (trail[: recent + 1], "", 0.35),
            (trail[recent:], "trail of the best", 0.85),
        ]
    ]
    for branch, stops in cloud.others:
        x, y = map(numbers, path(stops).T)
        dashed = {"color": branch.colour, "width": 1.6, "dash": "dash"}
        end = {"symbol": "circle-open", "size": 11, "color": branch.colour, "line": {"width": 2}}
        traces.append(trace(x, y, "lines", branch.name, line=dashed))
        traces.append(trace(x[-1:], y[-1:], "markers", marker=end))
    traces += backdrop[1:]
    star = {"symbol": "star", "size": 14, "color": style.ORANGE}
    traces.append(trace([0], [0], "markers", "target", marker=star))
    shown = scaled[[cloud.best_index if selected is None else selected]]
    ring = {"symbol": "circle-open", "size": 15, "color": style.INK, "line": {"width": 2}}
    name = "best" if selected is None else "selected"
    traces.append(trace(numbers(shown[:, 0]), numbers(shown[:, 1]), "markers", name, marker=ring))
    meta = {"note": note, "generation": cloud.generation, "legend": "side"}
    return style.figure(traces, meta=meta, **axes)


def _greys_first(origin: str) -> tuple[bool, str]:
    return style.operator_colour(origin) in (style.GREY, style.PALE), origin


def spiral(stops: np.ndarray) -> np.ndarray:
    """Joins points by going round the centre, as a straight line would seem to pass the target."""
    stops = stops[np.isfinite(stops).all(axis=1)]
    if len(stops) < 2:
        return stops
    radii, angles = np.hypot(*stops.T), np.arctan2(stops[:, 1], stops[:, 0])
    for index in np.flatnonzero(radii[1:] == 0):
        angles[index + 1] = angles[index]
    between = np.linspace(0, len(stops) - 1, _ARC_POINTS * (len(stops) - 1) + 1)
    radii, angles = (np.interp(between, range(len(stops)), v) for v in (radii, np.unwrap(angles)))
    return np.c_[radii * np.cos(angles), radii * np.sin(angles)]


def _dots(points: np.ndarray, members: np.ndarray, origin: str) -> dict[str, Any]:
    # Clones share a spot, and drawing it once keeps the frame rate up.
    distinct = members[np.unique(points[members], axis=0, return_index=True)[1]]
    return trace(
        numbers(points[distinct, 0]),
        numbers(points[distinct, 1]),
        "markers",
        origin,
        customdata=distinct.tolist(),
        hoverinfo="none",
        marker=operator_marker(origin, 6) | {"opacity": 0.8},
        meta=operator_meaning(origin),
    )


def ring_traces(counts: tuple[int, ...]) -> list[dict[str, Any]]:
    """The rings, to go under the dots, and their labels, to go over them."""
    radii = np.interp(counts, [0, counts[-1]], [_OUTER_RING, _INNER_RING])
    turn = np.append(np.linspace(0, 2 * np.pi, 65), np.nan)
    return [
        trace(
            numbers(np.outer([1, *radii], np.cos(turn)).ravel(), 3),
            numbers(np.outer([1, *radii], np.sin(turn)).ravel(), 3),
            "lines",
            line={"color": "rgba(128,134,145,0.35)", "width": 1},
        ),
        trace(
            [0] * len(counts),
            numbers(radii, 3),
            "text",
            text=["R² = 0", *(style.nines_label(n) * (n < style.MOST_NINES) for n in counts[1:])],
            textposition="top center",
            textfont={"size": 10, "color": style.INK},
            opacity=0.65,
        ),
    ]
