"""What the host of a room can set."""

from audit_core.checks import count_from_environment
from audit_core.game.play import MAX_RUNS, MIN_RUNS


def most_runs() -> int:
    return min(count_from_environment("TIGHT_AUDIT_MAX_RUNS", 1_000_000, low=MIN_RUNS), MAX_RUNS)


def most_queued() -> int:
    return count_from_environment("TIGHT_AUDIT_MAX_QUEUE", 8)


def memory_bytes() -> int:
    """For each of the two stores of finished work: games, and their analyses."""
    return count_from_environment("TIGHT_AUDIT_MEMORY_MB", 1024, low=16) * 2**20 // 2
