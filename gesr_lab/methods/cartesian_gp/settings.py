"""Cartesian GP's settings and its two presets."""

from dataclasses import dataclass

from gesr_lab.search.program_method import AS_PUBLISHED, ProgramSettings
from gesr_lab.search.settings import setting

_GRID, _STRATEGY = "Grid", "Population"


@dataclass(frozen=True, kw_only=True)
class CartesianGPSettings(ProgramSettings):
    grid_columns: int = setting(
        50,
        "Columns",
        "A node reads the inputs and the nodes of earlier columns.",
        (5, 300),
        limits=(1, 1000),
        group=_GRID,
        restart=True,
    )
    grid_rows: int = setting(
        1, "Rows", "Nodes in each column.", (1, 4), limits=(1, 16), group=_GRID, restart=True
    )
    levels_back: int | None = setting(
        None,
        "Levels back",
        "How many columns back a node may read. None sets no limit.",
        (1, 300),
        limits=(1, 1000),
        optional=True,
        group=_GRID,
    )
    offspring: int = setting(
        4,
        "Offspring",
        "Children in each round (λ). The best replaces the parent if it is no worse.",
        (1, 32),
        limits=(1, 1000),
        group=_STRATEGY,
        restart=True,
    )
    rounds: int = setting(
        200,
        "Rounds",
        "Rounds of the (1+λ) strategy in each generation. Set 1 to watch every mutation.",
        (1, 2000),
        limits=(1, 10_000),
        log=True,
        group=_STRATEGY,
    )
    mutation_rate: float = setting(
        0.06,
        "Mutation rate",
        "The chance that each gene changes. At least one does.",
        (0.005, 0.5),
        limits=(0.0, 1.0),
        log=True,
        group="Variation",
    )


PRESETS = {
    "default": CartesianGPSettings(patience=15),
    "paper": CartesianGPSettings(**AS_PUBLISHED, grid_columns=100, max_size=150),
}
