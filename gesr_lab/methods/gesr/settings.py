"""GESR's settings and its two presets."""

from dataclasses import dataclass
from typing import Any

from gesr_lab.search.settings import (
    Settings,
    max_size_setting,
    operators_setting,
    population_setting,
    setting,
    tournament_setting,
)

_GEOMETRY, _NODES, _LIBRARY, _FITTING = "Geometric mutation", "Node choice", "Library", "Constants"
_MIX = "Mix of operators"


def _weight(default: float, label: str, what: str) -> Any:
    help = f"Among guided mutations, the weight of {what}."
    return setting(default, label, help, (0.0, 1.0), limits=(0.0, 1e6), group=_MIX)


@dataclass(frozen=True, kw_only=True)
class GESRSettings(Settings):
    """The defaults here are the paper's."""

    population_size: int = population_setting(500)
    tournament_size: int = tournament_setting(2)
    operators: tuple[str, ...] = operators_setting(
        ("add", "sub", "mul", "div", "sin", "cos", "exp", "log")
    )
    max_size: int = max_size_setting(99)
    max_functions: int = setting(
        49,
        "Most functions",
        "The most function nodes in a tree.",
        (1, 100),
        limits=(1, 1000),
        group="Formulas",
    )
    max_depth: int = setting(
        8,
        "Greatest depth",
        "The most edges from a tree's root to a leaf.",
        (2, 30),
        limits=(1, 1000),
        group="Formulas",
    )
    initial_depth: int = setting(
        3,
        "First depth",
        "The first trees are from 1 to this deep.",
        (1, 6),
        group="Population",
        restart=True,
    )
    interval_protection: bool = setting(
        True,
        "Interval protection",
        "Reject a tree that could be undefined anywhere within the inputs' ranges.",
        group="Formulas",
        restart=True,
    )
    sample_rows: int = setting(
        256,
        "Rows per mutation",
        "Mutation and fitting see a sample of this many rows.",
        (16, 1024),
        limits=(2, 20_000),
        log=True,
        group="Data",
    )

    sample_interval: int = setting(
        10,
        "New sample every",
        "Generations between draws of that sample.",
        (1, 50),
        limits=(1, 1e9),
        group="Data",
    )

    geometric_rate: float = setting(
        0.5,
        "Geometric rate",
        "The share of mutations that are guided by semantics. The rest are random.",
        (0.0, 1.0),
        group=_GEOMETRY,
    )
    semantic_gradient: bool = setting(
        True,
        "Semantic gradient",
        "Weigh each row by how much the node moves the output there (Eq. 3).",
        group=_GEOMETRY,
    )
    pair_combination: bool = setting(
        True,
        "Combine a pair",
        "Mix two subtrees (Eq. 6). Off, one subtree is scaled and shifted.",
        group=_GEOMETRY,
    )
    candidates: int = setting(
        200,
        "Candidates",
        "Library subtrees drawn for each mutation.",
        (10, 2000),
        limits=(1, 100_000),
        log=True,
        group=_GEOMETRY,
    )
    top_candidates: int = setting(
        1,
        "First of a pair",
        "How many of the best-ranked candidates lead a pair (t).",
        (1, 10),
        limits=(1, 1000),
        group=_GEOMETRY,
    )
    partners: int = setting(
        99,
        "Partners",
        "How many of the next candidates each is paired with (m).",
        (1, 200),
        limits=(1, 10_000),
        group=_GEOMETRY,
    )
    slack: float = setting(
        0.01,
        "Slack",
        "How much worse a replacement may be under Eq. 8 and 9. Below 0 it must be better.",
        (-0.2, 0.2),
        limits=(-1.0, 100.0),
        group=_GEOMETRY,
    )
    size_discount: float = setting(
        0.9999,
        "Size discount",
        "What each function node multiplies a replacement's reward by (η in Eq. 10).",
        (0.99, 1.0),
        limits=(0.01, 1.0),
        group=_GEOMETRY,
    )

    guided_nodes: bool = setting(
        True,
        "Guided choice",
        "Prefer nodes that are far from their sub-target (Eq. 11). Off, all are equally likely.",
        group=_NODES,
    )
    node_draws: int = setting(
        3,
        "Nodes drawn",
        "Candidate nodes drawn evenly. One of them is then chosen by Eq. 11.",
        (1, 20),
        limits=(1, 100),
        group=_NODES,
    )
    temperature: float = setting(
        1.0,
        "Temperature",
        "Of the softmax in Eq. 11. Lower is greedier.",
        (0.02, 10.0),
        limits=(1e-3, 1e6),
        log=True,
        group=_NODES,
    )

    library_size: int = setting(
        5000,
        "Library size",
        "The most subtrees in the library.",
        (100, 10_000),
        limits=(2, 100_000),
        log=True,
        group=_LIBRARY,
        restart=True,
    )
    library_interval: int = setting(
        10,
        "Update every",
        "Generations between library updates.",
        (1, 50),
        limits=(1, 1e9),
        group=_LIBRARY,
    )
    library_donors: int = setting(
        10,
        "Donors",
        "How many of the best individuals give subtrees.",
        (1, 50),
        limits=(1, 10_000),
        group=_LIBRARY,
    )
    library_donations: int = setting(
        20,
        "Subtrees added",
        "Subtrees that each update adds.",
        (0, 200),
        limits=(0, 10_000),
        group=_LIBRARY,
    )

    constant_fitting: bool = setting(
        True,
        "Fit constants",
        "Fit constants by Levenberg-Marquardt (Eq. 13), and prune weights that reach zero.",
        group=_FITTING,
    )
    fit_interval: int = setting(
        20,
        "Fit every",
        "Generations between fits of the whole population.",
        (2, 50),
        limits=(1, 1e9),
        group=_FITTING,
    )
    fit_iterations: int = setting(
        100,
        "Iterations",
        "The most Levenberg-Marquardt steps in one fit.",
        (1, 100),
        limits=(1, 10_000),
        group=_FITTING,
    )
    penalty: str = setting(
        "l2",
        "Penalty",
        "On the constants (Eq. 12). L1 drives more weights to zero.",
        choices=("l2", "l1"),
        group=_FITTING,
    )
    penalty_weight: float = setting(
        0.01, "Penalty weight", "λ in Eq. 12.", (0.0, 1.0), limits=(0.0, 1e6), group=_FITTING
    )

    branch_bias: float = setting(
        0.0,
        "Branch bias",
        "Multiply a node's chance by the size of its branch to this power.",
        (0.0, 2.0),
        limits=(0.0, 10.0),
        group=_NODES,
    )
    library_core: bool = setting(
        False,
        "Core factors",
        "Start the library with powers and functions of each input, and prefer readable trees.",
        group=_LIBRARY,
        restart=True,
    )

    pair_weight: float = _weight(
        1.0, "Pair", "the paper's operator, which replaces a node by a mix of two subtrees"
    )
    term_weight: float = _weight(
        0.0, "New term", "adding the term that helps most once all constants are refitted"
    )
    shape_weight: float = _weight(
        0.0, "New shape", "adding a wave, peak, step or bend, whose scale is found by a scan"
    )
    sum_weight: float = _weight(0.0, "Regrown sum", "fitting a sum of terms to a node's sub-target")
    ratio_weight: float = _weight(
        0.0, "Regrown ratio", "fitting a ratio of sums to a node's sub-target"
    )
    power_law_weight: float = _weight(
        0.0, "Power law", "fitting a product of powers to a node's sub-target, in log space"
    )
    regroup_share: float = setting(
        0.0,
        "Regrouping",
        "The share of unguided mutations that factorise, expand or cut a branch.",
        (0.0, 1.0),
        group=_MIX,
    )

    plain_share: float = setting(
        0.0,
        "Powers only",
        "The share of guided mutations that build on whole powers of the inputs alone.",
        (0.0, 1.0),
        group=_MIX,
    )

    polish: bool = setting(
        False,
        "Polish every child",
        "Merge like terms and fit constants after each mutation, in place of periodic fits.",
        group=_FITTING,
    )
    fit_exponents: bool = setting(
        False, "Fit exponents", "Let polishing move whole exponents too.", group=_FITTING
    )
    prune_terms: bool = setting(
        False,
        "Prune terms",
        "Let polishing drop the terms that do not pay for their size.",
        group=_FITTING,
    )
    simple_numbers: bool = setting(
        False,
        "Simple numbers",
        "Let polishing move constants to integers, simple fractions and multiples of π.",
        group=_FITTING,
    )

    selection: str = setting(
        "error",
        "Select by",
        "Tournaments on error among the children, or on error and complexity along the front.",
        choices=("error", "pareto"),
        group="Population",
    )
    answer: str = setting(
        "error",
        "Answer by",
        "The best formula has the least error, or the shortest description of it and its errors.",
        choices=("error", "description_length"),
        group="Formulas",
        restart=True,
    )
    relative_rows: bool = setting(
        False,
        "Relative errors",
        "In most epochs, weigh rows so that a few huge targets do not hide the rest.",
        group="Data",
        restart=True,
    )
    restarts: bool = setting(
        False, "Restart", "Start a new epoch when the search stalls.", group="Population"
    )
    patience: int = setting(
        6,
        "Patience",
        "Generations without progress before a restart.",
        (2, 50),
        limits=(1, 1e9),
        group="Population",
    )


PAPER = GESRSettings()
DEFAULT = GESRSettings(
    rescale_beyond=60,
    population_size=100,
    tournament_size=4,
    operators=(*PAPER.operators, "sqrt", "square", "power", "tanh"),
    max_size=64,
    max_functions=64,
    max_depth=30,
    initial_depth=2,
    interval_protection=False,
    sample_rows=64,
    geometric_rate=0.85,
    node_draws=10,
    branch_bias=1.0,
    library_size=2000,
    sample_interval=2,
    library_core=True,
    fit_iterations=12,
    pair_weight=0.05,
    term_weight=1.0,
    shape_weight=0.5,
    sum_weight=0.25,
    ratio_weight=0.1,
    power_law_weight=0.5,
    regroup_share=0.75,
    plain_share=0.4,
    polish=True,
    fit_exponents=True,
    prune_terms=True,
    simple_numbers=True,
    selection="pareto",
    answer="description_length",
    relative_rows=True,
    restarts=True,
)
PRESETS = {"default": DEFAULT, "paper": PAPER}
