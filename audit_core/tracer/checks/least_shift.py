"""How much of a step's move shows, where the code uses only some mixtures of its noisy values."""

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import linprog

from audit_core.arrays import Floats


def share_that_shows(effects: Floats, move: Floats, *, norm: int, precision: float) -> float:
    """The least shift of the values that has the same effect as `move`, as a share of that, in the L1 or L2 norm.

    Each column of `effects` is what one value changes. A mixture of values that changes nothing, to within
    `precision`, can be added to the move unseen. So the mean of values that are centred costs nothing.
    """
    lengths = np.linalg.norm(effects, axis=0)
    lengths[lengths == 0] = 1
    unseen, _ = np.linalg.qr(null_space(effects / lengths, rcond=precision) / lengths[:, np.newaxis])
    if not unseen.size:
        return 1.0
    if norm == 2:
        return float(np.linalg.norm(move - unseen @ (unseen.T @ move)) / np.linalg.norm(move))
    # By duality, the least L1 norm is the greatest move·y among the y with |y| ≤ 1 that no unseen mixture changes.
    least = linprog(-move, A_eq=unseen.T, b_eq=np.zeros(unseen.shape[1]), bounds=(-1, 1))
    return float(-least.fun / abs(move).sum()) if least.success else 0.0
