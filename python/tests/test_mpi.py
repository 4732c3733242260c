"""mpsparse.mpi on several ranks of this machine. The checks are in on_ranks.py."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from mpsparse._library import PATH

HERE = Path(__file__).parent

pytestmark = pytest.mark.skipif(
    not (find_spec("mpi4py") and Path(PATH).with_name("libmpsparse_mpi.so").exists()),
    reason="needs mpi4py and libmpsparse_mpi",
)


def run_on(ranks, *arguments):
    """`-m mpi4py` ends all ranks when one raises."""
    command = ["bash", HERE.parents[1] / "scripts/mpirun", str(ranks), sys.executable, "-m"]
    run = subprocess.run(
        [*command, "mpi4py", HERE / "on_ranks.py", *arguments],
        env={**os.environ, "OMPI_MCA_mpi_yield_when_idle": "1"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert run.stdout.count("passed") == ranks


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_ranks_give_the_serial_results_and_share_errors(device, ranks):
    if device == "cuda" and ranks != 2:
        pytest.skip("two ranks share the GPU")
    run_on(ranks, device)


@pytest.mark.skipif(not shutil.which("mpicc"), reason="there is no mpicc")
def test_declarations_match_the_header():
    run_on(1, "cpu", "declarations")
