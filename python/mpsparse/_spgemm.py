"""Products of sparse ensembles with each other."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

from ._algebra import in_common_type
from ._context import Handle
from ._crs import FORMS, Crs, crs_options
from ._library import lib
from ._matrix import CrsMatrix, crs_of
from ._operator import Operator

if TYPE_CHECKING:
    from scipy.sparse import sparray, spmatrix

    Factor: TypeAlias = Operator | sparray | spmatrix


def _as_matrices(factors: tuple[Factor | None, ...]) -> list[Crs | None]:
    """Two or three factors in one type. Only the first of three may be None."""
    if len(factors) not in (2, 3):
        raise TypeError(f"a product has two or three factors, not {len(factors)}")
    omits_first = len(factors) == 3 and factors[0] is None
    lead = next((each for each in factors if isinstance(each, Operator)), None)
    if lead is None:
        raise TypeError("at least one factor must be an ensemble")
    given = [lead._required_partner(each) for each in factors[omits_first:]]
    return [*[None] * omits_first, *in_common_type(*given)]


def triple_product(r: Factor | None, a: Factor, p: Factor) -> CrsMatrix:
    """R A P for each member, without ever holding all of R A. One member broadcasts.

    `r=None` stands for `P.H`. A real symmetric or a Hermitian A then keeps its form.
    """
    matrices = _as_matrices((r, a, p))
    assert matrices[1] is not None
    return CrsMatrix._of(Crs(matrices[1].context, lib.mps_crs_triple_product, *matrices))


class ProductPlan:
    """The pattern of A B or of R A P, found once. The factors are as in `triple_product`."""

    def __init__(self, *factors: Factor | None) -> None:
        matrices = _as_matrices(factors)
        assert matrices[1] is not None
        context = matrices[1].context
        self._plan = Handle(context, lib.mps_spgemm_destroy)
        create = lib.mps_spgemm_create if len(factors) == 2 else lib.mps_spgemm_create_triple
        context.call(create, *(each and each.info().graph for each in matrices), self._plan)

    def compute(self, *factors: Factor | None, out: CrsMatrix | None = None) -> CrsMatrix:
        """The product of factors with the plan's patterns: in `out`, or in a new general matrix."""
        matrices = _as_matrices(factors)
        context = self._plan.context
        if out is None:
            given = [each for each in matrices if each is not None]
            members = max(each.shape[0] for each in given)
            options = crs_options(given[0].dtype, FORMS["general"], None)
            graph = lib.mps_spgemm_graph(self._plan)
            out = CrsMatrix._of(Crs(context, lib.mps_crs_create, graph, members, options))
        compute = lib.mps_spgemm_compute if len(factors) == 2 else lib.mps_spgemm_compute_triple
        context.call(compute, self._plan, *matrices, crs_of(out))
        return out
