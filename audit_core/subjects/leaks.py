"""The kinds of leak that a hunt tells apart. Their values stand in saved results, so they never change."""

from enum import StrEnum


class LeakKind(StrEnum):
    """What sort of thing gives the target away. Where in some source code it comes from is its Cause."""

    EXCEPTION = "exception"
    ROW_COUNT = "row count"
    REPEATED_OUTPUT = "repeated output"
    MISSING_VALUES = "missing values"
    TYPES = "types"
    CONSTANT_COLUMN = "constant column"
    VALUES = "values"
    ROW_ORDER = "row order"
    GRAPH = "graph"
    MODEL_SHAPE = "model shape"
    MODEL_VALUES = "model values"
    MEASUREMENT_SHAPE = "measurement shape"
    MEASUREMENTS = "measurements"
    TOO_LITTLE_NOISE = "noise"
    SAVED_VALUES = "files"  # the target's own values stand in a file
    FILE_CONTENTS = "file contents"  # a file differs in some other way
    FLOAT_BITS = "float bits"


# Those that a domain taken from the data gives in the synthetic rows.
DOMAIN_KINDS = (LeakKind.VALUES, LeakKind.CONSTANT_COLUMN, LeakKind.MISSING_VALUES)
