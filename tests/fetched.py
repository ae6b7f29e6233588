"""The peers that tools/peers.sh fetches, where it has the tools to."""

import os
from pathlib import Path

import pytest

PEERS = Path(__file__).resolve().parent.parent / "build" / "peers"


def require_peer(name):
    if not (PEERS / name).exists() and os.environ.get("PEERS") != "required":
        pytest.skip(f"the peer {name} is absent; `tools/peers.sh {name}` says what it needs")
