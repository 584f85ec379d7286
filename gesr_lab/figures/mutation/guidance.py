"""The stages that guided operators share: the node, its sub-target and the rows' weights."""

import numpy as np

from gesr_lab.datasets.wording import counted
from gesr_lab.expr.operators import OPERATORS, POWER
from gesr_lab.figures import style
from gesr_lab.figures.mutation.pictures import (
    NEW,
    NOW,
    OTHER,
    PATH_NODE,
    WANTED,
    Bar,
    Marks,
    Series,
    bar_chart,
    dot,
    marked_tree,
    row_places,
    row_values,
    segments,
    steady_range,
    stroke,
    with_branch_tips,
)
from gesr_lab.figures.mutation.scenes import (
    Context,
    Picture,
    Scene,
    Size,
    Stage,
    counter,
    number,
    percent,
    still_stage,
)
from gesr_lab.figures.style import Figure, numbers, trace
from gesr_lab.figures.tree import tree_figure
from gesr_lab.methods.replay.steps import Backpass, Draw, Outcome, Weighting
from gesr_lab.search.method import NodeChoice

# What an operand must be for its operator to give t, for the first operand and for the second.
_INVERSES = {
    "add": ("t − b", "t − a"),
    "sub": ("t + b", "a − t"),
    "mul": ("t ÷ b", "t ÷ a"),
    "div": ("t × b", "a ÷ t"),
    "sin": ("the nearest arcsin(t)",),
    "cos": ("the nearest arccos(t)",),
    "exp": ("log(t)",),
    "log": ("exp(t)",),
    "sqrt": ("t²",),
    "square": ("±√t",),
    "tanh": ("artanh(t)",),
}
_MOST_BARS = 10


def node_stage(context: Context, draw: Draw) -> Stage:
    formula, count = context.formula(draw.tree), len(draw.tree)
    choice = NodeChoice(formula, draw.chances, draw.drawn, draw.node, "", True)
    if draw.guided:
        sentence = "The further a node is from the values it should have, the greater its chance "
        sentence += "(Eq. 11)" + ", and large branches get more" * draw.favours_branches + "."
    elif draw.favours_branches:
        sentence = "Guided choice is off, so a node's chance depends only on its branch's size."
    else:
        sentence = "This choice is blind: every node has the same chance."
    if len(draw.drawn) > 1:
        sentence += (
            f" Then {len(draw.drawn)} candidates are drawn evenly, and one of them is chosen in "
            "proportion to its chance."
        )

    def chances(size: Size) -> Figure:
        figure = tree_figure(formula, choice, size=size)
        return with_branch_tips(figure, formula, "Point at a node to read its branch.")

    pictures = [Picture("The parent, with each node's chance", chances)]
    if len(draw.drawn) > 1:
        odds = np.bincount(draw.drawn, minlength=count) * draw.chances
        odds /= odds.sum()
        listed = sorted(set(draw.drawn), key=lambda node: (node != draw.node, -odds[node]))
        bars = [
            Bar(context.text(draw.tree, node), odds[node], percent(odds[node]), node == draw.node)
            for node in sorted(listed[:_MOST_BARS], key=lambda node: -odds[node])
        ]
        note = "The green one was chosen." + " A node drawn twice counts twice." * (
            len(listed) < len(draw.drawn)
        )
        pictures.append(bar_chart("The draw", bars, "each candidate's odds", note))
    facts = [
        ("Chosen branch", context.text(draw.tree, draw.node)),
        ("Its chance", percent(draw.chances[draw.node])),
        ("An even chance", f"{percent(1 / count)}, for {counted(count, 'node')}"),
    ]
    return still_stage("node", Scene(sentence, facts, pictures))


def _undoing(back: Backpass, level: int) -> str:
    above, node = back.tree[back.path[level - 1]], back.path[level]
    operator = OPERATORS[int(above["op"])]
    side = int(operator.arity == 2 and node == back.path[level - 1] - 1)
    if above["op"] == POWER:
        power = number(above["value"])
        return f"The node above must give t = a^{power}. This one is a, so the power is undone."
    form = f"a {operator.label} b" if operator.arity == 2 else f"{operator.label}(a)"
    inverse = _INVERSES.get(operator.name, ("whatever undoes it",) * 2)[side]
    return (
        f"The node above must give t = {form}. This one is {'ab'[side]}, so it should be {inverse}."
    )


