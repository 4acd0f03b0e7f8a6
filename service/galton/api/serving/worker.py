"""For `dask worker --preload`: loads the kernels before the first task, instead of during it."""

from galton.api import montecarlo  # noqa: F401
from galton.api.serving.allocator import keep_freed_blocks
from galton.api.serving.machine import tune_process

tune_process()
keep_freed_blocks(large_ones_too=False)
