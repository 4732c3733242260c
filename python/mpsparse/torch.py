"""Products and solves that torch can differentiate, to any order, in real and complex numbers.

    solver = mps.Solver(A)
    x = mpsparse.torch.solve(solver, b, values=values)
    x.square().sum().backward()  # fills b.grad and values.grad

`values` or `coefficients` are first written to the matrix, as by `set_values` or
`set_coefficients`. The matrix may change again before the backward pass only if one was given.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from . import _abi as abi
from ._matrix import CrsMatrix
from ._operator import Operator
from ._solver import Solver
from ._state import input_positions

__all__ = ["matmul", "solve"]


def matmul(
    A: Operator, x: Tensor, *, values: Tensor | None = None, coefficients: Tensor | None = None
) -> Tensor:
    """`A @ x`, with gradients for x and for the values or affine coefficients given."""
    parameters = _one_of(values, coefficients)
    x = _with_members("x", x)
    return _Product.apply(_Snapshot.after_writing(A, values, coefficients), A, x, parameters)


def solve(
    A: Operator | Solver,
    b: Tensor,
    *,
    values: Tensor | None = None,
    coefficients: Tensor | None = None,
    **options: Any,
) -> Tensor:
    """The x of A x = b, with gradients for b and for the values or affine coefficients given.

    The backward pass solves the adjoint systems on the same factors or preconditioner. Pass a
    `Solver` to keep its analysis between calls, or else a matrix and the options for one. A member
    that fails in either pass raises `SolveError`.
    """
    if isinstance(A, Solver) and options:
        raise TypeError(f"{next(iter(options))!r} must be given when the Solver is made")
    solver = A if isinstance(A, Solver) else Solver(A, **options)
    parameters = _one_of(values, coefficients)
    b = _with_members("b", b)
    snapshot = _Snapshot.after_writing(solver._A, values, coefficients)
    return _Solve.apply(snapshot, solver, False, b, parameters)


def _with_members(name: str, tensor: object) -> Tensor:
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{name} must be a torch.Tensor, not {type(tensor).__name__}")
    return tensor[None] if tensor.ndim == 1 else tensor


def _one_of(values: Tensor | None, coefficients: Tensor | None) -> Tensor | None:
    if values is not None and coefficients is not None:
        raise TypeError("values and coefficients cannot both be given")
    if values is not None:
        return _with_members("values", values)
    return None if coefficients is None else _with_members("coefficients", coefficients)


_positions: WeakKeyDictionary[CrsMatrix, dict[object, Any]] = WeakKeyDictionary()


class _Snapshot:
    """A matrix as a forward pass saw it."""

    def __init__(self, matrix: CrsMatrix) -> None:
        self._matrix = matrix
        self._version = matrix._crs.info().version

    @classmethod
    def after_writing(
        cls, A: object, values: Tensor | None, coefficients: Tensor | None
    ) -> _Snapshot:
        if not isinstance(A, Operator):
            raise TypeError(f"A must be an ensemble, not {type(A).__name__}")
        matrix = A._plain()
        with matrix._crs.context.lock:
            if values is not None:
                matrix.set_values(values.detach())
            if coefficients is not None:
                matrix.set_coefficients(coefficients.detach())
            return cls(matrix)

    @contextmanager
    def restored(self, parameters: Tensor | None) -> Iterator[None]:
        """Puts the parameters back for the length of the block, if the matrix has moved on."""
        matrix = self._matrix
        with matrix._crs.context.lock:
            if matrix._crs.info().version == self._version:
                yield
                return
            if parameters is None:
                raise RuntimeError(
                    "the matrix has changed since the forward pass, which got no values or "
                    "coefficients to restore it from"
                )
            if matrix.terms:
                later = matrix.get_coefficients(like=parameters)
                matrix.set_coefficients(parameters)
            else:
                later = matrix.get_values(like=parameters)
                matrix.set_values(parameters)
            try:
                yield
            finally:
                if matrix.terms:
                    matrix.set_coefficients(later)
                else:
                    matrix.set_values(later, canonical=True)

    def gradient(self, op: int, g: Tensor, x: Tensor, parameters: Tensor) -> Tensor:
        """That of the parameters, where the gradient of op(A) is g x^H."""
        left, right = (x, g) if op in (abi.MPS_OP_TRANSPOSE, abi.MPS_OP_ADJOINT) else (g, x)
        if op in (abi.MPS_OP_TRANSPOSE, abi.MPS_OP_CONJUGATE):
            left, right = left.conj(), right.conj()
        if left.ndim == 2:
            left, right = left[..., None], right[..., None]
        gradient = self._by_term if self._matrix.terms else self._by_value
        return _fitted(gradient(left, right), parameters)

    @cached_property
    def _terms(self) -> CrsMatrix:
        return self._matrix.get_terms()

    def _by_term(self, left: Tensor, right: Tensor) -> Tensor:
        products = (matmul(self._terms[k : k + 1], right) for k in range(len(self._terms)))
        return torch.stack([(left * y.conj()).sum((1, 2)) for y in products], 1)

    def _by_value(self, left: Tensor, right: Tensor) -> Tensor:
        known = _positions.setdefault(self._matrix, {})
        if left.device not in known:
            rows, columns = positions = input_positions(self._matrix._crs)
            is_triangle = (rows >= columns).all() or (rows <= columns).all()
            known["is_mirrored"] = self._matrix._crs.is_halved and is_triangle
            known[left.device] = torch.tensor(positions, device=left.device)
        rows, columns = known[left.device]
        gradient = _sampled(left, right, rows, columns)
        if not known["is_mirrored"]:
            return gradient
        mirror = _sampled(left, right, columns, rows)
        both = gradient + (mirror.conj() if self._matrix.form == "hermitian" else mirror)
        return torch.where(rows == columns, both / 2, both)


def _sampled(left: Tensor, right: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """Each member's left right^H at (rows, columns). Members go innermost, so gathers are runs."""
    left, right = left.permute(1, 2, 0), right.permute(1, 2, 0)
    return (left.index_select(0, rows) * right.conj().index_select(0, columns)).sum(1).T


