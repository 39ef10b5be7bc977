"""An open data folder, with all its parts put together."""

import secrets
from contextlib import ExitStack
from typing import Self

from wayside.access.accounts import Accounts
from wayside.access.audit import Audit
from wayside.access.columns import Masks
from wayside.access.mirror import Mirror
from wayside.app.analysis import Analysis
from wayside.app.folder import Folder
from wayside.app.importing import Importer
from wayside.app.live import LiveFeed
from wayside.app.overview import Overviews
from wayside.catalog.database import Catalog
from wayside.catalog.network import Network
from wayside.ingest.ledger import Commit, Ledger
from wayside.ingest.writer import Writer
from wayside.query.guard import Guard
from wayside.query.plate_index import PlateIndex
from wayside.query.search import Searcher
from wayside.query.sql import SqlRunner
from wayside.store.engine import Engine
from wayside.store.layouts import LAYOUTS
from wayside.store.migrate import migrate
from wayside.store.rejects import Rejects


class Centre:
    """It checks no one's rights: users reach it through a `Desk`."""

    def __init__(self, folder: Folder, *, serving: bool = False) -> None:
        """Takes over a folder that the caller has locked."""
        self.folder = folder
        self.config = folder.config
        with ExitStack() as opened:
            opened.callback(folder.unlock)
            self.catalog = Catalog(folder.catalog)
            opened.callback(self.catalog.close)
            self.engine = Engine(folder.events, lasting=serving)
            opened.callback(self.engine.close)
            migrate(self.engine)
            self._assemble()
            opened.callback(self.writer.close)
            self.importer.finish_undoing()
            self._opened = opened.pop_all()

    def _assemble(self) -> None:
        engine, catalog, zone = self.engine, self.catalog, self.config.zone
        self.accounts = Accounts(catalog)
        self.audit = Audit(catalog)
        self.network = Network(catalog, on_change=lambda places: self._mirror.note(places))
        self._mirror: Mirror = Mirror(engine, self.audit, self.network.places)
        masks = Masks(_pseudonym_key(catalog))

        self.ledgers = {name: Ledger(engine, catalog, layout) for name, layout in LAYOUTS.items()}
        reads, rejects = self.ledgers["reads"], Rejects(engine)
        self.writer = Writer(self.ledgers, self.network, rejects, self.config.timezone)
        self.plate_index = PlateIndex(engine, reads.lock)
        self.live = LiveFeed(engine, self.network, masks)
        reads.listeners += [self._index_plates, self.live.hear]
        self.analysis = Analysis(engine, catalog, self.network, reads, zone)
        self.importer = Importer(
            catalog, self.network, self.writer, self.ledgers, rejects, self.analysis
        )

        self.searcher = Searcher(
            engine,
            self.plate_index,
            reads.totals,
            self.network,
            masks,
            zone,
            lambda: reads.last_commit,
        )
        self.guard = Guard(engine)
        self.sql = SqlRunner(engine, masks, self._mirror)
        self.overviews = Overviews(engine, self.network)

    def _index_plates(self, commit: Commit | None) -> None:
        if commit is None:
            self.plate_index.forget()
        else:
            self.plate_index.update(commit.added["plate"], commit.removed["plate"])

    def close(self) -> None:
        """Finishes the queued writes first."""
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _pseudonym_key(catalog: Catalog) -> tuple[int, int]:
    if (key := catalog.fact("pseudonym-key")) is None:
        key = [secrets.randbits(64), secrets.randbits(64)]
        catalog.set_fact("pseudonym-key", key)
    return key[0], key[1]
