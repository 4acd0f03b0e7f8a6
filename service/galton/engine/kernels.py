"""Numba kernels: serial, free of the GIL, and compiled for their annotated types when first imported.

A call with other types fails instead of compiling during a request. Kernels check no bounds. Numba's
cache only notices changes in a kernel's own file, so a kernel calls helpers from that file alone.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, cast, get_args

import numba
import numpy as np
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., Any])
S = TypeVar("S", bound=np.generic)


@dataclass(frozen=True)
class _Layout:
    dimensions: int
    readonly: bool


# C-contiguous arrays that a kernel reads (In) or also writes (Out), as in `In[np.float64]`.
In = Annotated[NDArray[S], _Layout(1, readonly=True)]
In2 = Annotated[NDArray[S], _Layout(2, readonly=True)]
In3 = Annotated[NDArray[S], _Layout(3, readonly=True)]
Out = Annotated[NDArray[S], _Layout(1, readonly=False)]
Out2 = Annotated[NDArray[S], _Layout(2, readonly=False)]
Out3 = Annotated[NDArray[S], _Layout(3, readonly=False)]


def _numba_type(annotation: Any) -> Any:
    if not (parts := get_args(annotation)):
        return numba.from_dtype(np.dtype(annotation))
    array, layout = parts
    [scalar] = get_args(get_args(array)[-1]) or get_args(array)
    return numba.types.Array(_numba_type(scalar), layout.dimensions, "C", readonly=layout.readonly)


def _compiled(function: F, fastmath: set[str] | bool) -> F:
    signature = tuple(_numba_type(one.annotation) for one in inspect.signature(function).parameters.values())
    return cast(F, numba.njit([signature], nogil=True, cache=True, error_model="numpy", fastmath=fastmath)(function))


def kernel(function: F) -> F:
    """Arithmetic exactly as written."""
    return _compiled(function, fastmath=False)


def vector_kernel(function: F) -> F:
    """Sums may be regrouped and multiply-adds fused, so that they vectorize. NaN keeps its meaning."""
    return _compiled(function, fastmath={"reassoc", "contract", "nsz"})


def helper(function: F) -> F:
    """A function for kernels of the same file to call. It is compiled as a part of them."""
    return cast(F, numba.njit(nogil=True, error_model="numpy", forceinline=True)(function))
