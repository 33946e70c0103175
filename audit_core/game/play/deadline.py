"""Keeping to a time limit, even where one fit takes longer than all of it."""

import ctypes
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_LEAST_GRACE_SECONDS, _GRACE_SHARE = 10.0, 0.1


class OutOfTime(BaseException):
    """Raised inside a fit that has outlasted its Deadline. It is no Exception, so it is never taken for an outcome."""


@dataclass(frozen=True)
class Deadline:
    """Moments on the wall clock, which worker processes share."""

    last_start: float = math.inf  # no fit begins after this
    last_end: float = math.inf  # and one that is still under way then is abandoned

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        """Fits under way at the end get a tenth more, or ten seconds if that is longer."""
        end = time.time() + seconds
        return cls(end, end + max(_LEAST_GRACE_SECONDS, _GRACE_SHARE * seconds))

    @property
    def seconds_left(self) -> float:
        """Until no more fits may begin; negative after that."""
        return self.last_start - time.time()

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Raise OutOfTime in this thread at `last_end`. A signal could not: the app plays outside the main thread."""
        seconds = self.last_end - time.time()
        if seconds > threading.TIMEOUT_MAX:
            yield
            return
        thread = threading.get_ident()
        timer = threading.Timer(seconds, _raise_in, (thread, ctypes.py_object(OutOfTime)))
        timer.daemon = True
        try:
            timer.start()
            yield
        finally:
            timer.cancel()
            timer.join()
            _raise_in(thread, None)  # withdraws one that has not arrived yet


def _raise_in(thread: int, exception: object) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), exception)
