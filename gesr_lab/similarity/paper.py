"""The protocol of Martinez-Gil's "Genetic Programming Ensembles for Semantic Similarity"."""

import pandas as pd

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.operators import ABS, CONSTANT, DIV, IF_LESS, SIN, SUB, VARIABLE
from gesr_lab.expr.parser import parse_formula
from gesr_lab.similarity.learners import (
    BEST_SIGNAL,
    Methods,
    best_signal,
    checked_methods,
    finished_run,
    with_fitted_line,
)
from gesr_lab.similarity.paper_files import locate, read_paper_file
from gesr_lab.similarity.signals import EMBEDDING_SIGNALS
from gesr_lab.similarity.statistics import pearson, spearman

_FILE_STEMS = {"mc30": "mc", "geresid": "geresid"}
# Section 5.3 lists the validation columns as cos, inn, man, euc, ang. The files have cos, man,
# euc, inn, ang.
_PUBLISHED_ORDER = [0, 3, 1, 2, 4]


def _printed_formula(name: str) -> Formula:
    """The paper's Eq. 5 or 6, whose indices count the training file's signals from 0."""
    if name == "geresid":
        text = "sin((inner - 0.862 - sin(angular))*cos(manhattan - euclidean))"
        return parse_formula(text, EMBEDDING_SIGNALS)
    # inner/sin(inner) - euclidean. One pair has a signal of 0, where gplearn's division gives 1.
    inner, euclidean = (float(EMBEDDING_SIGNALS.index(each)) for each in ("inner", "euclidean"))
    steps = [Step(VARIABLE, (), inner), Step(SIN, (0,)), Step(DIV, (0, 1)), Step(ABS, (1,))]
    steps += [Step(CONSTANT, (), 0.001), Step(CONSTANT, (), 1.0), Step(IF_LESS, (4, 3, 2, 5))]
    steps += [Step(VARIABLE, (), euclidean), Step(SUB, (6, 7))]
    return Formula(steps, EMBEDDING_SIGNALS)


def load_paper_data(name: str, *, download: bool = True) -> tuple[Dataset, Dataset]:
    """The paper's training and validation tables for "mc30" or "geresid", columns aligned.

    They are read from the folder in GESR_LAB_DATA if that is set, or else downloaded once.
    """
    if name not in list(_FILE_STEMS):
        raise ValueError(f"name must be {' or '.join(map(repr, _FILE_STEMS))}, not {name!r}.")
    training, validation = (
        read_paper_file(locate(f"{_FILE_STEMS[name]}-{part}.txt", download))
        for part in ("training", "validation")
    )
    return training, validation


def published_protocol(
    name: str, methods: Methods = ("tgp",), *, random_state: int = 0, download: bool = True
) -> pd.DataFrame:
    """Fit the paper's training file and score its validation file, which holds the same pairs.

    `r_published` and `rho_published` take the validation columns in the paper's order, and
    `r_aligned` and `rho_aligned` in the order of training. Methods run with `preset="paper"`. LR,
    the paper's own TGP formula and the best single signal are always included.
    """
    checked = checked_methods(methods)
    training, validation = load_paper_data(name, download=download)
    formulas = {
        method: finished_run(training, method, random_state, {"preset": "paper"} | given).best
        for method, given in checked.items()
    }
    formulas["paper's formula"] = with_fitted_line(_printed_formula(name), training)
    formulas[BEST_SIGNAL] = best_signal(training)

    orders = {"published": validation.X[:, _PUBLISHED_ORDER], "aligned": validation.X}
    table = pd.DataFrame(index=pd.Index(list(formulas), name="method"))
    for label, correlation in (("r", pearson), ("rho", spearman)):
        for order, X in orders.items():
            table[f"{label}_{order}"] = [
                float(correlation(formula.predict(X), validation.y))
                for formula in formulas.values()
            ]
    table["formula"] = list(formulas.values())
    return table
