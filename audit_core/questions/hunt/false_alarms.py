"""How a hunt divides its one budget of false alarms, before any run is played.

Every test is valid at any stopping time, and the shares add up to at most 1. So no rule for sharing out runs, and no
moment of stopping, can raise the chance of a false alarm above the budget.
"""

from collections.abc import Collection

from audit_core.game.observe.aspects import Channel

DEEP = "paper"  # the kind of pair that is the worst case for noisy counts, where faint leaks are sought
_DEEP_SHARE = 0.3

# Each channel has a test of its own on every pair, with this part of the pair's share.
CHANNEL_SHARES = {
    Channel.ROWS: 0.35,
    Channel.MODEL: 0.15,
    Channel.MEASUREMENTS: 0.3,
    Channel.FILES: 0.1,
    Channel.FLOAT_BITS: 0.1,
}

CONFIDENCE = 0.9  # with which the lower bounds of all findings hold together


def share_of_false_alarms(pair_kind: str, pair_kinds: Collection[str], pairs_of_kind: int) -> float:
    """One pair's share, in a hunt over `pair_kinds`. Each kind's share is divided equally among its pairs."""
    if len(pair_kinds) == 1:
        of_kind = 1.0
    elif DEEP not in pair_kinds:
        of_kind = 1 / len(pair_kinds)
    elif pair_kind == DEEP:
        of_kind = _DEEP_SHARE
    else:
        of_kind = (1 - _DEEP_SHARE) / (len(pair_kinds) - 1)
    return of_kind / pairs_of_kind


def level_of_bounds(pair_share: float, channel: Channel) -> float:
    """The chance that one test's lower bounds may be wrong: the same share of 1 − CONFIDENCE as of the false alarms."""
    return (1 - CONFIDENCE) * pair_share * CHANNEL_SHARES[channel]
