"""Small pipelines for why and diff, each named after its output. It saves its inputs as NumPy files.

The argument is `plain`; `tuned`, which changes only schedules; or `changed`, which also changes what is computed.
"""

import sys

import halide as hl
import numpy as np

TUNED, CHANGED = sys.argv[1] != "plain", sys.argv[1] == "changed"
x, y, xi, yi, u = map(hl.Var, ("x", "y", "xi", "yi", "u"))
rng = np.random.default_rng(1)


def image(name, values):
    np.save(name, values)
    buffer = hl.Buffer(values).copy()
    param = hl.ImageParam(buffer.type(), values.ndim, name)
    param.set(buffer)
    return param


def funcs(*names):
    return map(hl.Func, names)


def roots(*stages):
    for stage in stages:
        stage.compute_root()


def stencil():
    pixels = rng.integers(0, 256, (20, 40), np.uint8)
    pixels[7, 9] ^= CHANGED
    pixels = image("pixels", pixels)
    across, down, out = funcs("across", "down", "stencil")
    across[x, y] = hl.i32(pixels[x, y]) + pixels[x + 1, y]
    down[x, y] = (across[x, y] + 2 * across[x, y + 1], across[x, y] - 1)
    out[x, y] = hl.select(x < 30, down[x, y][0], down[x, y][1])
    if TUNED:
        out.tile(x, y, xi, yi, 8, 4)
        down.compute_at(out, x)
    else:
        roots(across, down)
    out.realize([32, 16])


def swallowed():
    levels = image("levels", np.array([9, 8, 7, 3, 6, 5], np.float32))
    gain, out = funcs("gain", "swallowed")
    gain[x] = hl.log(levels[x] - 4)
    out[x] = hl.u8(hl.clamp(gain[x] * 40, 0, 255))
    out.realize([6])


def summed():
    terms = rng.integers(1, 100, 50).astype(np.float32)
    terms[31] = -1
    terms = image("terms", terms)
    root, total, out = funcs("root", "total", "summed")
    r = hl.RDom([(0, 30)])
    root[x] = hl.sqrt(terms[x])
    total[x] = 0.0
    total[x] += root[r.x + 20 * x]
    out[x] = total[x] * 2
    roots(root, total)
    out.realize([2])


def overflowed():
    bright = image("bright", np.full(40000, 255, np.int32))
    out, r = hl.Func("overflowed"), hl.RDom([(0, 40000)])
    out[()] = 0
    out[()] += bright[r.x] * bright[r.x]
    out.realize()


def wrapped():
    pair = image("pair", np.array([10, 200, 100], np.uint8))
    mean, out = funcs("mean", "wrapped")
    mean[x] = (pair[x] + pair[x + 1]) / 2
    out[x] = mean[x] + 1
    out.realize([2])


def counted():
    shades = rng.integers(0, 200, (150, 160), np.uint8)
    shades[100, 30] = 77 if CHANGED else 33
    shades = image("shades", shades)
    bins, out = funcs("bins", "counted")
    pixel, step = hl.RDom([(0, 160), (0, 150)]), hl.RDom([(1, 255)])
    bins[x] = 0
    bins[hl.i32(shades[pixel.x, pixel.y])] += 1
    out[x] = bins[x]
    out[step.x] += out[step.x - 1]
    roots(bins)
    out.realize([256])


def shifted():
    light = image("light", rng.random((24, 80), np.float32))
    smooth, late, out = funcs("smooth", "late", "shifted")
    r = hl.RDom([(0, 16)])
    smooth[x, y] = 0.0
    smooth[x, y] += light[x + r.x, y] * hl.f32(0.1)
    late[x, y] = smooth[x + 1 if CHANGED else x, y] * 3 + smooth[x + 2, y]
    out[x, y] = hl.u16(late[x, y] * 10000)
    roots(smooth)
    if TUNED:
        outer, inner = hl.RVar("outer"), hl.RVar("inner")
        smooth.update().split(r.x, outer, inner, 4).rfactor(inner, u).compute_root()
        smooth.in_(late).compute_at(out, y)
    out.realize([60, 24])


def updated():
    out, r = hl.Func("updated"), hl.RDom([(0, 4)])
    out[x] = x
    out[x] += r.x
    out[x] *= 3 if CHANGED else 2
    out[x] -= 5
    out.realize([8])


def inserted():
    out = hl.Func("inserted")
    out[x] = x
    out[x] *= 2
    if CHANGED:
        out[x] = hl.min(out[x], 9)
    out[x] += 1
    out.realize([8])


def padded():
    """An update that changes nothing is put in before the one that is edited."""
    out = hl.Func("padded")
    out[x] = x
    if CHANGED:
        out[x] = hl.max(out[x], 0)
    out[x] += 7
    out[x] *= 5 if CHANGED else 6
    out.realize([8])


