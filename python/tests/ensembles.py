"""Random ensembles in every form, each with dense copies that SciPy made, and array layouts."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st
from scipy import sparse

import mpsparse as mps

DTYPES = ("float64", "float32", "complex128", "complex64")
FORMS = ("general", "symmetric", "hermitian", "affine")
MEMBER_COUNTS = (1, 2, 3, 8, 17, 33, 100)

# Each on an ensemble, and on its dense copy.
OPS = {
    "plain": (lambda a: a, lambda d: d),
    "T": (lambda a: a.T, lambda d: d.transpose(0, 2, 1)),
    "H": (lambda a: a.H, lambda d: d.transpose(0, 2, 1).conj()),
    "T.H": (lambda a: a.T.H, lambda d: d.conj()),
    "H.conj.T": (lambda a: a.H.conj().T, lambda d: d),
}


def random_array(rng, shape, dtype):
    array = rng.uniform(-1, 1, shape)
    if np.dtype(dtype).kind == "c":
        array = array + 1j * rng.uniform(-1, 1, shape)
    return np.asarray(array).astype(dtype)


def dense_of(matrix):
    """(S, n, m), through the members as SciPy matrices."""
    return np.array([member.toarray() for member in matrix])


def assert_close(actual, expected, precision=None):
    """Agreement to a few roundings of sums whose terms are about 1."""
    assert actual.shape == expected.shape
    tolerance = 64 * np.finfo(precision or actual.dtype).eps
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def _in_records(array):
    """Strides that are not whole elements, from an address that is not aligned."""
    records = np.zeros(array.shape, [("tag", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


def _in_aligned_records(array):
    """Aligned, but a complex array's strides are one and a half elements."""
    records = np.zeros(array.shape, [("tag", array.real.dtype), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


def _read_only(array):
    copy = array.copy()
    copy.flags.writeable = False
    return copy


LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "swapped bytes": lambda array: array.astype(array.dtype.newbyteorder()),
    "misaligned": _in_records,
    "fractional strides": _in_aligned_records,
    "read-only": _read_only,
}
layouts = st.sampled_from(sorted(LAYOUTS))


@dataclass(frozen=True)
class Recipe:
    """What Hypothesis chooses about an ensemble; its numbers come from `seed`."""

    form: str
    dtype: str
    members: int
    rows: int
    columns: int
    density: float
    float_storage: bool
    part: str
    layout: str
    seed: int

    @property
    def precision(self):
        """That of the stored values."""
        return "float32" if self.float_storage else np.finfo(self.dtype).dtype.name

    def build(self, device):
        """The ensemble, and its members as a dense (S, n, m) array."""
        rng = np.random.default_rng(self.seed)
        if self.form == "affine":
            return self._build_affine(rng, device)
        mask = rng.random((self.rows, self.columns)) < self.density
        dense = random_array(rng, (self.members, *mask.shape), self.dtype) * mask
        if self.form != "general":
            mirror = dense.transpose(0, 2, 1)
            dense = (dense + (mirror.conj() if self.form == "hermitian" else mirror)) / 2
            mask = {"lower": np.tril, "upper": np.triu, "full": np.copy}[self.part](mask | mask.T)
        pattern = sparse.csr_array(mask)
        shuffled = np.lexsort((rng.random(pattern.nnz), np.nonzero(mask)[0]))
        matrix = mps.CrsMatrix(
            LAYOUTS[self.layout](dense[:, mask][:, shuffled]),
            pattern.indices[shuffled],
            pattern.indptr,
            mask.shape,
            device,
            symmetric=self.form == "symmetric",
            hermitian=self.form == "hermitian",
            storage="float32" if self.float_storage else None,
        )
        if self.float_storage:
            dense = dense.astype("complex64" if dense.dtype.kind == "c" else "float32")
        return matrix, dense.astype(self.dtype)

    def _build_affine(self, rng, device):
        shape = (rng.integers(1, 6), self.rows, self.columns)
        kind = self.dtype if rng.random() < 0.5 else np.finfo(self.dtype).dtype
        terms = random_array(rng, shape, kind) * (rng.random(shape) < self.density)
        coefficients = random_array(rng, (self.members, len(terms)), self.dtype)
        matrix = mps.affine(
            map(sparse.csr_array, terms), LAYOUTS[self.layout](coefficients), device
        )
        return matrix, np.einsum("sk,kij->sij", coefficients, terms)


@st.composite
def recipes(draw, forms=FORMS, square=False):
    form = draw(st.sampled_from(forms))
    sizes = st.sampled_from((7, 12, 2, 1, 0))
    rows = draw(sizes)
    return Recipe(
        form=form,
        dtype=draw(st.sampled_from(DTYPES)),
        members=draw(st.sampled_from(MEMBER_COUNTS)),
        rows=rows,
        columns=rows if square or form in ("symmetric", "hermitian") else draw(sizes),
        density=draw(st.sampled_from((0.4, 1, 0.1, 0))),
        float_storage=form != "affine" and draw(st.booleans()),
        part=draw(st.sampled_from(("full", "lower", "upper"))),
        layout=draw(layouts),
        seed=draw(st.integers(0, 2**16)),
    )


def ladder(device, members=3, dtype="float64"):
    """A_s = (s + 1) [1 2; 0 3]."""
    values = np.outer(np.arange(1, members + 1), [1, 2, 3]).astype(dtype)
    return mps.CrsMatrix(values, [0, 1, 1], [0, 2, 3], device=device)
