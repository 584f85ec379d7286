"""The stages of constant fitting: the weights moving, and then the branches falling away."""

import numpy as np

from gesr_lab.datasets.wording import counted
from gesr_lab.expr.formula import Formula
from gesr_lab.expr.operators import CONSTANT, DIV, MUL, POWER
from gesr_lab.expr.tree import Tree
from gesr_lab.figures import style
from gesr_lab.figures.mutation.pictures import (
    LOST_NODE,
    NEW_NODE,
    NOW,
    PATH_NODE,
    Marks,
    dot,
    log_axis,
    logs_of,
    marked_tree,
    segments,
    stroke,
)
from gesr_lab.figures.mutation.scenes import (
    Context,
    Picture,
    Scene,
    Size,
    Stage,
    counter,
    number,
    r2_change,
)
from gesr_lab.figures.style import Figure, numbers, plain, trace
from gesr_lab.methods.replay.gesr import span
from gesr_lab.methods.replay.steps import Finishing, Fitting, Touch

# A name and a sentence for each kind of touch.
_TOUCHES = {
    "fitted": ("as fitted", "This is the tree with its constants fitted."),
    "zero": ("to zero", "A weight that the fit has all but switched off is set to exactly zero."),
    "prune": (
        "to zero",
        "A weight goes to zero, or an exponent to a simple number, if the error that this adds is "
        "worth the nodes that it saves. The other constants move to make up for it.",
    ),
    "fall": (
        "branches fall",
        "Whatever a zero has switched off falls away. Adding 0 and multiplying by 1 go too.",
    ),
    "unpenalised": (
        "last fit",
        "The penalty has picked the terms. A short fit without it frees those that are left.",
    ),
    "refit": ("refit", "The constants that are still free are fitted again."),
    "all rows": ("all rows", "The child looks promising, so it is fitted again on every row."),
    "respell": ("tidy", "The same formula is written with as few nodes as it can be."),
    "simplify": (
        "simple numbers",
        "A constant moves to an integer, a simple fraction or a multiple of π, if the data allow.",
    ),
    "round": ("round", "The fit is exact, so each constant keeps only the digits that matter."),
}


def _zeros(tree: Tree) -> list[int]:
    return np.flatnonzero(np.isin(tree["op"], (CONSTANT, POWER)) & (tree["value"] == 0)).tolist()


def doomed(tree: Tree, formula: Formula) -> set[int]:
    """The nodes of every product that has a zero factor, and of every zeroth power."""
    zeros: set[int] = set()
    nodes: set[int] = set()
    for node, (op, operands, value) in enumerate(formula.steps):
        factors = operands if op == MUL else operands[:1] if op == DIV else ()
        if (op == CONSTANT and value == 0) or zeros.intersection(factors):
            zeros.add(node)
        if node in zeros or (op == POWER and value == 0):
            nodes.update(span(tree, node))
    return nodes


def _paths_picture(fitting: Fitting, dying: list[int], at: int) -> Picture:
    def draw(_: Size) -> Figure:
        values = np.array([tree["value"][list(fitting.free)] for tree in fitting.trees])
        logs = logs_of(values, 1e-18)
        steps, traces = np.arange(len(logs)), []
        is_dying = np.isin(fitting.free, dying)
        for name, colour, some in (
            ("stays", NOW, ~is_dying),
            ("will be set to zero", style.VERMILION, is_dying),
        ):
            if some.any():
                x = segments(np.tile(steps[:-1], some.sum()), np.tile(steps[1:], some.sum()))
                y = segments(logs[:-1, some].T.ravel(), logs[1:, some].T.ravel())
                tips = [plain(number(value, 6)) for value in values[at, some]]
                now = [at] * len(tips), numbers(logs[at, some])
                traces.append(trace(x, y, "lines", line=stroke(colour, 1.5)))
                traces.append(trace(*now, "markers", name, marker=dot(colour, 8), hovertext=tips))
        ticks = {"dtick": max(1, len(steps) // 6)}
        return style.figure(
            traces,
            meta={"note": "Each line is one constant."},
            xaxis=style.axis("iteration", style.padded_range(steps, 0.05), **ticks),
            yaxis=log_axis("size of the constant, log scale", logs.ravel()),
        )

    return Picture("The constants, step by step", draw)


def fitting_stage(context: Context, fitting: Fitting, finishing: Finishing) -> Stage:
    trees, last = fitting.trees, len(fitting.trees) - 1
    # Until a branch falls, every tree has its constants in the same places.
    zeroed = [each.tree for each in finishing.touches[1:2] if each.kind in ("zero", "prune")]
    dying = _zeros(zeroed[0] if zeroed else trees[-1])
    sentence = "Like terms are merged, and each gets a weight. " * (fitting.merged_from is not None)
    if not fitting.free:
        sentence += "This tree has no constant to fit."
    elif not last:
        sentence += "Levenberg-Marquardt finds no step that would improve these constants."
    else:
        sentence += "Levenberg-Marquardt moves all the constants at once to lower the error"
        penalty = ", while a penalty pulls each of them towards zero (Eq. 12 and 13)"
        sentence += penalty * fitting.penalised + "."
    sentence += " The fit ends far from the front, so the child is given up." * finishing.given_up

    def scene(at: float) -> Scene:
        step = int(at)
        facts = [
            ("Constants", str(len(fitting.free))),
            ("Loss at the start", number(fitting.losses[0], 4)),
            ("Loss now", number(fitting.losses[step], 4)),
        ]
        marks = [
            Marks("fitted", PATH_NODE, fitting.free),
            Marks("will be set to zero", LOST_NODE, dying),
        ]
        note = f"{counted(len(trees[step]), 'node')}."
        pictures = [marked_tree("The tree", context.formula(trees[step]), marks, note)]
        if fitting.free:
            pictures.append(_paths_picture(fitting, dying, step))
        return Scene(sentence, facts, pictures, f"{step} of {last}")

    return Stage("constants", scene, counter("Iteration", 0, last + 1, -1))


def _touched_tree(context: Context, title: str, touch: Touch) -> Picture:
    formula = context.formula(touch.tree)
    falling = doomed(touch.tree, formula)
    marks = [
        Marks("switched off", LOST_NODE, falling),
        Marks("snapped", NEW_NODE, set(touch.moved) - falling),
    ]
    note = f"{counted(len(touch.tree), 'node')}, R² {style.r2_text(touch.error)}."
    return marked_tree(title, formula, marks, note)


def pruning_stage(context: Context, finishing: Finishing) -> Stage | None:
    touches = finishing.touches
    if len(touches) < 2:
        return None

    def scene(at: float) -> Scene:
        before, after = touches[int(at) - 1 : int(at) + 1]
        name, sentence = _TOUCHES[after.kind]
        facts = [
            ("Nodes", f"{len(before.tree)} → {len(after.tree)}"),
            ("R²", r2_change(before.error, after.error)),
        ]
        if after.moved and len(before.tree) == len(after.tree):
            old, new = before.tree["value"], after.tree["value"]
            moves = [f"{number(old[i], 6)} → {number(new[i], 6)}" for i in after.moved]
            facts.append(("Snapped", ",  ".join(moves[:4]) + ", …" * (len(moves) > 4)))
        pictures = [
            _touched_tree(context, "Before", before),
            _touched_tree(context, "After", after),
        ]
        return Scene(sentence, facts, pictures, f"{int(at)} of {len(touches) - 1}: {name}")

    kinds = [touch.kind for touch in touches[1:]]
    start = kinds.index("fall") if "fall" in kinds else 0
    return Stage("pruning", scene, counter("Step", 1, len(kinds), start))
