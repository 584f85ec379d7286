"""The geometry of a pair, in the plane that it spans. Distances are weighted as the loss is."""

from itertools import compress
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
    frame = np.linalg.qr(np.vstack([vectors, np.zeros((2, 3))])).R
    frame *= np.array([np.sign(frame[0, 0]) or 1, -np.sign(frame[1, 1]) or 1, 1])[:, None]
    return Plane(frame[0, 0], frame[:2, 1], frame[:2, 2], abs(frame[2, 2]))


def _line(a: Any, b: Any, style_of: dict[str, Any], name: str = "") -> dict[str, Any]:
    return trace(numbers([a[0], b[0]]), numbers([a[1], b[1]]), "lines", name, line=style_of)


def _point(at: Any, marker: dict[str, Any], name: str = "") -> dict[str, Any]:
    return trace(numbers([at[0]]), numbers([at[1]]), "markers", name, marker=marker)


class _Window:
    """The part of the plane that fits a picture, at one scale in both directions."""

    def __init__(self, points: Any, size: Size) -> None:
        self.centre = (np.min(points, axis=0) + np.max(points, axis=0)) / 2
        room = np.maximum(np.subtract(size, (90, 60)), 40)
        self.pixel = float(max(np.ptp(points, axis=0) / room)) or 1.0
        self.half = self.pixel * np.array(size) / 2
        self.far = 3 * float(self.half.max())

    def ray(self, start: np.ndarray, end: np.ndarray, line: dict[str, Any]) -> dict[str, Any]:
        """Browsers draw a line badly if it ends very far away."""
        share = min(1.0, self.far / (np.hypot(*(end - start)) or self.far))
        return _line(start, start + share * (end - start), line)

    def figure(self, traces: list[Any], words: list[Any], note: str) -> Figure:
        across, up = np.nan_to_num([self.centre - self.half, self.centre + self.half]).T.tolist()
        return style.figure(
            traces,
            meta={"note": note},
            xaxis=style.hidden_axis(across),
            yaxis=style.hidden_axis(up, scaleanchor="x"),
            margin={"l": 0, "r": 0, "t": 0, "b": 0},
            annotations=words,
        )


def _scaling_picture(pair: Pair, plane: Plane, k: float) -> Picture:
    def draw(size: Size) -> Figure:
        # Turned so that the foot lies to the right of 0, which suits a wide picture.
        x, y = (plane.foot - plane.origin) / (np.hypot(*(plane.foot - plane.origin)) or 1.0)
        turn = np.array([[x, y], [-y, x]]) if x or y else np.eye(2)
        points = plane.mix(0), plane.mix(1), plane.foot, plane.mix(k), plane.mix(pair.k)
        *ends, foot, mix, best = (turn @ (point - plane.origin) for point in points)
        raws = [end / each.scale for end, each in zip(ends, pair[:2], strict=True)]
        zero, reach = np.zeros(2), np.abs([*ends, foot]).max()
        # An unscaled point far away would squeeze the rest into a dot.
        near = [bool(np.hypot(*raw) < 1.7 * reach) for raw in raws]
        window = _Window([zero, *ends, foot, best, *compress(raws, near)], size)
        along = (ends[1] - ends[0]) * window.far / (plane.length or 1.0)
        traces = [_line(best - along, best + along, stroke(style.INK, 1))]
        words = [label(0, 0, "0", style.GREY, xshift=-12)]
        for which, (end, raw, colour) in enumerate(zip(ends, raws, (NOW, OTHER), strict=True)):
            name, side = "₁₂"[which], 15 if which == (ends[1][1] > ends[0][1]) else -15
            traces += [
                _line(zero, end, stroke(colour, 1.6)),
                window.ray(end, raw, stroke(colour, 1, "dot")),
                _point(end, dot(colour, 10)),
            ]
            words.append(label(end[0], end[1], f"α{name}s{name}", colour, xshift=-18, yshift=side))
            if near[which]:
                traces.append(_point(raw, dot(colour, 8, "circle-open")))
                words.append(label(raw[0], raw[1], f"s{name}", colour, xshift=10, yshift=side))
        traces += [
            _point(zero, dot(style.GREY, 7)),
            _point(foot, dot(WANTED, 14, "star")),
            _point(mix, dot(NEW, 8, "diamond")),
        ]
        note = "α slides each subtree along its ray from 0, towards the star."
        beyond = " and ".join(compress(("s₁", "s₂"), np.logical_not(near)))
        note += f" Out of view: {beyond}." * bool(beyond)
        return window.figure([*filter(None, traces)], words, note)

    return Picture("The plane of the pair", draw)


