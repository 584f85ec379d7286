"""Linear GP's settings and its two presets."""

from dataclasses import dataclass

from gesr_lab.search.program_method import AS_PUBLISHED, ProgramSettings, rate_setting
from gesr_lab.search.settings import population_setting, setting, tournament_setting


@dataclass(frozen=True, kw_only=True)
class LinearGPSettings(ProgramSettings):
    """What the three rates leave of 1 is copied. If they add up to more, they are scaled down."""

    population_size: int = population_setting(500)
    tournament_size: int = tournament_setting(5)
    registers: int = setting(
        4,
        "Registers",
        "Scratch registers. Each starts as one of the inputs, and r0 is the output.",
        (1, 12),
        limits=(1, 256),
        group="Formulas",
        restart=True,
    )
    max_instructions: int = setting(
        30,
        "Most instructions",
        "The longest list of instructions, introns included.",
        (5, 100),
        limits=(1, 1000),
        group="Formulas",
        restart=True,
    )
    branch_rate: float = rate_setting(
        0.03, "Branches", "The share of new instructions that are an if-less-than."
    )
    crossover_rate: float = rate_setting(
        0.3, "Crossover", "The share of children that take a segment from a second parent."
    )
    macro_rate: float = rate_setting(
        0.35, "Macro mutation", "The share of children that gain or lose an instruction."
    )
    micro_rate: float = rate_setting(
        0.35, "Micro mutation", "The share of children in which a part of an instruction changes."
    )


PRESETS = {
    "default": LinearGPSettings(),
    "paper": LinearGPSettings(**AS_PUBLISHED, branch_rate=1 / 7, max_size=150),
}
