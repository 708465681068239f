"""The page's size limit, what survives it, and view's refusals."""

from pathlib import Path

import numpy as np
import pytest
from page_driver import NAN, PLUS_INF, where_is
from tooling import ask, capture, changed, frame, ramp, refusal, save, tiles

NOISE = np.random.default_rng(2).random((1000, 1500), np.float32)


def written(megabytes, *inputs):
    result = ask("view", *inputs, "--max-mb", megabytes)
    assert result["bytes"] == Path("report.html").stat().st_size <= megabytes * 1e6
    return result


def test_single_nans_survive_with_exact_values_around_them(view):
    values = changed(changed(changed(NOISE, (301, 703), np.nan), (777, 101), np.nan), (555, 1301), np.inf)
    path = capture("run.tar", frame({"small": ramp(9, 9), "large": tiles(values, 250, (-5, 0))}))
    assert [stage["stage"] for stage in written(0.5, path)["reduced"]] == ["large"]
    report = view(path, "--max-mb", 0.5)
    assert "reduces 1 stage" in report.text("#notes") and "one value for each block" in report.text("#reduction")
    report.press("-")
    report.hover(1, 1)
    pixels = report.pixels()
    assert len(np.unique(where_is(pixels, NAN)[:, 1] // 50)) == 2 and len(where_is(pixels, PLUS_INF)) > 0
    for x, y in ((698, 301), (96, 777), (1296, 555)):
        report.go_to(x + 3, y - 2)
        assert np.float32(report.readout()[1]) == values[y - 2, x + 8]
    report.go_to(400, 40)
    assert report.readout()[1].startswith("≈") and "reduced" in report.text("#readout")


@pytest.mark.parametrize("megabytes", [0.4, 50])
def test_single_differences_show_when_zoomed_out(view, megabytes):
    other = NOISE.copy()
    for y, x in ((101, 203), (503, 1001), (907, 33)):
        other[y, x] = np.nextafter(other[y, x], 2)
    report = view(save("a.npy", NOISE), save("b.npy", other), "--max-mb", megabytes)
    coord, a, b, _ = report.readout()
    assert (coord, np.float32(a), np.float32(b)) == ((203, 101), NOISE[101, 203], other[101, 203])
    report.hover(1, 1)
    pixels = report.pixels()
    for across, down in ((203, 101), (1001, 503), (33, 907)):
        zoom = 0.96 * pixels.shape[1] / 1500
        x, y = round(pixels.shape[1] / 2 + (across - 750) * zoom), round(pixels.shape[0] / 2 + (down - 500) * zoom)
        assert pixels[y - 5 : y + 5, x - 5 : x + 5, 0].max() >= 215


def test_slices_merge_when_pixels_cannot(view):
    values = changed(NOISE.reshape(100, 600, 5, 5), (77, 333, 2, 3), np.nan)
    assert "block of 1x1x" in written(0.2, save("x.npy", values))["reduced"][0]["kept"]
    assert view("x.npy", "--max-mb", 0.2).readout()[:2] == ((3, 2, 333, 77), "nan")


def test_frames_with_findings_are_the_last_to_go(view):
    values = NOISE[:50, :50]
    path = capture(
        "run.tar", *(frame({"f": changed(values, (1, 2), np.nan) if n in (40, 55) else values}, n) for n in range(60))
    )
    left_out = written(0.2, path)["frames_left_out"]
    report = view(path, "--max-mb", 0.2)
    assert f"leaves out {left_out} frames" in report.text("#notes")
    listed = report.page.locator("#frame option").all_text_contents()
    assert len(listed) == 60 - left_out and listed[-2:] == ["⚠ frame 40 of p", "⚠ frame 55 of p"]
    assert report.page.input_value("#frame") == "⚠ frame 40 of p"


def test_every_limit_is_kept_and_mostly_used():
    stages = {
        "rows": NOISE.reshape(-1)[:200000],
        "thin": NOISE.reshape(-1, 2)[:9000],
        "tiles": tiles(NOISE[:120, :120], 3),
        "colour": (NOISE[:600].reshape(3, 200, 1500) * 255).astype("u1"),
        "nan": np.where(NOISE < 0.01, np.nan, 1)[:200],
    }
    path = capture("a.tar", frame(stages))
    for megabytes in (0.15, 0.4, 2):
        assert written(megabytes, path)["bytes"] > megabytes * 0.6e6
    assert any("outlines for" in stage["kept"] for stage in written(0.25, path, path)["reduced"])
    assert written(50, path)["reduced"] == []


def test_refusals_lose_nothing():
    Path("report.html").write_text("kept")
    path = capture("run.tar", frame({f"f{n}": NOISE[:50, :50] for n in range(20)}))
    size = Path(path).stat().st_size
    assert "raise --max-mb" in refusal("view", path, "--max-mb", "0.1")
    assert "from 0.1 to 500" in refusal("view", path, "--max-mb", "10GB")
    assert "its own input" in refusal("view", path, "-o", path)
    assert "for two runs" in refusal("view", path, "--permute", "1,0")
    assert "run.tar/x.html" in refusal("view", path, "-o", "run.tar/x.html")
    assert "missing.tar" in refusal("view", path, "missing.tar")
    assert "hldump: " in refusal("view", path, "")
    assert "nothing to show" in refusal("view", save("empty.npy", ramp(0, 3)))
    assert Path("report.html").read_text() == "kept" and Path(path).stat().st_size == size
