"""The five roles, and what each may do and see."""

from dataclasses import dataclass
from enum import Enum, StrEnum

from wayside.model.errors import ForbiddenError


class Role(StrEnum):
    INGEST = "ingest"
    VIEWER = "viewer"
    ANALYST = "analyst"
    OPERATOR = "operator"
    ADMIN = "admin"


class Sight(Enum):
    """How personal columns appear."""

    NONE = "none"
    PSEUDONYMS = "pseudonyms"
    CLEAR = "clear"


_SIGHT = {Role.ANALYST: Sight.PSEUDONYMS, Role.OPERATOR: Sight.CLEAR, Role.ADMIN: Sight.CLEAR}


@dataclass(frozen=True)
class Principal:
    """Whoever makes a request."""

    name: str
    role: Role
    tables: frozenset[str] | None = None
    """The only tables that they may read or write; None for all that the role allows."""
    local: bool = False
    """They can open the data folder, so they need not state a purpose."""

    @property
    def sight(self) -> Sight:
        return _SIGHT.get(self.role, Sight.NONE)

    @property
    def needs_purpose(self) -> bool:
        return self.sight is Sight.CLEAR and not self.local

    def may_use(self, table: str) -> bool:
        return self.tables is None or table in self.tables

    def require_read(self, *tables: str) -> None:
        self._require(self.role is not Role.INGEST, "read", tables)

    def require_write(self, table: str) -> None:
        self._require(self.role in (Role.INGEST, Role.ADMIN), "send events", (table,))

    def require_admin(self) -> None:
        self._require(self.role is Role.ADMIN, "manage Wayside", ())
        if self.tables is not None:
            raise ForbiddenError("An admin who is limited to some tables may not manage Wayside.")

    def _require(self, allowed: bool, action: str, tables: tuple[str, ...]) -> None:
        if not allowed:
            raise ForbiddenError(f"The {self.role} role may not {action}.")
        for table in tables:
            if not self.may_use(table):
                raise ForbiddenError(f"{self.name} may not use the table {table}.")
