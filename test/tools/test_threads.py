"""The evaluator's threads and the server's, on work that keeps several busy. ThreadSanitizer watches these too."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from definitions import X, Y, algorithm_members, definition, func, image, read, var
from serving import Server
from tooling import argument_members, ask, capture, changed, frame, tiles

WIDTH, HEIGHT = 1024, 384
PICTURE = np.random.default_rng(5).integers(0, 256, (HEIGHT, WIDTH + 2)).astype(np.uint8)


def written(path, wrong=False):
    """A sum that wraps, through an inlined Func, and then a quotient of it."""
    row = read("total", X, Y, type_name="uint8") + read("half", X + var("r"), Y, type_name="uint8")
    half = image("in", X, Y, type_name="uint8") / 2
    funcs = [
        func("half", half, inlined=True),
        func("total", read("half", X, Y, type_name="uint8"), definition(row, rdom={"r": (1, 2)})),
        func("out", read("total", X, Y, type_name="uint8").cast("float32") / 7, output=True),
    ]
    total = sum(PICTURE[:, r : r + WIDTH] // 2 for r in range(3))
    out = total / np.float32(7)
    out = changed(out, (300, 900), -1) if wrong else out
    members = frame({"half": "inlined", "total": tiles(total, 256), "out": tiles(out, 256)})
    members[1:1] = algorithm_members(funcs) + argument_members({"in": PICTURE})
    return capture(path, members)


def test_tiles_on_several_threads_give_one_verdict():
    right, wrong = written("right.tar"), written("wrong.tar", wrong=True)
    result = ask("check", right)
    assert result["checked"]["verified"] == 2 * WIDTH * HEIGHT and result["wraps"][0]["stage"] == "total"
    assert ask("check", wrong, status=1)["first"]["coord"] == [900, 300]
    assert ask("diff", right, wrong, status=1)["cause"]["coord"] == [900, 300]


@pytest.mark.parametrize("runs", [1, 2])
def test_requests_at_once_get_what_each_gets_alone(runs):
    paths = [written("wrong.tar", wrong=True), written("right.tar")][:runs]
    requests = [("/algorithm", {"index": 0})]
    for stage in ("half", "total.pure", "total", "out"):
        for x in (0, 512):
            place = {"frame": 0, "stage": stage}
            requests.append(("/tile", place | {"min": f"{x},0", "extent": "256,256", "step": "1,1"}))
            requests.append(("/why", place | {"at": f"{x + 388},300"}))
    with Server(os.environ["HLDUMP"], *paths, "--no-open") as server, ThreadPoolExecutor(6) as pool:
        verdict = pool.submit(lambda: list(server.reports())[-1])
        together = list(pool.map(lambda request: server.get(request[0], **request[1]), requests))
        assert "out at (900, 300)" in verdict.result()["headline"]
        assert together == [server.get(path, **parameters) for path, parameters in requests]
        assert {status for status, _ in together} == {200}
