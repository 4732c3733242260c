"""One C context for each device, shared by the whole process, and the objects that it owns."""

import os
import re
import sys
import threading
from collections.abc import Callable
from ctypes import c_void_p, get_errno
from typing import Any, NoReturn

from . import _abi as abi
from ._arrays import as_integer
from ._library import lib

# Every other failure is a ValueError.
_EXCEPTIONS: dict[int, type[Exception]] = {
    abi.MPS_ERROR_TYPE: TypeError,
    abi.MPS_ERROR_MEMORY: MemoryError,
    abi.MPS_ERROR_NO_DEVICE: RuntimeError,
    abi.MPS_ERROR_DEVICE: RuntimeError,
}


def _fail(status: int, text: bytes) -> NoReturn:
    message = text.decode(errors="replace")
    if status == abi.MPS_ERROR_FILE:
        raise OSError(get_errno(), message)
    raise _EXCEPTIONS.get(status, ValueError)(message)


class Context:
    """A device. Hold `lock` across C calls that must not be interleaved with another thread's."""

    def __init__(self, gpu: int | None) -> None:
        self.gpu = gpu
        self.on_gpu = gpu is not None
        self.name = f"cuda:{gpu}" if self.on_gpu else "cpu"
        self.space = abi.MPS_SPACE_DEVICE if self.on_gpu else abi.MPS_SPACE_HOST
        self.lock = threading.RLock()
        self.is_lost = False  # CUDA does not survive a fork
        self.idle_buffers: list[Any] = []
        self._stream: tuple[int, object] = 0, None
        self.pointer = c_void_p()
        options = abi.mps_context_options(
            device=abi.MPS_DEVICE_CUDA if self.on_gpu else abi.MPS_DEVICE_CPU, gpu=gpu or 0
        )
        why = abi.mps_message()
        if status := lib.mps_context_create(options, self.pointer, why):
            _fail(status, why.text)

    def call(
        self, function: Callable[..., int], *arguments: object, allowed: tuple[int, ...] = ()
    ) -> int:
        """Makes a C call under the lock, and turns a failure not `allowed` into an exception."""
        return self.call_on(None, function, arguments, allowed)

    def call_on(
        self,
        stream: tuple[int, object] | None,
        function: Callable[..., int],
        arguments: tuple[object, ...],
        allowed: tuple[int, ...],
    ) -> int:
        """Likewise, after moving to the stream if one is given."""
        if self.is_lost:
            raise RuntimeError(
                f"{self.name} was opened before this process was forked, and CUDA does not "
                "survive a fork; start workers with the 'spawn' method"
            )
        with self.lock:
            if stream and stream[0] != self._stream[0]:
                self.follow(stream)
            status = function(*arguments)
            if status and status not in allowed:
                _fail(status, lib.mps_context_error(self.pointer))
        return status

    def follow(self, stream: tuple[int, object]) -> None:
        """Moves to a stream, given with its owner: leaving a stream later needs it alive."""
        with self.lock:
            if stream[0] != self._stream[0]:
                self.call(lib.mps_context_set_stream, self.pointer, stream[0])
                self._stream = stream

    def memory_usage(self) -> abi.mps_memory_usage:
        with self.lock:
            usage: abi.mps_memory_usage = lib.mps_memory_get_usage(self.pointer, self.space)
        return usage


class Handle(c_void_p):
    """Owns the C object that a call creates in it."""

    def __init__(self, context: Context, destroy: Callable[["Handle"], None]) -> None:
        self.context = context
        self._destroy = destroy

    def __reduce__(self) -> NoReturn:
        # ctypes would copy the pointer, and both copies would free the object.
        raise TypeError("an object of the C library cannot be copied or pickled")

    def __del__(self, exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        # At exit, other finalisers may still want the object, and the system frees it anyway.
        if self.value and not exiting() and not self.context.is_lost:
            self._destroy(self)
            # A finaliser in the same cycle of garbage can still reach the handle. C refuses NULL.
            self.value = None


_contexts: dict[int | None, Context] = {}
_registry_lock = threading.RLock()


def _parse(device: object) -> int | None:
    if device is None:
        return None
    if not isinstance(device, str):
        raise TypeError(f"device must be a string or None, not {type(device).__name__}")
    match = re.fullmatch(r"cpu|cuda(?::([0-9]{1,9}))?", device)
    if not match:
        raise ValueError(f"device is {device!r}; expected 'cpu', 'cuda' or 'cuda:N'")
    return None if device == "cpu" else int(match[1] or 0)


def context_for(device: str | None) -> Context:
    gpu = _parse(device)
    with _registry_lock:
        if gpu not in _contexts:
            context = Context(gpu)
            if gpu is not None:
                context.call(lib.mps_context_set_threads, context.pointer, get_num_threads())
            _contexts[gpu] = context
        return _contexts[gpu]


def get_num_threads() -> int:
    """The number of host threads that a call may use."""
    return int(lib.mps_context_get_info(context_for("cpu").pointer).threads)


def set_num_threads(threads: int) -> None:
    """Sets the number of host threads, for all matrices. Zero restores OpenMP's default."""
    threads = as_integer("threads", threads)
    if abs(threads) > abi.MPS_MAX_COUNT:
        raise ValueError(f"threads is {threads}, which is out of range")
    context_for("cpu")
    for context in _live_contexts():
        context.call(lib.mps_context_set_threads, context.pointer, threads)


def free_workspace() -> None:
    """Frees the buffers that each device keeps so that repeated calls allocate nothing."""
    for context in _live_contexts():
        with context.lock:
            context.idle_buffers.clear()
            lib.mps_memory_trim(context.pointer)


def _live_contexts() -> list[Context]:
    with _registry_lock:
        return [context for context in _contexts.values() if not context.is_lost]


def _lock_all() -> None:
    """Waits for calls on other threads, so that a forked child finds none half done."""
    _registry_lock.acquire()
    for context in _contexts.values():
        context.lock.acquire()


def _unlock_all() -> None:
    for context in _contexts.values():
        context.lock.release()
    _registry_lock.release()


def _resume_in_child() -> None:
    for context in _contexts.values():
        context.is_lost = context.on_gpu
    _unlock_all()


os.register_at_fork(before=_lock_all, after_in_parent=_unlock_all, after_in_child=_resume_in_child)
