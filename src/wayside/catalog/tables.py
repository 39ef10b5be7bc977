"""The catalog's tables as they are today. A change here needs a file in `migrations/versions`."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Date,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()

# Times are Unix milliseconds.

facts = Table(
    "facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

senders = Table(
    "senders",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("camera", Text, nullable=False),
    Column("checkpoint", Text, nullable=False),
    UniqueConstraint("camera", "checkpoint"),
    sqlite_autoincrement=True,
)

imports = Table(
    "imports",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("file", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("user", Text, nullable=False),
    Column("started", BigInteger, nullable=False),
    Column("state", Text, nullable=False),
    Column("hours", JSON),
    sqlite_autoincrement=True,
)

registry_rows = Table(
    "registry_rows",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("import_id", Integer, nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("fields", JSON, nullable=False),
    sqlite_autoincrement=True,
)

stale_days = Table(
    "stale_days",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("day", Date, nullable=False, index=True),
    sqlite_autoincrement=True,
)

users = Table(
    "users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("tables", JSON),
    Column("password_hash", Text, nullable=False),
    Column("created", BigInteger, nullable=False),
)

credentials = Table(
    "credentials",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("tables", JSON),
    Column("created", BigInteger, nullable=False),
    Column("expires", BigInteger),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", BigInteger, nullable=False),
    Column("user", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("query", Text, nullable=False),
    Column("purpose", Text, nullable=False),
    sqlite_autoincrement=True,
)
