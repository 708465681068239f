"""Right pipelines that lean on the corners of Halide's semantics. The argument names a group of them."""

import ctypes
import platform
import sys

import halide as hl
import numpy as np

x, c, xo, xi = map(hl.Var, ("x", "c", "xo", "xi"))
SIZE = 64


def buffer(values, dtype=np.float32):
    return hl.Buffer(np.array(values, dtype)).copy()  # which owns its memory


def func(name, value):
    result = hl.Func(name)
    result[x] = value
    return result


def updated(name, value):
    result = func(name, 7)
    result[x] += value
    return result


COUNT = buffer(range(SIZE), np.int32)
UNDEF = hl.undef(hl.Int(32))


def unusual_operands():
    arms = [func(f"arm{n}", x + 100 * n)[x] for n in range(3)]
    yield func("float_mux", hl.mux(hl.f32(x) / 2 - 1, arms))
    address = hl.reinterpret(hl.Handle(), hl.u64(COUNT[x]))
    is_null = address == hl.reinterpret(hl.Handle(), hl.u64(0))
    yield func("pointers", hl.select(x < 4, hl.i32(is_null), x))
    square = hl.cast(hl.UInt(128), COUNT[x]) * hl.cast(hl.UInt(128), COUNT[x])
    yield func("wide", hl.select(x < 4, hl.i32(square), x))
    for name in ("wide_inlined", "wide_stored"):
        pair = func(name + "_pair", (square, x * 3))
        if name == "wide_stored":
            pair.compute_root()
        yield func(name, hl.select(x < 4, hl.i32(pair[x][0]), pair[x][1]))
    many = hl.Func("many")
    many[[x, *(hl.Var() for _ in range(16))]] = x
    yield func("many_dimensions", hl.select(x < 4, many[[x] * 17], x))


def filters():
    signal, taps = buffer(np.sin(np.arange(SIZE + 8))), buffer([1, 4, 6, 4, 1, 2, 3, 5])
    for name in ("fir", "fir_twice"):
        r = hl.RDom([(0, SIZE), (0, 8)])
        fir = hl.Func(name)
        fir[r.x] += signal[r.x + r.y] * taps[r.y]
        if name == "fir_twice":
            fir[r.y] += signal[r.x]
        yield fir


def saturations():
    given = buffer(np.linspace(-1e6, 1e6, SIZE))
    yield func("to_bfloat", hl.f32(hl.saturating_cast(hl.BFloat(16), given[x])))
    yield func("integer_to_bfloat", hl.f32(hl.saturating_cast(hl.BFloat(16), COUNT[x] * 30_000)))
    yield func("to_half", hl.saturating_cast(hl.Float(16), given[x]))


def infinities():
    v, strict = buffer(np.arange(SIZE) - 3)[x], hl.strict_float
    yield func("strict_min", strict(hl.min(1 / v, 10)))
    yield func("strict_clamp", strict(hl.max(hl.min(-1 / v + 2, 10), -10)))
    yield func("strict_quotient", strict(1 / (1 + 1 / (v * v))))
    yield func("strict_compared", strict(hl.select(1 / v < 10, v, 7)))
    yield func("strict_equal", strict(hl.select(1 / v == 2 / v, 7, v)))
    yield func("strict_overflow", strict(hl.min(v * v * 1e36, 1e38)))
    yield func("strict_inlined", strict(hl.min(func("strict_pole", strict(1 / v))[x], 10)))
    yield func("loose_min", hl.min(strict(1 / v), 10))
    yield func("loose_inlined", strict(hl.min(func("loose_pole", 1 / v)[x], 10)))
    yield func("stored_inf", strict(hl.max(1 / v, 10)))


def undefs():
    sometimes = hl.select(x % 3 == 0, UNDEF, x)
    yield updated("undef_arm", hl.mux(x % 2, [x, UNDEF]))
    yield updated("partly_undef_arm", hl.mux(COUNT[x] % 2, [x + 100, sometimes]))
    yield updated("undef_inlined", hl.mux(x % 2, [x + 100, func("holes", sometimes)[x]]))
    yield updated("undef_and", hl.i32((x > 20) & (sometimes > 30)))
    yield updated("undef_or", hl.i32((sometimes > 30) | (x < 20)))
    yield updated("undef_after_nan", hl.i32(hl.sqrt(hl.f32(COUNT[x] % 3 - 1)) + sometimes))
    yield updated("undef_by_param", hl.mux(hl.Param(hl.Int(32), "arm", 0), [x, UNDEF]))
    channels = hl.Func("channels")
    channels[x, c] = hl.mux(c, [x, UNDEF])
    yield updated("undef_folded", channels[x, 0])
    arm = hl.Param(hl.Int(32), "known_arm", 0)
    specialized = updated("undef_specialized", hl.mux(arm, [x, UNDEF]))
    specialized.update().specialize(arm == 0)
    yield specialized


