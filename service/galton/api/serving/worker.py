"""For `dask worker --preload`: loads the kernels before the first task, instead of during it."""

from threadpoolctl import threadpool_limits

from galton.api import montecarlo  # noqa: F401

threadpool_limits(1)  # as in the server, or sums would differ
