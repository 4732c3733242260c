"""Choosing members of an ensemble, to read or to replace."""

from typing import Any

import numpy as np

from ._algebra import add_into, as_addend
from ._arrays import Array, as_chosen, as_position, on_host
from ._crs import Crs


def is_one_member(key: object) -> bool:
    if isinstance(key, np.ndarray):
        return key.ndim == 0 and key.dtype.kind in "iu"
    return isinstance(key, int | np.integer) and not isinstance(key, bool)


def _choose(key: Any, members: int) -> range | Array:
    """The members' numbers: a range if `key` is an integer or a slice with step 1."""
    chosen: range | Array
    if is_one_member(key):
        first = as_position("member", key, members)
        chosen = range(first, first + 1)
    elif isinstance(key, slice):
        chosen = range(members)[key]
        if chosen.step != 1:
            chosen = np.array(chosen, np.int64)
    elif isinstance(key, tuple) or on_host(key).ndim != 1:
        raise TypeError(
            "members are chosen by an integer, a slice, a mask or a list of integers; "
            "for entries, index the member: A[s][i, j]"
        )
    else:
        chosen = as_chosen("member", key, members)
    if len(chosen) == 0:
        raise ValueError("no member was chosen, and an ensemble has at least one")
    return chosen


def select_members(matrix: Crs, key: Any) -> Crs:
    chosen = _choose(key, matrix.shape[0])
    if isinstance(chosen, range):
        return matrix.range(chosen.start, len(chosen))
    return matrix.gather(chosen)


def replace_members(matrix: Crs, key: Any, source: Crs) -> None:
    chosen = _choose(key, matrix.shape[0])
    count, given = len(chosen), source.shape[0]
    if given not in (1, count):
        raise ValueError(f"{given} members were given for the {count} chosen")
    with matrix.context.lock:
        if isinstance(chosen, range):
            target = matrix.range(chosen.start, count)
            # `A[2:8] *= c` ends by assigning those members to themselves.
            if (target.origin, count) != (source.origin, given):
                add_into(target, source, 1, 0)
            return
        # A copy in the matrix's form, so that no member fails or changes once one is written.
        source = as_addend(source, matrix).convert(matrix.dtype)
        for number, member in enumerate(chosen):
            add_into(matrix.range(member, 1), source.range(number % given, 1), 1, 0)
