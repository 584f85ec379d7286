"""The geometry of a pair, in the plane that it spans. Distances are weighted as the loss is."""

from typing import Any, NamedTuple

import numpy as np

from gesr_lab.figures import style
from gesr_lab.figures.mutation.pictures import (
    NEW,
    NOW,
    OTHER,
    WANTED,
    Series,
    dot,
    label,
    row_values,
    steady_range,
    stroke,
)
from gesr_lab.figures.mutation.scenes import Context, Picture, Scene, Size, Slider, Stage, number
from gesr_lab.figures.style import Figure, numbers, trace
from gesr_lab.methods.replay.steps import Pair

_TICKS_A_SIDE = 50


class Plane(NamedTuple):
    """The first scaled point is at (0, 0) and the second at (`length`, 0).

    The sub-target is `height` above its `foot`.
    """

    length: float
    origin: np.ndarray
    foot: np.ndarray
    height: float

    def mix(self, k: float) -> np.ndarray:
        return np.array([k * self.length, 0.0])

    def error(self, k: Any) -> Any:
        return self.height**2 + self.foot[1] ** 2 + (k * self.length - self.foot[0]) ** 2


def plane_of(pair: Pair) -> Plane:
    used = pair.weights > 0
    roots = np.sqrt(pair.weights[used])
    first, second = (each.scale * each.values[used] * roots for each in (pair.first, pair.second))
    vectors = np.column_stack([second - first, -first, pair.target[used] * roots - first])
    # The triangle of a QR factorisation holds each vector in an orthonormal frame.
    frame = np.linalg.qr(np.vstack([vectors, np.zeros((2, 3))]), mode="r")
    frame *= np.array([np.sign(frame[0, 0]) or 1, -np.sign(frame[1, 1]) or 1, 1])[:, None]
    return Plane(frame[0, 0], frame[:2, 1], frame[:2, 2], abs(frame[2, 2]))


def _line(a: Any, b: Any, style_of: dict[str, Any], name: str = "") -> dict[str, Any]:
    return trace(numbers([a[0], b[0]]), numbers([a[1], b[1]]), "lines", name, line=style_of)


def _point(at: Any, marker: dict[str, Any], name: str = "") -> dict[str, Any]:
    return trace(numbers([at[0]]), numbers([at[1]]), "markers", name, marker=marker)


def _plane_picture(pair: Pair, plane: Plane, k: float) -> Picture:
    def draw(size: Size) -> Figure:
        ends, best, origin = (plane.mix(0), plane.mix(1)), plane.mix(pair.k), plane.origin
        unscaled = [
            origin + (end - origin) / each.scale
            for end, each in zip(ends, (pair.first, pair.second), strict=True)
        ]
        points = np.array([*ends, best, plane.foot])
        reach = float(np.ptp(points, axis=0).max()) or 1.0
        # A point far away would squeeze the rest into a dot. Its ray still shows where it is.
        for extra, patience in ((origin, 3), *((each, 1) for each in unscaled)):
            if np.abs(points - extra).max(axis=1).min() < patience * reach:
                points = np.vstack([points, extra])
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        pixel = max(np.ptp(points, axis=0) / np.maximum(np.subtract(size, (110, 70)), 40)) or 1.0
        half = pixel * np.array(size) / 2
        far = 3 * half.max()

        def within(start: np.ndarray, end: np.ndarray) -> np.ndarray:
            return start + (end - start) * min(1.0, far / (np.hypot(*(end - start)) or far))

        def is_seen(point: np.ndarray) -> bool:
            return bool((np.abs(point - centre) < half - 12 * pixel).all())

        traces = [_line((centre[0] - far, 0), (centre[0] + far, 0), stroke(style.INK, 1.2))]
        words = []
        for end, raw, colour, name in zip(ends, unscaled, (NOW, OTHER), "₁₂", strict=True):
            traces.append(_line(within(end, origin), end, stroke(colour, 1.5)))
            traces.append(_line(end, within(end, raw), stroke(colour, 1, "dot")))
            traces.append(_point(end, dot(colour, 11)))
            side = 1 if name == "₂" else -1
            words.append(label(*end, f"α{name}s{name}", colour, xshift=19 * side, yshift=-14))
            if is_seen(raw):
                traces.append(_point(raw, dot(colour, 8, "circle-open")))
                if np.hypot(*(raw - end)) > 30 * pixel:
                    words.append(label(*raw, f"s{name}", colour, xshift=15 * side))
        if is_seen(origin):
            traces.append(_point(origin, dot(style.GREY, 7)))
            words.append(label(*origin, "0", style.GREY, yshift=-12))
        turn, radius = np.linspace(0, 2 * np.pi, 91), min(plane.height, far)
        circle = plane.foot[:, None] + radius * np.array([np.cos(turn), np.sin(turn)])
        ring = stroke(WANTED, 1, "dot")
        mix = within(best, plane.mix(k))
        traces += [
            trace(*map(numbers, circle), "lines", "distance from the plane", line=ring),
            _line(plane.foot, best, stroke(style.GREY, 1, "dash")),
            _line(plane.foot, mix, stroke(NEW, 2)),
            _point(plane.foot, dot(WANTED, 15, "star"), "foot of the sub-target"),
            _point(mix, dot(NEW, 10, "diamond"), "the mix"),
        ]
        note = "Seen from above. Each subtree s is scaled along its ray from 0"
        note += "." if is_seen(origin) else ", which is out of view."
        return style.figure(
            traces,
            meta={"note": note},
            xaxis=style.hidden_axis(numbers([centre[0] - half[0], centre[0] + half[0]])),
            yaxis=style.hidden_axis(
                numbers([centre[1] - half[1], centre[1] + half[1]]), scaleanchor="x"
            ),
            margin={"l": 0, "r": 0, "t": 0, "b": 0},
            annotations=words,
        )

    return Picture("The plane of the pair", draw)


