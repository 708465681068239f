"""Programs that are hard to capture. The argument names one. Each prints what it computed."""

import multiprocessing
import os
import resource
import signal
import sys
import time
from pathlib import Path

import halide as hl
import numpy as np

x, y = hl.Var("x"), hl.Var("y")


def show(pipeline, *size):
    os.write(1, f"{np.asarray(pipeline.realize(list(size))).sum()}\n".encode())  # one write, for the pool's sake


def ramp(_=None):
    out = hl.Func("ramp")
    out[x] = x * 2
    show(out, 8)


def with_nan():
    out = hl.Func("root")
    out[x] = hl.sqrt(hl.f32(x) - 2)
    return out


def register_window():
    coarse, out = hl.Func("coarse"), hl.Func("out")
    coarse[x] = x * 3
    out[x] = coarse[x / 4]
    coarse.store_root().compute_at(out, x).store_in(hl.MemoryType.Register)
    show(out, 32)


def specialized_away():
    a, b, out = hl.Func("a"), hl.Func("b"), hl.Func("out")
    a[x, y] = x + y
    b[x, y] = x - y
    out[x, y] = hl.select(x > 20, a[x, y], b[x, y])
    a.compute_at(out, y)
    b.compute_at(out, y)
    across = out.output_buffer().dim(0)
    out.specialize((across.min() == 0) & (across.extent() == 10))
    show(out, 10, 4)
    show(out, 30, 4)


def fibonacci():
    funcs = [hl.Func() for _ in range(100)]
    funcs[0][x] = hl.u32(x)
    funcs[1][x] = hl.u32(x) + 1
    for i in range(2, len(funcs)):
        funcs[i][x] = funcs[i - 1][x] + funcs[i - 2][x]
    show(funcs[-1], 8)


def twenty_dimensions():
    variables = [hl.Var(f"v{d}") for d in range(20)]
    wide, out = hl.Func("wide"), hl.Func("out")
    wide[variables] = variables[0] + variables[19]
    out[x] = wide[[x] + [0] * 19]
    wide.compute_root()
    show(out, 8)


def folded_on_a_device():
    t, xi, r = hl.Var("t"), hl.Var("xi"), hl.RDom([(0, 8)])
    frames, total = hl.Func("frames"), hl.Func("total")
    frames[x, t] = x + t
    total[x] += frames[x, r]
    total.update().reorder(x, r.x)
    copy = frames.in_()
    frames.store_root().compute_at(copy, hl.Var.outermost()).gpu_tile(x, xi, 16)
    copy.store_root().compute_at(total, r.x).copy_to_host()
    target = hl.get_host_target().with_feature(hl.TargetFeature.OpenCL)
    print(np.asarray(total.realize([1 << 18], target)).sum())


def save_pipeline():
    hl.serialize_pipeline(hl.Pipeline(with_nan()), "saved.hlpipe")


def load_pipeline():
    show(hl.deserialize_pipeline("saved.hlpipe"), 8)


def pool():
    with multiprocessing.get_context("fork").Pool(2) as workers:
        workers.map(ramp, range(4))


def killed_between_calls():
    ramp()
    os.kill(os.getpid(), signal.SIGKILL)


def reuses_descriptors():
    ramp()
    os.closerange(3, 256)
    own = [os.open(f"own{n}.txt", os.O_WRONLY | os.O_CREAT) for n in range(8)]
    ramp()
    for descriptor in own:
        os.write(descriptor, b"mine")


def forked(work):
    ramp()
    if os.fork() == 0:
        work()
        show(with_nan(), 8)
        os._exit(0)


def child_cannot_write():
    forked(lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
    os.wait()


def child_cannot_open():
    forked(lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3)))
    os.wait()


def child_outlives():
    def await_the_test():
        os.closerange(1, 3)
        deadline = time.monotonic() + 60
        while not Path("go").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        os._exit(0)

    forked(await_the_test)


def unencodable_file_name():
    code = compile("f = hl.Func('g'); f[x] = x; show(f, 8)", "name.py", "exec")
    exec(code.replace(co_filename="caf\ud800.py"))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
