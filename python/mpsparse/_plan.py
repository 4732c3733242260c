"""Repeated assembly from triplets."""

from numpy.typing import ArrayLike

from . import _abi as abi
from ._arrays import as_members
from ._context import Handle
from ._graph import Pattern
from ._library import lib
from ._matrix import CrsMatrix, crs_of
from ._operands import call_with


class AssemblyPlan:
    """The places in `matrix` of the triplets (rows[k], columns[k]), found once.

    A triplet outside the pattern is a ValueError. A symmetric or Hermitian matrix ignores those
    above the diagonal, unless none lies below it.
    """

    def __init__(self, matrix: CrsMatrix, rows: ArrayLike, columns: ArrayLike) -> None:
        crs = crs_of(matrix)
        pattern = Pattern.from_triplets(rows, columns, crs.shape[1:])
        plan = Handle(crs.context, lib.mps_plan_destroy)
        crs.context.call(lib.mps_plan_create, crs, pattern.struct, plan)
        self._crs, self._plan, self._triplets = crs, plan, pattern.struct.inputs

    def __repr__(self) -> str:
        return f"<AssemblyPlan: {self._triplets} triplets into {CrsMatrix._of(self._crs)!r}>"

    def assemble(self, values: ArrayLike, *, add: bool = False) -> None:
        """Sums `values`, (S, triplets), into the entries that the triplets name.

        The sums replace those entries, or are added to them with `add`. Others keep their values.
        """
        array = as_members("values", values, "triplets")
        mode = abi.MPS_PLAN_ADD if add else abi.MPS_PLAN_REPLACE
        crs, assemble = self._crs, lib.mps_plan_assemble
        call_with(
            crs.context,
            "values",
            array,
            lambda view: crs.context.call(assemble, self._plan, mode, view, crs),
        )
