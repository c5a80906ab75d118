"""A server with one planted cause of slowness, beside idle pools, a listener and a timer."""

import asyncio
import concurrent.futures
import http.server
import os
import queue
import socket
import sys
import threading
import time
from typing import Callable

accounts = threading.Lock()
ledger = threading.Lock()
both = threading.Barrier(2)
jobs: "queue.Queue[int]" = queue.Queue()
pool = concurrent.futures.ThreadPoolExecutor(4)


def start(target: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=target, daemon=True)
    thread.start()
    return thread


def pool_thread() -> None:
    jobs.get()


def heartbeat() -> None:
    while True:
        time.sleep(0.1)


def query_db(connection: socket.socket) -> None:
    try:
        connection.recv(1)
    except socket.timeout:
        pass


def serve() -> None:
    ours, _theirs = socket.socketpair()
    ours.settimeout(0.1)
    for _ in range(15):
        query_db(ours)


def backend() -> None:
    start(serve).join()


def await_reply() -> None:
    threading.Event().wait(1.5)


def reply() -> None:
    pool.submit(await_reply)
    time.sleep(1.5)


def deposit() -> None:
    for _ in range(15):
        with ledger:  # DEPOSIT WAITS
            time.sleep(0.025)


def lock() -> None:
    for thread in [start(deposit) for _ in range(4)]:
        thread.join()


def transfer() -> None:
    with accounts:
        both.wait()
        with ledger:  # TRANSFER WAITS
            pass


def audit() -> None:
    with ledger:
        both.wait()
        with accounts:  # AUDIT WAITS
            pass


def deadlock() -> None:
    start(transfer)
    start(audit).join(1.5)


def coroutines() -> None:
    asyncio.run(asyncio.sleep(0.5))


list(pool.map(time.sleep, [0.01] * 4))
for _ in range(4):
    start(pool_thread)
start(heartbeat)
start(http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler).serve_forever)
globals()[sys.argv[1]]()
os._exit(0)