def _line_picture(pair: Pair, plane: Plane, ks: np.ndarray, k: float) -> Picture:
    def draw(size: Size) -> Figure:
        foot, best, mix = plane.foot, plane.mix(pair.k), plane.mix(k)
        points = [plane.mix(min(k, ks[0])), plane.mix(max(k, ks[-1])), foot]
        fits = plane.height < 0.3 * np.ptp(points, axis=0).max()
        rim = np.array([0, plane.height * fits])
        window = _Window([*points, foot - rim, foot + rim], size)
        along = np.array([window.far, 0])
        traces = [
            _line(best - along, best + along, stroke(style.INK, 1.2)),
            _line(foot, best, stroke(style.GREY, 1)),
            _line(foot, mix, stroke(NEW, 2)),
            _point(foot, dot(WANTED, 15, "star"), "foot of the sub-target"),
        ]
        words = []
        up = 1 if foot[1] >= 0 else -1
        for at, colour, name in ((0, NOW, "α₁s₁"), (1, OTHER, "α₂s₂")):
            traces.append(window.ray(plane.mix(at), plane.origin, stroke(colour, 0.7)))
            traces.append(_point(plane.mix(at), dot(colour, 11)))
            x, y = plane.mix(at)
            words.append(label(x, y, name, colour, xshift=19 if at else -19, yshift=-14 * up))
        turn, radius = np.linspace(0, 2 * np.pi, 91), min(plane.height, window.far)
        circle = numbers(foot[0] + radius * np.cos(turn)), numbers(foot[1] + radius * np.sin(turn))
        side = min(8 * window.pixel, abs(foot[1]) / 2)
        corner = numbers(best[0] + side * np.array([0, 1, 1])), [up * side, up * side, 0]
        traces += [
            trace(*circle, "lines", "its height, as a radius", line=stroke(WANTED, 1, "dot")),
            trace(*corner, "lines", line=stroke(style.GREY, 1)),
            _point(mix, dot(NEW, 10, "diamond"), "the mix"),
        ]
        note = "The sub-target floats above the star. Error = height² + (green line)²."
        return window.figure(traces, words, note)

    return Picture("The line between them, close up", draw)


def _error_picture(pair: Pair, plane: Plane, ks: np.ndarray, k: float) -> Picture:
    def draw(_: Size) -> Figure:
        grid = np.union1d(ks, [k])
        errors, ends = plane.error(grid), grid[[0, -1]]
        low, high = float(errors.min()), float(errors.max())
        traces = [trace(numbers(grid), numbers(errors), "lines", line=stroke(style.INK))]
        # A level far from the curve would flatten it.
        levels = (
            (plane.height**2, stroke(WANTED, 1, "dot"), "height²"),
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
            ("α₁ × s₁", f"{number(first.scale)} × ({context.text(first.tree, None, 28)})"),
            ("α₂ × s₂", f"{number(second.scale)} × ({context.text(second.tree, None, 28)})"),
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
        pictures = [
            _scaling_picture(pair, plane, k),
            _line_picture(pair, plane, ks, k),
            _error_picture(pair, plane, ks, k),
            rows,
        ]
        return Scene(sentence, facts, pictures, number(k) + ", the best" * bool(k == pair.k))

    return Stage("geometry", scene, Slider("k", ks.tolist(), _TICKS_A_SIDE, continuous=True))
