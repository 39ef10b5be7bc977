"""The SQL functions that users may call: those that only compute on their arguments."""

import re

from wayside.store.engine import Engine

_CATEGORIES = [
    "Aggregate Functions", "Arithmetic", "Arrays", "Bit", "Bitmap", "Comparison", "Conditional",
    "Dates and Times", "Distance", "Encoding", "Geo", "Geo Polygon", "Hash", "JSON", "Logical",
    "Map", "Mathematical", "Null", "Random Number", "Rounding", "String", "String Replacement",
    "String Search", "String Splitting", "Tuple", "Type Conversion", "UUID", "Window Functions",
]  # fmt: skip
_ALSO = [
    "bar", "formatReadableQuantity", "formatReadableSize", "formatReadableTimeDelta",
    "toTypeName", "transform",
]  # fmt: skip
_SYNTAX = {"lambda", "exists", "grouping", "untuple", "casewithexpression"}
_NEVER = {"flamegraph", "naivebayesngrams"}  # These read the process's symbols, or a dictionary.
_COMBINATOR = re.compile(r"(if|array|distinct|ornull|ordefault|foreach|map|argmin|argmax)$")


class Functions:
    """Names are compared without case: the engine refuses a wrong spelling by itself."""

    def __init__(self, engine: Engine) -> None:
        rows = engine.query(
            """WITH safe AS (
                SELECT name, is_aggregate FROM system.functions
                WHERE categories IN {categories:Array(String)} OR name IN {also:Array(String)})
            SELECT lower(name), is_aggregate, coalesce(higher_order, 0) FROM system.functions
            WHERE name IN (SELECT name FROM safe) OR alias_to IN (SELECT name FROM safe)""",
            categories=_CATEGORIES,
            also=_ALSO,
        ).rows()
        self._names = {name for name, _, _ in rows} - _NEVER | _SYNTAX
        self._aggregates = {name for name, is_aggregate, _ in rows if is_aggregate} - _NEVER
        self._higher_order = {name for name, _, higher_order in rows if higher_order}

    def takes_function(self, name: str) -> bool:
        return name.lower() in self._higher_order

    def allows(self, name: str) -> bool:
        name = name.lower()
        if name in self._names:
            return True
        while name not in self._aggregates:
            name, found = _COMBINATOR.subn("", name)
            if not found:
                return False
        return True
