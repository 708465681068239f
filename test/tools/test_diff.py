import os

import numpy as np
import pytest
import scipy.io
from dumping import TYPES, dump, sample
from tooling import ask, capture, changed, frame, ramp, refusal, run, save, tiles

IMAGE = ramp(8, 8)
WRONG = changed(IMAGE, (1, 2), 99)


def diff(a, b, *options, status):
    return ask("diff", save("a.npy", np.asarray(a)), save("b.npy", np.asarray(b)), *options, status=status)


def place(result):
    return tuple(result["first"][key] for key in ("stage", "frame", "coord"))


def test_two_schedules():
    padded = np.pad(IMAGE, 1, constant_values=-1)
    old = {"in": "inlined", "f": [((-1, -1), padded)], "g": IMAGE, "only": IMAGE, "out": IMAGE}
    new = {"in": IMAGE, "f": tiles(IMAGE, 3), "g": tiles(IMAGE, 4)[:3], "out": tiles(IMAGE, 5)}
    capture("old.tar", frame(old), frame(old, 1))
    capture("new.tar", frame(new), frame(new | {"g": tiles(WRONG, 4), "out": WRONG + 1}, 1))

    same = ask("diff", "old.tar", "new.tar", "--frame", 0)
    assert same["first"] is None
    assert [(stage["stage"], stage["compared"]) for stage in same["stages"]] == [("f", 64), ("g", 48), ("out", 64)]
    assert [[stage["stage"] for stage in same[side]] for side in ("only_in_a", "only_in_b")] == [["only"], ["in"]]

    assert place(ask("diff", "old.tar", "new.tar", status=1)) == ("g", 1, [2, 1])
    assert run("diff", "old.tar", "new.tar", "--frame", 1, status=1).stdout == (
        "First difference: g at (2, 1), in p frame 1: A has 10, B has 99\n"
        "\n"
        "stage  compared  covered  differ  NaN/Inf  max abs  max rel     max ULP     PSNR\n"
        "in     only in B (A: inlined)\n"
        "f            64    64.0%       0        0        0        0           0        -\n"
        "g            64     100%       1        0       89    0.899  27,656,192  15.1 dB\n"
        "only   only in A\n"
        "out          64     100%      64        0       90        1    1.07e+09  14.9 dB\n"
    )


def test_errors_agree_with_numpy_over_several_threads():
    rng = np.random.default_rng(0)
    a = rng.uniform(1, 9, (3, 700, 1001)).astype(np.float32)
    b = a.copy()
    b[1:] += rng.normal(0, 1e-3, b[1:].shape).astype(np.float32)
    error = np.abs(a.astype(np.float64) - b)
    beyond = error > 3e-3 + 1e-4 * np.maximum(a, b).astype(np.float64)
    stage = diff(a, np.asfortranarray(b), "--atol", 3e-3, "--rtol", 1e-4, status=1)["stages"][0]
    assert stage["differing"] == beyond.sum()
    assert stage["first"]["coord"] == np.argwhere(beyond)[0][::-1].tolist()
    assert (stage["max_abs"], stage["max_rel"]) == (error.max(), (error / np.maximum(a, b)).max())
    assert stage["max_ulp"] == np.abs(a.view(np.int32) - b.view(np.int32)).max()
    assert stage["psnr"] == pytest.approx(10 * np.log10(float(a.max()) ** 2 / np.mean(error**2)))


@pytest.mark.parametrize("type_name", TYPES)
def test_the_last_bit_of_each_type_counts(type_name):
    a = sample(type_name, (5, 131))[0]
    b = a.copy()
    b.view(np.uint8)[4, 130 * b.itemsize] ^= 1
    paths = [dump(f"{name}.safetensors", array, type_name=type_name) for name, array in (("a", a), ("b", b))]
    result = ask("diff", *paths, status=1)
    assert (result["first"]["coord"], result["stages"][0]["differing"]) == ([130, 4], 1)
    run("diff", *paths, "--ulp", 1, status=0 if "float" in type_name else 1)


