"""GESR's settings and its two presets."""

from dataclasses import dataclass

from gesr_lab.search.settings import (
    Settings,
    max_size_setting,
    operators_setting,
    population_setting,
    setting,
    tournament_setting,
)

_GEOMETRY, _NODES, _LIBRARY, _FITTING = "Geometric mutation", "Node choice", "Library", "Constants"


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
        "Mutation and fitting see a sample of this many rows, redrawn at each library update.",
        (16, 1024),
        limits=(2, 20_000),
        log=True,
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
        "Candidate nodes drawn; the one farthest from its sub-target is mutated.",
        (1, 10),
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


PAPER = GESRSettings()
PRESETS = {"default": PAPER, "paper": PAPER}
