import sqlite3

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.harness import read
from wayside.app.folder import FORMAT, Format
from wayside.catalog import database, tables
from wayside.store import migrate


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text() | st.text("\\'\n\t\0Nx\"{}"))
def test_bound_text_comes_back_unchanged(local, text):
    sql = "SELECT {one:String}, {many:Array(String)}"
    assert local.centre.engine.query(sql, one=text, many=[text]).row(0) == (text, [text])


def test_folder_format_counts_the_migrations():
    assert Format(migrate.VERSION, database.VERSION) == FORMAT


def test_catalog_migrations_give_the_declared_tables(local):
    with local.centre.catalog.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        assert connection.scalar(sa.text("PRAGMA synchronous")) == 2


def test_store_migration_run_again_after_a_crash_keeps_the_data(local):
    local.post(read())
    local.centre.engine.execute("TRUNCATE TABLE migrations")
    local.reopen()
    assert local.column("SELECT plate FROM reads") == ["A123BC59"]


def test_catalog_migration_that_fails_leaves_no_tables(tmp_path):
    path = tmp_path / "catalog.sqlite"
    with sqlite3.connect(path) as connection:
        connection.execute("CREATE TABLE audit (clash)")
    with pytest.raises(Exception, match="audit already exists"):
        database.Catalog(path)
    assert connection.execute("SELECT name FROM sqlite_master").fetchall() == [("audit",)]
    connection.close()


@pytest.mark.parametrize(
    "setting", ["fsync_after_insert", "fsync_part_directory", "min_rows_to_fsync_after_merge"]
)
def test_engine_syncs_what_it_writes(local, setting):
    sql = "SELECT value FROM system.merge_tree_settings WHERE name = {name:String}"
    assert local.centre.engine.query(sql, name=setting).item() == "1"
