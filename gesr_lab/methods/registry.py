"""The methods that a run can name."""

from typing import Any

from gesr_lab.methods.cartesian_gp.evolver import CartesianGP
from gesr_lab.methods.gesr.evolver import GESR
from gesr_lab.methods.linear_gp.evolver import LinearGP
from gesr_lab.methods.ols import OLS
from gesr_lab.methods.tree_gp.evolver import TreeGP
from gesr_lab.search.method import Method
from gesr_lab.search.settings import Settings

METHODS: dict[str, type[Method[Any]]] = {
    "gesr": GESR,
    "tgp": TreeGP,
    "lgp": LinearGP,
    "cgp": CartesianGP,
    "lr": OLS,
}


def method_named(name: str) -> type[Method[Any]]:
    if not isinstance(name, str) or name not in METHODS:
        raise ValueError(f"method must be one of {', '.join(map(repr, METHODS))}, not {name!r}.")
    return METHODS[name]


def settings_for(method: str, preset: str | None, given: dict[str, Any]) -> Settings:
    """Apply a caller's settings to a preset."""
    presets = method_named(method).presets
    if preset is not None and preset not in list(presets):
        raise ValueError(f"preset must be {' or '.join(map(repr, presets))}, not {preset!r}.")
    implied: dict[str, Any] = {}
    if given.get("generations") is not None:
        implied["stop_when_exact"] = False
    elif given.get("max_time") is not None:
        implied["generations"] = None
    return presets[preset or "default"].changed(**(implied | given))
