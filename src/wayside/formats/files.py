"""Files as people save them, to batches."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import BinaryIO

import polars as pl

from wayside.formats import units
from wayside.formats.cells import Conventions, DateOrder, as_text
from wayside.formats.columns import Matcher, Plan, gather, unused
from wayside.formats.convert import reject_table, sift
from wayside.formats.inference import (
    date_order_of,
    doubt_about_ids,
    unit_of,
    unknown_zone_in_header,
    zone_in_header,
)
from wayside.formats.readers.chunks import Chunk, Hints, Reject
from wayside.formats.readers.detect import read_chunks
from wayside.formats.readers.source import Source
from wayside.formats.times import NO_DATE_ORDER, NO_ZONE
from wayside.model.batches import Batch
from wayside.model.clock import zone_named
from wayside.model.errors import InvalidInputError
from wayside.model.streams import Field, Kind, Schema, Stream

BATCH_ROWS = 1_000_000
BATCH_BYTES = 128 * 2**20
_MAX_LEADING_REJECTS = 1000
_MAX_IGNORED = 1000


@dataclass(frozen=True)
class FileOptions:
    """What the user says about a file."""

    mapping: Mapping[str, str] = field(default_factory=dict)
    """Field to column: a name, a nested path, `DATE+TIME`, or nothing to leave the field empty."""
    zone: str | None = None
    city_zone: str | None = None
    """Used without `zone`, unless the header speaks of a zone."""
    units: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    encoding: str | None = None
    sheet: str | None = None


class FileReader:
    """Reads a seekable file of any supported format, once.

    Construction converts the first rows, so most faults of the whole file are raised before any
    batch exists. `columns`, `ignored` and `notes` can grow while later rows are read.
    """

    def __init__(self, source: BinaryIO, name: str, schema: Schema, options: FileOptions) -> None:
        _check_options(options, schema)
        self.columns: dict[str, str] = {}
        self.ignored: list[str] = []
        self.progress = 0.0
        self._schema = schema
        self._options = options
        self._source = Source(source, name, options.encoding)
        self._matcher = Matcher(name, schema, options.mapping)
        self._hints = Hints(self._matcher.recognise, options.sheet)
        self._conventions = Conventions(
            options.zone or options.city_zone, options.date_order, options.units, True
        )
        self._plan: Plan = {}
        self._chunks = read_chunks(self._source, self._hints)
        self._first = self._start()

    @property
    def notes(self) -> list[str]:
        """What was assumed about the file, for the user to check."""
        notes = list(dict.fromkeys(self._source.notes))
        subject = self._schema.subject if isinstance(self._schema, Stream) else None
        if subject and self._plan and subject not in self._plan:
            notes.append(
                f"no {subject} column was found, so rows count as traffic without a {subject}; "
                f"if there is one, pass --map {subject}=COLUMN"
            )
        return notes

    def batches(self) -> Iterator[Batch]:
        """The file's rows in order: at least one batch, which may be empty."""
        parts, progress = self._first
        for chunk in self._chunks:
            part = self._convert(chunk)
            if _overflows([*parts, part]):
                self.progress = progress
                yield _drain(parts)
            parts.append(part)
            progress = chunk.progress
        self.progress = 1.0
        yield _drain(parts)

    def _start(self) -> tuple[list[Batch], float]:
        """Convert the first chunk that has columns; JSON may begin with rows that give none."""
        rejects: list[Reject] = []
        chunk = None
        for chunk in self._chunks:
            if chunk.names:
                self._plan = self._matcher.match(chunk)
                self._check_ids(chunk)
                chunk.rejects += rejects
                return [self._convert(chunk)], chunk.progress
            rejects += chunk.rejects
            if len(rejects) > _MAX_LEADING_REJECTS:
                break
        if rejects:
            row, reason, _ = rejects[0]
            raise InvalidInputError(f"{self._source.name} cannot be read: at row {row}, {reason}.")
        if chunk is None:
            raise InvalidInputError(f"{self._source.name} is empty.")
        return [Batch(pl.DataFrame(schema=self._schema.types), reject_table([]))], 1.0

    def _check_ids(self, chunk: Chunk) -> None:
        if "id" not in self._plan or "id" in self._options.mapping:
            return
        (column,) = self._plan["id"]
        ids = gather({"id": (column,)}, chunk, self._schema)[0]["id"]
        if doubt := doubt_about_ids(column, ids):
            mapping = {**self._options.mapping, "id": ""}
            self._matcher = Matcher(self._source.name, self._schema, mapping)
            del self._plan["id"]
            self._source.notes.append(
                f"{column!r} {doubt}, so it is not taken as the event's id; "
                f'if it is, pass --map "id={column}"'
            )

    def _convert(self, chunk: Chunk) -> Batch:
        self._plan = self._matcher.extend(self._plan, chunk)
        self.columns = {name: " + ".join(columns) for name, columns in self._plan.items()}
        self.ignored = list(dict.fromkeys(self.ignored + unused(self._plan, chunk)))[:_MAX_IGNORED]
        raw, faults = gather(self._plan, chunk, self._schema)
        for each in self._schema.fields:
            if each.name in raw and each.kind is Kind.TIME:
                self._infer_zone(each)
            elif each.name in raw and each.unit and each.name not in self._conventions.units:
                self._infer_unit(each, raw[each.name])
        if faults:  # With every field blank, `sift` drops these rows.
            raw = raw.select(pl.when(~pl.int_range(pl.len()).is_in(list(faults))).then(pl.all()))
        rows, invalid = self._sift(raw, chunk)
        reasons = dict(invalid.iter_rows()) | faults
        positions = list(reasons)
        rejects = chunk.rejects
        if positions:
            payloads = chunk.payloads(positions)
            rejects = [
                *rejects,
                *zip(chunk.rows.gather(positions), reasons.values(), payloads, strict=True),
            ]
        return Batch(rows, reject_table(sorted(rejects)))

    def _sift(self, raw: pl.DataFrame, chunk: Chunk) -> tuple[pl.DataFrame, pl.DataFrame]:
        rows, invalid = sift(raw, self._schema, self._conventions)
        if invalid["reason"].str.ends_with(NO_DATE_ORDER).any():
            chunks = read_chunks(self._source, self._hints)
            times = (self._times(gather(self._plan, each, self._schema)[0]) for each in chunks)
            order = date_order_of(self._source.name, times)
            self._conventions = replace(self._conventions, date_order=order)
            self._source.notes.append(f"dates are read as {order}")
            rows, invalid = sift(raw, self._schema, self._conventions)
        for position in invalid.filter(pl.col("reason").str.ends_with(NO_ZONE))["row"].head(1):
            time = as_text(self._times(raw).slice(position, 1)).item()
            raise InvalidInputError(
                f"The time {time!r} in row {chunk.rows[position]} of {self._source.name} has no "
                "zone. Pass --timezone, such as --timezone Europe/Moscow"
                + ("." if self._options.city_zone else ", or set `timezone` in wayside.toml.")
            )
        return rows, invalid

    def _times(self, raw: pl.DataFrame) -> pl.Series:
        return next(raw[each.name] for each in self._schema.fields if each.kind is Kind.TIME)

    def _infer_zone(self, time: Field) -> None:
        zone = zone_in_header(self._plan[time.name], time)
        if not zone and unknown_zone_in_header(self._plan[time.name], time):
            self._conventions = replace(self._conventions, zone=self._options.zone)
        elif zone and zone != self._conventions.zone:
            self._conventions = replace(self._conventions, zone=zone)
            self._source.notes.append(
                f"times are in the zone that {self.columns[time.name]!r} names"
            )

    def _infer_unit(self, number: Field, values: pl.Series) -> None:
        if unit := unit_of(self.columns[number.name], values, number):
            known = {**self._conventions.units, number.name: unit}
            self._conventions = replace(self._conventions, units=known)
            if units.factor(number, unit) != 1:
                self._source.notes.append(f"{number.name} is read as {unit}; --unit changes that")


def _check_options(options: FileOptions, schema: Schema) -> None:
    fields = {each.name: each for each in schema.fields}
    for option, names in (("--map", options.mapping), ("--unit", options.units)):
        for name in names:
            if name not in fields:
                raise InvalidInputError(
                    f"{option} names {name!r}, which is not a field of {schema.name}. "
                    f"The fields are: {', '.join(fields)}."
                )
    for name, unit in options.units.items():
        units.factor(fields[name], unit)
    if options.zone is not None:
        zone_named(options.zone)


def _overflows(parts: list[Batch]) -> bool:
    frames = [frame for part in parts for frame in (part.rows, part.rejects)]
    size = sum(frame.estimated_size() for frame in frames)
    return sum(map(len, frames)) > BATCH_ROWS or size > BATCH_BYTES


def _drain(parts: list[Batch]) -> Batch:
    """Join `parts` and empty the list, so that nothing here keeps a batch's memory."""
    batch = Batch(pl.concat(part.rows for part in parts), pl.concat(part.rejects for part in parts))
    parts.clear()
    return batch
