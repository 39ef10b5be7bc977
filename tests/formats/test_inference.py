import io

import pytest

from wayside.formats.files import FileOptions, FileReader
from wayside.model.errors import InvalidInputError
from wayside.model.streams import READS


def rows_of(text, **options):
    reader = FileReader(io.BytesIO(text.encode()), "file.csv", READS, FileOptions(**options))
    return next(reader.batches()).rows, reader.notes


def with_ids(header, ids):
    return f"{header},time,camera,plate\n" + "".join(f"{i},2026-03-02T08:00Z,C,A\n" for i in ids)


@pytest.mark.parametrize("ids", ["123", "012", "DDD"])
def test_id_column_that_names_no_events_is_left_out_unless_mapped(ids):
    rows, (note,) = rows_of(with_ids("ID", ids))
    assert (rows["id"].null_count(), "--map" in note) == (3, True)
    assert rows_of(with_ids("ID", ids), mapping={"id": "ID"})[0]["id"].to_list() == list(ids)
    assert rows_of(with_ids("Event id", ids))[0]["id"].to_list() == list(ids)


def test_id_column_with_a_revision_is_kept():
    assert rows_of(with_ids("id", "aba"))[0]["id"].to_list() == list("aba")


@pytest.mark.parametrize("zone", ["UTC+5:30", "EST", "Asia/Kolkata"])
def test_header_with_a_zone_that_is_not_understood_does_not_get_the_citys(zone):
    text = f"Time ({zone}),camera\n2026-03-02 08:00,C\n"
    with pytest.raises(InvalidInputError, match="--timezone"):
        rows_of(text, city_zone="UTC")
    assert rows_of(text, zone="Asia/Kolkata", city_zone="UTC")[0]["time"][0].minute == 30
