"""The gene that linear and Cartesian GP share: an operator and the addresses of its operands."""

from typing import Annotated

import numba
import numpy as np

from gesr_lab.expr.operators import CONSTANT
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.random import Stream, below
from gesr_lab.search.programs import Program

# `value` is a constant or an exponent. Only an instruction has a `target`, its register.
GENE = np.dtype(
    [
        ("op", "<i2"),
        ("changed", "<i2"),
        ("target", "<i4"),
        ("a", "<i4"),
        ("b", "<i4"),
        ("value", "<f8"),
    ]
)
Genes = Annotated[np.ndarray, numba.from_dtype(GENE)[::1]]
GeneTable = Annotated[np.ndarray, numba.from_dtype(GENE)[:, ::1]]

# The paper's constants for linear GP.
_CONSTANTS = (1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, -1.0, -2.0)
_EXPONENTS = (-2.0, -1.0, -0.5, 0.5, 2.0, 3.0)


@kernel()
def random_value(is_exponent: bool, stream: Stream) -> float:
    if is_exponent:
        return _EXPONENTS[below(stream, len(_EXPONENTS))]
    return _CONSTANTS[below(stream, len(_CONSTANTS))]


@kernel()
def paste_genes(source: Genes, out: Genes, at: int, changed: bool) -> int:
    """Copy genes into `out` with a new `changed` flag, and return the next free place."""
    for i in range(len(source)):
        out[at + i] = source[i]
        out[at + i].changed = changed
    return at + len(source)


@kernel()
def store_constants(program: Program, genes: Genes) -> None:
    """Write a fitted program's constants back into the genes that they came from."""
    for i in range(len(program)):
        if program[i].op == CONSTANT and genes[program[i].gene].value != program[i].value:
            genes[program[i].gene].value = program[i].value
            genes[program[i].gene].changed = True