def _error_picture(pair: Pair, plane: Plane, ks: np.ndarray, k: float) -> Picture:
    def draw(_: Size) -> Figure:
        grid = np.union1d(ks, [k])
        errors, ends = plane.error(grid), grid[[0, -1]]
        low, high = float(errors.min()), float(errors.max())
        traces = [trace(numbers(grid), numbers(errors), "lines", line=stroke(style.INK))]
        # A level far from the curve would flatten it.
        levels = (
            (plane.height**2, stroke(WANTED, 1, "dot"), "off the plane"),
            (pair.old_loss, stroke(style.GREY, 1, "dash"), "old branch"),
        )
        shown = [low, high]
        for level, line, name in levels:
            if low - 2 * (high - low) <= level <= high + 2 * (high - low):
                traces.append(_line((ends[0], level), (ends[1], level), line, name))
                shown.append(level)
        traces += [
            _point((at, plane.error(at)), marker)
            for at, marker in ((0, dot(NOW, 9)), (1, dot(OTHER, 9)), (k, dot(NEW, 11, "diamond")))
        ]
        return style.figure(
            traces,
            meta={"note": f"It is least at k = {number(pair.k)}, and rises on either side."},
            xaxis=style.axis("k", style.padded_range(grid, 0.03)),
            yaxis=style.axis("weighted error", style.padded_range(np.array(shown), 0.08)),
        )

    return Picture("Error along the line", draw)


def geometry_stage(context: Context, pair: Pair) -> Stage:
    plane, first, second = plane_of(pair), pair.first, pair.second
    reach = 1.25 * max(abs(pair.k), abs(1 - pair.k))
    ks = pair.k + reach * np.arange(-_TICKS_A_SIDE, _TICKS_A_SIDE + 1) / _TICKS_A_SIDE
    sentence = (
        "A subtree's values on all rows are one point. Two scaled points give a line of mixes, "
        "(1 − k)·α₁s₁ + k·α₂s₂, and the best k is where the sub-target drops onto that line at a "
        "right angle (Eq. 7)."
    ) + " This pair was the best, but it was not grafted." * (not pair.won)

    def mixed(k: float) -> np.ndarray:
        return (1 - k) * first.scale * first.values + k * second.scale * second.values

    def scene(k: float) -> Scene:
        facts = [
            ("s₁", f"{context.text(first.tree, None, 36)},  α₁ = {number(first.scale)}"),
            ("s₂", f"{context.text(second.tree, None, 36)},  α₂ = {number(second.scale)}"),
            ("Best k", number(pair.k)),
            ("Distance from the plane", number(plane.height)),
            ("Old branch's error", number(pair.old_loss, 4)),
            ("Error at this k", number(plane.error(k), 4)),
        ]
        rows = row_values(
            "The mix, row by row",
            context,
            Series("sub-target", WANTED, pair.target),
            [Series("the mix", NEW, mixed(k))],
            "The larger a dot, the more its row counts.",
            weights=pair.weights,
            limits=steady_range(pair.target, mixed(pair.k)),
        )
        pictures = [_plane_picture(pair, plane, k), _error_picture(pair, plane, ks, k), rows]
        return Scene(sentence, facts, pictures, number(k) + ", the best" * bool(k == pair.k))

    return Stage("geometry", scene, Slider("k", ks.tolist(), _TICKS_A_SIDE, continuous=True))
