"""The commands that judge a run, and explain it."""

import json
from collections.abc import Sequence
from typing import TypeVar, cast

from . import _native
from ._arguments import AnyPath, Names, arguments
from ._decoding import decode
from .reports import CheckReport, DiffReport, Report, WhyReport

SomeReport = TypeVar("SomeReport", bound=Report)


def _run(command: str, kind: type[SomeReport], words: list[tuple[str, str]]) -> SomeReport:
    printed, text = _native.run(command, words)
    document = json.loads(printed)
    if "error" in document:
        raise _native.Error(document["error"])
    return cast(SomeReport, decode(kind, {**document, "text": text, "json": document}))


def check(
    path: AnyPath,
    *,
    stage: Names | None = None,
    frame: int | None = None,
    pipeline: str | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    ulp: int | None = None,
    partial: bool = False,
    wraps: bool = False,
    accept: Names = (),
    all: bool = False,
    type: str | None = None,
    shape: Sequence[int] | None = None,
) -> CheckReport:
    """`hldump check`: verifies every stored value against its definition, and names what went wrong first."""
    words = arguments(path, stage=stage, accept=accept, frame=frame, pipeline=pipeline, type=type, shape=shape)
    words += arguments(atol=atol, rtol=rtol, ulp=ulp, partial=bool(partial), wraps=bool(wraps), all=bool(all))
    return _run("check", CheckReport, words)


def diff(
    a: AnyPath,
    b: AnyPath,
    *,
    stage: Names | None = None,
    frame: int | tuple[int, int] | None = None,
    pipeline: str | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    ulp: int | None = None,
    partial: bool = False,
    rounding: bool = False,
    permute: Sequence[int] | None = None,
    type: str | None = None,
    shape: Sequence[int] | None = None,
) -> DiffReport:
    """`hldump diff`: names the first stage and coordinate where `b` departs from `a`."""
    words = arguments(a, b, stage=stage, frame=frame, pipeline=pipeline, type=type, shape=shape)
    words += arguments(atol=atol, rtol=rtol, ulp=ulp, partial=bool(partial), rounding=bool(rounding), permute=permute)
    return _run("diff", DiffReport, words)


def why(
    path: AnyPath,
    stage: str | None = None,
    at: Sequence[int] | int | None = None,
    *,
    other: AnyPath | None = None,
    iteration: Sequence[int] | int | None = None,
    depth: int | None = None,
    wraps: bool = False,
    accept: Names = (),
    frame: int | tuple[int, int] | None = None,
    pipeline: str | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    ulp: int | None = None,
) -> WhyReport:
    """`hldump why`: traces a value back to its inputs, to where it went wrong, or to where it parts from `other`.

    Without `at`, it starts from what `check` or `diff` finds.
    """
    words = arguments(path, *([] if other is None else [other]), stage=stage, frame=frame, pipeline=pipeline)
    words += arguments(at=at, iteration=iteration, depth=depth, wraps=bool(wraps), accept=accept)
    words += arguments(atol=atol, rtol=rtol, ulp=ulp)
    return _run("why", WhyReport, words)
