"""One spelling for a plate, shared by reads, lists and queries."""

import polars as pl

UNREAD = "?"
"""Stands for a character that the camera could not read."""

MAX_PLATE_LENGTH = 32

_CYRILLIC = "АВЕКМНОРСТУХІ"
_LATIN = "ABEKMHOPCTYXI"
_SEPARATORS = r"[\s\p{Pd}\p{Cc}\p{Cf}._·•]"
TO_LATIN = str.maketrans(_CYRILLIC, _LATIN)
_NO_PLATE = [
    word.translate(TO_LATIN)
    for word in (
        "UNKNOWN", "NOPLATE", "NONE", "NULL", "N/A", "NOREAD", "UNREADABLE", "无车牌",
        "НЕРАСПОЗНАН", "НЕРАСПОЗНАНО", "БЕЗНОМЕРА", "НЕТНОМЕРА", "НЕТ", "Б/Н",
    )
]  # fmt: skip
_LOOK_ALIKE_GROUPS = [
    "0ODQ", "0C", "08", "1IL", "17T", "2Z", "38B", "4A", "5S", "56", "6G", "689",
    "EF", "HMN", "KX", "OC", "PR", "UVY", "XY",
]  # fmt: skip

LOOK_ALIKES = frozenset(
    (a, b) for group in _LOOK_ALIKE_GROUPS for a in group for b in group if a != b
)
"""Pairs of characters that cameras commonly take for each other."""


def fold(text: pl.Series) -> pl.Series:
    """Upper-case, drop spaces and dashes, and write Cyrillic look-alikes in Latin."""
    untidy = text.str.contains(r"[^A-Z0-9?]").arg_true()
    if untidy.is_empty():
        return text
    folded = (
        text.gather(untidy)
        .str.normalize("NFKC")
        .str.to_uppercase()
        .str.replace_many(list(_CYRILLIC), list(_LATIN))
        .str.replace_all(_SEPARATORS, "")
    )
    return text.clone().scatter(untidy, folded)


def normalise(plates: pl.Series) -> pl.Series:
    """Fold plates as read. A plate with nothing legible in it becomes null."""
    folded, blank = fold(plates), illegible(plates)
    return folded.clone().scatter(blank, None) if len(blank) else folded


def illegible(plates: pl.Series) -> pl.Series:
    """The positions of the plates, as read, that are missing or have nothing legible in them."""
    doubtful = (~plates.str.contains("[0-9]")).fill_null(True).arg_true()
    if doubtful.is_empty():
        return doubtful
    folded = fold(plates.gather(doubtful))
    legible = folded.str.contains(r"[^?*]") & ~folded.is_in(_NO_PLATE)
    return doubtful.filter(~legible.fill_null(False))
