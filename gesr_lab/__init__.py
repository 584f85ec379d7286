"""Watch, steer and use symbolic regression in Jupyter."""

from importlib import import_module
from typing import Any

# Imported on first use, so that a script pays for neither widgets nor scikit-learn.
_HOMES = {
    "Arena": "gesr_lab.widgets.arena",
    "CartesianGPRegressor": "gesr_lab.estimators",
    "Dataset": "gesr_lab.datasets.dataset",
    "Formula": "gesr_lab.expr.formula",
    "GESRRegressor": "gesr_lab.estimators",
    "Lab": "gesr_lab.widgets.lab",
    "LinearGPRegressor": "gesr_lab.estimators",
    "MutationView": "gesr_lab.widgets.mutation_view",
    "Run": "gesr_lab.runs.run",
    "Study": "gesr_lab.studies.study",
    "StudyPanel": "gesr_lab.widgets.study_panel",
    "TreeGPRegressor": "gesr_lab.estimators",
    "as_code": "gesr_lab.runs.script",
    "list_problems": "gesr_lab.datasets.catalogue",
    "load_problem": "gesr_lab.datasets.catalogue",
    "plot": "gesr_lab.figures.plot",
    "plot_mutation": "gesr_lab.figures.mutation.plot",
    "read_table": "gesr_lab.datasets.reader",
    "save_replay": "gesr_lab.widgets.replay",
    "similarity": "gesr_lab.similarity",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gesr_lab' has no attribute {name!r}")
    home = import_module(_HOMES[name])
    return home if name == "similarity" else getattr(home, name)


def __dir__() -> list[str]:
    return __all__
