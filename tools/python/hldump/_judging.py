"""The commands that judge a run."""

import json
from collections.abc import Sequence
from typing import TypeVar, cast

from . import _native
from ._arguments import AnyPath, Names, arguments
from ._decoding import decode
from .reports import CheckReport, DiffReport, Report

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
    all: bool = False,
    type: str | None = None,
    shape: Sequence[int] | None = None,
) -> CheckReport:
    """`hldump check`: verifies every stored value against its definition, and names what went wrong first."""
    words = arguments(path, stage=stage, frame=frame, pipeline=pipeline, type=type, shape=shape)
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
    permute: Sequence[int] | None = None,
    type: str | None = None,
    shape: Sequence[int] | None = None,
) -> DiffReport:
    """`hldump diff`: names the first stage and coordinate where `b` departs from `a`."""
    words = arguments(a, b, stage=stage, frame=frame, pipeline=pipeline, type=type, shape=shape)
    words += arguments(atol=atol, rtol=rtol, ulp=ulp, partial=bool(partial), permute=permute)
    return _run("diff", DiffReport, words)
