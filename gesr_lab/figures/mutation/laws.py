"""The stages of the default preset's operators: new terms and shapes, regrowth and grafts."""

import numpy as np

from gesr_lab.datasets.wording import counted
from gesr_lab.expr.tree import subtree
from gesr_lab.figures import style
from gesr_lab.figures.mutation.pictures import (
    LOST_NODE,
    NEW,
    NEW_NODE,
    NOW,
    WANTED,
    Bar,
    Marks,
    Series,
    bar_chart,
    dot,
    marked_tree,
    row_values,
    steady_range,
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
from gesr_lab.methods.replay.steps import (
    Addend,
    Factor,
    Graft,
    Leftover,
    Regrowth,
    Scan,
    TermSearch,
)

_GRAFTS = {
    "subtree": "The branch is replaced by a new one, grown at random.",
    "node": "The node is redrawn at random, and keeps its operands.",
    "add": "The new term is added to the branch, with its least-squares weight.",
    "multiply": "The branch is multiplied by a bracket that starts near 1 and holds the new term.",
    "nothing": "The term adds nothing that refitting could not reach, so it is left out.",
    "fill": "What was fitted goes into the hole.",
    "cut": "A node is cut out, and one of its operands takes its place.",
    "expanded": "A sum is multiplied out. The values stay, but its terms can now change apart.",
    "factored": "Common factors are taken out of a sum. The values stay, and it may get shorter.",
    "expanded and factored": "A sum is multiplied out and factorised anew. The values stay.",
}


def residual_stage(context: Context, leftover: Leftover) -> Stage:
    sentence = (
        "The chosen branch is first swapped for a constant. "
        * leftover.replaces
        + "Refitting the constants could remove some of the error anyway, so that part is set "
        "aside. A new term is judged only on what is left."
    )
    facts = [
        ("Directions that refitting can take", str(leftover.directions)),
        ("Squared error left after it", percent(leftover.share)),
        ("The term will", "multiply the branch" if leftover.multiplies else "add to the branch"),
    ]
    formula, ring = context.formula(leftover.tree), ("the term goes here", leftover.node)
    pictures = [
        marked_tree("The tree to extend", formula, [], "All its constants may move.", ring),
        row_values(
            "What refitting cannot remove",
            context,
            Series("left after refitting", WANTED, leftover.left),
            [Series("residual now", NOW, leftover.residual)],
            "Each line is what refitting removes, to first order.",
        ),
    ]
    return still_stage("residual", Scene(sentence, facts, pictures))


def _scan_picture(scan: Scan) -> Picture:
    def draw(_: Size) -> Figure:
        shares, is_signed = 100 * np.nan_to_num(scan.shares), scan.scales.min() < 0
        # Scales of both signs double from one to the next; a wave's frequencies are evenly spaced.
        x = np.log10(np.abs(scan.scales)) if is_signed else scan.scales
        x = np.nan_to_num(x, posinf=0, neginf=0)
        best = numbers(x[[scan.chosen]]), numbers(shares[[scan.chosen]])
        traces = [
            trace(numbers(x), numbers(shares), "markers", "tried", marker=dot(style.GREY, 6)),
            trace(*best, "markers", "best", marker=dot(NEW, 12)),
        ]
        title = "log₁₀ of the scale" if is_signed else "frequency"
        both = "with either sign" if is_signed else "in two phases"
        return style.figure(
            traces,
            meta={"note": f"Each scale is tried {both}. Fitting alone would miss a narrow peak."},
            xaxis=style.axis(title, style.padded_range(x)),
            yaxis=style.axis("% explained", style.padded_range(np.append(shares, 0), 0.08)),
        )

    return Picture("One curve at many scales", draw)


def _round(context: Context, search: TermSearch, step: Scan | Factor, reading: str) -> Scene:
    if isinstance(step, Scan):
        sentence = "A curve, such as a wave, a peak or a step, is tried at many scales."
        sentence += " This one is the best of the curves drawn." * step.won
        facts = [
            ("Best", context.text(step.best)),
            ("It explains", percent(step.shares[step.chosen])),
            ("Scales tried", str(len(step.scales))),
        ]
        picture = _scan_picture(step)
    else:
        sentence = (
            "The term grows one factor at a time, from the library or the parent's own parts. "
        )
        if any(option.picked for option in step.options):
            sentence += "The factor that explains most for its size is taken."
        else:
            sentence += "In this round no factor helps enough to pay for its size."
        facts = [
            ("Term before", context.term(step.term)),
            ("Term after", context.term(step.after)),
            ("It explains", percent(step.share)),
            ("Factors tried", f"{step.tried:,}"),
        ]
        bars = [
            Bar(f"× {context.text(each.tree)}", each.share, percent(each.share), each.picked)
            for each in step.options
        ]
        picture = bar_chart("The best factors", bars, "what the term would explain with each")
    fit = row_values(
        "What the term explains",
        context,
        Series("left to explain", WANTED, search.left),
        [Series("the term's part", NEW, step.explained)],
        "Each line is what would still be missed.",
        limits=steady_range(search.left),
    )
    return Scene(sentence, facts, [picture, fit], reading)


def term_stage(context: Context, search: TermSearch) -> Stage:
    rounds = search.rounds
    gains = [
        place
        for place, step in enumerate(rounds)
        if (step.won if isinstance(step, Scan) else any(each.picked for each in step.options))
    ]
    scans = [place for place in gains if isinstance(rounds[place], Scan)]

    def scene(at: float) -> Scene:
        return _round(context, search, rounds[int(at) - 1], f"{int(at)} of {len(rounds)}")

    return Stage("term", scene, counter("Round", 1, len(rounds), (scans or gains or [0])[-1]))


def regrowth_stage(context: Context, regrowth: Regrowth) -> Stage:
    terms, in_logs = regrowth.terms, regrowth.in_logs
    if not terms:
        return still_stage(
            "regrowth", Scene("No row has any weight, so nothing is fitted.", [], [])
        )
    if in_logs:
        sentence = (
            "In logarithms a product of powers is a sum, so least squares finds all its exponents "
            "at once. They may then be rounded to halves or whole numbers."
        )
    else:
        sentence = (
            "The hole is filled a term at a time, each chosen for what the others leave "
            "unexplained. Least squares sets all the weights again after each."
        )
        if any(term.divides for term in terms):
            sentence += " A ratio t = P ÷ (1 − Q) is linear too, when written as t = P + t·Q."

    def name(term: Addend) -> str:
        if term is terms[0]:
            return "a constant"
        if in_logs:
            return f"× ({context.term(term.tree, 44)})^{number(term.exponent)}"
        return f"+ {context.term(term.tree, 44)}" + ", below the line" * term.divides

    def scene(at: float) -> Scene:
        term = terms[int(at)]
        facts = [("Newest", name(term)), ("Explained so far", percent(1 - term.left))]
        if in_logs and at:
            facts.append(("Exponent used", number(term.rounded) if term.rounded else "0: dropped"))
        bars = [Bar(name(e), 1 - e.left, percent(1 - e.left), e is term) for e in terms]
        first = max(0, min(int(at) - 5, len(bars) - 11))
        pictures = [
            bar_chart(
                "The factors, in order" if in_logs else "The terms, in order",
                bars[first : first + 11],
                "the variance explained once each is in",
            ),
            row_values(
                "The fit, in logarithms" if in_logs else "The fit",
                context,
                Series("log |sub-target|" if in_logs else "sub-target", WANTED, regrowth.target),
                [Series("fit so far", NEW, term.fitted)],
                "Each line is what is still missed.",
                limits=steady_range(regrowth.target, terms[-1].fitted),
            ),
        ]
        return Scene(sentence, facts, pictures, f"{int(at)} of {len(terms) - 1}")

    return Stage("regrowth", scene, counter("Factors" if in_logs else "Terms", 0, len(terms), -1))


def graft_stage(context: Context, graft: Graft) -> Stage:
    facts = [
        (name, context.term(subtree(tree, nodes[-1]), 80))
        for name, tree, nodes in (
            ("Out", graft.before, graft.removed),
            ("In", graft.after, graft.added),
        )
        if nodes
    ]
    if graft.kind in ("add", "multiply"):
        facts = [("The branch becomes", facts[0][1])]
    facts.append(("Nodes", f"{len(graft.before)} → {len(graft.after)}"))
    lost = Marks("the hole" if graft.kind == "fill" else "goes", LOST_NODE, graft.removed)
    pictures = [
        marked_tree(title, context.formula(tree), [marks], f"{counted(len(tree), 'node')}.")
        for title, tree, marks in (
            ("Before", graft.before, lost),
            ("After", graft.after, Marks("new", NEW_NODE, graft.added)),
        )
    ]
    return still_stage("graft", Scene(_GRAFTS[graft.kind], facts, pictures))
