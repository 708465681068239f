#!/usr/bin/env bash
# Runs the examples in build/demo. Run through ./run demo, which configures build/ first.
set -euo pipefail

image=()
if (($# > 0)); then
    [[ $1 == /* ]] && image=("$1") || image=("$CALLER_DIR/$1")
fi

cmake --build --preset default --target demo_programs
root=$PWD
bin=$root/build/bin
mkdir -p build/demo
cd build/demo

# show <expected exit status> <arguments of hldump>
show() {
    local expected=$1 status=0
    shift
    printf '\n$ hldump %s\n' "$*"
    "$bin/hldump" "$@" || status=$?
    ((status == expected))
}

# The script runs on the Halide in .venv, so hldump must have been built for that one.
if [[ -f $root/build/lib/hldump/libhldump_run.so ]] && grep -q '^Halide_DIR:.*/site-packages/' ../CMakeCache.txt; then
    cp "$root/docs/tutorial/enhance.py" .
    printf '\nenhance.py does not mention hldump, and has a NaN in an inlined Func.\n'
    show 0 run -o run.tar -- python enhance.py
    show 1 check run.tar
    echo
fi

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

HLDUMP_CAPTURE=bad.tar "$bin/run_corners" --bug "${image[@]}"
cat <<END

The corner detector has a planted bug: it takes the square root of a pixel that is darker than the
black level. That is in an inlined Func, so bad.tar holds none of its values. This one capture is
enough to find it.
END
show 1 check bad.tar
at=$("$bin/hldump" check bad.tar | sed -n '1s/.* at (\([-0-9]*\), \([-0-9]*\)).*/\1,\2/p') || true
show 0 print bad.tar:amplitude --at "$at"

HLDUMP_CAPTURE=good.tar "$bin/run_corners" "${image[@]}"
printf '\nWith the bug mended, in good.tar:\n'
show 0 check good.tar
show 1 diff good.tar bad.tar
show 0 view good.tar bad.tar -o report.html
printf '\nOpen %s in a browser to see every stage of both runs.\n' "$PWD/report.html"
cat <<END

To try the tool's info, stats and print on these files:

  export PATH="$bin:$root/.venv/bin:\$PATH"
  cd "$PWD"
END