def subnormals(prefix):
    tiny = buffer(np.arange(1, SIZE * 99_999, 100_000, dtype=np.uint32).view(np.float32))
    tiny_double = buffer((np.arange(1, SIZE + 1, dtype=np.uint64) << 45).view(np.float64), np.float64)
    r = hl.RDom([(0, SIZE)])
    yield func(prefix + "scaled", tiny[x] * 2.0**100)
    yield func(prefix + "double", tiny_double[x] * 2.0**100)
    yield func(prefix + "copy", tiny[x])
    yield func(prefix + "compared", hl.i32(tiny[x] > 0))
    yield func(prefix + "summed", hl.sum(tiny[r] + tiny[x]))
    yield func(prefix + "underflow", func(prefix + "small", hl.f32(COUNT[x]) * 2.0**-70).compute_root()[x] * 2.0**-70)


def set_flushing(on):
    libm, state = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 16)()
    word, bits = {"x86_64": (7, 0x8040), "aarch64": (0, 1 << 24)}[platform.machine()]
    libm.fegetenv(state)
    state[word] = state[word] | bits if on else state[word] & ~bits
    libm.fesetenv(state)


def on_cpu():
    for group in (unusual_operands(), filters(), saturations(), infinities(), undefs(), subnormals("kept_")):
        for output in group:
            output.realize([SIZE])


def flushing():
    outputs = [*subnormals("flushed_"), next(subnormals("pool_")).parallel(x)]
    later = next(subnormals("later_")).parallel(x)
    for output in [*outputs, later]:
        output.compile_jit()
    set_flushing(True)
    for output in outputs:
        output.realize([SIZE])
    set_flushing(False)
    later.realize([SIZE])


def on_gpu(api):
    def spread(low, high):
        return buffer(np.linspace(low, high, SIZE))[x]

    near, far, unit, positive = spread(-3, 3), spread(-40, 40), spread(-0.999, 0.999), spread(0.01, 3)
    values = {name: getattr(hl, name)(near) for name in ("sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "asinh")}
    values |= {name: getattr(hl, name)(unit) for name in ("asin", "acos", "atanh")}
    values |= {name: getattr(hl, name)(positive) for name in ("log", "sqrt", "fast_inverse", "fast_inverse_sqrt")}
    values |= {"exp": hl.exp(far), "acosh": hl.acosh(positive + 1), "atan2": hl.atan2(near, unit)}
    values |= {"far_sin": hl.sin(far), "far_tanh": hl.tanh(far), "far_asinh": hl.asinh(far)}
    values |= {
        "small_sinh": hl.sinh(unit / 100),
        "pow": hl.pow(hl.max(positive, 2.0**-7), near),
        "div": near / positive,
    }
    values |= {"mod": (far + 41) % positive, "negative_mod": far % 7}
    outputs = [func("gpu_" + name, value) for name, value in values.items()]
    outputs += [func("gpu_bool", near > 0), func("gpu_bools", hl.i32(near > 0) + hl.i32((unit > 0.5) | (far < -9)))]
    outputs += [output for output in subnormals("gpu_") if output.type() != hl.Float(64)]
    for output in outputs:
        output.gpu_tile(x, xo, xi, 16)

    inlined, on_host, inner, outer = (func(name, hl.asin(unit)) for name in ("inlined", "on_host", "inner", "outer"))
    placed = func("placed", inlined[x] + on_host.compute_root()[x] + inner[x] + outer[x])
    placed.split(x, c, x, 32).gpu_tile(x, xo, xi, 16)
    inner.compute_at(placed, xi)
    outer.compute_at(placed, c)
    outputs.append(placed)
    if api == "opencl":
        for output in (func("vector_bool", near > 0), func("vector_bools", hl.select((near > 0) & (far < 9), 1, 2))):
            outputs.append(output.vectorize(x, 4).gpu_tile(x, xo, xi, 4))
        outputs.append(func("not_bool", ~buffer(np.arange(SIZE) % 2, bool)[x]).gpu_tile(x, xo, xi, 16))
    target = hl.Target("host-" + api + ("-vk_int8" if api == "vulkan" else ""))
    for output in outputs:
        output.realize([SIZE], target)


{"cpu": on_cpu, "flushing": flushing}.get(sys.argv[1], lambda: on_gpu(sys.argv[1]))()
