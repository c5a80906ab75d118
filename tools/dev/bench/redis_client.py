"""A client for bursts of a few milliseconds, which `redis-benchmark` takes as long to start."""

import random
import socket
import time
from contextlib import suppress
from pathlib import Path

from .measure import Failure

CONNECTIONS, PIPELINE, KEYS = 16, 32, 10_000
REPLIES = b"+OK\r\n" * PIPELINE


def pipeline() -> bytes:
    keys = (random.randrange(KEYS) for _ in range(PIPELINE))
    return b"".join(b"*3\r\n$3\r\nSET\r\n$8\r\nkey:%04d\r\n$3\r\nxxx\r\n" % key for key in keys)


PIPELINES = [pipeline() for _ in range(1000)]


def await_replies(connection: socket.socket) -> None:
    """It polls: waking a sleeping client would cost the server a varying time."""
    received = b""
    while len(received) < len(REPLIES):
        with suppress(BlockingIOError):
            received += connection.recv(len(REPLIES), socket.MSG_DONTWAIT) or b"closed"
    if received != REPLIES:
        raise Failure(f"redis answered {received[:80]!r}")


class Client:
    def __init__(self, path: Path) -> None:
        self.requests = 0
        self.connections = [socket.socket(socket.AF_UNIX) for _ in range(CONNECTIONS)]
        for connection in self.connections:
            connection.connect(str(path))

    def close(self) -> None:
        for connection in self.connections:
            connection.close()

    def burst(self, turns: int) -> float:
        """Keeps a pipeline under way on every connection. Returns requests per second."""
        begin = time.perf_counter()
        for turn in range(turns + 1):
            for connection in self.connections:
                if turn:
                    await_replies(connection)
                if turn < turns:
                    self.requests += PIPELINE
                    connection.sendall(PIPELINES[self.requests // PIPELINE % len(PIPELINES)])
        return turns * CONNECTIONS * PIPELINE / (time.perf_counter() - begin)
