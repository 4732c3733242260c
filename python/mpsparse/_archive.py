"""An ensemble as one .npz file."""

import math
import os
import shutil
import zipfile
import zlib
from contextlib import suppress
from tokenize import TokenError
from typing import IO

import numpy as np

from ._arrays import Array
from ._context import context_for
from ._io import Path
from ._matrix import CrsMatrix, crs_of
from ._operator import Operator
from ._stack import affine
from ._state import arrays_of, crs_from

_VERSION_KEY, _VERSION = "mpsparse_format", 1
# What zipfile and NumPy raise on damaged bytes.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SyntaxError, TokenError, OSError)


def _shown_by(view: Operator) -> CrsMatrix:
    """As `view.copy()`, but an affine matrix stays one."""
    plain = view._plain()
    if not plain.terms:
        return view.copy()
    terms = Operator(plain.get_terms(), view._op).copy()
    return affine(terms, view._conjugated(plain.get_coefficients()))


def save(path: Path, matrix: Operator) -> None:
    """Writes a matrix of any form to `path`, exactly. An old file stays until the new is whole.

    A view such as `A.T` is written as the matrix that it shows.
    """
    if type(matrix) is Operator:
        matrix = _shown_by(matrix)
    arrays = arrays_of(crs_of(matrix)) | {_VERSION_KEY: np.array(_VERSION)}
    target = os.path.realpath(os.fsdecode(path))
    if os.path.exists(target) and not os.path.isfile(target):
        raise OSError(f"{os.fsdecode(path)} is not a regular file")
    draft = os.path.join(os.path.dirname(target), f".{os.urandom(8).hex()}.npz.part")
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            np.savez(file, **arrays)  # type: ignore[arg-type]
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fsdecode(path)) from None
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def load(path: Path, device: str | None = None) -> CrsMatrix:
    """Reads what `save` wrote, onto the CPU by default. Nothing in the file is ever unpickled."""
    context_for(device)
    with open(os.fspath(path), "rb") as file:
        try:
            return CrsMatrix._of(crs_from(_read_arrays(file), device))
        except KeyError as error:
            cause = f"it has no array {error}"
        except (ValueError, TypeError) as error:
            cause = str(error)
    raise ValueError(f"cannot load an ensemble from {os.fsdecode(path)}: {cause}")


def _read_arrays(file: IO[bytes]) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(file) as archive:
            if f"{_VERSION_KEY}.npy" not in archive.namelist():
                raise ValueError("it was not written by mpsparse.save")
            version = _read_array(archive, f"{_VERSION_KEY}.npy").tolist()
            if version != _VERSION:
                raise ValueError(f"its format version is {version}; expected {_VERSION}")
            names = archive.namelist()
            return {name.removesuffix(".npy"): _read_array(archive, name) for name in names}
    except _DAMAGE as error:
        raise ValueError(f"it is truncated, damaged or no .npz file ({error})") from error


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    """Allocates only once the header's claim fits the bytes that are there."""
    with archive.open(name) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size - member.tell():
            raise ValueError(f"{name} does not hold the {shape} numbers that it claims")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)
