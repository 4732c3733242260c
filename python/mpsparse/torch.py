"""Products and solves that torch can differentiate, to any order, in real and complex numbers.

    solver = mps.Solver(A)
    x = mpsparse.torch.solve(solver, b, values=values)
    x.square().sum().backward()  # fills b.grad and values.grad

`values` or `coefficients` are first written to the matrix, as by `set_values` or
`set_coefficients`. A call without them treats the matrix as a constant, which must not change
before the backward pass.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from . import _abi as abi
from ._entries import values_gradient
from ._operator import Operator
from ._options import default_rtol
from ._snapshot import Snapshot
from ._solver import Solver

__all__ = ["matmul", "solve"]


def matmul(
    A: Operator, x: Tensor, *, values: Tensor | None = None, coefficients: Tensor | None = None
) -> Tensor:
    """`A @ x`, with gradients for x and for the values or affine coefficients given."""
    x = _with_members("x", x)
    snapshot, parameters = _after_writing(A, values, coefficients)
    return _Product.apply(snapshot, A, x, parameters)


def solve(
    A: Operator | Solver,
    b: Tensor,
    *,
    values: Tensor | None = None,
    coefficients: Tensor | None = None,
    **options: Any,
) -> Tensor:
    """The x of A x = b, with gradients for b and for the values or affine coefficients given.

    The backward pass solves the adjoint systems on the same factors or preconditioner, to a
    relative tolerance whatever `atol` is. Pass a `Solver` to keep its analysis between calls, or
    else a matrix and the options for one. A member that fails in either pass raises `SolveError`.
    """
    if isinstance(A, Solver) and options:
        raise TypeError(f"{next(iter(options))!r} must be given when the Solver is made")
    solver = A if isinstance(A, Solver) else Solver(A, **options)
    b = _with_members("b", b)
    snapshot, parameters = _after_writing(solver._A, values, coefficients)
    return _Solve.apply(snapshot, solver, 0, b, parameters)


def _with_members(name: str, tensor: object) -> Tensor:
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{name} must be a torch.Tensor, not {type(tensor).__name__}")
    return tensor[None] if tensor.ndim == 1 else tensor


def _after_writing(
    A: object, values: Tensor | None, coefficients: Tensor | None
) -> tuple[Snapshot, Tensor | None]:
    if not isinstance(A, Operator):
        raise TypeError(f"A must be an ensemble, not {type(A).__name__}")
    if values is not None and coefficients is not None:
        raise TypeError("values and coefficients cannot both be given")
    name, given = ("values", values) if coefficients is None else ("coefficients", coefficients)
    parameters = None if given is None else _with_members(name, given)
    return Snapshot(A._plain(), name, parameters), parameters


def _gradient(snapshot: Snapshot, op: int, g: Tensor, x: Tensor, parameters: Tensor) -> Tensor:
    """That of the parameters, where the gradient of op(A) is g x^H."""
    left, right = (x, g) if op in (abi.MPS_OP_TRANSPOSE, abi.MPS_OP_ADJOINT) else (g, x)
    if op in (abi.MPS_OP_TRANSPOSE, abi.MPS_OP_CONJUGATE):
        left, right = left.conj(), right.conj()
    if left.ndim == 2:
        left, right = left[..., None], right[..., None]
    if not snapshot.matrix.terms:
        return _fitted(values_gradient(snapshot.matrix, left, right, len(parameters)), parameters)
    products = (matmul(snapshot.terms[k : k + 1], right) for k in range(len(snapshot.terms)))
    return _fitted(torch.stack([(left * y.conj()).sum((1, 2)) for y in products], 1), parameters)


def _fitted(gradient: Tensor, tensor: Tensor) -> Tensor:
    """Undoes the broadcasting and promotion of `tensor`."""
    gradient = gradient if tensor.is_complex() else gradient.real
    return gradient.sum_to_size(tensor.shape).to(tensor.device, tensor.dtype)


def _solve_relative(solver: Solver, g: Tensor, trans: str) -> Tensor:
    """Solves for a gradient g, which is not in the units of b that atol has.

    Each system is scaled to a norm at which atol is just tighter than rtol, or than the default
    rtol if the solver's own is 0 or out of the precision's reach.
    """
    rtol, atol = (solver._options_for.keywords[name] for name in ("rtol", "atol"))
    if not (atol and g.numel()):
        return solver.solve(g, trans=trans).x
    limits = torch.finfo(g.dtype)
    relative = rtol if rtol and rtol >= limits.eps else default_rtol(limits.bits == 32)
    norm = 1.01 * float(atol) / float(relative)
    if rtol != 0:  # any larger norm will do, and a tiny one could underflow
        norm = max(norm, 1)
    size = g.abs().amax(1, keepdim=True).clamp(min=limits.tiny)  # keeps the squares in range
    g = g / size
    factor = norm / torch.linalg.vector_norm(g, dim=1, keepdim=True).clamp(min=limits.eps)
    return solver.solve(g * factor, trans=trans).x / factor * size


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, snapshot: Snapshot, A: Operator, x: Tensor, parameters: Tensor | None
    ) -> Tensor:
        ctx.snapshot, ctx.A = snapshot, A
        ctx.save_for_backward(x, parameters)
        with snapshot.restored():
            return A.matmul(x)

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> tuple[Tensor | None, ...]:
        x, parameters = ctx.saved_tensors
        for_x = for_parameters = None
        if ctx.needs_input_grad[2]:
            for_x = _fitted(_Product.apply(ctx.snapshot, ctx.A.H, g, parameters), x)
        if ctx.needs_input_grad[3]:
            for_parameters = _gradient(ctx.snapshot, ctx.A._op, g, x, parameters)
        return None, None, for_x, for_parameters


class _Solve(torch.autograd.Function):
    """`order` counts the backward passes that led here. The odd ones solve with A^H."""

    @staticmethod
    def forward(
        ctx: Any,
        snapshot: Snapshot,
        solver: Solver,
        order: int,
        b: Tensor,
        parameters: Tensor | None,
    ) -> Tensor:
        with snapshot.restored():
            x = _solve_relative(solver, b, "NH"[order % 2]) if order else solver.solve(b).x
        x = x.resolve_conj()
        ctx.snapshot, ctx.solver, ctx.order = snapshot, solver, order
        ctx.b_model = b.new_empty(()).expand(b.shape)
        ctx.save_for_backward(x, parameters)
        return x

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> tuple[Tensor | None, ...]:
        """With A^H w = g, the gradient of b is w and that of A is -w x^H."""
        x, parameters = ctx.saved_tensors
        w = _Solve.apply(ctx.snapshot, ctx.solver, ctx.order + 1, g, parameters)
        for_b = _fitted(w, ctx.b_model) if ctx.needs_input_grad[3] else None
        if not ctx.needs_input_grad[4]:
            return None, None, None, for_b, None
        A = ctx.solver._A.H if ctx.order % 2 else ctx.solver._A
        return None, None, None, for_b, _gradient(ctx.snapshot, A._op, -w, x, parameters)
