"""A pipeline that stores few of its Funcs. It saves its input as image.npy, and runs once for each argument's gain."""

import sys

import halide as hl
import numpy as np

x, y, xi, yi = map(hl.Var, ("x", "y", "xi", "yi"))
pixels = np.random.default_rng(1).integers(0, 256, (48, 64), np.uint8)
np.save("image.npy", pixels)
image = hl.ImageParam(hl.UInt(8), 2, "image")
image.set(hl.Buffer(pixels))
gain = hl.Param(hl.Float(32), "gain", 1.0)

edged = hl.BoundaryConditions.repeat_edge(image)
levels = [hl.Func(), hl.Func()]
levels[0][x, y] = hl.i32(edged[x - 1, y]) + edged[x + 1, y]  # unnamed
levels[1][x, y] = hl.sum(levels[0][x, y + hl.RDom([(-1, 3)]).x])

parts = hl.Func("parts")
parts[x, y] = (levels[1][x, y] // 16, hl.log(edged[x, y] * gain + 1))

counts = hl.Func("counts")
pixel, step = hl.RDom([(0, 64), (0, 48)]), hl.RDom([(1, 255)])
counts[x] = 0
counts[hl.i32(image[pixel.x, pixel.y])] += 1
counts[step.x] += counts[step.x - 1]

in_vector = hl.Func("in_vector")
in_vector[x, y] = counts[hl.i32(edged[x, y])] + parts[x, y][0]
noise = hl.Func("noise")
noise[x] = hl.i32(hl.u8(x) * 7)
wide = hl.Func("wide")
wide[x, y] = hl.i64(in_vector[x, y] + noise[hl.i32(hl.u32(x + 1) * hl.u32(0x7F3779B1))])
out = hl.Func("out")
out[x, y] = wide[x, y] + wide[x, y + 1] + wide[x, y + 2] + hl.u8(hl.clamp(parts[x, y][1], 0, 255))

counts.compute_root()
counts.in_(in_vector).compute_root()
if hl.get_jit_target_from_environment().has_gpu_feature():
    out.gpu_tile(x, y, xi, yi, 8, 8)
    in_vector.compute_at(out, x).gpu_threads(x, y)
else:
    wide.compute_at(out, y).split(x, x, xi, 8).vectorize(xi)
    in_vector.compute_at(wide, xi)
for value in sys.argv[1:]:
    gain.set(float(value))
    out.realize([64, 256])
