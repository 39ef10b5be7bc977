"""The plates that a city issues, numbered so that they can be drawn without repeats."""

from math import prod
from string import ascii_uppercase, digits

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wayside.model.errors import InvalidInputError
from wayside.simulator.arrays import Indexes

Characters = NDArray[np.uint8]
"""One plate a row, in ASCII, padded on the right with zeros."""

SHARED_LETTERS = "ABEKMHOPCTYX"
SHARED_LETTERS_IN_CYRILLIC = "АВЕКМНОРСТУХ"

_PLACEHOLDERS = {"#": digits, "@": SHARED_LETTERS, "&": ascii_uppercase}
_MOST_PLATES = 2**62


class PlateFormat:
    """Patterns separated by `|`, such as `&&##&&&|&###&&&`.

    `#` is a digit, `&` a Latin letter, and `@` a letter that Latin and Cyrillic share. Capitals and
    digits stand for themselves. No plate should fit two of the patterns.
    """

    def __init__(self, text: str) -> None:
        self._patterns = [
            [_PLACEHOLDERS.get(symbol, symbol) for symbol in pattern] for pattern in text.split("|")
        ]
        self._sizes = [prod(map(len, pattern)) for pattern in self._patterns]
        self.size = sum(self._sizes)
        self.alphabet = "".join(sorted(set("".join(map("".join, self._patterns)))))
        plain = set(self.alphabet) <= set(ascii_uppercase + digits)
        if not plain or min(map(len, self._patterns)) < 2 or self.size > _MOST_PLATES:
            raise InvalidInputError(
                f"{text!r} is not a plate format. Give 2 to 13 of # (a digit), & (a letter), "
                "@ (a letter that Cyrillic shares), capitals and digits; separate patterns with |."
            )

    def spell(self, numbers: Indexes) -> Characters:
        """The plates with these serial numbers, each below `size`."""
        plates = np.zeros((len(numbers), max(map(len, self._patterns))), np.uint8)
        for pattern, size in zip(self._patterns, self._sizes, strict=True):
            rows = np.flatnonzero((numbers >= 0) & (numbers < size))
            rest = numbers[rows]
            for position, choices in enumerate(pattern):
                rest, choice = np.divmod(rest, len(choices))
                plates[rows, position] = codes(choices)[choice]
            numbers = numbers - size
        return plates


def codes(text: str) -> Characters:
    """The ASCII codes of `text`."""
    return np.frombuffer(text.encode(), np.uint8)


def as_text(plates: Characters) -> pl.Series:
    """One string per row."""
    packed = np.ascontiguousarray(plates).view(f"S{plates.shape[1]}").ravel()
    return pl.Series(packed.tolist(), dtype=pl.Binary).cast(pl.String)
