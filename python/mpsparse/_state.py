"""A matrix as plain named arrays and back, for pickles and files. Nothing about it is lost."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from . import _abi as abi
from ._arrays import Array, as_choice, as_members
from ._context import context_for
from ._crs import FORMS, Crs, crs_options
from ._graph import Pattern
from ._library import lib
from ._operands import call_with


def arrays_of(crs: Crs) -> dict[str, Array]:
    indptr, indices = crs.csr
    arrays = {
        "shape": np.array(crs.shape[1:]),
        "form": np.array(list(FORMS)[crs.form]),
        "float_storage": np.array(crs.float_storage),
        "indptr": indptr,
        "indices": indices,
    }
    with crs.context.lock:
        if crs.form == abi.MPS_FORM_AFFINE:
            terms = Crs(crs.context, lib.mps_crs_get_terms, crs)
            arrays["values"] = terms.get_members(0, terms.shape[0])
            arrays["coefficients"] = crs.get_coefficients()
            return arrays
        arrays["values"] = crs.get_members(0, crs.shape[0])
    return arrays | _input_order(crs)


def _input_order(crs: Crs) -> dict[str, Array]:
    """The triplets that `set_values` takes, unless they are just the entries."""
    if crs.order == abi.MPS_ORDER_ENTRIES:
        return {}
    rows, columns = input_positions(crs)
    if np.array_equal(columns, crs.csr[1]) and np.array_equal(rows, rows_of_entries(crs)):
        return {}
    return {"input_rows": rows, "input_columns": columns}


def input_positions(crs: Crs) -> Array:
    """The rows and the columns of the values that `set_values` takes, as (2, values)."""
    if crs.order == abi.MPS_ORDER_ENTRIES:
        return np.stack([rows_of_entries(crs), crs.csr[1]])
    positions = np.empty((2, crs.info().inputs), np.int32)
    crs.context.call(lib.mps_crs_get_inputs, crs, *(axis.ctypes.data for axis in positions))
    return positions


def rows_of_entries(crs: Crs) -> Array:
    return np.repeat(np.arange(crs.shape[1], dtype=np.int32), np.diff(crs.csr[0]))


def crs_from(arrays: Mapping[str, Array], device: str | None) -> Crs:
    """Trusts nothing: the arrays may come from a file."""
    context = context_for(device)
    shape = arrays["shape"].tolist()
    form = as_choice("form", str(arrays["form"]), FORMS)
    values = as_members("values", arrays["values"], "nnz")
    indptr, indices = arrays["indptr"], arrays["indices"]
    pattern, order = Pattern.from_csr(indices, indptr, shape), abi.MPS_ORDER_ENTRIES
    pattern.check_values(values)
    if "input_rows" in arrays:
        pattern = Pattern.from_triplets(arrays["input_rows"], arrays["input_columns"], shape)
        order = abi.MPS_ORDER_INPUTS
    is_affine = form == abi.MPS_FORM_AFFINE
    storage = "float32" if arrays["float_storage"] else None
    options = crs_options(values.dtype, abi.MPS_FORM_GENERAL if is_affine else form, storage)
    graph = pattern.create_graph(context)
    crs = Crs(context, lib.mps_crs_create, graph, len(values), options, order=order)
    if not all(map(np.array_equal, crs.csr, (indptr, indices))):
        raise ValueError("indices and indptr are not the matrix's sorted pattern")
    crs.set_values(values, abi.MPS_ORDER_ENTRIES)
    if not is_affine:
        return crs
    coefficients = as_members("coefficients", arrays["coefficients"], "terms")
    create = partial(Crs, context, lib.mps_crs_create_affine, crs)
    return call_with(context, "coefficients", coefficients, create)
