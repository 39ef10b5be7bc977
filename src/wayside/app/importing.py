"""An import, as the store sees it: begun, filled batch by batch, and perhaps undone."""

import logging
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

import polars as pl

from wayside.app.analysis import Analysis
from wayside.catalog.database import Catalog
from wayside.catalog.imports import Imports, ImportState
from wayside.catalog.network import Network
from wayside.ingest.lane import Submission
from wayside.ingest.ledger import Ledger
from wayside.ingest.writer import Writer
from wayside.model.batches import Batch, Tally
from wayside.model.errors import InvalidInputError, StoreError
from wayside.model.streams import READS, Schema, Stream, schema_named
from wayside.store.rejects import Rejects

_log = logging.getLogger(__name__)


class Importer:
    def __init__(
        self,
        catalog: Catalog,
        network: Network,
        writer: Writer,
        ledgers: Mapping[str, Ledger],
        rejects: Rejects,
        analysis: Analysis,
    ) -> None:
        self.imports = Imports(catalog)
        self._network = network
        self._writer = writer
        self._ledgers = ledgers
        self._rejects = rejects
        self._analysis = analysis
        self._changing = threading.Lock()

    def schema_of(self, import_id: int) -> Schema:
        kind, state, _ = self.imports.get(import_id)
        if state in (ImportState.UNDOING, ImportState.UNDONE):
            raise InvalidInputError(f"Import {import_id} has been undone.")
        return schema_named(kind)

    def add(self, import_id: int, batch: Batch) -> Tally:
        """Returns once the batch is on disk."""
        with self._changing:
            schema = self.schema_of(import_id)
            if not isinstance(schema, Stream):
                self._rejects.add(schema.name, batch.rejects, import_id)
                return self._network.describe(schema, batch.rows, import_id) + Tally(
                    rejected=len(batch.rejects)
                )
            reply: Future[Any] = Future()
            size = int(batch.rows.estimated_size())
            self._writer.submit(schema.name, Submission(batch, size, reply.set_result, import_id))
            if isinstance(result := reply.result(), Exception):
                raise result
            tally: Tally = result
            return tally

    def finish(self, import_id: int) -> None:
        with self._changing:
            self.schema_of(import_id)
            self.imports.set_state(import_id, ImportState.DONE)

    def undo(self, import_id: int) -> None:
        """Remove its rows, rejects, legs and self-registered cameras. A crash only delays this."""
        with self._changing:
            kind, state, hours = self.imports.get(import_id)
            ledger = self._ledgers.get(kind)
            if state is not ImportState.UNDOING:
                self.schema_of(import_id)
                hours = ledger.table.hours_of_import(import_id) if ledger else []
                self.imports.set_state(import_id, ImportState.UNDOING, hours)
            self._rejects.delete_import(import_id)
            if ledger:
                ledger.undo_import(import_id, hours)
                with self._writer.paused():
                    used = (each.senders() for each in self._ledgers.values())
                    self._network.keep_senders(set().union(*used))
            else:
                self._network.forget_import(import_id)
            if kind == READS.name:
                self._analysis.touch(hours)
            analysed = set(self._analysis.legs.days())
            for day in analysed.intersection(self._analysis.stale_days()):
                self._analysis.rebuild(day)
            self.imports.set_state(import_id, ImportState.UNDONE)

    def finish_undoing(self) -> None:
        for import_id in self.imports.listing().filter(pl.col("state") == "undoing")["id"]:
            try:
                self.undo(import_id)
            except StoreError as error:  # Such as a full disk; the folder must still open.
                _log.error("Import %d is only partly undone; undo it again: %s", import_id, error)
