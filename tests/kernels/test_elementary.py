import numpy as np
import pytest

from gesr_lab.kernels import elementary

SPECIAL = [0.0, -0.0, 5e-324, 1e-310, 1e-300, 708.5, 709.9, -720.0, -800.0, 1e7, -1e22, 1e308]


@pytest.mark.parametrize("name", ["sin", "cos", "exp", "log", "tanh"])
def test_matches_numpy_on_ordinary_huge_and_special_values(name):
    rng = np.random.default_rng(0)
    wide = rng.choice([-1, 1], 5000) * 10.0 ** rng.uniform(-300, 300, 5000)
    near_zeros = np.arange(-50, 50) * np.pi / 2
    x = np.concatenate([rng.uniform(-30, 30, 5000), rng.uniform(-1e6, 1e6, 5000), wide, near_zeros])
    x = np.concatenate([x, SPECIAL, [np.inf, -np.inf, np.nan]])
    out = np.empty_like(x)
    getattr(elementary, f"vector_{name}")(x, out)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(out, getattr(np, name)(x), rtol=1e-15, atol=1e-320)


@pytest.mark.parametrize("exponent", [0.3, -1.7, 250.5])
def test_power_matches_numpy(exponent):
    x = np.array([*np.linspace(0.01, 9, 200), -1.0, 0.0, np.inf, np.nan])
    out = np.empty_like(x)
    elementary.vector_power(x, exponent, out)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(out, x**exponent, rtol=1e-12, atol=1e-320)
