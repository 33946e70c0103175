"""The explorer. Nothing else in the package imports Streamlit."""

import scipy.linalg  # noqa: F401 (its BLAS must be loaded to be limited)
from starlette.formparsers import MultiPartParser
from threadpoolctl import threadpool_limits

threadpool_limits(1)  # the cores are shared among visitors, not given to one matrix product
MultiPartParser.spool_max_size = 2**30  # or the server would hold any upload over 1 MB in a temporary file
