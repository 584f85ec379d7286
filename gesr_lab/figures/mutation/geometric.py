"""The paper's own stages before and after the geometry: the library's ranking and the filters."""

import numpy as np

from gesr_lab.datasets.wording import counted
from gesr_lab.figures import style
from gesr_lab.figures.mutation.pictures import (
    NEW,
    NOW,
    WANTED,
    Bar,
    Series,
    bar_chart,
    dot,
    log_axis,
    logs_of,
    row_values,
    steady_range,
    stroke,
    table,
)
from gesr_lab.figures.mutation.scenes import (
    Context,
    Picture,
    Scene,
    Size,
    Stage,
    apart,
    counter,
    number,
    percent,
    still_stage,
)
from gesr_lab.figures.style import Figure, numbers, trace
from gesr_lab.methods.replay.steps import Filters, Ranking

_TESTS = {
    "loss": ("Weighted error (Eq. 8)", "at most"),
    "variance": ("Variance of the miss (Eq. 9)", "at most"),
    "reward": ("Reward, after the size discount (Eq. 10)", "above"),
}


def library_stage(context: Context, ranking: Ranking) -> Stage:
    drawn = ("Drawn", f"{ranking.drawn:,} of {ranking.library_size:,} subtrees")
    if not ranking.best:
        sentence = (
            "No subtree of the library could be ranked: none fits under the depth limit here, or "
            "no row has a sub-target. Only a constant is left to try."
        )
        return still_stage("library", Scene(sentence, [drawn], []))
    sentence = (
        "Subtrees are drawn from the library. Each is multiplied by the scale α that brings it "
        "closest to the sub-target (Eq. 5), and ranked by how little variance it leaves."
    )

    def scene(at: float) -> Scene:
        shown = ranking.best[int(at) - 1]
        bars = [
            Bar(f"{rank}.  {context.text(each.tree)}", each.share, percent(each.share), rank == at)
            for rank, each in enumerate(ranking.best, 1)
        ]
        facts = [
            ("Candidate", context.text(shown.tree)),
            ("Scale α", number(shown.scale, 4)),
            ("Variance explained", percent(shown.share)),
            drawn,
        ]
        pictures = [
            bar_chart("The best candidates", bars, "the variance that each explains", ""),
            row_values(
                f"Candidate {int(at)}, scaled",
                context,
                Series("sub-target", WANTED, ranking.target),
                [Series("α × candidate", NEW, shown.scale * shown.values)],
                "A constant offset does not count against it.",
                limits=steady_range(ranking.target, ranking.best[0].scale * ranking.best[0].values),
            ),
        ]
        return Scene(sentence, facts, pictures, f"rank {int(at)}")

    return Stage("library", scene, counter("Candidate", 1, len(ranking.best), 0))


def _filters_picture(filters: Filters) -> Picture:
    def draw(_: Size) -> Figure:
        x, y = (logs_of(each, 1e-12).clip(max=6) for each in (filters.losses, filters.variances))
        edge = float(logs_of(filters.allowed, 1e-12))
        x_axis = log_axis("weighted error ÷ the branch's own", np.append(x, [edge, 0]))
        y_axis = log_axis("variance ÷ the branch's own", np.append(y, [edge, 0]))
        left, bottom = x_axis["range"][0], y_axis["range"][0]
        line = stroke(NEW, 1, "dash")
        traces = [trace([left, edge, edge], [edge, edge, bottom], "lines", line=line)]
        for name, colour, some in (
            ("fails", style.GREY, ~filters.passed),
            ("passes both", NEW, filters.passed),
        ):
            points = numbers(x[some]), numbers(y[some])
            traces.append(trace(*points, "markers", name, marker=dot(colour, 6), opacity=0.7))
        traces.append(trace([0], [0], "markers", "the branch now", marker=dot(NOW, 10, "diamond")))
        name, ring = "winner" if filters.won else "closest", dot(style.INK, 15, "circle-open")
        points = numbers([x[filters.shown]]), numbers([y[filters.shown]])
        traces.append(trace(*points, "markers", name, marker=ring))
        corner = {"type": "rect", "x0": left, "x1": edge, "y0": bottom, "y1": edge}
        shade = corner | {"fillcolor": NEW, "opacity": 0.1, "line": {"width": 0}, "layer": "below"}
        meta = {"note": "Each dot is a replacement. Only those in the shaded corner pass."}
        return style.figure(traces, meta=meta, xaxis=x_axis, yaxis=y_axis, shapes=[shade])

    return Picture("Every replacement that was tried", draw)


def filters_stage(context: Context, filters: Filters) -> Stage:
    if filters.graft is None:
        sentence = "Rejected: no replacement was both small enough and defined on these rows."
        return still_stage("filters", Scene(sentence, [], []))
    tried, passed = len(filters.passed), int(filters.passed.sum())
    if filters.won:
        verdict = "Accepted: the winner passes both, and its reward beats the old branch's."
    elif passed:
        verdict = "Rejected: some pass both, but none has a higher reward than the old branch."
    else:
        verdict = "Rejected: none passes both, so the branch stays."
    sentence = (
        "A replacement must pass two filters, on its error and on the variance of its miss. Those "
        f"that do compete on a reward that shrinks with every function node. {verdict}"
    )
    rows = []
    for check in filters.checks:
        assert check.value is not None and check.limit is not None
        (name, rule), (value, limit) = _TESTS[check.name], apart(check.value, check.limit)
        needs = "anything" if check.limit == np.inf else f"{rule} {limit}"
        cells = name, value, needs, "✓ passes" if check.passed else "✗ fails"
        rows.append(("passed" if check.passed else "failed", cells))
    role, discount = "winner" if filters.won else "closest", filters.discount**filters.functions
    facts = [
        (role.capitalize(), context.text(filters.graft, None, 80)),
        ("Pass both filters", f"{passed:,} of {tried:,}"),
        ("Size discount", f"{discount:.6g}, for {counted(filters.functions, 'function')}"),
    ]
    note = f"The limits are {filters.allowed:g} times the old branch's own figures."
    checks = table(f"The tests of the {role}", ["Test", "Has", "Needs", ""], rows, note)
    return still_stage("filters", Scene(sentence, facts, [_filters_picture(filters), checks]))
