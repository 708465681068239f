"""A pipeline whose trivial Funcs Mullapudi2016 inlines away. With the argument "plain" it has no schedule."""

import sys
from pathlib import Path

import halide as hl
import numpy as np

x, y = hl.Var("x"), hl.Var("y")
image = hl.ImageParam(hl.Float(32), 2, "image")
edged = hl.BoundaryConditions.repeat_edge(image)
shifted, root, rows, out = map(hl.Func, ("shifted", "root", "rows", "out"))
r = hl.RDom([(-2, 5)], "r")
shifted[x, y] = edged[x, y] - 1
root[x, y] = hl.sqrt(shifted[x, y])
rows[x, y] = 0.0
rows[x, y] += root[x + r, y]
out[x, y] = rows[x, y - 1] + rows[x, y + 1]

pipeline = hl.Pipeline(out)
if sys.argv[1] != "plain":
    (plugin,) = Path(hl.__file__).parent.glob("lib*/*mullapudi2016*")
    hl.load_plugin(str(plugin))
    image.set_estimates([(0, 64), (0, 48)])
    out.set_estimates([(0, 64), (0, 48)])
    pipeline.apply_autoscheduler(hl.get_jit_target_from_environment(), hl.AutoschedulerParams("Mullapudi2016"))
pixels = np.arange(48 * 64, dtype=np.float32).reshape(48, 64) + 1
for spoiled in (False, True):
    pixels[20, 30] *= not spoiled
    image.set(hl.Buffer(pixels))
    pipeline.realize([64, 48])
