"""For mpsparse.torch: from the gradient of a matrix to that of the values that it was given."""

from __future__ import annotations

from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from ._matrix import CrsMatrix
from ._state import input_positions


def _sampled(left: Tensor, right: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """Each member's left right^H at (rows, columns). Members go innermost, so gathers are runs."""
    left, right = left.permute(1, 2, 0), right.permute(1, 2, 0)
    return (left.index_select(0, rows) * right.conj().index_select(0, columns)).sum(1)


class _Entries:
    """The values of a general matrix, each of which adds to one entry."""

    def __init__(self, matrix: CrsMatrix, device: torch.device) -> None:
        self._rows, self._columns = torch.tensor(input_positions(matrix._crs), device=device)

    def gradient(self, left: Tensor, right: Tensor, members: int) -> Tensor:
        each = _sampled(left, right, self._rows, self._columns)
        return each.sum_to_size(len(each), members).T


class _Pairs:
    """The values of a symmetric or Hermitian matrix, each of which adds to a mirrored pair.

    In one triangle a value gets its pair's whole gradient. With both, the p values of an entry and
    the q of its mirror must have equal sums, and the projection onto such changes gives each of the
    p a share of q / (p + q). A pair is computed once, so that its two sides agree to the bit.
    """

    def __init__(self, matrix: CrsMatrix, device: torch.device) -> None:
        n = matrix.shape[1]
        rows, columns = input_positions(matrix._crs).astype(np.int64)
        lower = np.maximum(rows, columns) * n + np.minimum(rows, columns)
        pairs, pair_of, counts = np.unique(lower, return_inverse=True, return_counts=True)
        is_upper = rows < columns
        share = np.ones(len(rows))
        if is_upper.any() and (rows > columns).any():
            above = (np.bincount(pair_of, is_upper) / counts)[pair_of]
            share = np.where(is_upper, 1 - above, above)
        share[rows == columns] = 0.5
        arrays = *np.divmod(pairs, n), pair_of, share[:, None], is_upper[:, None]
        self._rows, self._columns, self._pair_of, self._share, self._is_upper = (
            torch.tensor(array, device=device) for array in arrays
        )
        self._conjugates = matrix.form == "hermitian" and matrix.dtype.kind == "c"

    def gradient(self, left: Tensor, right: Tensor, members: int) -> Tensor:
        mirror = _sampled(left, right, self._columns, self._rows)
        both = _sampled(left, right, self._rows, self._columns)
        both = both + (mirror.conj() if self._conjugates else mirror)
        each = both.sum_to_size(len(both), members).index_select(0, self._pair_of)
        if self._conjugates:
            each = torch.where(self._is_upper, each.conj(), each)
        return (each * self._share.to(each.real.dtype)).T


_known: WeakKeyDictionary[CrsMatrix, dict[torch.device, _Entries | _Pairs]] = WeakKeyDictionary()


def values_gradient(matrix: CrsMatrix, left: Tensor, right: Tensor, members: int) -> Tensor:
    """That of values for `members` members, where the matrix's is left right^H."""
    known = _known.setdefault(matrix, {})
    if left.device not in known:
        known[left.device] = (_Pairs if matrix._crs.is_halved else _Entries)(matrix, left.device)
    return known[left.device].gradient(left, right, members)