@pytest.mark.parametrize(
    "options", [[], ["--atol", 2**-10], ["--rtol", 1e-3], ["--rtol", 1e-4, "--atol", 1e-42]], ids=str
)
def test_float32_gives_the_verdicts_of_float64(options):
    """Most blocks of float32 take a faster way, which must notice when it cannot be sure."""
    rng = np.random.default_rng(0)
    a = rng.normal(size=200_000).astype(np.float32)
    b = a + rng.choice(np.float32([0, 1e-4, -3e-3]), a.size)
    b[::5003] = a[::5003] + np.float32(2**-10)
    for n, pair in enumerate([(1e-40, 2e-40), (np.nan, np.nan), (np.inf, 1), (np.inf, np.inf), (0, -0.0), (1, np.nan)]):
        a[30_000 * (n + 1)], b[30_000 * (n + 1)] = pair
    narrow, wide = (diff(a.astype(dtype), b.astype(dtype), *options, status=1)["stages"][0] for dtype in ("f4", "f8"))
    for key in ("differing", "non_finite", "first", "max_rel"):
        assert narrow[key] == wide[key]
    assert (narrow["max_abs"], narrow["psnr"]) == pytest.approx((wide["max_abs"], wide["psnr"]), rel=1e-7)


def steps(value, count):
    return (np.float32([value]).view(np.int32) + count).view(np.float32)


@pytest.mark.parametrize(
    "a, b, options, equal",
    [
        ([1.0], [np.nan], "--atol 1e308 --rtol 1e308 --ulp 9223372036854775807", False),
        ([np.nan, 1], [-np.nan, 1], "", True),
        ([np.inf], [np.nan], "--atol 1e308", False),
        ([np.inf], [-np.inf], "--rtol 3", False),
        ([np.inf, 0.0], [np.inf, -0.0], "", True),
        (np.float32([np.inf]), steps(np.inf, -1), "--ulp 5", False),
        ([100.0], [103.0], "--atol 2", False),
        ([100.0], [103.0], "--rtol 0.01", False),
        ([100.0], [103.0], "--atol 2 --rtol 0.01", True),
        (np.float32([0, 1e9]), np.append(np.float32(1e-3), steps(1e9, 3)), "--atol 0.01 --ulp 3", True),
        (np.float32([0, 1e9]), np.append(np.float32(1e-3), steps(1e9, 3)), "--atol 0.01 --ulp 2", False),
        (steps(0, 2), -steps(0, 1), "--ulp 3", True),
        (steps(0, 2), -steps(0, 1), "--ulp 2", False),
        ([2**53], [2**53 + 1], "", False),
        ([2**62], [2**62 + 2], "--atol 1", False),
        ([2**62], [2**62 + 2], "--atol 2", True),
        (np.uint64([2**64 - 1]), np.int64([-1]), "", False),
        (np.int64([2**53 + 1]), [float(2**53)], "", False),
        ([float(2**60), np.nan], np.uint64([2**60, 0]), "--atol 1", False),
        (np.uint8([0, 255]), np.float16([0, 255]), "", True),
        (np.float32([0.1]), [0.1], "", False),
        (np.float32([0.1]), [0.1], "--ulp 1", True),
        (steps(0.1, 2), [0.1], "--ulp 1", False),
        (np.float16([65504]), np.float32([1e9]), "--ulp 1000", False),
        ([-1e300], -steps(np.inf, -1), "--ulp 1", False),
        (np.float16([65504]), np.float32([65519]), "--ulp 1", True),
    ],
)
def test_tolerances(a, b, options, equal):
    assert (diff(a, b, *options.split(), status=0 if equal else 1)["first"] is None) == equal


def test_values_are_reported_exactly():
    first = diff(np.uint64([5, 2**64 - 1]), np.uint64([5, 2**64 - 2]), status=1)["first"]
    assert (first["a"], first["b"]) == (2**64 - 1, 2**64 - 2)
    assert diff([1.0], [np.nan], status=1)["first"]["b"] == "NaN"
    assert diff(np.uint8([0, 9]), np.uint8([0, 7]), status=1)["stages"][0]["psnr"] == pytest.approx(
        10 * np.log10(255**2 / 2)
    )


@pytest.mark.parametrize(
    "a, b",
    [
        ([4, 0, np.nan, np.inf], [3, 0, np.nan, np.inf]),
        ([4.0, 0, 1, 1], [3, 0, np.nan, np.inf]),
        ([4e200, 0], [3e200, 0]),
        ([4e-200, 0], [3e-200, 0]),
    ],
    ids=str,
)
def test_psnr_is_over_the_finite_pairs_at_any_scale(a, b):
    assert diff(a, b, status=1)["stages"][0]["psnr"] == pytest.approx(10 * np.log10(4**2 / 0.5))


@pytest.mark.parametrize("option", ["--atol=-1", "--rtol=nan", "--atol=1,5", "--ulp=0.5", "--permute=1,1", "--frame=x"])
def test_bad_options(option):
    assert option.split("=")[0] in refusal("diff", save("a.npy", IMAGE), "a.npy", option)


