"""The two papers' experiments, as arguments for a Study."""

from typing import Any

from gesr_lab.datasets.catalogue import problems

SIZES = ("tiny", "quick", "full")


def _named(prefix: str) -> list[str]:
    return [name for name in problems() if name.startswith(prefix)]


def _ablation(size: str) -> dict[str, Any]:
    """Table 2 of Ma and Zhong, under its own labels."""
    removed = {
        "GESR-opt": "constant_fitting",
        "GESR-slt": "guided_nodes",
        "GESR-gradient": "semantic_gradient",
        "GESR-mutation": "pair_combination",
    }
    methods = {label: {"method": "gesr", setting: False} for label, setting in removed.items()}
    sizes: dict[str, dict[str, Any]] = {
        "tiny": {"seeds": 1, "generations": 2, "population_size": 20, "rows": 60},
        "quick": {"seeds": 3, "generations": 40},
        "full": {"seeds": 10, "generations": 200},
    }
    return sizes[size] | {
        "problems": _named("friedman-"),
        "methods": {"GESR-baseline": {"method": "gesr"}, **methods},
        "preset": "paper",
        "noise": 0.05,
    }


def _noise(size: str) -> dict[str, Any]:
    """Figure 5 of Ma and Zhong, with the default preset beside the paper's."""
    strogatz = _named("strogatz-")
    sizes: dict[str, dict[str, Any]] = {
        "tiny": {"problems": strogatz[-1:], "seeds": 1, "generations": 2, "population_size": 20},
        "quick": {"problems": strogatz, "seeds": 1, "generations": 50},
        "full": {"problems": strogatz + _named("feynman-"), "seeds": 10, "generations": 200},
    }
    return sizes[size] | {
        "methods": {
            preset: {"method": "gesr", "preset": preset} for preset in ("paper", "default")
        },
        "grid": {"noise": [0.0, 0.001, 0.01, 0.1]},
        "stop_when_exact": True,
        "rows": 1000 if size == "full" else 400,
    }


def _searches(size: str) -> dict[str, Any]:
    """Table 2 of Martinez-Gil. It omits the mutation rates, which are those of his code."""
    tree: dict[str, list[Any]] = {
        "population_size": [100, 500, 1000],
        "generations": [5000, 9000, 12000],
        "crossover_rate": [0.75, 0.9],
        "subtree_rate": [0.1, 0.2],
        "hoist_rate": [0.05, 0.1],
        "point_rate": [0.1, 0.2],
        "row_share": [0.9, 0.95],
        "stopping_threshold": [0.01, 0.001],
        "parsimony": [0.01, 0.001],
    }
    grid = {"grid_columns": [50, 100, 150, 200, 250, 300], "grid_rows": [1, 2, 3, 4]}
    study: dict[str, Any] = {"problems": ["mc30", "wordsim353"], "folds": 5, "inner_folds": 5}
    if size == "quick":
        tree = {"population_size": [100, 500], "parsimony": tree["parsimony"]}
        grid = {"grid_columns": [50, 300], "grid_rows": [1, 4]}
        study |= {"inner_folds": 3, "generations": 20}
    elif size == "tiny":
        tree, grid = {"population_size": [10, 20]}, {"grid_columns": [5, 10]}
        study = {"problems": ["mc30"], "folds": 2, "inner_folds": 2, "generations": 1}
    methods = {
        "TGP": {"method": "tgp", "stop_when_exact": True, "tune": tree},
        "CGP": {"method": "cgp", "tune": grid},
        "LR": {"method": "lr"},
    }
    return study | {"methods": methods, "preset": "paper", "seeds": 1}


_STUDIES = {"ablation": _ablation, "noise": _noise, "searches": _searches}


def ready_made(name: str, size: str) -> dict[str, Any]:
    if name not in list(_STUDIES):
        raise ValueError(f"The ready-made studies are {', '.join(_STUDIES)}; not {name!r}.")
    if size not in SIZES:
        raise ValueError(f"size must be one of {', '.join(SIZES)}, not {size!r}.")
    return _STUDIES[name](size)
