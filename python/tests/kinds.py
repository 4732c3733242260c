"""The array libraries that tests pass arrays from, where they are installed."""

import os
import sys

import numpy as np
import pytest

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def maker(library, device):
    """A function from a NumPy array to the library's, on the device. Skips if there is none."""
    module = pytest.importorskip(library)
    if library == "torch":
        if device == "cuda" and not module.cuda.is_available():
            pytest.skip("torch was built without CUDA")
        return lambda array: module.tensor(np.asarray(array), device=device)
    if library == "cupy":
        if device == "cpu":
            pytest.skip("CuPy has no arrays on the host")
        return module.asarray
    module.config.update("jax_enable_x64", True)
    try:
        place = module.devices(device)[0]
    except RuntimeError as error:
        pytest.skip(str(error))
    return lambda array: module.device_put(np.array(array), place)


def to_numpy(array):
    if "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor):
        return array.numpy(force=True)
    return array.get() if hasattr(array, "get") else np.asarray(array)


def assert_like(result, model, expected):
    """`result` is of the kind and on the device of `model`, with the expected values."""
    assert (type(result), result.device) == (type(model), model.device)
    np.testing.assert_allclose(to_numpy(result), expected, rtol=1e-6, strict=True)
