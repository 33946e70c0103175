"""Random streams. A run is identified by Scenario, seed, stream, repeat, side and index."""

from enum import IntEnum

import numpy as np

from audit_core.errors import check_count


class Stream(IntEnum):
    """What random numbers are drawn for. Each purpose has its own, so that no search sees the runs of an audit.

    The values go into the seeds: changing one changes results.
    """

    AUDIT = 0
    TRAIN = 1
    HUNT = 2
    SHRINK = 3
    SEARCH = 4
    SPLIT = 5
    THRESHOLD = 6
    CALIBRATE = 7
    DEMONSTRATE = 8
    EPSILON = 9
    CONFIRM = 10


def check_seed(seed: int) -> None:
    """Raise an InputError unless the seed is a whole number that fits in 32 bits."""
    check_count("seed", seed, 0, 2**32 - 1)


def generator_for(seed: int, stream: Stream, *, scope: str = "", place: tuple[int, ...] = ()) -> np.random.Generator:
    """The same random numbers for the same arguments, and independent ones for any others.

    `scope` is a Scenario's digest, and `place` a position within the stream, such as a repeat and a chunk. Each part
    fills its own words of the key, so no two keys can coincide.
    """
    words = np.frombuffer(bytes.fromhex(scope.ljust(64, "0")), dtype="<u4").tolist()
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(stream), *words, len(place), *place)))
