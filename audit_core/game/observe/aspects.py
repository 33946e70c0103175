"""The parts of a release, and the aspects of each that a feature can be about."""

from enum import StrEnum


class Channel(StrEnum):
    """A part of a release, which may be published or kept back on its own. The most visible is first."""

    ROWS = "rows"
    MODEL = "model"
    MEASUREMENTS = "raw measurements"
    FILES = "files"
    FLOAT_BITS = "float bits"


class Aspect(StrEnum):
    """In order of preference, where several show the same leak. The values stand in saved results."""

    EXCEPTION = "exception"
    ROW_COUNT = "row count"
    REPEATED_OUTPUT = "repeated output"
    MISSING_VALUES = "missing values"
    TYPES = "types"
    CONSTANT_COLUMN = "constant column"
    VALUES = "values"
    COUNTS = "counts"  # values that differ only as noisy ones do
    ROW_ORDER = "row order"
    GRAPH = "graph"
    MODEL_SHAPE = "model shape"
    MODEL_VALUES = "model values"
    MEASUREMENT_SHAPE = "measurement shape"
    REPEATED_NUMBERS = "repeated numbers"
    MEASUREMENTS = "measurements"
    FILES = "files"
    FLOAT_BITS = "float bits"
    SCORE = "score"  # made from other features

    @property
    def channel(self) -> Channel:
        """Where it can be seen."""
        return _BEYOND_THE_ROWS.get(self, Channel.ROWS)


_BEYOND_THE_ROWS = {
    **dict.fromkeys((Aspect.GRAPH, Aspect.MODEL_SHAPE, Aspect.MODEL_VALUES), Channel.MODEL),
    **dict.fromkeys((Aspect.MEASUREMENT_SHAPE, Aspect.REPEATED_NUMBERS, Aspect.MEASUREMENTS), Channel.MEASUREMENTS),
    Aspect.FILES: Channel.FILES,
    Aspect.FLOAT_BITS: Channel.FLOAT_BITS,
}
