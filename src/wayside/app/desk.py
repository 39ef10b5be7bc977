"""Every use case, for one user: rights are checked and looks are audited here, and only here."""

from collections.abc import Generator
from datetime import date

import msgspec
import polars as pl

from wayside.access.columns import VIEWS, tables_for
from wayside.access.roles import Principal, Sight
from wayside.app.centre import Centre
from wayside.app.overview import Overview
from wayside.app.reports import ReportOptions, report_named
from wayside.app.track import MAX_TRACK_READS, Track, track_of
from wayside.model.batches import Batch, Tally
from wayside.model.errors import InvalidInputError
from wayside.model.streams import schema_named
from wayside.query.cancellation import Cancellation
from wayside.query.request import Answer, Search
from wayside.query.sql import reveals_plates


class Desk:
    def __init__(self, centre: Centre, who: Principal) -> None:
        self.centre = centre
        self.who = who

    def search(self, search: Search) -> Answer:
        self.who.require_read("reads")
        if self.who.sight is not Sight.NONE and (search.plate or search.limit):
            self._admit("search", search)
        return self.centre.searcher.search(search, self.who.sight)

    def track(self, plate: str, start: str | None, end: str | None, purpose: str | None) -> Track:
        """`plate` is a whole plate or pseudonym, in which `?` stands for itself."""
        self.who.require_read("reads", "checkpoints")
        search = Search(plate=plate, start=start, end=end, limit=MAX_TRACK_READS, purpose=purpose)
        if self.who.sight is not Sight.NONE:
            self._admit("track", search)
        found = self.centre.searcher.search(search, self.who.sight, literal=True)
        shown = found.reads[0]["plate"] if found.reads else plate
        return track_of(shown, found, self.centre.network.places)

    def watch(self, purpose: str | None) -> Sight:
        """Admit the user to `centre.live`. An operator with no purpose sees no plates there."""
        self.who.require_read("reads")
        if self.who.sight is Sight.NONE or (self.who.needs_purpose and not purpose):
            return Sight.NONE
        self.centre.audit.admit(self.who, "live", "", purpose)
        return self.who.sight

    def overview(self) -> Overview:
        self.who.require_read("reads", "checkpoints", "legs")
        return self.centre.overviews.current()

    def query(
        self, text: str, purpose: str | None = None, cancellation: Cancellation | None = None
    ) -> Generator[pl.DataFrame]:
        """The whole result of a SELECT, in at least one piece."""
        self.who.require_read()
        checked = self.centre.guard.check(text)
        sight = self.who.sight if reveals_plates(checked) else Sight.NONE
        if sight is not Sight.NONE:
            self.centre.audit.admit(self.who, "query", text, purpose)
        return self.centre.sql.run(
            checked,
            sight,
            tables_for(self.who),
            cancellation or Cancellation(),
            timed=not self.who.local,
        )

    def report(self, name: str, options: ReportOptions) -> Generator[pl.DataFrame]:
        """Days that changed since their analysis are analysed first."""
        report = report_named(name)
        self.who.require_read(*report.tables)
        for day in self.centre.analysis.stale_days(options.first, options.last):
            self.centre.analysis.rebuild(day)
        return report.run(self.centre, options)

    def stale_days(self, first: date | None, last: date | None) -> list[date]:
        self.who.require_admin()
        return self.centre.analysis.stale_days(first, last)

    def analyze(self, day: date) -> None:
        self.who.require_admin()
        self.centre.analysis.rebuild(day)

    def begin_import(self, kind: str, file: str, fingerprint: str) -> int:
        self._manage("import", f"{schema_named(kind).name} from {file}")
        return self.centre.importer.imports.begin(kind, file, fingerprint, self.who.name)

    def add_to_import(self, import_id: int, batch: Batch) -> Tally:
        self.who.require_admin()
        return self.centre.importer.add(import_id, batch)

    def finish_import(self, import_id: int) -> None:
        self.who.require_admin()
        self.centre.importer.finish(import_id)

    def undo_import(self, import_id: int) -> None:
        self._manage("undo import", str(import_id))
        self.centre.importer.undo(import_id)

    def imports(self) -> pl.DataFrame:
        self.who.require_admin()
        return self.centre.importer.imports.listing()

    def create_token(self, holder: Principal) -> str:
        self._manage("create token", _described(holder))
        return self.centre.accounts.create_token(holder)

    def revoke_token(self, name: str) -> None:
        self._manage("revoke token", name)
        self.centre.accounts.revoke_token(name)

    def tokens(self) -> pl.DataFrame:
        self.who.require_admin()
        return self.centre.accounts.tokens()

    def set_user(self, user: Principal, password: str) -> None:
        self._manage("set user", _described(user))
        self.centre.accounts.set_user(user, password)

    def remove_user(self, name: str) -> None:
        self._manage("remove user", name)
        self.centre.accounts.remove_user(name)

    def users(self) -> pl.DataFrame:
        self.who.require_admin()
        return self.centre.accounts.users()

    def _admit(self, action: str, search: Search) -> None:
        asked = msgspec.json.encode(msgspec.structs.replace(search, purpose=None)).decode()
        self.centre.audit.admit(self.who, action, asked, search.purpose)

    def _manage(self, action: str, subject: str) -> None:
        self.who.require_admin()
        self.centre.audit.record(self.who, action, subject)


def _described(holder: Principal) -> str:
    if unknown := sorted((holder.tables or set()) - VIEWS.keys()):
        raise InvalidInputError(f"There is no table {unknown[0]!r}. There is: {', '.join(VIEWS)}.")
    limit = "" if holder.tables is None else f" on {', '.join(sorted(holder.tables))}"
    return f"{holder.name} as {holder.role}{limit}"
