"""Tree GP's settings and its two presets."""

from dataclasses import dataclass

from gesr_lab.search.program_method import AS_PUBLISHED, ProgramSettings, rate_setting
from gesr_lab.search.settings import population_setting, setting, tournament_setting


@dataclass(frozen=True, kw_only=True)
class TreeGPSettings(ProgramSettings):
    """What the four rates leave of 1 is copied. If they add up to more, they are scaled down."""

    population_size: int = population_setting(500)
    tournament_size: int = tournament_setting(5)
    initial_depth: int = setting(
        4,
        "First depth",
        "The first trees are from 2 to this deep, half of them full.",
        (1, 8),
        group="Population",
        restart=True,
    )
    crossover_rate: float = rate_setting(
        0.6, "Crossover", "The share of children that take a subtree from a second parent."
    )
    subtree_rate: float = rate_setting(
        0.2, "Subtree mutation", "The share of children that get a random subtree."
    )
    hoist_rate: float = rate_setting(
        0.05, "Hoist mutation", "The share of children in which a subtree shrinks to a part of it."
    )
    point_rate: float = rate_setting(
        0.15, "Point mutation", "The share of children in which one node is replaced."
    )
    row_share: float = setting(
        1.0,
        "Share of rows",
        "Selection sees this share of the rows, redrawn each generation. Scores use them all.",
        (0.1, 1.0),
        limits=(1e-3, 1.0),
        group="Data",
    )
    stopping_threshold: float = setting(
        0.0,
        "Stopping threshold",
        "A fitness this close to perfect counts as an exact fit. 0 asks for a real one.",
        (0.0, 0.1),
        limits=(0.0, 1.0),
        group="Stopping",
    )


PRESETS = {
    "default": TreeGPSettings(),
    "paper": TreeGPSettings(
        **AS_PUBLISHED,
        generations=40,
        population_size=2000,
        tournament_size=20,
        parsimony=0.001,
        max_size=150,
        initial_depth=6,
        crossover_rate=0.9,
        subtree_rate=0.01,
        hoist_rate=0.01,
        point_rate=0.01,
    ),
}
