"""Ensembles of similarity signals for pairs of text, judged on pairs they have not seen."""

from gesr_lab.similarity.comparison import compare
from gesr_lab.similarity.ensemble import Ensemble
from gesr_lab.similarity.pairs import RatedPairs, load_pairs
from gesr_lab.similarity.paper import load_paper_data, published_protocol

__all__ = [
    "Ensemble",
    "RatedPairs",
    "compare",
    "load_pairs",
    "load_paper_data",
    "published_protocol",
]
