"""Cameras and checkpoints: those that were imported, and those that registered by sending."""

import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from wayside.catalog import tables
from wayside.catalog.database import Catalog
from wayside.model.batches import Tally
from wayside.model.errors import TooLargeError
from wayside.model.streams import CAMERAS, CHECKPOINTS, Schema

MAX_SENDERS = 100_000

_PAIR = ["camera", "checkpoint"]
_SENT_TYPES = {"id": pl.UInt32, "camera": pl.String, "checkpoint": pl.String}


@dataclass(frozen=True)
class Places:
    """The network at one moment."""

    sent: pl.DataFrame
    """`sender, camera, checkpoint` as events name them, with '' for a name left out."""
    senders: pl.DataFrame
    """`sender, camera, checkpoint, direction, lane, district` as queries show them."""
    cameras: pl.DataFrame
    checkpoints: pl.DataFrame

    @cached_property
    def by_sender(self) -> dict[int, dict[str, Any]]:
        """The rows of `senders`. For a page of reads this is quicker than a join."""
        return {row.pop("sender"): row for row in self.senders.to_dicts()}

    def of(self, sender: int) -> dict[str, Any]:
        """All null for a sender that registered, or was undone, after this moment."""
        return self.by_sender.get(sender) or dict.fromkeys(self.senders.columns[1:])


class Network:
    """Keeps `places` current, and calls `on_change` before anyone can use a new sender."""

    def __init__(self, catalog: Catalog, on_change: Callable[[Places], None]) -> None:
        self._catalog = catalog
        self._on_change = on_change
        self._lock = threading.RLock()
        self.places = self._load()

    def senders_of(self, rows: pl.DataFrame) -> pl.Series:
        """Each row's sender number. Unknown cameras and checkpoints are registered."""
        names = rows.select(
            (pl.col(name).fill_null("") if name in rows else pl.lit("")).alias(name)
            for name in _PAIR
        )
        senders = self._look_up(names)
        if senders.has_nulls():
            with self._lock:
                self._register(names.filter(self._look_up(names).is_null()))
            senders = self._look_up(names)
        return senders

    def describe(self, schema: Schema, rows: pl.DataFrame, import_id: int) -> Tally:
        """Add imported rows. For each field of a camera or checkpoint, the newest value wins."""
        with self._lock:
            before = _newest(self._described(schema))
            after = _newest(pl.concat([before, rows]))
            if len(after) > MAX_SENDERS:
                raise TooLargeError(f"There may be at most {MAX_SENDERS:,} {schema.name}.")
            given = _newest(rows).to_dicts()
            records = [
                {"import_id": import_id, "kind": schema.name, "fields": row} for row in given
            ]
            if records:
                with self._catalog.transaction() as connection:
                    connection.execute(tables.registry_rows.insert(), records)
                self._reload()
        changed = len(after.join(before, on=after.columns, how="anti", nulls_equal=True))
        new = len(after) - len(before)
        return Tally(new, changed - new, len(rows) - changed)

    def forget_import(self, import_id: int) -> None:
        rows = tables.registry_rows
        self._catalog.execute(rows.delete().where(rows.c.import_id == import_id))
        self._reload()

    def keep_senders(self, used: Collection[int]) -> None:
        """Unregister the senders that no stored event names."""
        unused = set(self.places.sent["sender"]) - set(used)
        with self._catalog.transaction() as connection:
            for sender in unused:
                connection.execute(tables.senders.delete().where(tables.senders.c.id == sender))
        self._reload()

    def _look_up(self, names: pl.DataFrame) -> pl.Series:
        return names.join(self.places.sent, on=_PAIR, how="left", maintain_order="left")["sender"]

    def _register(self, names: pl.DataFrame) -> None:
        new = names.unique(maintain_order=True)
        if len(self.places.sent) + len(new) > MAX_SENDERS:
            raise TooLargeError(
                f"This would make more than {MAX_SENDERS:,} cameras and checkpoints."
                " Check that `camera` and `checkpoint` hold the names of places."
            )
        if not new.is_empty():
            with self._catalog.transaction() as connection:
                connection.execute(tables.senders.insert(), new.to_dicts())
            self._reload()

    def _reload(self) -> None:
        with self._lock:
            places = self._load()
            self._on_change(places)
            self.places = places

    def _load(self) -> Places:
        sent = self._catalog.frame(tables.senders, _SENT_TYPES).rename({"id": "sender"})
        return _resolve(sent, self._described(CAMERAS), self._described(CHECKPOINTS))

    def _described(self, schema: Schema) -> pl.DataFrame:
        rows = tables.registry_rows
        found = self._catalog.rows(rows.select().where(rows.c.kind == schema.name).order_by("id"))
        return pl.DataFrame([row.fields for row in found], schema=schema.types)


def _resolve(sent: pl.DataFrame, cameras: pl.DataFrame, checkpoints: pl.DataFrame) -> Places:
    """A camera stands where it was imported, else where its events say, else on its own."""
    named = sent.with_columns(pl.col(_PAIR).replace("", None))
    imported = _newest(cameras)
    cameras = _newest(pl.concat([named.select(_PAIR), imported], how="diagonal")).with_columns(
        checkpoint=pl.coalesce("checkpoint", "camera")
    )
    senders = (
        named.join(imported.select("camera", given="checkpoint"), on="camera", how="left")
        .join(cameras.rename({"checkpoint": "usual"}), on="camera", how="left")
        .with_columns(checkpoint=pl.coalesce("given", "checkpoint", "usual"))
    )
    in_use = [senders.select("checkpoint"), cameras.select("checkpoint"), checkpoints]
    checkpoints = _newest(pl.concat(in_use, how="diagonal"))
    senders = (
        senders.join(checkpoints.select("checkpoint", "district"), on="checkpoint", how="left")
        .select("sender", *_PAIR, "direction", "lane", "district")
        .sort("sender")
    )
    return Places(sent, senders, cameras, checkpoints)


def _newest(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each key (the first column), with the last value given for each field."""
    key = rows.columns[0]
    return rows.drop_nulls(key).group_by(key).agg(pl.all().drop_nulls().last()).sort(key)
