import polars as pl
import pytest

from tests.harness import Local, read
from wayside.formats.export import plain_rows
from wayside.model.errors import ForbiddenError, InvalidInputError, TooLargeError
from wayside.query import sql


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Local(tmp_path_factory.mktemp("sql")) as local:
        local.post(read(0, speed=40), read(60, camera="C2", speed=60), read(90, "B1"))
        yield local


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("select COUNT(*) from reads; -- all", [[3]]),
        ("SELECT countIf(speed > 50), quantileExact(0.5)(speed) FROM reads", [[1, 60]]),
        ("WITH fast AS (SELECT * FROM reads WHERE speed > 50) SELECT camera FROM fast", [["C2"]]),
        ("SELECT r.* EXCEPT (time) FROM (SELECT time, 1 AS a FROM reads LIMIT 1) r", [[1]]),
        ("SELECT count() FROM reads JOIN cameras c USING camera WHERE c.lane IS NULL", [[3]]),
        ("SELECT sum(speed) OVER w FROM reads WINDOW w AS (ORDER BY time) LIMIT 1", [[40]]),
        ("SELECT CASE WHEN 1 THEN 'a' END, CASE 1 WHEN 1 THEN 2 END, '1'::Int8", [["a", 2, 1]]),
        ("SELECT x FROM (SELECT 1 AS x EXCEPT SELECT 2) WHERE EXISTS (SELECT 1)", [[1]]),
        ("SELECT arrayMap(x -> x + 1, [1]), 1, 1", [[[2], 1, 1]]),
        ("SELECT camera FROM reads GROUP BY ALL ORDER BY ALL DESC", [["C2"], ["C1"]]),
        ("SELECT toStartOfHour(min(time)) FROM reads", [["2026-03-02T08:00:00.000Z"]]),
        ("SELECT [toDateTime(0)], toInt128(5)", [[["1970-01-01T00:00:00.000Z"], "5"]]),
        ("SELECT toDecimal256(1.5, 2)", [["1.5"]]),
        ("SELECT count() FROM reads WHERE time > now() - INTERVAL 1 DAY", [[0]]),
        ("SELECT count() FROM reads WHERE plate LIKE 'A%' AND lane NOT IN (1)", [[0]]),
        ("SELECT EXTRACT(YEAR FROM max(time)), substring('я', 1, 1) FROM reads", [[2026, "�"]]),
        ("SELECT 'a''b\\\\n; DROP'", [["a'b\\n; DROP"]]),
    ],
)
def test_select_gives_plain_values(store, text, rows):
    assert plain_rows(pl.concat(store.desk.query(text))) == rows


def test_empty_result_keeps_its_columns(store):
    (result,) = store.desk.query("SELECT time, plate AS p FROM reads WHERE speed > 99")
    assert (result.columns, result.height) == (["time", "p"], 0)


def test_large_ordered_result_is_whole_and_in_order(store):
    numbers = store.column("SELECT arrayJoin(range(300000)) AS n ORDER BY n DESC")
    assert numbers == list(range(299_999, -1, -1))


@pytest.mark.parametrize(
    "text",
    [
        "DROP TABLE reads",
        "INSERT INTO reads SELECT * FROM reads",
        "SELECT 1; SELECT 2",
        "SET readonly = 0",
        "EXPLAIN SELECT * FROM reads",
        "SHOW CREATE reads",
        "DESCRIBE reads",
        "SELECT file('{secret}')",
        "SELECT * FROM file('{secret}', 'LineAsString')",
        "SELECT 1 WHERE 1 IN (SELECT * FROM `file`('{secret}'))",
        "SELECT 'a' IN file('{secret}')",
        "SELECT * APPLY (file) FROM (SELECT '{secret}')",
        "SELECT arrayMap(file, ['{secret}'])",
        "SELECT 1 INTO OUTFILE '{secret}.out'",
        "SELECT 1 SETTINGS max_memory_usage = 0",
        "SELECT * FROM (SELECT 1 SETTINGS readonly = 0)",
        "SELECT 1 FORMAT CSV",
        "SELECT * FROM system.tables",
        "SELECT * FROM wayside_store.reads",
        "SELECT * FROM `wayside_store`.`reads`",
        "SELECT 1 IN system.one",
        "WITH system.one AS t SELECT 0 IN t",
        "SELECT * FROM {{t:Identifier}}",
        "SELECT * FROM merge('wayside_store', 'reads')",
        "SELECT * FROM view(SELECT 1)",
        "SELECT joinGet('wayside_mirror.senders', 'camera', toUInt32(1))",
        "SELECT hostName(), getSetting('max_threads')",
        "SELECT sleep(3)",
        "SELECT count() FROM reads GROUP BY camera WITH TOTALS",
        "SELECT * FROM reads_aside",
        "",
        "SELECT " + "(" * 5000 + "1" + ")" * 5000,
    ],
    ids=lambda text: text[:50],
)
def test_anything_but_a_select_on_the_views_is_refused(store, tmp_path, text):
    secret = tmp_path / "secret"
    secret.write_text("hidden")
    with pytest.raises((ForbiddenError, InvalidInputError)) as refusal:
        store.rows(text.format(secret=secret))
    assert "hidden" not in str(refusal.value)
    assert list(tmp_path.iterdir()) == [secret]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("SELECT * FROM raeds", "You may use: reads, counts"),
        ("SELECT sped FROM reads", "speed"),
        ("SELEC 1", "Syntax error"),
    ],
)
def test_mistake_gets_a_short_message(store, text, words):
    with pytest.raises(InvalidInputError, match=words) as refusal:
        store.rows(text)
    assert len(str(refusal.value)) < 300


def test_query_past_its_memory_or_time_says_so(store, monkeypatch):
    monkeypatch.setitem(sql._LIMITS, "max_memory_usage", 2**24)
    with pytest.raises(TooLargeError, match="MB"):
        store.rows("SELECT length(range(toUInt32(speed) * 500000)) FROM reads WHERE speed > 0")
    monkeypatch.setattr(sql, "MAX_SECONDS", 0.2)
    many = "(SELECT arrayJoin(range(10000)) AS n)"
    endless = f"SELECT sum(a.n * b.n + c.n) FROM {many} a, {many} b, {many} c"
    with pytest.raises(TooLargeError, match="seconds"):
        list(store.as_role("viewer").query(endless))
