"""Fixtures for the tests of `convert` and of the model options."""

import json

import pytest

from converting import MAIN, PacketBoard
from zephyr_board import Board


@pytest.fixture
def convert(tracewire, tmp_path):
    """convert(path or Board, *options) gives the events, and leaves what was said in `convert.said`."""

    def run(source, *options):
        if isinstance(source, Board):
            source = source.save(tmp_path / "trace")
        sources = [] if source is None else [source]
        done = tracewire("convert", *sources, "-fo", "out.json", "--to", "zephelin", *options, cwd=tmp_path)
        run.said = done.stderr
        return json.loads((tmp_path / "out.json").read_bytes(), parse_constant=pytest.fail)

    return run


@pytest.fixture
def trace(tmp_path):
    """A small trace, for tests about what is given beside it."""
    board = PacketBoard()
    board.pair(1, 2, "zpl_scope", MAIN, "work")
    return board.save(tmp_path / "small")
