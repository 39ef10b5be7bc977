"""Opens the data folder or, if a server has it open, goes through that server."""

import getpass
import os
import signal
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from wayside.access.roles import Principal, Role
from wayside.app.folder import Address, Folder
from wayside.cli.notes import note

if TYPE_CHECKING:
    from wayside.app.desk import Desk
    from wayside.client import RemoteDesk

_POLL_SECONDS = 0.1
_QUIET_POLLS = 20


def owner() -> Principal:
    """Whoever can open the data folder is its admin."""
    try:
        name = getpass.getuser()
    except (KeyError, OSError):
        name = str(os.getuid())
    return Principal(f"local:{name}", Role.ADMIN, local=True)


def lock_or_find_server(folder: Folder) -> Address | None:
    """None once the folder is locked. Waits while another command has it open."""
    polls = 0
    while not folder.try_lock():
        if address := folder.address():
            return address
        if (polls := polls + 1) == _QUIET_POLLS:
            note(f"Waiting for another wayside command to finish with {folder.path}")
        time.sleep(_POLL_SECONDS)
    return None


@contextmanager
def open_desk(data: Path) -> Iterator["Desk | RemoteDesk"]:
    folder = Folder(data)
    if address := lock_or_find_server(folder):
        from wayside.client import RemoteDesk

        # Under the handler that Polars installs, Ctrl-C does not end a wait on a socket.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with closing(RemoteDesk(address.url, address.token, owner().name)) as remote:
            yield remote
    else:
        from wayside.app.centre import Centre
        from wayside.app.desk import Desk

        with Centre(folder) as centre:
            yield Desk(centre, owner())
