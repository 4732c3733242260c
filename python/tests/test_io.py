"""Matrix Market files: real ones against SciPy, the dialect's corners, and round trips."""

import io
import locale

import numpy as np
import pytest
import scipy.io
from hypothesis import given
from numpy.testing import assert_array_equal
from scipy import sparse

import mpsparse as mps
from ensembles import dense_of, ladder, random_array, recipes

# Both of SciPy's kinds of matrix serve here, and older releases have no argument that chooses.
pytestmark = pytest.mark.filterwarnings("ignore:The default value for `spmatrix`")

BANNER = "%%MatrixMarket matrix coordinate "
CLEAN = BANNER + "real general\n2 2 2\n1 1 150\n2 1 -1\n"


@pytest.fixture
def read(tmp_path, device):
    def write_and_read(text, **options):
        (tmp_path / "a.mtx").write_bytes(text.encode())
        return mps.mmread(tmp_path / "a.mtx", device=device, **options)

    return write_and_read


def read_with_scipy(path):
    """SciPy takes comments and blank lines only ahead of the sizes."""
    banner, *lines = path.read_bytes().splitlines()
    kept = [line for line in lines if line.strip() and not line.lstrip().startswith(b"%")]
    return sparse.csr_array(scipy.io.mmread(io.BytesIO(b"\n".join([banner, *kept, b""]))))


def test_a_real_file_reads_and_multiplies_as_in_scipy(device, matrix_file):
    matrix, expected = mps.mmread(matrix_file, device=device), read_with_scipy(matrix_file)
    assert matrix.shape == (1, *expected.shape)
    assert matrix.dtype == np.promote_types(expected.dtype, "float64")
    assert_array_equal(matrix.indptr, expected.indptr)
    assert_array_equal(matrix.indices, expected.indices)
    assert_array_equal(matrix.get_values()[0], expected.data)

    scales = np.arange(1.0, 6)[:, None]
    scaled = mps.CrsMatrix(
        scales * expected.data, expected.indices, expected.indptr, expected.shape, device
    )
    pairs = (
        (matrix, expected, 1),
        (scaled, expected, scales),
        (scaled.H, expected.conj().T, scales),
    )
    for ours, theirs, scale in pairs:
        x = random_array(np.random.default_rng(0), (5, theirs.shape[1]), matrix.dtype)
        error = abs(ours @ x - scale * (theirs @ x.T).T)
        assert (error <= 1e-14 * scale * (abs(theirs) @ abs(x.T)).T).all()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("real skew-symmetric/2 2 2/1 1 0/2 1 7", [[0, -7], [7, 0]]),
        ("complex hermitian/2 2 3/1 1 2 0/2 1 1 3/2 2 5 0", [[2, 1 - 3j], [1 + 3j, 5]]),
        ("real general/2 2 4/1 1 .5/1 2 -.25/2 1 +3./2 2 1E+2", [[0.5, -0.25], [3, 100]]),
        ("pattern symmetric/2 2 1/2 1", [[0, 1], [1, 0]]),
    ],
)
def test_symmetries_and_number_formats(read, text, expected):
    assert_array_equal(read(BANNER + text.replace("/", "\n"))[0].toarray(), expected)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.upper(),
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        CLEAN.replace("150", "1.5D+02"),
    ],
)
def test_harmless_variations_read_as_the_clean_file(read, text):
    assert_array_equal(read(text)[0].toarray(), [[150, 0], [-1, 0]])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2 2 2", "2 2 3"),
        ("2 2 2", "2 2 1"),
        ("2 1 -1", "0 1 -1"),
        ("2 1 -1", "2 3 -1"),
        ("150", "1,5"),
        ("150", "150 kg"),
        ("2 2 2", "2 2 1000000000000"),
    ],
)
def test_a_malformed_file_is_named_with_its_line(read, old, new):
    with pytest.raises(ValueError, match=r"a\.mtx:\d+: \w"):
        read(CLEAN.replace(old, new))


def test_a_decimal_comma_locale_changes_nothing(read, tmp_path):
    previous = locale.setlocale(locale.LC_NUMERIC)
    try:
        locale.setlocale(locale.LC_NUMERIC, "de_DE.UTF-8")
    except locale.Error:
        pytest.skip("the locale de_DE.UTF-8 is not installed")
    try:
        mps.mmwrite(tmp_path / "b.mtx", read(CLEAN.replace("150", "1.5")))
    finally:
        locale.setlocale(locale.LC_NUMERIC, previous)
    assert read_with_scipy(tmp_path / "b.mtx")[0, 0] == 1.5


@given(recipe=recipes())
def test_a_written_member_reads_back_exactly(device, tmp_path_factory, recipe):
    path = tmp_path_factory.getbasetemp() / "round trip.mtx"
    matrix, _ = recipe.build(device)
    mps.mmwrite(path, matrix, member=-1)
    again = mps.mmread(path, dtype=matrix.dtype, device=device)
    assert_array_equal(again.indices, matrix.indices)
    assert_array_equal(again[0].toarray(), matrix[-1].toarray())


def test_several_files_make_one_ensemble(device, tmp_path):
    members = [[[1, 0], [0, 2]], [[0, 3j], [3j, 4]]]
    paths = [tmp_path / "a.mtx", tmp_path / "\u00e9 %s.mtx"]
    for path, member in zip(paths, members, strict=True):
        with path.open("wb") as file:
            scipy.io.mmwrite(file, sparse.coo_array(member))
    matrix = mps.mmread(*paths, device=device, symmetric=True, storage="float32")
    assert (matrix.form, matrix.storage, matrix.dtype) == ("symmetric", "float32", "complex128")
    assert_array_equal(dense_of(matrix), members)


def test_the_banner_and_comment_are_as_asked(device, tmp_path):
    path = tmp_path / "a.mtx"
    mps.mmwrite(str(path), ladder(device), 1, comment="100%s", format="array", field="integer")
    assert scipy.io.mminfo(path)[3:] == ("array", "integer", "general")
    assert "100%s" in path.read_text()
    assert_array_equal(scipy.io.mmread(path), [[2, 4], [0, 6]])


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda path: mps.mmread(path), FileNotFoundError),
        (lambda path: mps.mmread(path.parent), IsADirectoryError),
        (lambda path: mps.mmread(f"{path}\0b"), ValueError),
        (lambda path: mps.mmread(), TypeError),
        (lambda path: mps.mmread(3), TypeError),
        (lambda path: mps.mmwrite(path / "b.mtx", ladder("cpu")), FileNotFoundError),
        (lambda path: mps.mmwrite(path, ladder("cpu"), member=2**64), IndexError),
        (lambda path: mps.mmwrite(path, ladder("cpu"), symmetry="symmetric"), ValueError),
        (lambda path: mps.mmwrite(path, ladder("cpu"), field="text"), ValueError),
        (lambda path: mps.mmwrite(path, ladder("cpu").T), TypeError),
    ],
)
def test_a_failed_call_leaves_no_file(tmp_path, call, error):
    with pytest.raises(error):
        call(tmp_path / "a.mtx")
    assert not list(tmp_path.iterdir())
