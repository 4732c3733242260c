"""Communicators, and agreement on what each rank checks by itself before a collective C call."""

import builtins
import weakref
from array import array
from collections.abc import Hashable
from typing import Any

from mpi4py import MPI

from .._arrays import SCALAR_CODES, SCALAR_TYPES, DType


def handle_of(comm: Any) -> int:
    """The C handle. A bad communicator leaves no way to tell the other ranks."""
    if not isinstance(comm, MPI.Intracomm):
        raise TypeError(f"comm must be an mpi4py intracommunicator, not {type(comm).__name__}")
    if not MPI.Is_initialized() or MPI.Is_finalized():
        raise RuntimeError("MPI is not running")
    if comm == MPI.COMM_NULL:
        raise ValueError("comm is MPI.COMM_NULL, or has been freed")
    return int(MPI._handleof(comm))


def _free(comm: Any) -> None:
    if not MPI.Is_finalized():
        comm.Free()


def keep_duplicate(owner: object, comm: Any) -> Any:
    """A duplicate that lives as long as `owner`, so that the caller may free `comm`."""
    duplicate = comm.Dup()
    weakref.finalize(owner, _free, duplicate).atexit = False
    return duplicate


def _portable(error: Exception) -> tuple[str, str]:
    """The nearest built-in type that takes a plain message, and the text."""
    kinds = TypeError, IndexError, ValueError, MemoryError, OSError
    kind = next((kind for kind in kinds if isinstance(error, kind)), RuntimeError)
    return kind.__name__, str(error) if type(error) is kind else repr(error)


def check_same(comm: Any, name: str, value: Hashable) -> None:
    if len(set(comm.allgather(value))) > 1:
        raise ValueError(f"the ranks differ in {name}")


class Agreement:
    """A `with` block that ends alike on all ranks: with the error of the lowest that had one.

    The block may set `dtype`, the type to compute in, which must then be the same on all of them.
    """

    __slots__ = "_comm", "dtype"

    def __init__(self, comm: Any) -> None:
        if MPI.Is_finalized():
            raise RuntimeError("MPI is not running")
        self._comm = comm
        self.dtype: DType | None = None

    def __enter__(self) -> "Agreement":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None and not isinstance(error, Exception):
            return
        comm = self._comm
        code = 0 if self.dtype is None else SCALAR_CODES[self.dtype]
        most = array("i", (0 if error is None else comm.size - comm.rank, code, -code))
        comm.Allreduce(MPI.IN_PLACE, most, MPI.MAX)
        if most[0]:
            root = comm.size - most[0]
            name, text = comm.bcast(None if error is None else _portable(error), root)
            raise getattr(builtins, name)(f"rank {root}: {text}") from error
        if most[1] != -most[2]:
            raise TypeError(
                f"some ranks would compute in {SCALAR_TYPES[most[1]]}, "
                f"and others in {SCALAR_TYPES[-most[2]]}"
            )
