"""Clients for bursts of a few milliseconds, which the servers' own take as long to start."""

import random
import socket
import struct
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .measure import Failure

KEYS = 10_000


@dataclass(frozen=True)
class Load:
    connections: int
    greeting: bytes
    messages: list[bytes]
    requests: int  # in each message
    is_answer: Callable[[bytes], bool]


def pipeline(length: int) -> bytes:
    keys = (random.randrange(KEYS) for _ in range(length))
    return b"".join(b"*3\r\n$3\r\nSET\r\n$8\r\nkey:%04d\r\n$3\r\nxxx\r\n" % key for key in keys)


def sized(body: bytes) -> bytes:
    return struct.pack(">I", len(body) + 4) + body


def query(key: int) -> bytes:
    return b"Q" + sized(b"SELECT abalance FROM pgbench_accounts WHERE aid = %d\0" % (key + 1))


def is_ready_for_query(received: bytes) -> bool:
    return received.endswith(b"Z\0\0\0\5I") and not received.startswith(b"E")


REDIS = Load(16, b"", [pipeline(32) for _ in range(1000)], 32, (b"+OK\r\n" * 32).__eq__)
POSTGRES = Load(
    4,
    sized(b"\0\3\0\0user\0postgres\0\0"),
    [query(key) for key in random.sample(range(KEYS), 1000)],
    1,
    is_ready_for_query,
)


class Client:
    def __init__(self, path: Path, load: Load) -> None:
        self.load, self.sent = load, 0
        self.connections = [socket.socket(socket.AF_UNIX) for _ in range(load.connections)]
        for connection in self.connections:
            connection.connect(str(path))
            if load.greeting:
                connection.sendall(load.greeting)
                self.await_answer(connection)

    def close(self) -> None:
        for connection in self.connections:
            connection.close()

    def await_answer(self, connection: socket.socket) -> None:
        """It polls: waking a sleeping client would cost the server a varying time."""
        received, deadline = b"", time.monotonic() + 10
        while not self.load.is_answer(received):
            with suppress(BlockingIOError):
                received += connection.recv(4096, socket.MSG_DONTWAIT)
            if time.monotonic() > deadline:
                raise Failure(f"the server answered {received[:80]!r}")

    def burst(self, turns: int) -> float:
        """Keeps a message under way on every connection. Returns requests per second."""
        begin, messages = time.perf_counter(), self.load.messages
        for turn in range(turns + 1):
            for connection in self.connections:
                if turn:
                    self.await_answer(connection)
                if turn < turns:
                    self.sent += 1
                    connection.sendall(messages[self.sent % len(messages)])
        return turns * self.load.connections * self.load.requests / (time.perf_counter() - begin)
