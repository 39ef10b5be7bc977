"""`wayside serve` and `wayside demo`."""

import logging
import signal
import sys
import tempfile
import threading
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wayside.access.roles import Principal, Role
from wayside.cli.notes import note, progress
from wayside.cli.options import DEFAULT_DATA, Data
from wayside.model.errors import FolderError, WaysideError

if TYPE_CHECKING:
    from wayside.app.demo import Demo

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]

_DEFAULT_PORT = 8400
_LOOPBACK = "127.0.0.1"
_DEMO_TICK_SECONDS = 0.5


def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = _LOOPBACK,
    port: Port = _DEFAULT_PORT,
    data: Data = DEFAULT_DATA,
) -> None:
    """Serve the data folder: the API and the console."""
    from wayside.app.centre import Centre
    from wayside.app.folder import Folder
    from wayside.cli.desks import lock_or_find_server, owner
    from wayside.web import server

    _start_log()
    folder = Folder(data)
    if address := lock_or_find_server(folder):
        raise FolderError(f"A server at {address.url} has {folder.path} open already.")
    with Centre(folder, serving=True) as centre, server.listen(host, port) as listener:

        def greet() -> None:
            print(f"Wayside serves {folder.path} at {server.url_of(listener)}", flush=True)
            if centre.accounts.users().is_empty():
                note("To use the console, add a user: wayside user add NAME --role admin")

        server.serve(centre, listener, owner(), greet)


def demo(port: Port = _DEFAULT_PORT) -> None:
    """Serve a simulated city, in a temporary folder of its own."""
    from wayside.app import demo as city
    from wayside.app.centre import Centre
    from wayside.app.desk import Desk
    from wayside.app.folder import Folder
    from wayside.cli.desks import owner
    from wayside.web import server

    _start_log()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # Removes the folder on the way out.
    with (
        server.listen(_LOOPBACK, port) as listener,
        tempfile.TemporaryDirectory(prefix="wayside-demo-") as path,
    ):
        Path(path, "wayside.toml").write_text(city.SETTINGS, encoding="utf-8")
        folder = Folder(Path(path))
        folder.try_lock()
        with Centre(folder, serving=True) as centre:
            simulation, url = city.Demo(), server.url_of(listener)
            with progress("Simulating two weeks of traffic") as advance:
                for day, _ in enumerate(simulation.load_history(Desk(centre, owner()))):
                    advance(day / (city.HISTORY_DAYS + 1))
            token = centre.accounts.create_token(Principal("demo cameras", Role.INGEST))
            code = centre.accounts.create_link(Principal("demo", Role.ADMIN))
            stopped = threading.Event()

            def greet() -> None:
                arguments = [simulation, url, token, stopped]
                threading.Thread(target=_send_reads, args=arguments, daemon=True).start()
                print(f"Open the console (the link works once): {url}/login/link?code={code}")
                print(f"For commands beside it: export WAYSIDE_DATA={path}", flush=True)

            server.serve(centre, listener, owner(), greet)
            stopped.set()


def _send_reads(simulation: "Demo", url: str, token: str, stopped: threading.Event) -> None:
    """Plays the cameras: their reads come in over HTTP, as real ones do."""
    from wayside.client import RemoteDesk

    with closing(RemoteDesk(url, token)) as cameras:
        while not stopped.wait(_DEMO_TICK_SECONDS):
            if reads := simulation.reads_until(datetime.now(UTC)):
                try:
                    cameras.ingest("reads", reads)
                except WaysideError as error:
                    if not stopped.wait(_DEMO_TICK_SECONDS):
                        note(f"The simulated cameras could not send: {error}")


def _start_log() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
