"""The fixtures for a traced Linux process and its hosts."""

import contextlib

import pytest

from linux_recorder import NATIVE
from linux_subject import build
from live import Running


@pytest.fixture(scope="session")
def subject(tmp_path_factory):
    return build(NATIVE, tmp_path_factory.mktemp("native"))


@pytest.fixture
def record(program, tmp_path):
    """record(service) is a host that has attached, and saves to its `path`."""
    with contextlib.ExitStack() as stack:
        hosts = []

        def start(service, *options, attaches=True):
            path = tmp_path / f"{len(hosts)}.twt"
            hosts.append(
                stack.enter_context(Running(program, "record", service.source, "-o", path, *options))
            )
            hosts[-1].path = path
            if attaches:
                service.wait_until_recording()
            return hosts[-1]

        yield start


@pytest.fixture
def file(tmp_path):
    return tmp_path / "trace.twl"
