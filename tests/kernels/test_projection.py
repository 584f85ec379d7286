"""Least squares a column at a time, against NumPy's."""

import numpy as np
import pytest

from gesr_lab.kernels.projection import (
    coefficients,
    extend,
    probes_of,
    projection_of,
    rank_columns,
)


def leftover(columns, target):
    return np.linalg.lstsq(np.transpose(columns), target)[1][0]


@pytest.mark.parametrize("count", [1, 3, 8])
def test_coefficients_and_rankings_equal_refitting_from_scratch(count):
    rng = np.random.default_rng(count)
    columns = rng.normal(size=(count, 50)) * 10.0 ** rng.integers(-3, 4, (count, 1))
    target, carrier, table = rng.normal(size=50), rng.normal(size=50), rng.normal(size=(9, 50))
    projection = projection_of(target, count + 1)
    assert all(extend(projection, column) for column in columns)
    assert not extend(projection, 3 * columns[0] - columns[-1])
    np.testing.assert_allclose(coefficients(projection), np.linalg.lstsq(columns.T, target)[0])

    shares = rank_columns(probes_of(projection, np.empty(0)), carrier, table, np.arange(9))
    left = [leftover([*columns, carrier * row], target) for row in table]
    np.testing.assert_allclose(shares, 1 - np.array(left) / leftover(columns, target), atol=1e-9)
