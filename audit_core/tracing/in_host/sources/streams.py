"""Telling generators' streams apart, so that a fixed seed shows, and so does one stream that is used twice."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import Any

from ..draws import Stream
from ..fit import Fit


def restart(generator: Any, *, is_fresh: bool) -> None:
    """The generator was seeded or given a state."""
    generator._traced_stream, generator._is_fresh = None, is_fresh


def fork(generator: Any) -> None:
    """Its state was read, so a copy may go on from here."""
    generator._traced_stream = None


def stream_of(generator: Any, fit: Fit, state: Callable[[], object]) -> Stream:
    """The stream from which it is about to draw."""
    if stream := getattr(generator, "_traced_stream", None):
        return stream
    digest = hashlib.sha256(repr(state()).encode()).hexdigest()[:24]
    stream = generator._traced_stream = Stream(digest, getattr(generator, "_is_fresh", False), fit)
    return stream
