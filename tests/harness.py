"""The product as tests drive it: in this process, as a command, or as a server."""

import io
import itertools
import json
import re
import signal
import subprocess
import sys
from concurrent.futures import Future
from datetime import UTC, datetime, timedelta

import httpx
import polars as pl

from wayside.access.roles import Principal, Role
from wayside.app.centre import Centre
from wayside.app.desk import Desk
from wayside.app.folder import Folder
from wayside.formats.convert import convert
from wayside.ingest.copies import CopyCounter
from wayside.ingest.lane import Submission
from wayside.model.batches import Batch
from wayside.model.streams import Stream, schema_named
from wayside.query.request import Search

WAYSIDE = [sys.executable, "-m", "wayside"]
START = datetime(2026, 3, 2, 8, tzinfo=UTC)

_serial = itertools.count()


def read(seconds=0, plate="A123BC59", camera="C1", **fields):
    """One read as a sender posts it, `seconds` after `START`."""
    time = (START + timedelta(seconds=seconds)).isoformat()
    return {"time": time, "plate": plate, "camera": camera, **fields}


def wayside(data, *words, check=True, input=None):
    command = [*WAYSIDE, *map(str, words), "--data", str(data)]
    done = subprocess.run(command, capture_output=True, text=True, input=input, timeout=300)
    assert not re.search("Traceback|this is a bug", done.stderr), done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def csv_of(data, *words):
    """A command's table, with every column as text."""
    text = wayside(data, *words, "--format", "csv").stdout
    return pl.read_csv(io.StringIO(text), infer_schema=False)


class Local:
    def __init__(self, path, settings=None):
        self.path = path
        if settings:
            path.mkdir(exist_ok=True)
            (path / "wayside.toml").write_text(settings)
        self._open()

    def _open(self):
        folder = Folder(self.path)
        assert folder.try_lock()
        self.centre = Centre(folder)
        self.desk = Desk(self.centre, Principal("owner", Role.ADMIN, local=True))

    def reopen(self):
        self.centre.close()
        self._open()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.centre.close()

    def as_role(self, role, tables=None):
        return Desk(self.centre, Principal(f"an {role}", Role(role), tables and frozenset(tables)))

    def submit(self, events, stream="reads"):
        body, reply = json.dumps(events).encode(), Future()
        self.centre.writer.submit(stream, Submission(body, len(body), reply.set_result))
        return reply

    def post(self, *events, stream="reads"):
        result = self.submit(events, stream).result(timeout=60)
        if isinstance(result, Exception):
            raise result
        return result

    def load(self, rows, kind="reads", name=None):
        """Import rows as one file, and return the import's number."""
        schema = schema_named(kind)
        frame = rows if isinstance(rows, pl.DataFrame) else pl.from_dicts(rows)
        batch = convert(frame, schema)
        if isinstance(schema, Stream):
            batch = Batch(CopyCounter(schema).number(batch.rows), batch.rejects)
        name = name or f"file-{next(_serial)}"
        number = self.desk.begin_import(kind, name, name)
        self.desk.add_to_import(number, batch)
        self.desk.finish_import(number)
        return number

    def rows(self, sql):
        return pl.concat(self.desk.query(sql)).rows()

    def column(self, sql):
        return [row[0] for row in self.rows(sql)]

    def search(self, **parameters):
        return self.desk.search(Search(**parameters))

    def analyze(self):
        days = self.desk.stale_days(None, None)
        for day in days:
            self.desk.analyze(day)
        return days


class Server:
    def __init__(self, data):
        self.data = data
        self.start()

    def start(self):
        command = [*WAYSIDE, "serve", "--port", "0", "--data", str(self.data)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = re.search(r"http://\S+", self.process.stdout.readline())[0]
        self.owner = self.client(Folder(self.data).address().token)

    def client(self, token=None):
        headers = {"authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, trust_env=False, timeout=60)

    def token(self, role, **limits):
        account = {"name": f"{role}-{next(_serial)}", "role": role, **limits}
        return self.owner.post("/api/v1/tokens", json=account).raise_for_status().json()["token"]

    def post(self, *events):
        return self.owner.post("/api/v1/ingest/reads", json=events).raise_for_status().json()

    def rows(self, sql):
        answer = self.owner.post("/api/v1/query", json={"text": sql})
        assert answer.status_code == 200, answer.text
        return answer.json()["rows"]

    def stop(self, how=signal.SIGTERM):
        self.owner.close()
        self.process.send_signal(how)
        code = self.process.wait(timeout=90)
        self.process.stdout.close()
        return code

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.stop()
