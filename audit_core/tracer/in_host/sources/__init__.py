"""Sources of randomness, one to a module. Each wraps a library's samplers, and reports their draws to `draws`.

To add one, write a module with a function that is given the library's module once that is imported, and list it here.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import diffprivlib, numpy, opendp, scipy, stdlib, system, torch

PREPARATIONS: dict[str, Callable[[Any], None]] = {
    "os": system.watch_system,
    "subprocess": system.watch_programs,
    "multiprocessing.process": system.watch_processes,
    "random": stdlib.prepare,
    "numpy.random": numpy.prepare,
    "scipy.stats._distn_infrastructure": scipy.prepare,
    "opendp.mod": opendp.prepare_calls,
    "opendp.measurements": opendp.prepare_measurements,
    "opendp.combinators": opendp.prepare_combinators,
    "opendp.core": opendp.prepare_functions,
    "opendp._internal": opendp.prepare_functions,
    "diffprivlib.mechanisms": diffprivlib.prepare,
    "torch": torch.prepare,
}
