"""What can come in. A stream or registry is declared here once, and every layer reads it."""

from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, StrEnum

import polars as pl

from wayside.model.errors import NotFoundError
from wayside.model.plates import MAX_PLATE_LENGTH

TIME = pl.Datetime("ms", "UTC")


class Kind(Enum):
    """The type of a field; the value is its type in a batch."""

    TIME = TIME
    TEXT = pl.String()
    INTEGER = pl.Int32()
    NUMBER = pl.Float64()


class Origin(StrEnum):
    """How a row arrived. The order is that of the stored column's numbers."""

    LIVE = "live"
    IMPORT = "import"
    RETAINED = "retained"
    REPLAY = "replay"


@dataclass(frozen=True)
class Field:
    """One column as senders see it."""

    name: str
    kind: Kind
    unit: str | None = None
    limits: tuple[float, float] | None = None
    """The least and greatest valid number."""
    max_length: int = 128
    """The longest valid text, in characters."""


@dataclass(frozen=True)
class Schema:
    """The fields of one kind of row."""

    name: str
    fields: tuple[Field, ...]
    required: tuple[tuple[str, ...], ...]
    """A row needs a value for at least one field of each group."""

    @property
    def types(self) -> pl.Schema:
        """The columns of a converted batch."""
        return pl.Schema({field.name: field.kind.value for field in self.fields})


@dataclass(frozen=True)
class Stream(Schema):
    """Events in time, which go through the writer.

    An event's identity is its `id` at its sender, or else its whole content.
    """

    subject: str | None = None
    """The field that says whom an event is about. In one file, identical rows with no legible
    subject are different events."""
    personal: frozenset[str] = frozenset()
    """Columns that can identify a person."""
    revision_window: timedelta = timedelta(minutes=10)
    """How far a revision may move an event's time. Further apart, an id counts as reused."""


_TIME = Field("time", Kind.TIME)
_ID = Field("id", Kind.TEXT)
_CAMERA = Field("camera", Kind.TEXT)
_CHECKPOINT = Field("checkpoint", Kind.TEXT)
_DIRECTION = Field("direction", Kind.TEXT)
_LANE = Field("lane", Kind.INTEGER, limits=(-99, 99))
_CLASS = Field("vehicle_class", Kind.TEXT)
_SPEED = Field("speed", Kind.NUMBER, unit="km/h", limits=(0, 600))

READS = Stream(
    name="reads",
    fields=(
        _TIME,
        Field("plate", Kind.TEXT, max_length=MAX_PLATE_LENGTH),
        _CAMERA,
        _CHECKPOINT,
        _DIRECTION,
        _LANE,
        _SPEED,
        Field("confidence", Kind.NUMBER, unit="fraction", limits=(0, 1)),
        _CLASS,
        _ID,
    ),
    required=(("time",), ("camera", "checkpoint")),
    subject="plate",
    personal=frozenset({"plate", "plate_read", "id"}),
)

COUNTS = Stream(
    name="counts",
    fields=(
        _TIME,
        _CHECKPOINT,
        Field("count", Kind.INTEGER, limits=(0, 10**9)),
        _SPEED,
        _DIRECTION,
        _LANE,
        _CLASS,
        _ID,
    ),
    required=(("time",), ("checkpoint",), ("count",)),
)

CHECKPOINTS = Schema(
    name="checkpoints",
    fields=(
        _CHECKPOINT,
        Field("name", Kind.TEXT, max_length=256),
        Field("latitude", Kind.NUMBER, limits=(-90, 90)),
        Field("longitude", Kind.NUMBER, limits=(-180, 180)),
        Field("heading", Kind.NUMBER, limits=(0, 360)),
        Field("district", Kind.TEXT),
    ),
    required=(("checkpoint",),),
)

CAMERAS = Schema(
    name="cameras",
    fields=(
        _CAMERA,
        _CHECKPOINT,
        _DIRECTION,
        _LANE,
        Field("clock_offset", Kind.NUMBER, unit="s", limits=(-86_400, 86_400)),
    ),
    required=(("camera",),),
)

STREAMS = {stream.name: stream for stream in (READS, COUNTS)}
REGISTRIES = {schema.name: schema for schema in (CHECKPOINTS, CAMERAS)}
"""Tables of things rather than events. The first field is the key."""


def schema_named(name: str) -> Schema:
    """The stream or registry called `name`."""
    schemas = STREAMS | REGISTRIES
    if name not in schemas:
        raise NotFoundError(f"There is no kind {name!r}. The kinds are: {', '.join(schemas)}.")
    return schemas[name]
