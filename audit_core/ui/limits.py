"""What the host of a room can set."""

from audit_core.errors import count_from_environment
from audit_core.limits import MAX_RUNS, MIN_RUNS


def most_runs() -> int:
    """The most runs that a visitor may ask for: TIGHT_AUDIT_MAX_RUNS, but never more than any game takes."""
    return min(count_from_environment("TIGHT_AUDIT_MAX_RUNS", 1_000_000, low=MIN_RUNS), MAX_RUNS)


def most_queued() -> int:
    """The most jobs on dpmm that may be playing or waiting at once: TIGHT_AUDIT_MAX_QUEUE."""
    return count_from_environment("TIGHT_AUDIT_MAX_QUEUE", 8)


def memory_bytes() -> int:
    """Half of TIGHT_AUDIT_MEMORY_MB, for each of the two stores of finished work: games, and their analyses."""
    return count_from_environment("TIGHT_AUDIT_MEMORY_MB", 1024, low=16) * 2**20 // 2
