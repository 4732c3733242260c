"""An ensemble as SciPy's LinearOperator. Importing this module imports SciPy."""

import numpy as np
from scipy.sparse.linalg import LinearOperator

from ._arrays import Array
from ._operator import Operator


class EnsembleOperator(LinearOperator):  # type: ignore[misc]
    """The block-diagonal matrix of the members, in order. It follows their values."""

    def __init__(self, ensemble: Operator) -> None:
        members, n, m = ensemble.shape
        super().__init__(ensemble.dtype, (members * n, members * m))
        self._ensemble = ensemble

    def _matmat(self, x: Array) -> Array:
        members, _, m = self._ensemble.shape
        y: Array = self._ensemble @ np.asarray(x).reshape(members, m, x.shape[1])
        return y.reshape(self.shape[0], x.shape[1])

    def _adjoint(self) -> "EnsembleOperator":
        return EnsembleOperator(self._ensemble.H)

    def _transpose(self) -> "EnsembleOperator":
        return EnsembleOperator(self._ensemble.T)
