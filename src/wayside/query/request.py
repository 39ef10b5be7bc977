"""A search for reads, and its answer."""

import base64
from typing import Annotated, Any, Literal

import msgspec

from wayside.model.errors import InvalidInputError

MAX_PAGE_READS = 10_000
READ_COLUMNS = (
    "time", "plate", "plate_read", "camera", "checkpoint", "district", "direction", "lane",
    "speed", "confidence", "vehicle_class", "id",
)  # fmt: skip

Facet = Literal[
    "checkpoint", "camera", "district", "direction", "lane", "vehicle_class", "day", "hour"
]
_Few = msgspec.Meta(max_length=1000)
_Speed = Annotated[float, msgspec.Meta(ge=0, le=10_000)]
_Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Search(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The fields are the parameters of `GET /api/v1/reads`. All filters must hold together."""

    plate: str | None = None
    fuzzy: bool = False
    start: str | None = msgspec.field(default=None, name="from")
    end: str | None = msgspec.field(default=None, name="to")
    checkpoint: Annotated[list[str], _Few] = []
    camera: Annotated[list[str], _Few] = []
    district: Annotated[list[str], _Few] = []
    vehicle_class: Annotated[list[str], _Few] = []
    min_speed: _Speed | None = None
    max_speed: _Speed | None = None
    min_confidence: _Fraction | None = None
    max_confidence: _Fraction | None = None
    facet: Annotated[list[Facet], _Few] = []
    group: Literal["plate"] | None = None
    stats: bool = False
    limit: Annotated[int, msgspec.Meta(ge=0, le=MAX_PAGE_READS)] = 100
    cursor: str | None = None
    purpose: str | None = None

    @classmethod
    def from_parameters(cls, parameters: list[tuple[str, str]]) -> "Search":
        """From a query string or a form. Lists are repeated names; empty values are left out."""
        values: dict[str, Any] = {}
        for name, value in parameters:
            if not value.strip():
                continue
            if name in _LISTS:
                values.setdefault(name, []).extend(value.split(",") if name == "facet" else [value])
            else:
                values[name] = value
        return cls.checked(values)

    @classmethod
    def checked(cls, values: dict[str, Any]) -> "Search":
        for name, value in values.items():
            texts = value if isinstance(value, list) else [value]
            if name != "purpose" and any(isinstance(t, str) and not t.strip() for t in texts):
                raise InvalidInputError(f"`{name}` is empty. Give it a value, or leave it out.")
        try:
            return msgspec.convert(values, cls, strict=False)
        except msgspec.ValidationError as error:
            known = ", ".join(cls.__struct_encode_fields__)
            raise InvalidInputError(f"{error}. A search takes: {known}.") from None

    def parameters(self) -> dict[str, Any]:
        """Those that differ from their defaults, for a query string."""
        return dict(msgspec.to_builtins(self))


_LISTS = {"checkpoint", "camera", "district", "vehicle_class", "facet"}
_Count = Annotated[int, msgspec.Meta(ge=0, le=2**42)]


class Cursor(msgspec.Struct, frozen=True, array_like=True):
    """Where the next page starts. It holds no plate, so every role may see it."""

    commit: _Count
    """Later pages ignore what came after the first."""
    total: _Count
    rank: _Count = 0
    time_ms: _Count = 2**42
    skip: _Count = 0
    """How many rows at this rank and time were shown already."""

    def encode(self) -> str:
        return base64.urlsafe_b64encode(msgspec.msgpack.encode(self)).decode().rstrip("=")

    @classmethod
    def decode(cls, text: str) -> "Cursor":
        try:
            return msgspec.msgpack.decode(base64.urlsafe_b64decode(text + "=="), type=cls)
        except ValueError:
            raise InvalidInputError("`cursor` must be the `next` of an earlier answer.") from None


class Answer(msgspec.Struct):
    """Rows are ready for JSON: times are ISO 8601 text."""

    total: int
    reads: list[dict[str, Any]] = []
    facets: dict[str, list[dict[str, Any]]] = {}
    groups: list[dict[str, Any]] | None = None
    stats: dict[str, Any] | None = None
    next: str | None = None
