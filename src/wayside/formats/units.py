"""The units that numbers may come in."""

from wayside.model.errors import InvalidInputError
from wayside.model.streams import Field

_FACTORS: dict[str | None, dict[str, float]] = {
    "km/h": {"km/h": 1, "mph": 1.609344, "m/s": 3.6, "knots": 1.852},
    "fraction": {"fraction": 1, "percent": 0.01},
    "s": {"s": 1, "ms": 0.001, "min": 60, "h": 3600},
}
"""For each unit that is stored, what to multiply the others by."""

_SPELLINGS = {
    "km/h": ("kmh", "kph", "kmph", "km/hr", "км/ч", "км/час", "кмч"),
    "mph": ("mi/h", "миль/ч"),
    "m/s": ("mps", "м/с"),
    "knots": ("knot", "kn", "kt", "kts", "уз", "узлы"),
    "fraction": ("0-1", "0..1", "доля"),
    "percent": ("%", "0-100", "pct", "процент", "проценты"),
    "s": ("sec", "seconds", "с", "сек"),
    "ms": ("мс",),
    "min": ("minutes", "мин"),
    "h": ("hours", "ч"),
}


def factors(field: Field) -> dict[str, float]:
    """Every lower-case spelling of a unit that suits `field`, and its size in the field's unit."""
    return {
        spelling: float(factor)
        for unit, factor in _FACTORS.get(field.unit, {}).items()
        for spelling in (unit, *_SPELLINGS.get(unit, ()))
    }


def factor(field: Field, unit: str) -> float:
    """What to multiply a number in `unit` by to get the field's own unit."""
    if (found := factors(field).get(unit.strip().lower())) is not None:
        return found
    if field.unit not in _FACTORS:
        raise InvalidInputError(f"{field.name} has no unit: leave out --unit {field.name}={unit}.")
    raise InvalidInputError(
        f"{unit!r} is not a unit of {field.name}. Pass --unit {field.name}=UNIT with one of: "
        f"{', '.join(_FACTORS[field.unit])}."
    )
