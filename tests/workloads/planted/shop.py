"""shop.py hot_loop|leak|slow_import: a program with one planted cause, on the line that names it."""

import importlib
import os
import sys
import time

ORDERS: list[bytes] = []


def look_up_discount() -> int:
    total = 0
    for i in range(100_000):
        total += i * i % 7 + i * i % 11  # hot loop
    return total


def format_receipt() -> int:
    return len(bytes(1 << 20))


def remember_order(size: int) -> None:
    ORDERS.append(bytes(size))  # leak


if sys.argv[1] == "slow_import":
    importlib.import_module("heavy")
while sys.argv[1] == "hot_loop" and time.process_time() < 0.8:
    look_up_discount()
    format_receipt()
if sys.argv[1] == "leak":
    for _ in range(200):
        format_receipt()
        remember_order(200_000)
    # As a service ends. The interpreter's own end would free the list.
    os._exit(0)
