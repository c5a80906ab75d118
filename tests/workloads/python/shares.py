"""Spends known parts of its CPU time in a method, a generator, a coroutine and a callback from C.

Prints each part's share of the whole, as its own clock measured it, in JSON.
"""

import asyncio
import json
import sys
import time
from collections.abc import Callable, Iterator

ROUNDS = 5
SECONDS = float(sys.argv[1])


def spin(share: float) -> int:
    end = time.thread_time() + share * SECONDS / ROUNDS
    while time.thread_time() < end:
        for number in range(5000):
            total = number * number
    return total


class Parser:
    def __init__(self) -> None:
        spin(0.1)

    def parse(self) -> None:
        spin(0.3)  # FIRST
        spin(0.1)  # SECOND


def numbers() -> Iterator[int]:
    yield spin(0.2)


async def fetch() -> None:
    await asyncio.sleep(0)
    spin(0.15)


async def handle() -> None:
    await fetch()


def größe_計(_: int) -> int:
    return spin(0.15)


def main() -> None:
    used: dict[str, float] = {}

    def timed(name: str, work: Callable[[], object]) -> None:
        start = time.thread_time()
        work()
        used[name] = used.get(name, 0) + time.thread_time() - start

    parser = Parser.__new__(Parser)
    loop = asyncio.new_event_loop()
    for _ in range(ROUNDS):
        timed("init", Parser)
        timed("parse", parser.parse)
        timed("numbers", lambda: sum(numbers()))
        timed("fetch", lambda: loop.run_until_complete(handle()))
        timed("key", lambda: sorted([1], key=größe_計))
    loop.close()
    print(json.dumps({name: 100 * part / sum(used.values()) for name, part in used.items()}))


main()
