"""Compares the Python package's reports with the tool's output."""

import dataclasses
import math
import typing

from tooling import ask, run


def assert_has_fields(typed, plain, where):
    if dataclasses.is_dataclass(typed):
        for field in dataclasses.fields(typed):
            may_be_none = type(None) in typing.get_args(field.type)
            assert may_be_none or getattr(typed, field.name) is not None, f"the JSON lacks {where}.{field.name}"
        for key, value in plain.items():
            assert hasattr(typed, key), f"{type(typed).__name__} lacks the JSON's {key}"
            assert_has_fields(getattr(typed, key), value, f"{where}.{key}")
    elif isinstance(plain, list):
        for item, value in zip(typed, plain, strict=True):
            assert_has_fields(item, value, where)
    elif plain in ("NaN", "Infinity", "-Infinity") and isinstance(typed, float):
        assert not math.isfinite(typed) and str(typed) == str(float(plain)), where
    else:
        assert typed == plain, where


def assert_is_the_tools(report, *command):
    status = 0 if report else 1
    assert report.text == run(*command, status=status).stdout
    assert report.json == ask(*command, status=status)
    assert_has_fields(report, report.json, command[0])
