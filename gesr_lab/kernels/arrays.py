"""The array types that kernels take. Each annotation carries its numba type."""

from typing import Annotated

import numpy as np
from numba import types

Vector = Annotated[np.ndarray, types.float64[::1]]
Matrix = Annotated[np.ndarray, types.float64[:, ::1]]
Indices = Annotated[np.ndarray, types.int64[::1]]
IndexMatrix = Annotated[np.ndarray, types.int64[:, ::1]]
