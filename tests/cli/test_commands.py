import json
import subprocess
import sys
from contextlib import nullcontext

import polars as pl
import pytest

from tests.harness import WAYSIDE, Server, csv_of, wayside

FILE = """Отчёт за март

Дата и время;Госномер;Камера;Скорость
13.03.2026 08:00:00;а123вс59;007;47,5
13.03.2026 08:01:30;А123ВС59;008;52
13.03.2026 08:02:00;;008;50
13.03.2026 08:02:00;;008;50
13.03.2026 08:03:00;В456ЕК59;008;быстро
"""
ZONE = ("--timezone", "Asia/Yekaterinburg")


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "march.csv"
    path.write_text(FILE, encoding="cp1251")
    return path


@pytest.mark.parametrize("beside_server", [False, True])
def test_import_search_report_and_undo_work_with_or_without_a_server(tmp_path, file, beside_server):
    data = tmp_path / "data"
    with Server(data) if beside_server else nullcontext():
        assert "4 new reads" in wayside(data, "import", "reads", file, *ZONE).stderr
        assert "0 new reads" in wayside(data, "import", "reads", file, *ZONE).stderr
        assert csv_of(data, "imports").select("id", "state").rows() == [("1", "done")]
        found = csv_of(data, "search", "A12?B*")
        assert found.select("time", "plate_read", "camera", "speed").rows() == [
            ("2026-03-13T03:01:30.000Z", "А123ВС59", "008", "52.0"),
            ("2026-03-13T03:00:00.000Z", "а123вс59", "007", "47.5"),
        ]
        assert csv_of(data, "search", "--facet", "camera").row(0)[:2] == ("008", "3")
        assert csv_of(data, "track", "A123BC59")["seconds"].to_list() == [None, "90.0"]
        assert csv_of(data, "report", "travel-times")["median_seconds"].to_list() == ["90.0"]
        assert csv_of(data, "query", "SELECT row FROM rejects").rows() == [("8",)]
        failed = wayside(data, "query", "SELECT intDiv(1, speed - 52) FROM reads", check=False)
        assert (failed.returncode, failed.stderr) == (1, "wayside: Division by zero.\n")
        wayside(data, "import", "--undo", 1)
        assert csv_of(data, "search", "*").columns == found.columns
        assert csv_of(data, "query", "SELECT count() FROM reads").item() == "0"


def test_dry_run_shows_columns_and_local_times_and_stores_nothing(tmp_path, file):
    done = wayside(tmp_path / "data", "import", "reads", file, *ZONE, "--dry-run")
    assert "plate <- Госномер" in done.stderr
    assert "2026-03-13 08:00:00.000 +05:00" in done.stdout
    assert csv_of(tmp_path / "data", "imports").is_empty()


def test_time_without_a_zone_needs_the_option_or_the_setting(tmp_path, file):
    data = tmp_path / "data"
    done = wayside(data, "import", "reads", file, check=False)
    assert (done.returncode, "--timezone" in done.stderr) == (1, True)
    (data / "wayside.toml").write_text('timezone = "Europe/Oslo"')
    wayside(data, "import", "reads", file)
    wayside(data, "query", "SELECT min(time) AS t FROM reads", "--output", tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text()) == [{"t": "2026-03-13T07:00:00.000Z"}]


def test_token_is_printed_alone_and_works_at_once(server):
    token = wayside(server.data, "token", "create", "gate/1", "--role", "viewer").stdout
    with server.client(token.removesuffix("\n")) as client:
        assert client.get("/api/v1/reads").status_code == 200
        assert csv_of(server.data, "token", "list")["name"].to_list() == ["gate/1"]
        wayside(server.data, "token", "revoke", "gate/1")
        assert client.get("/api/v1/reads").status_code == 401


def test_second_server_on_one_folder_names_the_first(server):
    done = wayside(server.data, "serve", "--port", 0, check=False)
    assert (done.returncode, server.url in done.stderr) == (1, True)


