"""What threads must share with care: linear algebra, and libraries that load on first use."""

import threading
from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module
from typing import Any

import scipy.linalg  # noqa: F401 (SciPy brings a BLAS of its own, which must be loaded to be found)
from threadpoolctl import ThreadpoolController

_pools = cache(ThreadpoolController)  # finding them reads the list of every loaded library
_loading = threading.RLock()


def one_thread() -> AbstractContextManager[object]:
    """Within this context, every BLAS and OpenMP library that was loaded at the first call uses a single thread.

    So nothing is oversubscribed, and rounding is the same on any number of cores.
    """
    return _pools().limit(limits=1)


def loaded(module: str) -> Any:
    """A module that is slow to import. Threads take turns, since two that import it at once can see it half made."""
    with _loading:
        return import_module(module)
