"""The only place where numba's flags are set.

numba copies a callee's code into each caller and optimises it again there, so compile time grows
with the depth of the call graph. A `kernel` is instead compiled once, for the types in its
annotations, and other kernels call it through a pointer. Only `inline` helpers are copied.
"""

import contextlib
import ctypes
import functools
import inspect
import threading
import time
import typing
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import llvmlite.binding
import llvmlite.ir
import numba
from numba import types
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing.templates import make_concrete_template
from numba.extending import lower_builtin, typeof_impl

from gesr_lab.kernels.cache import awaits_caching, enable_cache
from gesr_lab.kernels.second_core import compiling_from_the_end

Function = TypeVar("Function", bound=Callable[..., Any])

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean, type(None): types.none}


_loading = threading.local()
_addresses: dict[str, ctypes.c_void_p] = {}


def loading_seconds() -> float:
    """Return how long this thread has waited for kernels, which a time limit should not count."""
    return getattr(_loading, "seconds", 0.0)


def _numba_type(annotation: Any) -> Any:
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return arguments[1]
    if origin is tuple:
        return types.BaseTuple.from_types([_numba_type(each) for each in arguments])
    fields = typing.get_type_hints(annotation, include_extras=True).values()
    return types.BaseTuple.from_types([_numba_type(each) for each in fields], annotation)


def _jit(function: Callable[..., Any], allocates: bool, exact: bool, **options: bool) -> Any:
    # Never `nnan` or `ninf`: a domain error is a NaN, and has to stay testable.
    fastmath = {"contract"} if exact else {"contract", "reassoc", "nsz"}
    return numba.njit(
        function, nogil=True, error_model="numpy", fastmath=fastmath, _nrt=allocates, **options
    )


def _reachable(function: Callable[..., Any], found: dict["Kernel", None]) -> None:
    """Add the kernels that a function calls, however indirectly, and that are not ready yet."""
    for name in function.__code__.co_names:
        callee = function.__globals__.get(name)
        if isinstance(callee, Kernel) and callee not in found and not callee.ready:
            found[callee] = None
            _reachable(callee.function, found)
        elif isinstance(callee, numba.core.registry.CPUDispatcher):
            _reachable(callee.py_func, found)


class Kernel:
    """A function compiled on first use, callable from Python and from other kernels."""

    def __init__(self, function: Callable[..., Any], allocates: bool, exact: bool) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.symbol = f"{function.__module__}.{function.__name__}"
        self._options = allocates, exact
        self.ready = False
        # Callers read the address when they run, so kernels compile in any order and can recurse.
        self._address = _addresses.setdefault(self.symbol, ctypes.c_void_p())
        llvmlite.binding.add_symbol(self.symbol, ctypes.addressof(self._address))
        lower_builtin(self, types.VarArg(types.Any))(self._emit_call)

    def _emit_call(self, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = context.get_value_type(signature.return_type)
        shape = llvmlite.ir.FunctionType(result, [argument.type for argument in arguments])
        address = builder.module.globals.get(self.symbol)
        if address is None:
            address = llvmlite.ir.GlobalVariable(builder.module, shape.as_pointer(), self.symbol)
        return builder.call(builder.load(address), arguments)

    @functools.cached_property
    def numba_type(self) -> Any:
        return types.Function(make_concrete_template(self.symbol, self, [self.signature]))

    @functools.cached_property
    def signature(self) -> Any:
        hints = typing.get_type_hints(self.function, include_extras=True)
        arguments = [
            _numba_type(hints[name]) for name in inspect.getargs(self.function.__code__)[0]
        ]
        return _numba_type(hints["return"])(*arguments)

    @functools.cached_property
    def _dispatcher(self) -> Any:
        dispatcher = _jit(self.function, *self._options, no_cfunc_wrapper=False)
        enable_cache(dispatcher)
        return dispatcher

    def compile(self) -> None:
        """This kernel alone. It cannot run until those that it calls are compiled too."""
        if not self._dispatcher.overloads:
            self._dispatcher.compile(self.signature)
        self._dispatcher.disable_compile()
        (compiled,) = self._dispatcher.overloads.values()
        entry = compiled.fndesc.llvm_cfunc_wrapper_name
        self._address.value = compiled.library.get_pointer_to_function(entry)

    def __call__(self, *arguments: Any) -> Any:
        if not self.ready:
            preload(self)
        return self._dispatcher(*arguments)


def preload(*kernels: Any) -> None:
    """Compile kernels now, or read them from the cache, and not at their first call."""
    if all(each.ready for each in kernels):
        return
    started = time.perf_counter()
    with global_compiler_lock:
        needed = {each: None for each in kernels if not each.ready}
        for each in list(needed):
            _reachable(each.function, needed)
        missing = [each.symbol for each in needed if awaits_caching(each._dispatcher)]
        with compiling_from_the_end(missing):
            for each in needed:
                each.compile()
        for each in needed:
            each.ready = True
    _loading.seconds = loading_seconds() + time.perf_counter() - started


@typeof_impl.register(Kernel)
def _typeof_kernel(value: Kernel, context: Any) -> Any:
    return value.numba_type


def kernel(*, allocates: bool = False, exact: bool = False) -> Callable[[Function], Function]:
    """Compile a fully annotated function. It runs without the GIL, and must not raise.

    Unless it `allocates`, it does no reference counting, which makes array views free. An `exact`
    kernel keeps the order of its arithmetic; the others may reorder it, so that sums vectorise.
    """

    def decorate(function: Function) -> Function:
        return cast(Function, Kernel(function, allocates, exact))

    return decorate


def inline(function: Function) -> Function:
    """Compile a small helper that allocates nothing into the kernels that call it."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, _jit(function, False, True, **options))


class _CompileListener(event.Listener):
    def __init__(self, callback: Callable[[str], None]) -> None:
        self._callback = callback
        self._thread = threading.get_ident()

    def on_start(self, started: Any) -> None:
        function = started.data["dispatcher"].py_func
        is_kernel = isinstance(function.__globals__.get(function.__name__), Kernel)
        if is_kernel and threading.get_ident() == self._thread:
            self._callback(function.__name__)

    def on_end(self, ended: Any) -> None:
        pass


@contextlib.contextmanager
def watch_compilation(callback: Callable[[str], None]) -> Iterator[None]:
    """Call back with the name of each kernel that this thread has to compile."""
    with event.install_listener("numba:compile", _CompileListener(callback)):
        yield
