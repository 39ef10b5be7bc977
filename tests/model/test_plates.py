import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wayside.model.plates import normalise


def one(text):
    return normalise(pl.Series([text], dtype=pl.String)).item()


@pytest.mark.parametrize(
    ("sent", "plate"),
    [
        ("а 123 вс-59", "A123BC59"),
        ("АВЕКМНОРСТУХ", "ABEKMHOPCTYX"),
        ("ab\u00a012\u2013cd", "AB12CD"),
        ("00123", "00123"),
        ("Ø ü 京1", "ØÜ京1"),
        ("A1?3", "A1?3"),
    ],
)
def test_normalise_gives_one_spelling(sent, plate):
    assert one(sent) == plate


@pytest.mark.parametrize("sent", [None, "", " - ", "???", "unknown", "No Plate", "не распознан"])
def test_normalise_of_nothing_legible_is_null(sent):
    assert one(sent) is None


@given(st.text("aAвВ1 -?ßØ京.", max_size=10))
def test_normalise_twice_changes_nothing(text):
    assert one(one(text)) == one(text)
