"""Fixtures: the devices to compute on, and the folder of real matrices."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import mpsparse as mps

# A snippet of the manual runs as a single rank, for which Open MPI would open the network.
os.environ.update(
    OMPI_MCA_ess_singleton_isolated="1", OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,vader"
)

settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    try:
        mps.CrsMatrix([], [], [0], device=request.param)
    except RuntimeError as error:
        if not str(error).startswith("no GPU"):
            raise
        pytest.skip(str(error))
    return request.param


def pytest_generate_tests(metafunc):
    """A test that takes `matrix_file` runs on each file of MPS_TEST_MATRICES."""
    if "matrix_file" not in metafunc.fixturenames:
        return
    if folder := os.environ.get("MPS_TEST_MATRICES"):
        files = [pytest.param(path, id=path.stem) for path in sorted(Path(folder).glob("*.mtx"))]
        assert files, f"{folder} holds no .mtx file"
    else:
        files = [pytest.param(None, marks=pytest.mark.skip("MPS_TEST_MATRICES is not set"))]
    metafunc.parametrize("matrix_file", files)