def renumbered():
    last = hl.Func()
    last[x] = x * x
    for step in range(4):
        if TUNED and step == 1:
            extra = hl.Func()
            extra[x] = last[x]
            roots(last := extra)
        stage = hl.Func()
        stage[x] = last[x] + last[x + (2 if CHANGED and step == 2 else 1)]
        roots(last := stage)
    renamed, out = funcs("new_name" if TUNED else "old_name", "renumbered")
    renamed[x] = last[x] % 1000
    out[x] = renamed[x] + 1
    roots(renamed)
    out.realize([16])


def harmless():
    """Two changes reach no stored value, so the third is the cause."""
    spare = image("spare", np.array([1, 2, 3, 99 if CHANGED else 4], np.int32))
    scale = hl.Param(hl.Int(32), "scale", 7)
    capped, out = funcs("capped", "harmless")
    capped[x] = hl.min(spare[x] * scale, 500 if CHANGED else 400)
    out[x] = capped[x] - 1 if CHANGED else capped[x] + 1
    roots(capped)
    out.realize([3])


def scaled():
    out = hl.Func("scaled")
    out[x] = x * hl.Param(hl.Float(32), "factor", 2.5 if CHANGED else 2.0)
    out.realize([4])


def raced():
    out, r = hl.Func("raced"), hl.RDom([(0, 64)])
    slots = image("slots", rng.integers(0, 4, 64, np.uint8))
    out[x] = 0
    out[hl.clamp(hl.i32(slots[r.x]), 0, 3)] += 1
    if CHANGED:
        out.update().allow_race_conditions().vectorize(r.x, 8)
    out.realize([4])


def gated():
    """Neither parameter changes anything alone."""
    out, is_on = hl.Func("gated"), hl.Param(hl.Bool(), "is_on", CHANGED)
    out[x] = hl.select(is_on, x * hl.Param(hl.Float(32), "boost", 2.0 if CHANGED else 1.0), hl.f32(x))
    out.realize([4])


def blended():
    """Nor does the parameter or the definition."""
    layer, out = funcs("layer", "blended")
    layer[x] = hl.f32(x * int(CHANGED))
    out[x] = x + hl.Param(hl.Float(32), "amount", float(CHANGED)) * layer[x]
    out.realize([4])


def moved():
    """A factor moves from one inlined Func to the next, before the real change."""
    first, second, third, out = funcs("first", "second", "third", "moved")
    first[x] = x * (1 if CHANGED else 2)
    second[x] = first[x] * (2 if CHANGED else 1)
    third[x] = second[x] + (3 if CHANGED else 4)
    out[x] = third[x]
    out.realize([4])


def narrowed():
    samples = image("samples", np.array([200, 100, 250], np.uint8))
    wide, out = funcs("wide", "narrowed")
    wide[x] = samples[x] if CHANGED else hl.u16(samples[x])
    out[x] = hl.u8((wide[x] + wide[x + 1]) / 2)
    out.realize([2])


def long_sum():
    """The bound on so many terms is wider than the column that goes missing."""
    grains = image("grains", rng.random((400, 400), np.float32))
    out, r = hl.Func("long_sum"), hl.RDom([(0, 400 - CHANGED), (0, 400)])
    out[()] = 0.0
    out[()] += grains[r.x, r.y]
    out[()] /= 7
    if TUNED:
        out.update().rfactor(r.y, u).compute_root()
    out.realize()


def gained():
    """The gain moves the sum less than rounding is allowed to."""
    terms = image("samples_to_gain", np.random.default_rng(2).random((64, 64), np.float32))
    out, r = hl.Func("gained"), hl.RDom([(0, 64), (0, 64)])
    out[()] = 0.0
    out[()] += terms[r.x, r.y] * hl.f32(1.0001) if CHANGED else terms[r.x, r.y]
    if TUNED:
        out.update().rfactor(r.y, u).compute_root()
    out.realize()


def estimated():
    """The interpreter's value is the same for both, and only its bound is not."""
    divisors = image("divisors", rng.random(64, np.float32) + 1)
    out = hl.Func("estimated")
    out[x] = hl.fast_inverse(divisors[x]) if CHANGED else 1 / divisors[x]
    out.vectorize(x, 8).realize([64])


def extended():
    """An unnamed parameter that changes nothing is made before the others."""
    extra = hl.Param(hl.Float(32), 0.0) if CHANGED else None
    gain, bias, out = hl.Param(hl.Float(32), 2.0), hl.Param(hl.Float(32), 5.0), hl.Func("extended")
    value = hl.sqrt(x * gain) + bias
    out[x] = value * 3 - extra if CHANGED else value * 4
    out.realize([4])


for pipeline in (stencil, swallowed, summed, overflowed, wrapped, counted, shifted):
    pipeline()
for pipeline in (
    updated,
    inserted,
    padded,
    renumbered,
    harmless,
    scaled,
    raced,
    gated,
    blended,
    moved,
    narrowed,
    long_sum,
    gained,
    estimated,
    extended,
):
    pipeline()
