"""The explorer. Nothing else in the package imports Streamlit."""

# Loaded now, under this package's import lock: visitors' threads that import them at once can trip each other.
from contextlib import suppress

import sklearn.ensemble
import sklearn.linear_model  # noqa: F401
from starlette.formparsers import MultiPartParser
from threadpoolctl import threadpool_limits

with suppress(ValueError, OSError):  # as on a Mac without libomp; an attack that needs it says so
    import xgboost  # noqa: F401

threadpool_limits(1)  # the cores are shared among visitors, not given to one matrix product
MultiPartParser.spool_max_size = 2**30  # or the server would hold any upload over 1 MB in a temporary file