def _fitted(gradient: Tensor, tensor: Tensor) -> Tensor:
    """Undoes the broadcasting and promotion of `tensor`."""
    gradient = gradient if tensor.is_complex() else gradient.real
    return gradient.sum_to_size(tensor.shape).to(tensor.device, tensor.dtype)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, snapshot: _Snapshot, A: Operator, x: Tensor, parameters: Tensor | None
    ) -> Tensor:
        ctx.snapshot, ctx.A = snapshot, A
        ctx.save_for_backward(x, parameters)
        with snapshot.restored(parameters):
            return A.matmul(x)

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> tuple[Tensor | None, ...]:
        x, parameters = ctx.saved_tensors
        for_x = for_parameters = None
        if ctx.needs_input_grad[2]:
            for_x = _fitted(_Product.apply(ctx.snapshot, ctx.A.H, g, parameters), x)
        if ctx.needs_input_grad[3]:
            for_parameters = ctx.snapshot.gradient(ctx.A._op, g, x, parameters)
        return None, None, for_x, for_parameters


class _Solve(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        snapshot: _Snapshot,
        solver: Solver,
        is_adjoint: bool,
        b: Tensor,
        parameters: Tensor | None,
    ) -> Tensor:
        with snapshot.restored(parameters):
            x = solver.solve(b, trans="H" if is_adjoint else "N").x.resolve_conj()
        ctx.snapshot, ctx.solver, ctx.is_adjoint = snapshot, solver, is_adjoint
        ctx.b_model = b.new_empty(()).expand(b.shape)
        ctx.save_for_backward(x, parameters)
        return x

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> tuple[Tensor | None, ...]:
        """With A^H w = g, the gradient of b is w and that of A is -w x^H."""
        x, parameters = ctx.saved_tensors
        w = _Solve.apply(ctx.snapshot, ctx.solver, not ctx.is_adjoint, g, parameters)
        for_b = _fitted(w, ctx.b_model) if ctx.needs_input_grad[3] else None
        if not ctx.needs_input_grad[4]:
            return None, None, None, for_b, None
        A = ctx.solver._A.H if ctx.is_adjoint else ctx.solver._A
        return None, None, None, for_b, ctx.snapshot.gradient(A._op, -w, x, parameters)
