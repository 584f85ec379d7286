"""The last stage of every mutation: parent and child, and what became of the child."""

from collections.abc import Sequence

from gesr_lab.datasets.wording import counted, listing
from gesr_lab.expr.formula import Formula
from gesr_lab.figures import style
from gesr_lab.figures.fit import fit_figure
from gesr_lab.figures.mutation.pictures import LOST_NODE, NEW_NODE, Marks, marked_tree, table
from gesr_lab.figures.mutation.scenes import (
    Context,
    Picture,
    Scene,
    Size,
    Stage,
    formula_text,
    r2_change,
    still_stage,
)
from gesr_lab.figures.style import Figure
from gesr_lab.methods.replay.steps import Draw, Limits

_RULES = {
    "nodes": "Nodes",
    "functions": "Function nodes",
    "depth": "Depth",
    "operators": "Uses only the allowed operators",
    "bounded": "Defined throughout the inputs' ranges",
    "defined": "Defined on every training row",
}


def _shared_start(a: Sequence[object], b: Sequence[object]) -> int:
    shortest = min(len(a), len(b))
    return next((i for i in range(shortest) if a[i] != b[i]), shortest)


def _differences(a: Formula, b: Formula, cut: int | None) -> tuple[Sequence[int], Sequence[int]]:
    """The nodes of each tree between the beginning and the end that they share."""
    old, new = ([(step.op, step.value) for step in each.steps] for each in (a, b))
    if [op for op, _ in old] == [op for op, _ in new]:
        changed = [i for i in range(len(old)) if old[i] != new[i]]
        return changed, changed
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    if cut is not None:
        tail = min(tail, len(old) - 1 - cut)
    return range(head, len(old) - tail), range(head, len(new) - tail)


def _fate(context: Context) -> str:
    run, mutation = context
    if mutation.child is None:
        return f"There is no child. {mutation.replay.refusal}"
    members = [place for place in mutation.places if place < mutation.after.members]
    does, where = "will {}" if mutation.ahead else "{}s", f"generation {mutation.generation}"
    if run.method != "gesr":
        verb = "will be" if mutation.ahead else "is"
        return f"The child {verb} individual {mutation.places[0]} of {where}."
    if members:
        who = f"individual{'s' * (len(members) > 1)} {listing(members, 4)}"
        return f"Selection {does.format('keep')} the child, as {who} of {where}."
    if mutation.places:
        return f"Selection {does.format('keep')} the child for the front, outside the population."
    return f"The child is valid, but selection {does.format('leave')} it out of {where}."


def _fit_picture(context: Context, title: str, formula: Formula) -> Picture:
    def draw(_: Size) -> Figure:
        figure = fit_figure(context.run, formula)
        score = style.r2_text(context.run.train.error(formula))
        figure["layout"]["meta"]["note"] = f"Training R² {score}."
        return figure

    return Picture(title, draw)


def _trees(context: Context) -> list[Picture]:
    mutation, replay = context.mutation, context.mutation.replay
    parent = context.run._search.formula(mutation.before, replay.parent)
    if replay.child is None:
        return [marked_tree("Parent", parent, [], "It goes on to selection as it is.")]
    child = context.formula(replay.child)
    cut = next((step.node for step in replay.steps if isinstance(step, Draw)), None)
    lost, new = _differences(parent, child, cut)
    return [
        marked_tree(title, formula, [marks], f"{counted(len(formula.steps), 'node')}.")
        for title, formula, marks in (
            ("Parent", parent, Marks("changes", LOST_NODE, lost)),
            ("Child", child, Marks("changed", NEW_NODE, new)),
        )
    ]


def _limits_table(limits: Limits) -> Picture:
    rows = [
        (
            "passed" if check.passed else "failed",
            (
                _RULES[check.name],
                "" if check.value is None else f"{check.value} of {check.limit}",
                "✓ passes" if check.passed else "✗ fails",
            ),
        )
        for check in limits.checks
    ]
    return table("Why the child was refused", ["Limit", "Has", ""], rows, "It must keep them all.")


def child_stage(context: Context) -> Stage:
    run, mutation = context
    parent, child = mutation.parent, mutation.child
    pictures = _trees(context) if run.method == "gesr" else []
    facts = [("Parent", formula_text(parent, 110))]
    sentence = _fate(context)
    if child is None:
        limits = [step for step in mutation.replay.steps if isinstance(step, Limits)]
        pictures += (
            map(_limits_table, limits) if limits else [_fit_picture(context, "Its fit", parent)]
        )
        return still_stage("child", Scene(sentence, facts, pictures))
    old, new = run.train.error(parent), run.train.error(child)
    if abs(new - old) <= 1e-9 * min(old, new) or max(old, new) < 1e-22:
        sentence += " It fits just as its parent does."
    elif new < old:
        sentence += " It fits the training rows better than its parent."
    else:
        sentence += " It fits the training rows worse than its parent"
        sentence += ", and is shorter." if child.size < parent.size else "."
    facts += [("Child", formula_text(child, 110)), ("Training R²", r2_change(old, new))]
    if len(run.test.y):
        facts.append(("Held-out R²", r2_change(run.test.error(parent), run.test.error(child))))
    facts.append(("Size", f"{parent.size} → {child.size}"))
    pictures += [
        _fit_picture(context, "The parent's fit", parent),
        _fit_picture(context, "The child's fit", child),
    ]
    return still_stage("child", Scene(sentence, facts, pictures))
