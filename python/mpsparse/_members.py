"""Choosing members of an ensemble."""

from typing import Any

import numpy as np

from ._crs import Crs
from ._library import lib


def is_one_member(key: object) -> bool:
    if isinstance(key, np.ndarray):
        return key.ndim == 0 and key.dtype.kind in "iu"
    return isinstance(key, int | np.integer) and not isinstance(key, bool)


def select_members(matrix: Crs, key: Any) -> Crs:
    if not isinstance(key, slice) or key.step not in (None, 1):
        raise TypeError("members are chosen by an integer or a slice with step 1")
    chosen = range(matrix.shape[0])[key]
    if not chosen:
        raise ValueError("no member was chosen, and an ensemble has at least one")
    return matrix.derive(lib.mps_crs_range, chosen.start, len(chosen))