def target_stage(context: Context, back: Backpass) -> Stage:
    formula, depth = context.formula(back.tree), len(back.path) - 1
    end = "hole" if back.hole else "chosen node"

    def scene(at: float) -> Scene:
        level = int(at)
        node = back.path[level]
        wanted, now = back.targets[node], back.values[node]
        sentence = "A hole is opened at the chosen node, and holds a 1 for now. " * back.hole
        if not depth:
            sentence += f"The {end} is the root, so its sub-target is the target itself."
        elif not level:
            sentence += "The root should give the target. Move the slider to pass that down."
        else:
            sentence += "The target is passed down from the root, undoing one operator at a time. "
            sentence += _undoing(back, level)
            sentence += " That would make the whole formula exact."
        usable = np.abs(wanted) < 1e150
        gaps = np.abs(wanted - now)[usable & np.isfinite(now)]
        facts = [
            ("Branch", context.text(back.tree, node)),
            ("Rows with a sub-target", f"{usable.sum()} of {len(usable)}"),
            ("Median gap", number(np.median(gaps)) if len(gaps) else "–"),
        ]
        path = [Marks(f"path to the {end}", PATH_NODE, back.path)]
        pictures = [
            marked_tree("The way down", formula, path, "The rest stays as it is.", ("here", node)),
            row_values(
                "What this node gives, and should give",
                context,
                Series("sub-target" if level else "target", WANTED, wanted),
                [Series("its values now", NOW, now)],
                "Each line is one row's gap.",
            ),
        ]
        reading = "the root" if not level else f"the {end}" if level == depth else f"level {level}"
        return Scene(sentence, facts, pictures, reading)

    return Stage("target", scene, counter("Depth", 0, depth + 1, -1))


def _outcome_text(context: Context, weighting: Weighting, outcome: Outcome) -> str:
    elsewhere = outcome.node != weighting.outcome.node
    place = f"at {context.text(weighting.parent, outcome.node, 20)}, " * elsewhere
    graft = (
        "as nothing is found"
        if outcome.graft is None
        else f"from {context.term(outcome.graft, 44)}"
    )
    child = "no child" if outcome.error == np.inf else f"R² {style.r2_text(outcome.error)}"
    return f"{child}, {place}{graft}"


def _weights_picture(context: Context, weighting: Weighting) -> Picture:
    def draw(_: Size) -> Figure:
        rows, x, x_axis = row_places(context, weighting.wanted)
        count = len(weighting.wanted)
        on = np.nan_to_num(weighting.with_gradient[rows] * count)
        off = np.nan_to_num(weighting.without_gradient[rows] * count)
        name = "leverage" if weighting.is_leverage else "with the gradient"
        plain = "the rows' own weights" if weighting.is_leverage else "without it"
        traces = [
            trace(segments(x, x), segments(0.0, on), "lines", line=stroke(NEW, 1), opacity=0.5),
            trace(numbers(x), numbers(on), "markers", name, marker=dot(NEW, 6)),
            trace(numbers(x), numbers(off), "markers", plain, marker=dot(OTHER, 3.5)),
        ]
        top = 1.08 * max(on.max(), off.max(), 1.5)
        y_axis = style.axis("weight", [-0.03 * top, top])
        meta = {"note": "An average row has weight 1."}
        return style.figure(traces, meta=meta, xaxis=x_axis, yaxis=y_axis)

    effect = "the term moves each row" if weighting.is_leverage else "each row counts"
    return Picture(f"How much {effect}", draw)


def weights_stage(context: Context, weighting: Weighting) -> Stage:
    outcomes = weighting.outcome, weighting.other
    on, off = outcomes if weighting.is_on else outcomes[::-1]
    if weighting.is_leverage:
        sentence = (
            "A term added here moves the output more on some rows than on others. That leverage "
            "is always used; the semantic gradient only affects which node is chosen."
        )
    else:
        sentence = (
            "A miss at this node matters only as far as it moves the output. That slope is the "
            "semantic gradient (Eq. 3), and it weighs each row."
        )
        sentence += " In this run it is switched off." * (not weighting.is_on)
    if np.allclose(weighting.with_gradient, weighting.without_gradient, 1e-6, 0):
        sentence += " Here it is the same on every row, so it leaves the weights as they are."
    used = weighting.with_gradient
    if not (weighting.is_on or weighting.is_leverage):
        used = weighting.without_gradient
    heaviest = np.sort(used)[::-1][: max(1, len(used) // 10)]
    facts = [
        ("With the gradient", _outcome_text(context, weighting, on)),
        ("Without it", _outcome_text(context, weighting, off)),
        (
            "Heaviest rows",
            f"{len(heaviest)} of {len(used)} have {percent(heaviest.sum())} of the weight",
        ),
    ]
    is_same = facts[0][1] == facts[1][1]
    if is_same:
        facts[1] = "Without it", "the same"
    offers = [
        Series(name, colour, context.values(outcome.graft))
        for name, colour, outcome in (("chosen with it", NEW, on), ("without it", OTHER, off))
        if outcome.graft is not None
        and outcome.node == weighting.outcome.node
        and not weighting.is_leverage
    ]
    wanted = Series("target" if weighting.is_leverage else "sub-target", WANTED, weighting.wanted)
    weighed = row_values(
        f"The {wanted.name}, weighted",
        context,
        wanted,
        offers[:1] if is_same else offers,
        f"The larger a dot, the more its row {'moves' if weighting.is_leverage else 'counts'}.",
        weights=used,
        limits=steady_range(weighting.wanted),
    )
    pictures = [_weights_picture(context, weighting), weighed]
    return still_stage("weights", Scene(sentence, facts, pictures))
