"""Search while reads keep coming."""

from tests.harness import read
from wayside.query import plate_index


def test_fuzzy_ranks_the_plate_then_look_alikes_then_the_rest(local):
    plates = ["A123BC59", "A128BC59", "A1?3BC59", "A124BC59", "A123BC159", "A132BC59"]
    local.post(*(read(second, plate) for second, plate in enumerate(plates)))
    found = local.search(plate="а123вс 59", fuzzy=True).reads
    assert [(each["plate"], each["match"]) for each in found] == [
        ("A123BC59", "exact"),
        ("A1?3BC59", "look-alike"),
        ("A128BC59", "look-alike"),
        ("A123BC159", "one edit"),
        ("A124BC59", "one edit"),
    ]


def test_paging_through_one_instant_ignores_reads_that_come_meanwhile(local):
    local.post(*(read(0, f"P{number}") for number in range(7)))
    page = local.search(limit=2)
    seen = list(page.reads)
    while page.next:
        local.post(read(0, f"A{len(seen)}"), read(-5, f"B{len(seen)}"))
        page = local.search(limit=2, cursor=page.next)
        seen += page.reads
    assert [each["plate"] for each in seen] == [f"P{number}" for number in range(7)]


def test_index_stays_exact_as_its_segments_merge(local, monkeypatch):
    monkeypatch.setattr(plate_index, "_LOOSE_ROWS", 2)
    for step in range(1, 9):
        local.post(read(step, f"京X{step}"), read(step, "GONE", id=str(step)))
        local.centre.plate_index.maintain()
        local.post(read(step, "京Y", id=str(step)))
        assert local.search(plate="京*", limit=0).total == 2 * step
        assert local.search(plate="G*", limit=0).total == 0


def test_paging_orders_reads_that_differ_only_in_direction_or_class(local):
    kinds = [(direction, kind) for direction in "NS" for kind in ("bus", "car", "van")]
    local.post(*(read(plate=None, direction=d, vehicle_class=k) for d, k in reversed(kinds)))
    page = local.search(limit=1)
    seen = list(page.reads)
    while page.next:
        page = local.search(limit=1, cursor=page.next)
        seen += page.reads
    assert [(each["direction"], each["vehicle_class"]) for each in seen] == kinds
