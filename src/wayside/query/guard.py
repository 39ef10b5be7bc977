"""Lets through one SELECT over the role's views, and nothing else.

The engine's read-only mode still reads and writes files, so this checks the engine's own parse of
the text against a list of what is allowed. The query then runs in a database that holds only the
role's views, and may name no other.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from wayside.model.errors import ForbiddenError, InvalidInputError, StoreError, TooLargeError
from wayside.query.functions import Functions
from wayside.store.engine import Engine

MAX_QUERY_CHARACTERS = 100_000

_SELECTS = {"SelectWithUnionQuery", "SelectIntersectExceptQuery", "SelectQuery"}
_EVERY_COLUMN = {"Asterisk", "QualifiedAsterisk", "ColumnsRegexpMatcher", "ColumnsListMatcher"}
_NODES = _SELECTS | _EVERY_COLUMN | {
    "ArrayJoin", "ColumnsExceptTransformer", "ColumnsTransformerList", "ExpressionList",
    "Function", "Identifier", "InterpolateElement", "Literal", "OrderByElement", "Subquery",
    "TableExpression", "TableIdentifier", "TableJoin", "TablesInSelectQuery",
    "TablesInSelectQueryElement", "WindowDefinition", "WindowListElement", "WithElement",
}  # fmt: skip
_CLAUSES = {
    "out_file": "INTO OUTFILE",
    "format_ast": "FORMAT",
    "settings": "SETTINGS",
    "settings_ast": "SETTINGS",
    "group_by_with_totals": "WITH TOTALS (use WITH ROLLUP)",
    "table_function": "A table function",
}
_DATABASE = re.compile(r"(system|default|information_schema|wayside_\w*|_\w*)\.", re.IGNORECASE)


@dataclass(frozen=True)
class Checked:
    sql: str
    """The statement, without comments or a closing semicolon."""
    names: frozenset[str]
    """Every part of every name in it: tables, columns and aliases."""
    takes_all_columns: bool


class Guard:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @cached_property
    def _functions(self) -> Functions:
        return Functions(self._engine)

    def check(self, text: str) -> Checked:
        """Raises unless the statement is allowed. What is checked is what `sql` holds."""
        if len(text) > MAX_QUERY_CHARACTERS:
            raise TooLargeError(f"A query may have at most {MAX_QUERY_CHARACTERS:,} characters.")
        sql, tree = self._parse(text)
        if tree.get("type") not in _SELECTS:
            raise ForbiddenError("Only a single SELECT statement is allowed.")
        names: set[str] = set()
        takes_all_columns = False
        for node in _nodes(tree):
            self._check_node(node)
            if node["type"] in ("Identifier", "TableIdentifier"):
                names.update(node["name"].split("."))
            takes_all_columns |= node["type"] in _EVERY_COLUMN or bool(node.get("is_natural"))
        return Checked(sql, frozenset(names), takes_all_columns)

    def _parse(self, text: str) -> tuple[str, dict[str, Any]]:
        try:
            sql = self._engine.query(
                "SELECT formatQuerySingleLine({text:String})", text=text
            ).item()
            parsed = self._engine.query("SELECT parseQueryToJSON({sql:String})", sql=sql).item()
            return sql, msgspec.json.decode(parsed)
        except StoreError as error:
            raise InvalidInputError(engine_complaint(error)) from None
        except (RecursionError, ValueError):
            raise InvalidInputError("The query is nested too deeply, or is not UTF-8.") from None

    def _check_node(self, node: dict[str, Any]) -> None:
        kind = node["type"]
        for key, clause in _CLAUSES.items():
            if node.get(key):
                raise ForbiddenError(f"{clause} is not allowed in a query.")
        if kind not in _NODES:
            raise ForbiddenError(f"This part of SQL is not allowed in a query: {kind}.")
        if kind == "Function":
            self._check_call(node["name"], node.get("arguments", {}).get("children", []))
        if (kind == "TableIdentifier" and "." in node["name"]) or (
            kind == "Identifier" and _DATABASE.match(node["name"])
        ):
            raise ForbiddenError(f"Name a table alone, without a database: {node['name']}.")

    def _check_call(self, name: str, arguments: list[dict[str, Any]]) -> None:
        if not self._functions.allows(name):
            raise ForbiddenError(f"The function {name} is unknown or not allowed.")
        # The engine would take a bare name here for any function, as in arrayMap(file, paths).
        named = len(arguments) > 1 and arguments[0]["type"] == "Identifier"
        if named and self._functions.takes_function(name):
            raise ForbiddenError(f"Give {name} a lambda, such as x -> f(x), rather than a name.")


def engine_complaint(error: StoreError) -> str:
    """The engine's message, without its code, its echo of the query and its list of tokens."""
    message = str(error).split("DB::Exception: ", 1)[-1]
    message = re.sub(r"\.? [Ii]n scope .*?(?=\. Maybe you meant|$)", "", message, flags=re.DOTALL)
    return re.split(r"\. Expected one of|: while executing|\. \([A-Z_]+\)", message)[0][:1000] + "."


def _nodes(tree: dict[str, Any]) -> Iterator[dict[str, Any]]:
    pending: list[Any] = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending.extend(item)
        elif isinstance(item, dict) and not _is_row_count(item):
            if "type" in item:
                yield item
            pending.extend(item.values())


def _is_row_count(node: dict[str, Any]) -> bool:
    """`count(*)` has an asterisk, but shows no column."""
    return (
        node.keys() <= {"type", "name", "alias", "arguments"}
        and node.get("type") == "Function"
        and node["name"].lower() == "count"
        and node.get("arguments", {}).get("children") == [{"type": "Asterisk"}]
    )
