"""Memory symbols and static memory, from the build folder."""

import json

import pytest

from converting import MAIN, PacketBoard, args_of, link_firmware

pytest_plugins = ["convert_fixtures"]

VARIABLES = "char first[8], stack[256], z_malloc_heap[16], slab[64], last[8];"


@pytest.fixture
def firmware(tmp_path):
    """A board that reports three variables, one of them twice, and an address that has none."""
    symbols = link_firmware(tmp_path / "fw", VARIABLES)
    board = PacketBoard()
    for name, used, unused in [
        ("stack", 56, 200),
        ("stack", 50, 100),
        ("z_malloc_heap", 1, 9000),
        ("slab", 64, 0),
    ]:
        board.add(1, "zpl_memory", 0, symbols[name], used, unused, MAIN)
    board.add(2, "zpl_memory", 1, 0x44, 5, 5, 0)
    return board, {name: symbols[name] for name in ("stack", "z_malloc_heap", "slab")}


def test_regions_are_named_and_taken_from_the_static_memory(convert, firmware, tmp_path):
    board, symbols = firmware
    leaves = [{"name": name, "size": 1, "address": address} for name, address in symbols.items()]
    folder = {"name": "kernel", "size": 3, "address": 0x44, "children": leaves}
    (tmp_path / "fw/ram.json").write_text(json.dumps({"symbols": {"size": 1000, "children": [folder]}}))
    common = {"cat": "zephyr", "ph": "M", "pid": 0, "tid": 0, "ts": 0}
    assert convert(board, "--build-dir", "fw")[-2:] == [
        {"name": "MEMORY::SYMBOLS", "args": {str(address): name for name, address in symbols.items()}}
        | common,
        {"name": "MEMORY::STATICALLY_ASSIGNED_MEM", "args": 1000 - 256 - 64} | common,
    ]


def test_a_broken_build_folder_is_told_and_done_without(convert, firmware, tmp_path):
    board, _ = firmware
    (tmp_path / "fw/ram.json").write_text('{"symbols": {"si')
    events = convert(board, "--build-dir", "fw")
    assert len(args_of(events, "MEMORY::SYMBOLS")) == 1
    assert args_of(events, "MEMORY::STATICALLY_ASSIGNED_MEM") == []
    assert "ram.json: line 1" in convert.said

    (tmp_path / "fw/zephyr/zephyr.elf").write_text("half written")
    assert [e["name"] for e in convert(board, "--build-dir", "fw")] == ["MEMORY"] * 5
    assert "addresses will have no names" in convert.said
