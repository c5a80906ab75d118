"""Prints the rows named on the command line, or all of them, as a Markdown table."""

import os
import platform
import re
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from . import (
    host_rows,
    java_rows,
    node_rows,
    outside_rows,
    python_rows,
    reader_rows,
    server_rows,
    workloads,
)
from .measure import Failure, empty_folder
from .table import HEADING, Line, format_line

ROWS: dict[str, Callable[[], Iterator[Line]]] = {
    "taken-10": partial(host_rows.time_taken, 10),
    "taken-100": partial(host_rows.time_taken, 100),
    "taken-python": python_rows.time_taken,
    "taken-java": java_rows.time_taken,
    "node-flags": node_rows.flags,
    "redis": server_rows.redis,
    "postgres": server_rows.postgres,
    "pipes": host_rows.ping_pong,
    "process": host_rows.short_process,
    "thread": host_rows.short_thread,
    "memory": host_rows.memory,
    "unwind": host_rows.unwind,
    "outside-taken": outside_rows.time_taken,
    "outside-redis": outside_rows.redis,
    "outside-own": outside_rows.own_time,
    "size-redis": partial(reader_rows.beside_perf, "redis", workloads.redis),
    "size-python": partial(reader_rows.beside_perf, "python3", workloads.python),
    "steady": reader_rows.steady,
    "scale": reader_rows.scale,
    "deep": reader_rows.deep,
    "symbolize": reader_rows.symbolize,
}


def machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{len(os.sched_getaffinity(0))} × {models[0] if models else platform.machine()}, "
        f"Linux {platform.release().split('-')[0]}, {' '.join(platform.libc_ver())}; "
        f"load average {os.getloadavg()[0]:.1f} at the start."
    )


def print_row(name: str) -> bool:
    begin, previous = time.monotonic(), None
    try:
        with empty_folder():
            for line in ROWS[name]():
                print(format_line(line, previous), flush=True)
                previous = line
    except Failure as failure:
        print(f"bench: {name} failed: {failure}", file=sys.stderr)
        return False
    if not sys.stdout.isatty():
        print(f"bench: {name} took {time.monotonic() - begin:.0f} s", file=sys.stderr)
    return True


def main(wanted: list[str]) -> int:
    for prefix in wanted:
        if not any(name.startswith(prefix) for name in ROWS):
            print(f"bench: no row is called {prefix}; there are {' '.join(ROWS)}", file=sys.stderr)
            return 2
    for name in list(os.environ):
        if name.startswith("PSAMP_") or name in ("DEBUGINFOD_URLS", "LD_PRELOAD"):
            del os.environ[name]
    print(f"{machine()}\n\n{HEADING}", flush=True)
    chosen = [name for name in ROWS if name.startswith(tuple(wanted or [""]))]
    outcomes = [print_row(name) for name in chosen]
    return 0 if all(outcomes) else 1


sys.exit(main(sys.argv[1:]))
