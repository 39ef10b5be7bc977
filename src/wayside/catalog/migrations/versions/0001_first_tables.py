"""Create the first tables."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Column, Date, Integer, Text, UniqueConstraint

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "facts",
        Column("name", Text, primary_key=True),
        Column("value", JSON, nullable=False),
    )
    op.create_table(
        "senders",
        Column("id", Integer, primary_key=True),
        Column("camera", Text, nullable=False),
        Column("checkpoint", Text, nullable=False),
        UniqueConstraint("camera", "checkpoint"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "imports",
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
    op.create_table(
        "registry_rows",
        Column("id", Integer, primary_key=True),
        Column("import_id", Integer, nullable=False, index=True),
        Column("kind", Text, nullable=False),
        Column("fields", JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "stale_days",
        Column("id", Integer, primary_key=True),
        Column("day", Date, nullable=False, index=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "users",
        Column("name", Text, primary_key=True),
        Column("role", Text, nullable=False),
        Column("tables", JSON),
        Column("password_hash", Text, nullable=False),
        Column("created", BigInteger, nullable=False),
    )
    op.create_table(
        "credentials",
        Column("hash", Text, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("tables", JSON),
        Column("created", BigInteger, nullable=False),
        Column("expires", BigInteger),
    )
    op.create_table(
        "audit",
        Column("id", Integer, primary_key=True),
        Column("time", BigInteger, nullable=False),
        Column("user", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("action", Text, nullable=False),
        Column("query", Text, nullable=False),
        Column("purpose", Text, nullable=False),
        sqlite_autoincrement=True,
    )
