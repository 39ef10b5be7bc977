from datetime import timedelta
from unittest.mock import patch

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from wayside.ingest import recent_ids
from wayside.ingest.recent_ids import RecentIds
from wayside.model.streams import TIME

WINDOW = 10
rows = st.tuples(st.integers(1, 2), st.sampled_from("abcdя"), st.integers(100, 160))


def admit(recent, batch):
    types = {"sender": pl.UInt32, "id": pl.String, "time": TIME}
    return recent.admit(pl.DataFrame(batch, types, orient="row")).to_list()


def fresh():
    return RecentIds(np.zeros(0, np.int64), timedelta(milliseconds=WINDOW))


@given(st.lists(st.lists(rows, min_size=1, max_size=4), max_size=8), st.integers(1, 20))
def test_row_with_a_stored_rival_is_doubted_however_little_is_remembered(batches, memory):
    recent, stored = fresh(), []
    with patch.object(recent_ids, "MAX_REMEMBERED_IDS", memory):
        for batch in batches:
            for row, doubted in zip(batch, admit(recent, batch), strict=True):
                assert doubted or not any(
                    other[:2] == row[:2] and abs(other[2] - row[2]) <= WINDOW for other in stored
                )
            stored += batch


def test_new_id_is_not_doubted():
    recent = fresh()
    admit(recent, [(1, "a", 100)])
    assert admit(recent, [(1, "b", 100), (2, "a", 100), (1, "a", 105)]) == [False, False, True]
