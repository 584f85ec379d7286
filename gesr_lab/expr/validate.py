"""Checks arrays that came from a file. Kernels trust every index that they are given."""

from collections.abc import Mapping

import numpy as np

from gesr_lab.expr.operators import ABS, CONSTANT, SAFE_DIV, VARIABLE
from gesr_lab.expr.tree import NODE, Forest


def require(holds: bool | np.bool_, problem: str) -> None:
    if not holds:
        raise ValueError(f"The saved population is damaged: {problem}.")


def within(values: np.ndarray, low: float | np.ndarray, high: float | np.ndarray) -> bool:
    """Whether every value is from `low` to `high`, both included. NaN is not."""
    return bool(np.all((values >= low) & (values <= high)))


def checked_array(
    arrays: Mapping[str, np.ndarray], name: str, dtype: np.dtype | type, *shape: int | None
) -> np.ndarray:
    """Return an array that has this type and shape, where None is any length."""
    require(isinstance(arrays.get(name), np.ndarray), f"{name} is missing")
    array = arrays[name]
    require(array.dtype == dtype and array.flags.c_contiguous, f"{name} has the wrong type")
    require(
        array.ndim == len(shape)
        and all(wanted in (None, got) for wanted, got in zip(shape, array.shape, strict=True)),
        f"{name} has the wrong shape",
    )
    return array


def check_starts(starts: np.ndarray, total: int, longest: int) -> None:
    """Check that `starts` cuts `total` items into pieces of 1 to `longest`."""
    require(
        len(starts) >= 2 and starts[0] == 0 and starts[-1] == total and within(starts, 0, total),
        "the genomes do not fill their array",
    )
    require(within(np.diff(starts), 1, longest), "a genome is empty or too large")


def checked_forest(
    arrays: Mapping[str, np.ndarray],
    variables: int,
    *,
    prefix: str = "",
    count: int | None = None,
    max_size: int | None = None,
) -> Forest:
    """Return the `count` trees in `nodes` and `starts`, if each is a well-formed postfix tree."""
    nodes = checked_array(arrays, f"{prefix}nodes", NODE, None)
    length = None if count is None else count + 1
    starts = checked_array(arrays, f"{prefix}starts", np.int64, length)
    check_starts(starts, len(nodes), max_size or len(nodes))
    ops, sizes = nodes["op"], nodes["size"].astype(np.int64)
    require(within(ops, CONSTANT, ABS), "a tree has an unknown operator")
    columns = nodes["value"][ops == VARIABLE]
    require(within(columns, 0, variables - 1), "a tree reads a column that does not exist")
    places = np.arange(len(nodes))
    room = places - np.repeat(starts[:-1], np.diff(starts)) + 1
    problem = "a subtree's size is wrong"
    require(within(sizes, 1, room), problem)
    expected = np.ones(len(nodes), np.int64)
    for has_operand in (ops > VARIABLE, (ops > VARIABLE) & (ops <= SAFE_DIV)):
        require(np.all((expected < room)[has_operand]), problem)
        expected[has_operand] += sizes[(places - expected)[has_operand]]
    require(np.array_equal(sizes, expected), problem)
    require(np.array_equal(sizes[starts[1:] - 1], np.diff(starts)), problem)
    return Forest(nodes, starts)
