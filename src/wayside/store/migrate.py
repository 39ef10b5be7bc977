"""Brings the event store's tables up to this version.

A migration is a numbered file in `migrations/`. The engine has no transactions for these
statements, so each must be safe to run again after a crash.
"""

from pathlib import Path

from wayside.store.engine import Engine

_MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))

VERSION = len(_MIGRATIONS)


def migrate(engine: Engine) -> None:
    engine.execute(
        "CREATE TABLE IF NOT EXISTS migrations (version UInt32) ENGINE = MergeTree ORDER BY version"
    )
    applied = engine.query("SELECT max(version) FROM migrations").item()
    for version, file in enumerate(_MIGRATIONS[applied:], start=applied + 1):
        for statement in file.read_text(encoding="utf-8").split(";\n"):
            if statement.strip():
                engine.execute(statement)
        engine.execute("INSERT INTO migrations SELECT {version:UInt32}", version=version)
