"""Greenlets with stacks of different depths take turns. Each works under its own name."""

import importlib
import time

# Its types are not installed where the linter runs.
gevent = importlib.import_module("gevent")


def work(amount: int) -> None:
    while time.process_time() < 2:
        sum(range(amount))
        gevent.sleep(0)


def light() -> None:
    work(2000)


def heavy() -> None:
    list(map(work, [6000]))


def main() -> None:
    gevent.joinall([gevent.spawn(light), gevent.spawn(heavy)])
    print("ok")


main()