WHOLE = {"f": IMAGE, "out": IMAGE}


@pytest.mark.parametrize(
    "frames, gap",
    [
        ([frame(WHOLE)], "p frame 1 is missing from"),
        ([frame(WHOLE), frame(WHOLE, 1, result=None)], "p frame 1 is unfinished in"),
        ([frame(WHOLE), frame(WHOLE, 1, result=-4)], "p frame 1 returned"),
        ([frame(WHOLE), frame(WHOLE | {"out": []}, 1)], "the output out in p frame 1 is missing from"),
        ([frame(WHOLE), frame(WHOLE | {"out": IMAGE[:7]}, 1)], "out in p frame 1 covers"),
        ([frame(WHOLE), frame(WHOLE | {"out": tiles(IMAGE, 4)[::3]}, 1)], "32 values of 8x8"),
        ([frame(WHOLE), frame(WHOLE, 1), [("@limit.json", b'{"limit": 9}')]], "stops early"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_gaps_need_partial(frames, gap):
    paths = [capture("whole.tar", frame(WHOLE), frame(WHOLE, 1)), capture("lacking.tar", *frames)]
    for order in (paths, paths[::-1]):
        result = ask("diff", *order, status=1)
        assert result["first"] is None and gap in result["gaps"][0]
    run("diff", *paths, "--partial")
    run("diff", *paths, "--frame", 0)


def test_single_files_of_different_regions():
    dump("a.tiff", IMAGE)
    dump("b.tiff", IMAGE[2:, 1:], mins=[1, 2])
    assert ask("diff", "a.tiff", "b.tiff", status=1)["gaps"] == ["a covers 8x8 in A, but 7x6 at (1, 2) in B"]
    assert ask("diff", "a.tiff", "b.tiff", "--partial")["compared"] == 42
    assert diff(IMAGE, np.stack([IMAGE, IMAGE]), status=1)["gaps"]


def test_nothing_in_common_is_never_equal():
    pairs = [
        (dump("a.tiff", IMAGE), dump("b.tiff", IMAGE, mins=[8, 0])),
        (capture("a.tar", frame({"f": IMAGE})), capture("b.tar", frame({"g": IMAGE}))),
        (capture("empty.tar"), "empty.tar"),
        (save("empty.npy", IMAGE[:0]), "empty.npy"),
    ]
    for pair in pairs:
        assert "no values in common" in run("diff", *pair, "--partial", status=1).stdout


def test_a_format_without_mins_or_rank_lines_up():
    dump("a.tiff", IMAGE.reshape(1, 8, 8), mins=[-3, 4, 5])
    result = ask("diff", dump("b.tmp", WRONG), "a.tiff", status=1)
    assert result["first"]["coord"] == [-1, 5, 5] and "records no mins" in result["notes"][0]


@pytest.mark.parametrize("shape, axes", [((3, 4, 5), (1, 2, 0)), ((6, 6), (1, 0)), ((4, 4, 4), (0, 2, 1))])
def test_permuted_axes(shape, axes):
    paths = save("a.npy", ramp(*shape)), save("b.npy", ramp(*shape).transpose(axes).copy())
    suggested = run("diff", *paths, status=1).stdout.split("try --permute ")[1].strip()
    run("diff", *paths, "--permute", suggested)
    assert "rank" in refusal("diff", *paths, "--permute", "0,1,2,3")


def test_no_hint_where_values_merely_differ():
    assert diff(IMAGE, WRONG, status=1)["permute"] is None


def test_a_matlab_row_against_a_vector():
    scipy.io.savemat("row.mat", {"v": ramp(5)})
    assert ask("diff", save("a.npy", ramp(5)), "row.mat", status=1)["permute"] == [1, 0]


def test_halides_numbering_does_not_defeat_matching():
    def build(path, pipeline, names, wrong=None):
        records = {name: (WRONG if name == wrong else IMAGE) + i for i, name in enumerate(names)}
        return capture(path, frame(records, pipeline=pipeline))

    build("a.tar", "out", "blur blur$1 f7 f8 f9.0 blur_in_f7$0 conv1 conv2 out".split())
    names = "blur$9 blur$10 f8 f9 f10.0 blur$9_in_f8$1 conv1 conv2 out$1".split()
    result = ask("diff", "a.tar", build("b.tar", "another_name", names))
    assert [stage["stage_b"] for stage in result["stages"]] == names
    assert [stage["stage_b"] for stage in ask("diff", "a.tar:blur$1", "b.tar")["stages"]] == ["blur$10"]
    first = ask("diff", "a.tar", build("c.tar", "f3", names, "f9"), "--stage", "f", status=1)["first"]
    assert (first["stage"], first["stage_b"]) == ("f8", "f9")


def test_an_inlined_or_absent_namesake_shifts_nothing():
    capture("a.tar", frame({"f1": IMAGE, "f2": IMAGE + 1, "f3": IMAGE + 2}))
    run("diff", "a.tar", capture("b.tar", frame({"f4": "inlined", "f5": IMAGE + 1, "f6": IMAGE + 2})))
    run("diff", "a.tar", capture("c.tar", frame({"f2": IMAGE + 1, "f3": IMAGE + 2})))


def test_several_pipelines_pair_by_name():
    capture("a.tar", frame(WHOLE, 0, "first"), frame({"out": WRONG}, 0, "second"))
    run("diff", "a.tar", capture("b.tar", frame({"out": WRONG}, 0, "second$1"), frame(WHOLE, 0, "first$1")))
    capture("c.tar", frame(WHOLE, 0, "first"), frame({"out": WRONG}, 0, "third"))
    assert len(ask("diff", "a.tar", "c.tar", status=1)["gaps"]) == 2
    run("diff", "a.tar", "c.tar", "--pipeline", "first")


def test_a_capture_against_a_file_or_itself():
    capture("run.tar", frame({"f": IMAGE, "g": IMAGE, "out": WRONG}), frame({"f": WRONG, "g": IMAGE, "out": IMAGE}, 1))
    save("reference.npy", IMAGE)
    assert place(ask("diff", "reference.npy", "run.tar:f", "--frame", 1, status=1))[1:] == (1, [2, 1])
    run("diff", "run.tar", "reference.npy", "--frame", 0, "--stage", "f")
    run("diff", "run.tar", "reference.npy", "--frame", 1)
    run("diff", "run.tar", save("f.npy", WRONG), "--frame", 1)
    assert "choose one with --frame" in refusal("diff", "run.tar:f", "reference.npy")
    assert place(ask("diff", "run.tar:f", "run.tar:g", status=1)) == ("f", 1, [2, 1])
    run("diff", "run.tar:f", "run.tar:out", "--frame", "0,1")
    run("diff", "run.tar:g", "run.tar", "--frame", "1,0")
    assert "neither side has a stage 'h'" in refusal("diff", "run.tar", "run.tar", "--stage", "h")


def test_directories():
    os.mkdir("a")
    os.mkdir("b")
    for path, values in {
        "a/f.npy": IMAGE,
        "b/f.tiff": IMAGE,
        "a/g.mat": IMAGE,
        "b/g.h5": WRONG,
        "a/h.npy": IMAGE,
    }.items():
        dump(path, values)
    result = ask("diff", "a", "b", status=1)
    assert place(result) == ("g", 0, [2, 1]) and result["only_in_a"][0]["stage"] == "h"
    run("diff", "a", "b", "--stage", "f")
    dump("a/f.npy", IMAGE[:4])
    run("diff", "a", "b", "--stage", "f", status=1)


def test_a_file_that_one_folder_lacks_is_a_gap():
    for folder in "ab":
        os.mkdir(folder)
        save(f"{folder}/f.npy", IMAGE)
    run("diff", "a", "b")
    save("a/g.npy", IMAGE)
    for folders, side in (("ab", "B"), ("ba", "A")):
        assert ask("diff", *folders, status=1)["gaps"] == [f"g is missing from {side}"]
        run("diff", *folders, "--partial")
        run("diff", *folders, "--stage", "f")


def test_a_capture_inside_a_directory_is_a_gap():
    for folder, values in (("a", IMAGE), ("b", WRONG)):
        os.mkdir(folder)
        save(f"{folder}/input.npy", IMAGE)
        save(f"{folder}/weights.npy", IMAGE)
        capture(f"{folder}/run.tar", frame({"out": values}))
    assert "run.tar was not read in A" in ask("diff", "a", "b", status=1)["gaps"][0]
    run("diff", "a", "b", "--partial")
    run("diff", "a", "b", "--stage", "input")
    run("diff", "a:input", "b")


def test_a_tensor_missing_from_a_container_is_a_gap():
    np.savez("a.npz", w=IMAGE, b=IMAGE)
    np.savez("b.npz", w=IMAGE)
    assert ask("diff", "a.npz", "b.npz", status=1)["gaps"] == ["b is missing from B"]
