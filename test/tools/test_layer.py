"""The network layer example, from raw weight files to its dumped activations."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from tooling import run, save

ROWS, CHANNELS = 37, 11


def write_model(suffix, fixed):
    rng = np.random.default_rng(0)
    weights = rng.uniform(-3, 3, (ROWS, CHANNELS)).astype(np.float32)
    files = {
        "mask": (rng.random(weights.shape) < 0.7).astype(np.float32),
        "bias": rng.normal(size=ROWS).astype(np.float32),
    }
    if fixed:
        files["fixed16_weights"] = np.round(weights * 2**13).astype(np.int16)
        weights = files["fixed16_weights"] / 2**13
    else:
        files["weights"] = weights
    for name, array in files.items():
        Path(f"fc1_{name}{suffix}").write_bytes((gzip.compress if suffix.endswith("gz") else bytes)(array.tobytes()))
    features = rng.normal(size=(2, 3, 5, CHANNELS)).astype(np.float32)
    save("features.npy", features)
    return np.maximum(features.astype(np.float64) @ (weights * files["mask"]).T + files["bias"], 0)


@pytest.mark.parametrize("suffix", [".raw", ".raw.gz"])
@pytest.mark.parametrize("fixed", [False, True])
def test_activations_match_numpy(suffix, fixed):
    expected = write_model(suffix, fixed)
    run("fc1_", "features.npy", *(["2"] if fixed else []), program="RUN_LAYER")
    assert expected.any()
    np.testing.assert_allclose(np.load("layer_activations.npy"), expected, atol=1e-5)


def test_files_that_do_not_fit():
    def complaint(*arguments):
        return run(*arguments, program="RUN_LAYER", status=2).stderr

    write_model(".raw", fixed=True)
    assert "need their EXPONENT" in complaint("fc1_", "features.npy")
    assert "no fc2_bias.raw" in complaint("fc2_", "features.npy")
    assert "11 channels" in complaint("fc1_", save("narrow.npy", np.zeros(10, np.float32)), 2)
    Path("fc1_weights.raw").write_bytes(bytes(4 * ROWS + 4))
    assert "fc1_weights.raw: its 152 bytes do not divide by the 148" in complaint("fc1_", "features.npy")
