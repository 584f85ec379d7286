"""Looks inside a kernel, with no copy of its code and nothing to compile.

A `Call` takes its result from the compiled kernel. To see how that came about, the kernel's own
source is run once more by Python, on the same arguments, and each kernel that it calls is recorded
as a `Call` in turn.
"""

import copy
import inspect
import math
import sys
from collections.abc import Callable
from functools import cached_property
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any, TypeVar

import numpy as np

from gesr_lab.kernels.jit import Kernel
from gesr_lab.kernels.projection import Projection

T = TypeVar("T")

# Compiled code gives NaN or infinity where `math` raises.
_QUIET_MATH = SimpleNamespace(
    **vars(math) | {"log": np.log, "exp": np.exp, "sqrt": np.sqrt, "pow": np.power}
)


def rewired(owner: T, **stand_ins: Any) -> T:
    """Return a copy whose methods call these in place of the globals of the same names.

    Nothing shared is patched, so the original can go on searching in another thread.
    """
    twin = copy.copy(owner)
    for name, function in inspect.getmembers(type(owner), inspect.isfunction):
        if stand_ins.keys() & function.__code__.co_names:
            names, code = function.__globals__ | stand_ins, function.__code__
            rebound = FunctionType(code, names, name, function.__defaults__, function.__closure__)
            setattr(twin, name, MethodType(rebound, twin))
    return twin


class _Record:
    """Gives a row's fields as attributes, as numba does."""

    _row: np.void

    def __init__(self, row: np.void) -> None:
        vars(self)["_row"] = row

    def __getattr__(self, field: str) -> Any:
        return self._row[field]

    def __setattr__(self, field: str, value: Any) -> None:
        self._row[field] = value


class _Records(np.ndarray):
    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return _Record(item) if isinstance(item, np.void) else item


def _mapped(change: Callable[[Any], Any], value: Any) -> Any:
    if not isinstance(value, tuple):
        return change(value)
    return getattr(value, "_make", tuple)(_mapped(change, each) for each in value)


def _for_python(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.names:
        return value.view(_Records)
    return np.float64(value) if isinstance(value, float) else value


def _for_numba(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, _Records) else value


def _agree(a: Any, b: Any) -> bool:
    if isinstance(a, Projection):
        # Its other arrays have spare room, which holds whatever was in memory.
        return _agree(a.residual, b.residual)
    if isinstance(a, tuple):
        return all(map(_agree, a, b))
    if a is None or np.shape(a) != np.shape(b):
        return a is b
    if fields := np.asarray(a).dtype.names:
        return all(_agree(a[field], b[field]) for field in fields)
    return bool(np.allclose(a, b, rtol=1e-6, atol=1e-20, equal_nan=True))


class Watcher:
    """Arguments of a `read_only` type are never written to, so they are not copied.

    Python rounds a little differently from compiled code. `strayed` is set if that ever made the
    look inside a kernel end with another result than the kernel's.
    """

    def __init__(self, *read_only: type) -> None:
        self._read_only = read_only
        self._shared: dict[int, Any] = {}
        self.strayed = False

    def call(self, kernel: Any, *arguments: Any) -> "Call":
        for argument in arguments:
            if isinstance(argument, self._read_only):
                _mapped(lambda each: self._shared.setdefault(id(each), each), argument)
        return Call(self, kernel, arguments, {})

    def copied(self, value: Any) -> Any:
        def copied(each: Any) -> Any:
            is_own = isinstance(each, np.ndarray) and id(each) not in self._shared
            return each.copy() if is_own else each

        return _mapped(copied, value)


class Call:
    """`given` holds the arguments by name, and `left` holds them as the kernel left them.

    `scope` holds the caller's local numbers at the time.
    """

    def __init__(
        self, watcher: Watcher, kernel: Any, arguments: tuple[Any, ...], scope: dict[str, Any]
    ) -> None:
        self._watcher, self._kernel, self.name = watcher, kernel, kernel.__name__
        self.scope = SimpleNamespace(**scope)
        self.given = self._named(arguments)
        self._live_result = kernel(*arguments)
        self.result, self.left = watcher.copied(self._live_result), self._named(arguments)

    @cached_property
    def inside(self) -> list["Call"]:
        """The calls that the kernel made, in order."""
        calls: list[Call] = []
        arguments = self._watcher.copied(tuple(vars(self.given).values()))
        with np.errstate(all="ignore"):
            function = self._interpreted(self._kernel.function, calls)
            result = _mapped(_for_numba, function(*_mapped(_for_python, arguments)))
            self._watcher.strayed |= not _agree(self.result, result)
        return calls

    def again(self, **changes: Any) -> Any:
        """Return what the kernel makes of the same arguments, but for some."""
        return self._kernel(*self._watcher.copied(tuple((vars(self.given) | changes).values())))

    def all(self, *names: str) -> list["Call"]:
        return [call for call in self.inside if call.name in names]

    def first(self, *names: str) -> "Call":
        return self.all(*names)[0]

    def last(self, *names: str) -> "Call":
        return self.all(*names)[-1]

    def _named(self, arguments: tuple[Any, ...]) -> SimpleNamespace:
        names = self._kernel.function.__code__.co_varnames
        return SimpleNamespace(**dict(zip(names, self._watcher.copied(arguments), strict=False)))

    def _interpreted(self, function: Any, calls: list["Call"]) -> Callable[..., Any]:
        names = dict(function.__globals__, math=_QUIET_MATH)
        for name in function.__code__.co_names:
            callee = names.get(name)
            if isinstance(callee, Kernel):
                names[name] = self._recording(callee, calls)
            elif inlined := getattr(callee, "py_func", None):
                names[name] = self._interpreted(inlined, calls)
        return FunctionType(function.__code__, names)

    def _recording(self, kernel: Kernel, calls: list["Call"]) -> Callable[..., Any]:
        def record(*arguments: Any) -> Any:
            local = sys._getframe(1).f_locals
            scope = {name: value for name, value in local.items() if np.isscalar(value)}
            calls.append(Call(self._watcher, kernel, _mapped(_for_numba, arguments), scope))
            return _mapped(_for_python, calls[-1]._live_result)

        return record
