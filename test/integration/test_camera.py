"""The camera pipeline's dumps, through the Python readers, against the same pipeline in NumPy."""

import os
import subprocess

import numpy as np
import scipy.io
import scipy.ndimage
import tifffile
from dumping import assert_same

RAW = np.random.default_rng(0).integers(0, 4096, (41, 75), np.uint16)


def run_camera(program, folder):
    folder.mkdir()
    subprocess.run(os.environ[program], input=RAW.tobytes(), cwd=folder, check=True)
    return folder


def test_every_dump_has_the_right_values(tmp_path):
    folder = run_camera("CAMERA", tmp_path / "ours")

    mosaic = np.pad(RAW.astype(int), 3, "reflect")
    brightest = np.max([mosaic[:-4, 2:-2], mosaic[4:, 2:-2], mosaic[2:-2, :-4], mosaic[2:-2, 4:]], axis=0)
    denoised = np.maximum(np.minimum(mosaic[2:-2, 2:-2], brightest) - 64, 0)
    assert_same(tifffile.imread(folder / "camera_denoised.tiff"), denoised.astype(np.uint16))

    y, x = np.mgrid[-1:42, -1:76]
    planes = []
    for colour in range(3):
        sites = x % 2 + y % 2 == colour
        total, count = (scipy.ndimage.correlate(a, np.ones((3, 3), int)) for a in (denoised * sites, sites * 1))
        planes.append(np.where(sites, denoised, (total + count // 2) // np.maximum(count, 1))[1:-1, 1:-1])
    assert_same(np.load(folder / "camera_demosaiced.npy"), np.array(planes, np.uint16))

    balanced = np.array(planes) * np.reshape([512, 256, 384], (3, 1, 1)) // 256
    corrected = np.tensordot([[20, -3, -1], [-2, 20, -2], [-1, -3, 20]], balanced, 1) // 16
    assert_same(scipy.io.loadmat(folder / "camera_corrected.mat")["camera_corrected"], corrected.T.astype(np.int16))
    assert_same(tifffile.imread(folder / "camera_rgb.tiff"), np.sqrt(16 * corrected.clip(0, 4095)).astype(np.uint8))


def test_tmp_is_byte_for_byte_halides_and_tiff_is_not(tmp_path):
    ours, halides = run_camera("CAMERA", tmp_path / "ours"), run_camera("CAMERA_HALIDE", tmp_path / "halides")
    assert (ours / "camera_curve.tmp").read_bytes() == (halides / "camera_curve.tmp").read_bytes()
    assert (ours / "camera_rgb.tiff").read_bytes() != (halides / "camera_rgb.tiff").read_bytes()
