"""One thread for linear algebra: no oversubscription, and the same rounding on any number of cores."""

from contextlib import AbstractContextManager
from functools import cache

import scipy.linalg  # noqa: F401 (SciPy brings a BLAS of its own, which must be loaded to be found)
from threadpoolctl import ThreadpoolController

_pools = cache(ThreadpoolController)  # finding them reads the list of every loaded library


def one_thread() -> AbstractContextManager[object]:
    """Within this context, every BLAS and OpenMP library that was loaded at the first call uses a single thread."""
    return _pools().limit(limits=1)
