"""cases.py NAME runs the function of that name."""

import os
import signal
import sys
import threading
import time
import zlib


def spin(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(20000))


def in_parent() -> None:
    spin(0.3)


def in_child() -> None:
    spin(0.3)


def forks() -> None:
    spin(0.05)
    if os.fork() == 0:
        in_child()
    else:
        in_parent()
        os.wait()


def compress() -> None:
    data = os.urandom(1 << 18)
    while time.thread_time() < 0.3:
        zlib.compress(data)


def threads() -> None:
    thread = threading.Thread(target=compress)
    thread.start()
    spin(0.3)
    thread.join()


def nap() -> None:
    time.sleep(0.6)


def waits() -> None:
    thread = threading.Thread(target=nap)
    thread.start()
    thread.join()


def hoard() -> list[bytes]:
    return [os.urandom(1 << 20) for _ in range(30)]


def allocates() -> None:
    hoard()


def killed() -> None:
    spin(0.3)
    os.kill(os.getpid(), signal.SIGKILL)


def descend(depth: int, seconds: float) -> None:
    if depth:
        descend(depth - 1, seconds)
    else:
        spin(seconds)


def small_stack() -> None:
    threading.stack_size(256 << 10)
    thread = threading.Thread(target=descend, args=(700, 0.3))
    thread.start()
    thread.join()


def too_deep() -> None:
    sys.setrecursionlimit(10_000)
    descend(5000, 0.3)


globals()[sys.argv[1]]()
