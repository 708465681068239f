"""Reductions that rfactor rewrites. With the argument "plain", only `saturating` is run, and without it."""

import sys

import halide as hl
import numpy as np

x, u, v = map(hl.Var, "xuv")
ro, ri, roo, roi = map(hl.RVar, ("ro", "ri", "roo", "roi"))
RANDOM = np.random.default_rng(1)


def buffer(values, dtype):
    return hl.Buffer(np.array(values, dtype), name="t").copy()  # which owns its memory


def reduction(name, values, start, step, size=64):
    """`step` takes the Func's value, a term and the term's position."""
    t, r, f = buffer(values, values.dtype), hl.RDom([(0, len(values))], "r"), hl.Func(name)
    f[x] = start
    f[x] = step(f[x], t[r], r.x)
    return f, r, f.update().split(r.x, ro, ri, size)


def saturating(factored=True):
    """Halide takes this for a saturating sum, which it is not."""
    terms = np.array([10, 200, 100, 5], np.uint8)
    f, _, update = reduction("saturating", terms, hl.u8(0), lambda m, t, _: hl.select(m > 255 - t, 255, t), 2)
    if factored:
        update.rfactor(ro, u).compute_root()
    return f


def sums():
    signs = np.resize([1, -1], 4096)
    for name, values in {
        "integers": RANDOM.integers(-1000, 1000, 4096).astype(np.int32),
        "floats": RANDOM.normal(1, 1, 4096).astype(np.float32),
        "alternating": (signs * 1000 + RANDOM.random(4096)).astype(np.float32),
        "whole": (signs * (2**20 + 1) + 3).astype(np.float32),
    }.items():
        for suffix, factored in (("_outer", ro), ("_inner", ri)):
            f, _, update = reduction(name + suffix, values, hl.cast(buffer(values, values.dtype).type(), 0), add)
            update.rfactor(factored, u).compute_root().update().parallel(u)
            yield f


def add(total, term, _):
    return total + term


def others():
    values = RANDOM.permutation(4096).astype(np.float32)
    f, _, update = reduction("twice", values, 0.0, add)
    update.rfactor(ro, u).compute_root().update().split(ri, roo, roi, 8).rfactor(roo, v).compute_root()
    yield f

    def smaller(best, term, at):
        return hl.min(best[0], term), hl.select(best[0] < term, best[1], at)

    f, _, update = reduction("least", values, (1e9, 0), smaller)
    update.rfactor(ri, u).compute_root()
    yield f
    f, _, update = reduction("product", 1 + values / 2**22, 1.0, lambda total, term, _: total * term)
    update.rfactor(ri, u).compute_at(f, x)
    yield f

    image, r, f = buffer(RANDOM.integers(0, 4, (50, 40)), np.int32), hl.RDom([(0, 40), (0, 50)]), hl.Func("histogram")
    r.where(r.x + r.y < 60)
    f[x] = 0
    f[hl.clamp(image[r.x, r.y], 0, 3)] += 1
    f.update().rfactor(r.y, u).compute_root()
    yield f


for output in [saturating(False)] if sys.argv[1:] == ["plain"] else [saturating(), *sums(), *others()]:
    output.realize([4])
