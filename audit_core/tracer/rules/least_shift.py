"""Linear algebra for noise that is mixed, dropped or summed."""

import numpy as np
from scipy.linalg import null_space, orth
from scipy.optimize import linprog

from audit_core.arrays import Floats


def shortest(start: Floats, directions: Floats, *, norm: int) -> Floats:
    """The weights of the columns of `directions` that bring `start` nearest to zero, in the L1 or the L2 norm."""
    if norm == 2 or not directions.size:
        return np.linalg.lstsq(directions, -start, rcond=1e-9)[0]
    count, width = directions.shape
    slack = np.hstack([directions, np.eye(count), -np.eye(count)])
    bounds = [(None, None)] * width + [(0, None)] * 2 * count
    least = linprog(np.r_[np.zeros(width), np.ones(2 * count)], A_eq=slack, b_eq=-start, bounds=bounds)
    return least.x[:width]


def least_shift(matrix: Floats, move: Floats, *, norm: int, precision: float) -> Floats | None:
    """The shortest shift with `matrix @ shift == move`. If there is none, part of the move has no noise."""
    shift = np.linalg.lstsq(matrix, move, rcond=precision)[0]
    if np.linalg.norm(matrix @ shift - move) > 10 * precision * np.linalg.norm(move):
        return None
    free = null_space(matrix, rcond=precision)
    shift = shift + free @ shortest(shift, free, norm=norm)
    return np.where(abs(shift) > 1e-9 * abs(shift).max(initial=0), shift, 0)


def unseen_mixtures(effects: Floats, precision: float) -> Floats:
    """Orthonormal columns: the mixtures of values that change nothing. Each column of `effects` is what one changes."""
    lengths = np.linalg.norm(effects, axis=0)
    lengths[lengths == 0] = 1
    unseen = null_space(np.linalg.qr(effects / lengths, mode="r"), rcond=precision) / lengths[:, np.newaxis]
    return orth(unseen) if unseen.size else unseen


def share_that_shows(effects: Floats, move: Floats, *, norm: int, precision: float) -> float:
    """The least shift of the values that has the same effect as `move`, as a share of that.

    A mixture of values that changes nothing can be added to the move unseen. So the mean of values that are centred
    costs nothing. Values that change nothing by themselves are left out of the share, as they count for nothing anyway.
    """
    unseen, move = unseen_mixtures(effects, precision), move * effects.any(axis=0)
    if not move.any():
        return 1.0
    return float(np.linalg.norm(move + unseen @ shortest(move, unseen, norm=norm), norm) / np.linalg.norm(move, norm))
