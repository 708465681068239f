#!/usr/bin/env bash
# Runs the examples in build/demo. Run through ./run demo, which configures build/ first.
set -euo pipefail

image=()
if (($# > 0)); then
    [[ $1 == /* ]] && image=("$1") || image=("$CALLER_DIR/$1")
fi

cmake --build --preset default --target run_camera
root=$PWD
bin=$root/build/bin
mkdir -p build/demo
cd build/demo

"$bin/run_camera" "${image[@]}"
cat <<END

The camera pipeline's debug_to_file calls wrote these files in $PWD:

  camera_rgb.tiff         the picture          any image viewer
  camera_denoised.tiff    the Bayer frame      ImageJ, or tifffile.imread("camera_denoised.tiff")
  camera_demosaiced.npy   linear RGB           numpy.load("camera_demosaiced.npy"), as a[c, y, x]
  camera_corrected.mat    after colour matrix  MATLAB's or Octave's load, or scipy.io.loadmat
  camera_curve.tmp        the tone curve       ImageStack, or Halide's load_image

$root/.venv/bin/python has NumPy, SciPy and tifffile.
END
