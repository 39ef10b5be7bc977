"""Values as the engine's bound parameters."""

import base64
from datetime import UTC, date, datetime
from typing import TypeAlias

import polars as pl

DATABASE = "wayside_store"

Parameter: TypeAlias = str | int | float | date | list[str] | list[int] | pl.Series

_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "\t": "\\t", "\n": "\\n", "\0": "\\0"})


def bind(value: Parameter) -> str:
    """The text that the engine parses back to `value`. A Series is for `integers`."""
    match value:
        case str():
            return value.translate(_ESCAPES)
        case datetime():
            return value.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "milliseconds")
        case pl.Series():
            return base64.b64encode(value.cast(pl.Int64).to_numpy().tobytes()).decode()
        case list():
            items = (f"'{bind(item)}'" if isinstance(item, str) else str(item) for item in value)
            return f"[{','.join(items)}]"
    return str(value)


def integers(name: str) -> str:
    """SQL for the array in the Series parameter `name`, which may hold a million values."""
    return f"reinterpret(base64Decode({{{name}:String}}), 'Array(Int64)')"
