"""A run as one HTML file, which plays the lab's own panels with no kernel and no network."""

import base64
import gzip
import html
import json
from functools import cache
from string import Template
from typing import Any

from plotly.offline import get_plotlyjs

from gesr_lab.datasets.wording import counted
from gesr_lab.figures import style
from gesr_lab.figures.genome import genome_help
from gesr_lab.figures.plot import started
from gesr_lab.figures.reel import packed_reel
from gesr_lab.methods.registry import method_named
from gesr_lab.runs.container import Location, check_location, replacing, writable_path
from gesr_lab.runs.run import Run
from gesr_lab.search.method import Method
from gesr_lab.widgets.panel import Panel
from gesr_lab.widgets.parts import static_file

MOST_BYTES = 10_000_000
# For the page's own text, scripts and styles.
_PAGE_BYTES = 200_000

_SPACE_HELP = (
    "A formula's outputs on the training rows are the coordinates of a point, and the target is "
    "the star. In the Target view the distance from it is the true error on a log scale, and the "
    "angle shows in which way a formula is wrong. Colours say which operator made each formula."
)
_CURVE_HELP = (
    "R² is 1 for a perfect fit and 0 for guessing the mean. A gap between the blue and orange "
    "lines means overfitting. A dot is a new best. Click the curve to go to that generation."
)
_TREE_HELP = (
    "The generation's best formula. The deeper a node's orange, the likelier it is to be drawn "
    "for mutation. A square is a folded branch."
)
_FIT_HELP = (
    "Fit: the best formula so far against the data. Residuals: what it gets wrong on each row. "
    "Front: the most accurate formula found at each size."
)


def save_replay(run: Run, path: Location) -> None:
    """Write a run as one HTML file of under 10 MB, which replays it offline in a browser.

    `path` may also be a binary file. If writing fails, an earlier file is left as it was.
    """
    check_location(path, "write")
    if not hasattr(path, "write"):
        writable_path(path)  # before the slow part
    page = replay_page(run)
    with replacing(path) as file:
        file.write(page)


def replay_page(run: Run) -> bytes:
    room = (MOST_BYTES - _PAGE_BYTES - len(_library())) * 3 // 4
    reel = packed_reel(started(run), room)
    data, label = run.data, method_named(run.method).label
    facts = f"{counted(len(data), 'row')}, {counted(len(data.feature_names), 'input')}."
    about = html.escape(f"{facts} Preset {run.preset}, seed {run.random_state}.")
    if data.law is not None:
        law = html.escape(style.clipped(f"{data.target_name} = {data.law}", 500))
        about += f" <details><summary>The hidden law</summary><code>{law}</code></details>"
    setup = {"panels": _panels(run), "colours": {"ink": style.INK, "paper": style.PAPER}}
    modules = {"panel": Panel._esm, "timeline": static_file("timeline.js")}
    page = Template(static_file("replay.html")).substitute(
        title=html.escape(f"{label} on {style.clipped(data.name, 120)}"),
        about=about,
        css=Panel._css + static_file("replay.css"),
        script=static_file("replay.js"),
        setup=_base64(gzip.compress(json.dumps(setup | modules).encode(), mtime=0)),
        library=_library(),
        reel=_base64(reel),
    )
    return page.encode(errors="replace")


def _panels(run: Run) -> list[dict[str, Any]]:
    if method_named(run.method).node_choice is Method.node_choice:
        tree = "Genome", ["Genome", "Tree", "Every node"], genome_help(run.method)
    else:
        tree = "Subtree probabilities", ["Tree", "Every node", "Genome"], _TREE_HELP
    panels = [
        ("Semantic space", ["Target", "PCA"], _SPACE_HELP),
        ("R² by generation", ["Log", "Linear", "Size"], _CURVE_HELP),
        tree,
        ("Formula and data", ["Fit", "Residuals", "Front"], _FIT_HELP),
    ]
    return [dict(zip(("title", "views", "help"), panel, strict=True)) for panel in panels]


@cache
def _library() -> str:
    return _base64(gzip.compress(get_plotlyjs().encode(), 6, mtime=0))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
