"""What people call each field in a header, in English and Russian."""

import re
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from wayside.formats import units
from wayside.model.streams import Field, Kind, Schema, Stream

_COMMON = {
    "time": "timestamp, ts, date time, date and time, event time, read time, capture time, "
    "captured at, detection time, pass time, passage time, epoch, epoch time, unix time, время, "
    "дата время, дата и время, время фиксации, время проезда, дата и время фиксации, "
    "дата и время проезда, метка времени",
    "plate": "plate number, plate no, plate text, license plate, licence plate, number plate, "
    "license plate number, licence plate number, vehicle plate, registration, registration number, "
    "reg no, vrm, vrn, lpn, госномер, гос рег знак, грз, грз тс, грнз, номер тс, номерной знак, "
    "рег номер, регистрационный номер, регистрационный знак, государственный номер, "
    "номер автомобиля, автономер",
    "camera": "camera id, cam, cam id, camera no, camera code, камера, id камеры, номер камеры, "
    "код камеры",
    "checkpoint": "checkpoint id, checkpoint code, site, site id, рубеж, рубеж контроля, пост, "
    "кпп, контрольная точка, пункт контроля, id рубежа, код рубежа",
    "direction": "dir, travel direction, направление, направление движения",
    "lane": "lane no, lane number, lane id, полоса, номер полосы, полоса движения",
    "speed": "velocity, vehicle speed, avg speed, average speed, mean speed, скорость, "
    "скорость тс, средняя скорость",
    "confidence": "conf, plate confidence, ocr confidence, достоверность, уверенность, "
    "точность распознавания",
    "vehicle_class": "class, vehicle type, класс, класс тс, тип тс, категория тс",
    "id": "event id, read id, uuid, guid, ид, идентификатор, id события",
    "count": "volume, traffic volume, vehicle count, vehicles, flow, количество, кол-во, "
    "количество тс, интенсивность",
    "name": "checkpoint name, site name, title, название, наименование",
    "latitude": "lat, широта",
    "longitude": "lon, lng, long, долгота",
    "heading": "bearing, azimuth, course, азимут, курс",
    "district": "borough, район, округ",
    "clock_offset": "time offset, смещение часов, поправка часов",
}
_LOOSE = {
    "plate": "plate read, license, licence, reg, номер",
    "camera": "camera name, device, device id, устройство, комплекс",
    "checkpoint": "checkpoint name, site name, location, location id, station, station id, "
    "detector, detector id, место, пункт, детектор",
    "confidence": "score, accuracy, точность, вероятность",
    "vehicle_class": "category, категория",
    "name": "address, адрес",
    "district": "area, region, zone, зона",
    "clock_offset": "offset, смещение",
}
"""Names that may mean something else, and so count only if no column has a common name."""
_DATE = "date, day, event date, read date, capture date, дата, день, дата фиксации, дата проезда"
_KEY = "id, code, код, ид, идентификатор"

_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")
_LAST_WORD = re.compile(r"(.+?)(?:[\s_,]+([^\s_,]+)|\s*(%)|(?<=[a-z])([A-Z][A-Za-z]+))")
_TIME_QUALIFIER = re.compile(r"(utc|gmt)([+-]\d\d?(:?\d\d)?)?|msk|мск|local|iso|s|ms|us|ns")


class Fit(IntEnum):
    """How surely a column's name means a field."""

    LOOSE = 1
    COMMON = 2


class Title(NamedTuple):
    """A column's name, taken apart."""

    stem: str
    qualifier: str | None
    """The unit or the time zone that follows the name."""


def fold(name: str) -> str:
    """A name without case, spaces or punctuation."""
    return "".join(filter(str.isalnum, name.casefold().replace("ё", "е")))


def names_of(field: Field, schema: Schema) -> dict[str, Fit]:
    """The folded names of a field."""
    is_key = not isinstance(schema, Stream) and field == schema.fields[0]
    loose = _listed(_LOOSE.get(field.name, "")) + (_listed(_KEY) if is_key else ())
    common = [fold(field.name), *_listed(_COMMON.get(field.name, ""))]
    return dict.fromkeys(loose, Fit.LOOSE) | dict.fromkeys(common, Fit.COMMON)


def names_a_date(column: str) -> bool:
    """Whether a column may hold the date that belongs to a time of day."""
    return fold(_BRACKETS.sub("", column)) in _listed(_DATE)


def title_of(column: str, field: Field) -> Title:
    """Split `Speed (mph)`, `speed_mph` or `Time UTC`, reading it as a name of `field`."""
    if brackets := _BRACKETS.search(column):
        return Title(fold(_BRACKETS.sub("", column)), brackets[1].strip().lower() or None)
    if words := _LAST_WORD.fullmatch(column.strip()):
        stem, last = filter(None, words.groups())
        is_zone = field.kind is Kind.TIME and _TIME_QUALIFIER.fullmatch(last.lower())
        if is_zone or last.lower() in units.factors(field):
            return Title(fold(stem), last.lower())
    return Title(fold(column), None)


@cache
def _listed(names: str) -> tuple[str, ...]:
    return tuple(fold(name) for name in names.split(",") if name)
