"""Builds typed objects from the tool's JSON."""

import dataclasses
import functools
import typing
from types import NoneType, UnionType
from typing import Any


@functools.cache
def _keys_of(kind: type) -> dict[str, Any]:
    hints = typing.get_type_hints(kind)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind)}


def decode(kind: Any, value: Any) -> Any:
    """A key that the JSON leaves out becomes None."""
    if value is None:
        return None
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (UnionType, typing.Union):
        # Every union here is of one type and None, or is int | float.
        return decode([part for part in parts if part is not NoneType][-1], value)
    if origin in (list, tuple):
        return origin(decode(parts[0], item) for item in value)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return kind(**{key: decode(part, value.get(key)) for key, part in _keys_of(kind).items()})
    # JSON has NaN and Inf only as strings.
    return float(value) if kind is float and isinstance(value, str) else value
