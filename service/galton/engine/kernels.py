"""Numba kernels: serial, free of the GIL, and compiled for their annotated types when first imported.

A call with other types fails instead of compiling during a request. Kernels check no bounds.
"""

import inspect
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args

import numba
import numpy as np
from numpy.typing import NDArray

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


def _numba_type(annotation: Any, writable: bool = False) -> Any:
    if hasattr(annotation, "_fields"):  # Numba converts nothing inside a NamedTuple: its arrays must be writable
        members = [_numba_type(one, writable=True) for one in annotation.__annotations__.values()]
        return numba.types.BaseTuple.from_types(members, annotation)
    if not (parts := get_args(annotation)):
        return numba.from_dtype(np.dtype(annotation))
    array, layout = parts
    [scalar] = get_args(get_args(array)[-1]) or get_args(array)
    return numba.types.Array(_numba_type(scalar), layout.dimensions, "C", readonly=layout.readonly and not writable)


def _helper_files(function: Callable[..., Any]) -> set[str]:
    """The other files whose helpers a function may call."""
    visible = [one.py_func for one in function.__globals__.values() if numba.extending.is_jitted(one)]
    imported = [one for one in visible if one.__module__ != function.__module__]
    return {file for one in imported for file in (inspect.getfile(one), *_helper_files(one))}


def _compiled[F: Callable[..., Any]](function: F, **options: object) -> F:
    # Numba's cache watches the kernel's own file alone, and finds a kernel by its name.
    for file in sorted(_helper_files(function)):
        function.__qualname__ += f"_{zlib.crc32(Path(file).read_bytes()):x}"
    signature = tuple(_numba_type(one.annotation) for one in inspect.signature(function).parameters.values())
    return cast(F, numba.njit([signature], nogil=True, cache=True, error_model="numpy", **options)(function))


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Arithmetic exactly as written."""
    return _compiled(function)


def vector_kernel[F: Callable[..., Any]](function: F) -> F:
    """Sums may be regrouped and multiply-adds fused, so that they vectorize. NaN keeps its meaning."""
    return _compiled(function, fastmath={"reassoc", "contract", "nsz"})


def bare_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel that allocates nothing, so that slicing arrays and passing them to helpers counts no references."""
    return _compiled(function, _nrt=False)


def helper[F: Callable[..., Any]](function: F) -> F:
    """A function for kernels to call. It is compiled as a part of them."""
    return cast(F, numba.njit(nogil=True, error_model="numpy", forceinline=True)(function))
