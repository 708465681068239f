"""Brightens a dim photo. It has three faults, which docs/tutorial.md hunts down."""

import sys

import halide as hl
import numpy as np

x, y, level = hl.Var("x"), hl.Var("y"), hl.Var("level")
BLACK, WHITE = 64, 1023


def dim_photo(width: int, height: int) -> np.ndarray:
    """Ten-bit values of a lamp over rippled sand, with one dead pixel."""
    v, u = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    lamp = np.exp(-((u - 0.7) ** 2 + (v - 0.3) ** 2) * 9)
    sand = 1 + 0.3 * np.sin(70 * v + 5 * np.sin(9 * u))
    values: np.ndarray = (BLACK + (30 + 600 * lamp) * sand).astype(np.uint16)
    values[120, 80] = 0
    return values


def blurred(f: hl.Func) -> tuple[hl.Func, hl.Func]:
    rows, both = hl.Func(), hl.Func()
    rows[x, y] = (f[x - 4, y] + f[x - 2, y] + f[x, y] + f[x + 2, y] + f[x + 4, y]) / 5
    both[x, y] = (rows[x, y - 4] + rows[x, y - 2] + rows[x, y] + rows[x, y + 2] + rows[x, y + 4]) / 5
    return rows, both


def enhance(raw: hl.Buffer, fast: bool) -> hl.Func:
    linear, stops, toned = hl.Func("linear"), hl.Func("stops"), hl.Func("toned")
    counts, below, even = hl.Func("counts"), hl.Func("below"), hl.Func("even")
    energy, result = hl.Func("energy"), hl.Func("result")
    pixels = raw.width() * raw.height()
    everywhere = hl.RDom([(0, raw.width()), (0, raw.height())], "p")

    # Flatten the lighting, and keep the detail.
    edged = hl.BoundaryConditions.repeat_edge(raw)
    linear[x, y] = (hl.f32(edged[x, y]) - BLACK) / (WHITE - BLACK)
    stops[x, y] = hl.log(linear[x, y] + 1 / 256)
    rows, lighting = blurred(stops)
    toned[x, y] = hl.u8_sat(200 * hl.exp(stops[x, y] - lighting[x, y] * 0.75))

    # Equalize the histogram, half way.
    counts[level] = 0
    counts[toned[everywhere.x, everywhere.y]] += 1
    step = hl.RDom([(1, 255)], "step").x
    below[level] = counts[0]
    below[step] = below[step - 1] + counts[step]
    even[x, y] = (below[toned[x, y]] * 255 / pixels + toned[x, y]) / 2

    # Bring the picture to a set brightness.
    energy[()] = 0
    energy[()] += even[everywhere.x, everywhere.y] * even[everywhere.x, everywhere.y]
    result[x, y] = hl.u8_sat(even[x, y] * 140 / hl.sqrt(hl.abs(hl.f32(energy[()])) / pixels))

    for stored in (toned, counts, below, energy):
        stored.compute_root()
    if fast:
        toned.vectorize(x, 8).parallel(y, 32)
        rows.store_at(toned, y).compute_at(toned, y).vectorize(x, 8)
        counts.update().allow_race_conditions().vectorize(everywhere.x, 8)
        result.vectorize(x, 8).parallel(y)
    return result


size = [1024, 768] if "--large" in sys.argv else [256, 192]
photo = dim_photo(*size)
picture = enhance(hl.Buffer(photo, name="raw"), "--fast" in sys.argv).realize(size)
print(f"mean brightness {np.asarray(picture).mean():.0f}")
