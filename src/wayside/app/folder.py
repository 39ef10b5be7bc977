"""The data folder: its format, its lock, and the address of the server that has it open."""

import fcntl
import os
from pathlib import Path
from typing import IO

import msgspec

from wayside.app.config import TEMPLATE, Config, read_config
from wayside.model.errors import FolderError


class Format(msgspec.Struct, frozen=True):
    """How many migrations each part has had."""

    events: int
    catalog: int


FORMAT = Format(events=1, catalog=1)


class Address(msgspec.Struct, frozen=True):
    url: str
    token: str


class Folder:
    def __init__(self, path: Path) -> None:
        """Creates the folder on first use. One from a newer version is refused untouched."""
        self.path = path.resolve()
        self.events = self.path / "events"
        self.catalog = self.path / "catalog" / "catalog.sqlite"
        self.settings = self.path / "wayside.toml"
        self._format = self.path / "format.json"
        self._address = self.path / "server.json"
        self._lock: IO[bytes] | None = None
        self._check_format()
        for private in (self.path, self.events, self.catalog.parent):
            private.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.config: Config = read_config(self.settings)

    def try_lock(self) -> bool:
        """Become the one process that has the folder open, if no other is."""
        file = (self.path / "lock").open("ab")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return False
        self._lock = file
        self.withdraw()
        # Raised before migrating, so that an older version never opens a half-migrated folder.
        if self._check_format() != FORMAT:
            _write(self._format, msgspec.json.encode(FORMAT))
        if not self.settings.exists():
            _write(self.settings, TEMPLATE.encode())
        return True

    def unlock(self) -> None:
        if self._lock:
            self._lock.close()

    def announce(self, address: Address) -> None:
        """Let commands that can open this folder reach its server."""
        _write(self._address, msgspec.json.encode(address))

    def withdraw(self) -> None:
        self._address.unlink(missing_ok=True)

    def address(self) -> Address | None:
        try:
            return msgspec.json.decode(self._address.read_bytes(), type=Address)
        except FileNotFoundError:
            return None

    def _check_format(self) -> Format | None:
        try:
            found = msgspec.json.decode(self._format.read_bytes(), type=Format)
        except FileNotFoundError:
            return None
        except msgspec.DecodeError:
            found = None
        if found is None or found.events > FORMAT.events or found.catalog > FORMAT.catalog:
            raise FolderError(
                f"{self.path} was written by a newer version of Wayside. Upgrade to open it."
            )
        return found


def _write(path: Path, content: bytes) -> None:
    """Whole or not at all, and readable only by its owner."""
    draft = path.with_suffix(".draft")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file)
    draft.replace(path)
