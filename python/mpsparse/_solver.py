"""Solver and solve: shapes, promotion and the calls."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _abi as abi
from ._amg import AmgSummary, summary_of
from ._arrays import SCALAR_CODES, Array, DType, as_choice
from ._callbacks import Callbacks, LinearMap
from ._context import Handle, context_for
from ._crs import Crs
from ._library import lib
from ._matrix_free import MatrixFree
from ._operands import Operands
from ._operator import Operator
from ._options import Tuning, solver_options
from ._request import OPS, REPORTED, Request, solve_request, solved_type
from ._result import SolveError, SolveResult, result_of
from ._routines import Routines

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Solver:
    """Solves A x = b again and again. It analyses A once, and follows changes of its values.

    Args:
        A: a square `CrsMatrix`, a view of one such as `A.T`, or a `MatrixFree`.
        method: "auto", which tries sturdier methods on members that fail, or one method's name.
        precond: "auto", a name, or a function like that of `MatrixFree` which applies M^-1.
        rtol, atol: a system is solved when |b - A x| <= max(rtol |b|, atol). rtol defaults to
            1e-8, or 1e-4 in single precision.
        maxiter: the iterations of each method tried; by default 10 n, but from 100 to 20,000.
        schedule: "auto", "wide" or "resident".
        restart: the vectors in GMRES's basis, 30 by default.
        block_size: the rows in a block of block Jacobi, 4 by default.
        degree: that of the Chebyshev polynomial, 4 by default.
        amg: an `AmgOptions`, for when the preconditioner is "amg".
        workspace_bytes: members are solved in groups that need about this much, 4 GiB by default.
        factor_bytes: the most memory for LU's factors; by default, what is available.
        discard_factors: True has LU factor a few members at a time in each solve, and keep nothing.
        progress: True shows a tqdm bar. A function gets a `Progress` now and then, and cancels the
            solve by returning False.
    """

    def __init__(
        self,
        A: Operator | MatrixFree,
        method: str = "auto",
        precond: str | LinearMap = "auto",
        rtol: float | None = None,
        atol: float = 0,
        maxiter: int | None = None,
        **tuning: Unpack[Tuning],
    ) -> None:
        if not isinstance(A, Operator | MatrixFree):
            raise TypeError(
                f"A must be an ensemble or a MatrixFree, not {type(A).__name__}; "
                "mps.stack makes an ensemble of SciPy matrices"
            )
        self._A = A
        self._context = context_for(A.device)
        self._options_for = partial(
            solver_options,
            method=method,
            precond=precond,
            rtol=rtol,
            atol=atol,
            maxiter=maxiter,
            tuning=tuning,
        )
        callbacks = self._callbacks = Callbacks(self._context, A.shape[0])
        self._product = self._preconditioner = abi.mps_linear_map()
        if isinstance(A, MatrixFree):
            self._product = callbacks.linear_map("product", A.product)
        if callable(precond):
            self._preconditioner = callbacks.linear_map("precond", precond)
        self._monitor = callbacks.monitor(tuning.get("progress"))
        self._handles: dict[DType, tuple[Crs | None, Handle]] = {}
        self._handle = self._handle_for(A.dtype)
        self._routines = Routines(self._context, "mps_solver_solve", REPORTED)

    def __repr__(self) -> str:
        options = self._options_for.keywords
        precond = "a function" if callable(options["precond"]) else options["precond"]
        return f"<Solver: {options['method']} with {precond}, for {self._A!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle has the matrix and the options, and analyses afresh."""
        options = dict(self._options_for.keywords)
        tuning = options.pop("tuning")
        return partial(Solver, **options, **tuning), (self._A,)

    def _handle_for(self, dtype: DType) -> Handle:
        """The C solver in a type. One on a widened copy of the matrix lasts as long as that."""
        A, context = self._A, self._context
        matrix = A.approximation if isinstance(A, MatrixFree) else A
        crs = None if matrix is None else matrix._crs.widened(dtype)
        if (known := self._handles.get(dtype)) and known[0] is crs:
            return known[1]
        options = self._options_for(dtype)
        options.preconditioner, options.monitor = self._preconditioner, self._monitor
        handle = Handle(context, lib.mps_solver_destroy)
        if isinstance(A, MatrixFree):
            members, rows, _ = A.shape
            product = abi.mps_operator(SCALAR_CODES[dtype], rows, members, self._product, crs)
            context.call(
                lib.mps_solver_create_for_operator, context.pointer, product, options, handle
            )
        else:
            context.call(lib.mps_solver_create, crs, options, handle)
        self._handles[dtype] = crs, handle
        return handle

    def solve(
        self,
        b: ArrayLike,
        x0: ArrayLike | None = None,
        trans: str = "N",
        active: ArrayLike | None = None,
        refresh: bool = True,
        check: bool = True,
        rows: ArrayLike | None = None,
    ) -> SolveResult:
        """Solves each member for its b, which is (n,), (S, n) or (S, n, k). One member broadcasts.

        Args:
            x0: a first guess, shaped likewise; zero by default.
            trans: "N", or "T" or "H" for the transposed or conjugate-transposed systems.
            active: a mask of the members to solve. The others keep their first guess.
            refresh: False keeps the factors or the preconditioner of A's older values. The answer
                is still that of the current ones. Chebyshev's is never kept, nor a preconditioner
                under which a member ended with NaN.
            check: False returns the result even if systems failed, instead of raising SolveError.
            rows: positions or a mask. `x` then holds only these rows, and there can be no `x0`.
        """
        variant = (trans, not refresh) if x0 is None and active is None and rows is None else None
        callbacks = self._callbacks
        with self._context.lock:
            callbacks.begin(trans)
            try:
                x, status, report = self._routines.repeat(self._handle, variant, b) or self._run(
                    variant, b, trans, solve_request(self._A.shape, b, x0, active, refresh, rows)
                )
            finally:
                callbacks.is_solving = False
            is_cancelled = status == abi.MPS_ERROR_CANCELLED
            callbacks.finish(not is_cancelled)
            result = result_of(x, report, is_cancelled)
            if status and check and report.failed:
                raise SolveError(result)
        return result

    def slogdet(self) -> tuple[Array, Array]:
        """The sign and the log of the modulus of each member's determinant, as NumPy arrays (S,).

        As in `numpy.linalg.slogdet`, a singular member gives 0 and -inf. The method must be "lu".
        """
        members, dtype = self._A.shape[0], self._A.dtype
        signs, logs = np.empty(members, np.complex128), np.empty(members)
        with self._context.lock:
            self._callbacks.begin("N")
            try:
                arguments = self._handle, signs.ctypes.data, logs.ctypes.data
                status = self._context.call(
                    lib.mps_solver_log_determinant, *arguments, allowed=REPORTED
                )
            finally:
                self._callbacks.is_solving = False
            self._callbacks.finish(not status)
        if status:
            raise RuntimeError("the progress function cancelled the determinants")
        if self._op_for("N") in (abi.MPS_OP_ADJOINT, abi.MPS_OP_CONJUGATE):
            signs = signs.conj()
        return (signs if dtype.kind == "c" else signs.real).astype(dtype), logs

    def amg_summary(self) -> AmgSummary | None:
        """The multigrid hierarchy, or None unless a solve has built one."""
        with self._context.lock:
            found = [lib.mps_solver_get_amg_summary(each) for _, each in self._handles.values()]
        return next(filter(None, map(summary_of, found)), None)

    def rebuild_amg(self) -> None:
        """Makes the next solve build the hierarchy's shape anew, and not only its values."""
        with self._context.lock:
            for _, handle in self._handles.values():
                lib.mps_solver_rebuild_amg(handle)

    def _op_for(self, trans: str) -> int:
        """What `trans` comes to on the stored matrix, of which A may be a view."""
        op = as_choice("trans", trans, OPS)
        if isinstance(self._A, MatrixFree) or self._A._op == abi.MPS_OP_NONE:
            return op
        return self._A._turned(transpose=trans != "N", conjugate=trans == "H")._op

    def _run(
        self, variant: Hashable, given: ArrayLike, trans: str, request: Request
    ) -> tuple[Any, int, abi.mps_solve_report]:
        """x, the status and the report. A call with a `variant` is kept, to be repeated."""
        b, guess, members, options = request
        options.op = self._op_for(trans)
        dtype = solved_type(self._A.dtype, b, guess)
        conjugates = self._callbacks.conjugates = options.op == abi.MPS_OP_CONJUGATE
        if conjugates:  # conj(A) x = b is A conj(x) = conj(b)
            options.op = abi.MPS_OP_NONE
            b, guess = b.conj(), None if guess is None else guess.conj()
        handle = self._handle_for(dtype)
        operands = Operands(self._context)
        b_vector = operands.read("b", b, dtype)
        rows = options.row_count if options.rows else b.shape[1]
        x_vector = operands.write((members, rows, *b.shape[2:]), dtype, start=guess)
        report = abi.mps_solve_report()
        arguments = b_vector, x_vector, options, report
        status = self._context.call(lib.mps_solver_solve, handle, *arguments, allowed=REPORTED)
        x = operands.finish()
        if variant and handle is self._handle and not (conjugates or self._product.apply):
            self._routines.learn(variant, given, None, x, arguments)
        return x.conj() if conjugates else x, status, report


def solve(
    A: Operator | MatrixFree,
    b: ArrayLike,
    method: str = "auto",
    precond: str | LinearMap = "auto",
    rtol: float | None = None,
    atol: float = 0,
    maxiter: int | None = None,
    x0: ArrayLike | None = None,
    check: bool = True,
    rows: ArrayLike | None = None,
    **tuning: Unpack[Tuning],
) -> SolveResult:
    """Solves A x = b for every member, once. `Solver` and its `solve` describe the arguments."""
    tuning.setdefault("discard_factors", True)
    solver = Solver(A, method, precond, rtol, atol, maxiter, **tuning)
    return solver.solve(b, x0, check=check, rows=rows)
