"""A pipeline in Python that knows nothing of hldump."""

import halide as hl
import numpy as np

x, y = hl.Var("x"), hl.Var("y")
image = hl.Buffer(np.arange(32, dtype=np.float32).reshape(4, 8), name="image")
edged = hl.BoundaryConditions.repeat_edge(image)
sums = hl.Func()
sums[x, y] = 0.0
sums[x, y] += edged[x + hl.RDom([(-1, 3)]).x, y]
ratio = hl.Func("ratio")
ratio[x, y] = edged[x, y] / sums[x, y]

result = hl.Buffer(hl.Float(32), [8, 4])
ratio.realize(result)
ratio.compile_to_callable([])(result)
print(result[1, 0])
