import pytest

from tests.harness import read
from wayside.ingest.ledger import Ledger
from wayside.model.errors import InvalidInputError, NotFoundError

PLATES = "SELECT plate FROM reads ORDER BY time, plate"
PLACES = "SELECT camera, checkpoint, direction, lane FROM reads ORDER BY time"


def test_unknown_cameras_register_and_an_import_regroups_their_history(local):
    local.post(read(0, camera="C1"), read(60, camera="C2", checkpoint="Bridge", lane=1))
    assert local.rows("SELECT camera, checkpoint FROM cameras") == [("C1", "C1"), ("C2", "Bridge")]
    local.analyze()
    cameras = [
        {"camera": "C1", "checkpoint": "Gate", "direction": "N", "lane": 2},
        {"camera": "C2", "checkpoint": "Square", "lane": 9},
    ]
    number = local.load(cameras, "cameras")
    local.load([{"checkpoint": "Gate", "latitude": 58.0, "district": "West"}], "checkpoints")
    local.analyze()
    assert local.rows(PLACES) == [("C1", "Gate", "N", 2), ("C2", "Square", None, 1)]
    assert local.search(district=["West"]).reads[0]["checkpoint"] == "Gate"
    assert local.rows("SELECT from_checkpoint, to_checkpoint FROM legs") == [("Gate", "Square")]

    local.desk.undo_import(number)
    assert local.rows(PLACES) == [("C1", "C1", None, None), ("C2", "Bridge", None, 1)]
    assert local.rows("SELECT from_checkpoint, to_checkpoint FROM legs") == [("C1", "Bridge")]


def test_later_checkpoint_file_changes_only_the_fields_that_it_gives(local):
    local.load([{"checkpoint": "A", "name": "Gate", "latitude": 1.0}], "checkpoints")
    local.load([{"checkpoint": "A", "latitude": 2.0}], "checkpoints")
    assert local.rows("SELECT name, latitude FROM checkpoints") == [("Gate", 2.0)]


def test_undo_removes_reads_rejects_legs_and_cameras(local):
    local.post(read(0, "KEPT"))
    number = local.load([read(0), read(60, camera="Wrong"), read(2) | {"time": "never"}])
    local.analyze()
    assert local.search(plate="A*").total == 2
    local.desk.undo_import(number)
    assert local.column(PLATES) == ["KEPT"]
    assert local.search(plate="A*").total == 0
    assert local.column("SELECT camera FROM cameras") == ["C1"]
    assert local.rows("SELECT * FROM legs") == local.rows("SELECT * FROM rejects") == []


def test_undo_keeps_reads_that_also_came_another_way(local):
    first = local.load([read(0, "A"), read(1, "B"), read(2, "C"), read(3, None), read(3, None)])
    second = local.load([read(1, "B"), read(3, None), read(4, "D")])
    local.post(read(2, "C"))
    local.desk.undo_import(first)
    assert local.column(PLATES) == ["B", "C", None, "D"]
    local.desk.undo_import(second)
    assert local.column(PLATES) == ["C"]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_undo_brings_back_the_revisions_that_an_import_replaced(local, order):
    local.post(read(plate="V1", id="e"))
    imports = [local.load([read(plate=plate, id="e")]) for plate in ("V2", "V3")]
    local.desk.undo_import(imports[order[0]])
    assert local.column(PLATES) == (["V3"] if order[0] == 0 else ["V2"])
    local.desk.undo_import(imports[order[1]])
    assert local.column(PLATES) == ["V1"]


def test_undo_cut_short_is_finished_at_the_next_start(local, monkeypatch):
    number = local.load([read(0, "A"), read(1, "B")])
    local.post(read(1, "B"))
    with monkeypatch.context() as patch:
        patch.delattr(Ledger, "_reinstate")
        with pytest.raises(AttributeError):
            local.desk.undo_import(number)
    local.reopen()
    assert local.column(PLATES) == ["B"]
    assert local.desk.imports()["state"].to_list() == ["undone"]


def test_undone_file_can_be_imported_again(local):
    local.desk.undo_import(local.load([read()], name="same"))
    assert local.load([read()], name="same") == 2
    assert local.column(PLATES) == ["A123BC59"]


def test_undo_of_an_unknown_or_undone_import_says_so(local):
    with pytest.raises(NotFoundError):
        local.desk.undo_import(9)
    local.desk.undo_import(number := local.load([read()]))
    with pytest.raises(InvalidInputError, match="undone"):
        local.desk.undo_import(number)


def test_undo_brings_back_the_later_of_two_versions_that_came_together(local):
    local.post(read(plate="V1", id="e"), read(plate="V2", id="e"))
    local.desk.undo_import(local.load([read(plate="V3", id="e")]))
    assert local.column(PLATES) == ["V2"]
