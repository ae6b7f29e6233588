"""tools/peers.sh, over made-up peers."""

import shutil
import subprocess

import pytest

pytestmark = pytest.mark.once


@pytest.fixture
def fetch(pytestconfig, tmp_path):
    def run(**scripts):
        (tmp_path / "peers").mkdir()
        for name, text in scripts.items():
            (tmp_path / "peers" / f"{name}.sh").write_text(text)
        script = shutil.copy(pytestconfig.rootpath / "tools" / "peers.sh", tmp_path)
        return subprocess.run([script], capture_output=True, text=True)

    return run


def test_peers_are_fetched_one_at_a_time(fetch):
    done = fetch(first="echo begins; sleep 0.2; echo ends", second="echo follows")
    assert (done.returncode, done.stdout.split()) == (0, ["begins", "ends", "follows"])


def test_a_peer_that_fails_in_silence_is_named(fetch):
    done = fetch(first="true", second="exit 3")
    assert done.returncode == 1
    assert "Fetching second failed" in done.stderr