def test_commands_at_the_same_time_take_turns(tmp_path):
    command = [*WAYSIDE, "query", "SELECT 1", "--data", tmp_path / "data"]
    running = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [process.wait(120) for process in running] == [0, 0, 0]


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["import", "cars", "x.csv"], "reads, counts"),
        (["import", "reads", "missing.csv"], "missing.csv"),
        (["import", "reads", "x.csv", "--timezone", "Mars"], "Mars"),
        (["report", "gossip"], "travel-times"),
        (["analyze", "--from", "monday"], "2026-02-03"),
        (["query", "SELECT 1", "--output", "/no/such/folder/a.csv"], "/no/such/folder"),
    ],
)
def test_failure_is_one_line(tmp_path, words, says):
    done = wayside(tmp_path / "data", *words, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert says in done.stderr


def test_table_output_cannot_steer_the_terminal(tmp_path):
    assert "\\x1b[2J" in wayside(tmp_path, "query", "SELECT '\x1b[2J' AS a").stdout


def test_folder_from_a_newer_version_is_refused_untouched(tmp_path):
    (tmp_path / "format.json").write_text('{"events": 999, "catalog": 1}')
    done = wayside(tmp_path, "query", "SELECT 1", check=False)
    assert (done.returncode, "newer version" in done.stderr) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["format.json"]


def test_misspelt_setting_is_named(tmp_path):
    (tmp_path / "wayside.toml").write_text('time_zone = "UTC"')
    assert "time_zone" in wayside(tmp_path, "query", "SELECT 1", check=False).stderr


def test_help_imports_nothing_heavy():
    code = (
        "import sys, wayside.cli.main; print({'polars', 'chdb', 'sqlalchemy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_real_passages_import_and_give_their_link_times(tmp_path, shared_data):
    file = shared_data / "kdd2017" / "passages.csv"
    mapping = ["plate=vehicle_id", "checkpoint=link_id", "time=enter_time"]
    options = [word for pair in mapping for word in ("--map", pair)]
    wayside(tmp_path, "import", "reads", file, *options, "--timezone", "Asia/Shanghai")
    wayside(tmp_path, "analyze")
    truth = pl.read_csv(file, infer_schema=False).unique(["vehicle_id", "link_id", "enter_time"])
    assert len(csv_of(tmp_path, "search", "1032459")) == (truth["vehicle_id"] == "1032459").sum()
    legs = csv_of(
        tmp_path,
        "query",
        """SELECT plate AS vehicle_id, from_checkpoint AS link_id, seconds,
        formatDateTime(departed, '%F %T', 'Asia/Shanghai') AS enter_time FROM legs""",
    ).join(truth, on=["vehicle_id", "link_id", "enter_time"], how="left")
    error = legs["seconds"].cast(pl.Float64) - legs["link_travel_s"].cast(pl.Float64)
    assert len(legs) >= 0.95 * (len(truth) - truth["true_trip_row"].n_unique())
    assert (error.abs() <= 1).sum() >= 0.9 * len(legs)


def test_simulated_city_imports_whole(tmp_path, shared_data):
    wayside(tmp_path, "import", "checkpoints", shared_data / "city" / "checkpoints.csv")
    wayside(tmp_path, "import", "reads", shared_data / "city" / "reads.parquet")
    sql = "SELECT count(), uniqExact(checkpoint) FROM reads JOIN checkpoints USING checkpoint"
    assert csv_of(tmp_path, "query", sql).row(0) == ("806277", "42")


def test_failed_export_leaves_the_earlier_file(tmp_path):
    (tmp_path / "old.xlsx").write_text("precious")
    too_many = "SELECT arrayJoin(range(2000000))"
    done = wayside(tmp_path / "data", "query", too_many, "-o", tmp_path / "old.xlsx", check=False)
    assert (done.returncode, (tmp_path / "old.xlsx").read_text()) == (1, "precious")
    assert {path.name for path in tmp_path.iterdir()} == {"data", "old.xlsx"}


def test_beside_a_server_the_audit_names_the_caller_and_a_blank_plate_fails(server, monkeypatch):
    monkeypatch.setenv("LOGNAME", "боб")
    wayside(server.data, "search", "A1")
    assert server.rows("SELECT user FROM audit WHERE action = 'search'") == [["local:боб"]]
    assert "empty" in wayside(server.data, "search", "", check=False).stderr


def test_queries_whose_output_is_closed_early_give_up_their_turns(server):
    command = [
        *WAYSIDE,
        "query",
        "SELECT * FROM (SELECT arrayJoin(range(9999)) a) x, (SELECT arrayJoin(range(9999)) b) y",
        "--data",
        server.data,
    ]
    for _ in range(3):
        with subprocess.Popen([*command, "--format", "csv"], stdout=subprocess.PIPE) as process:
            assert process.stdout.readline() == b"a,b\n"
    assert server.rows("SELECT 1") == [[1]]
