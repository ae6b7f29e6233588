"""Discovery broadcasts, so it runs only in networks that the tests make."""

import contextlib
import subprocess
import sys

from live import Running, reserved_port

DEVICE = "10.9.0.2"

DOOR = """
import contextlib, socket, sys, threading
server = socket.socket(fileno=int(sys.argv[1]))
server.setblocking(True)
def copy(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
while True:
    ends = server.accept()[0], socket.create_connection(server.getsockname())
    for pair in ends, ends[::-1]:
        threading.Thread(target=copy, args=pair).start()
"""


@contextlib.contextmanager
def network(*unshare):
    """The words that run a command in it."""
    script = "ip link set lo up && echo ready && cat"
    with Running(*unshare, "--net", "sh", "-c", script, stdin=subprocess.PIPE) as holder:
        holder.out.wait_for("ready")
        yield ["nsenter", "--preserve-credentials", "--user", "--net", "--target", str(holder.process.pid)]


@contextlib.contextmanager
def door(inside):
    """A port of this loopback that leads to the same port of that network's."""
    with reserved_port() as server:
        server.listen()
        with Running(*inside, sys.executable, "-c", DOOR, server.fileno(), pass_fds=[server.fileno()]):
            yield server.getsockname()[1]
