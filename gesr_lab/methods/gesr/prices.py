"""What a unit of complexity has to earn."""

import math

from gesr_lab.kernels.arrays import Vector
from gesr_lab.kernels.jit import kernel

# The length of its code in a description of the data.
NATS_PER_UNIT = 1.3


@kernel()
def node_price(loss: float) -> float:
    """Return the fall in log(loss) that makes a unit worth having during the search.

    It rises as the fit gets closer, where a series of small terms would pass for progress.
    """
    return 0.002 + 0.005 * min(max(-math.log(loss + 1e-300) - 2.5, 0.0), 30.0)


@kernel()
def node_prices(losses: Vector, out: Vector) -> None:
    for i in range(len(losses)):
        out[i] = node_price(losses[i])
