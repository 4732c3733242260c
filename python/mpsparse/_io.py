"""Matrix Market files, one member a file."""

import os
from ctypes import c_char_p

from numpy.typing import DTypeLike

from . import _abi as abi
from ._arrays import as_choice, as_position, as_scalar_type
from ._context import context_for
from ._crs import Crs, crs_options, form_of
from ._library import lib
from ._matrix import CrsMatrix, crs_of

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]

_FORMATS = {"coordinate": abi.MPS_FILE_COORDINATE, "array": abi.MPS_FILE_ARRAY}
_FIELDS = {
    None: abi.MPS_FILE_FIELD_AUTO,
    "real": abi.MPS_FILE_REAL,
    "complex": abi.MPS_FILE_COMPLEX,
    "integer": abi.MPS_FILE_INTEGER,
    "pattern": abi.MPS_FILE_PATTERN,
}
_SYMMETRIES = {
    None: abi.MPS_FILE_SYMMETRY_AUTO,
    "general": abi.MPS_FILE_GENERAL,
    "symmetric": abi.MPS_FILE_SYMMETRIC,
    "skew-symmetric": abi.MPS_FILE_SKEW_SYMMETRIC,
    "hermitian": abi.MPS_FILE_HERMITIAN,
}


def _c_string(name: str, text: bytes) -> bytes:
    if b"\0" in text:
        raise ValueError(f"{name} holds a null character")
    return text


def mmread(
    *paths: Path,
    device: str | None = None,
    dtype: DTypeLike = "float64",
    symmetric: bool = False,
    hermitian: bool = False,
    storage: DTypeLike | None = None,
    any_size: bool = False,
) -> CrsMatrix:
    """Reads files of one shape as an ensemble, on the union of their patterns.

    A real `dtype` becomes complex if any file is. A file that claims far more rows than its length
    accounts for is refused, unless `any_size` is set. The other options are those of `CrsMatrix`.
    """
    if not paths:
        raise TypeError("mmread needs at least one path")
    names = (c_char_p * len(paths))(*(_c_string("a path", os.fsencode(path)) for path in paths))
    stored = crs_options(as_scalar_type(dtype), form_of(symmetric, hermitian), storage)
    options = abi.mps_read_options(stored, bool(any_size))
    context = context_for(device)
    return CrsMatrix._of(
        Crs(context, lib.mps_crs_read, context.pointer, names, len(paths), options)
    )


def mmwrite(
    path: Path,
    matrix: CrsMatrix,
    member: int = 0,
    *,
    comment: str | None = None,
    format: str = "coordinate",
    field: str | None = None,
    symmetry: str | None = None,
) -> None:
    """Writes one member so that it reads back exactly. An old file stays until the new is whole.

    `format`, `field` and `symmetry` are the words of the file's banner. The last two follow the
    matrix's type and form by default; one that the values do not have is a ValueError.
    """
    crs = crs_of(matrix)
    name = _c_string("the path", os.fsencode(path))
    options = abi.mps_write_options(
        as_choice("format", format, _FORMATS),
        as_choice("field", field, _FIELDS),
        as_choice("symmetry", symmetry, _SYMMETRIES),
        None if comment is None else _c_string("the comment", str.encode(comment)),
    )
    crs.context.call(
        lib.mps_crs_write, crs, as_position("member", member, len(matrix)), name, options
    )
