"""A tree's squared error."""

import math

import numpy as np

from gesr_lab.expr.evaluate import evaluate
from gesr_lab.expr.tree import Tree
from gesr_lab.kernels.arrays import Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import weighted_distance
from gesr_lab.search.rows import Rows


@kernel()
def squared_error(values: Vector, rows: Rows) -> float:
    """Return the weighted error, or infinity if any value is not finite."""
    error = weighted_distance(values, rows.target, rows.weights)
    return error if math.isfinite(error) else np.inf


@kernel(allocates=True)
def tree_error(tree: Tree, rows: Rows) -> float:
    values = np.empty(len(rows.target))
    evaluate(tree, rows.columns, values)
    return squared_error(values, rows)
