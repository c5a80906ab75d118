"""What recording from outside costs the target and psym, beside perf."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from . import clients, workloads
from . import profilers as p
from .host_rows import added, compare, spin
from .measure import BUILD, PSYM, Figures, interleave, ratios, run
from .reader_rows import PERF_REPORT
from .server_rows import one_round
from .table import Line

DEPTH = 30
OUTSIDE = p.Profiler(
    "`psym record --outside`",
    lambda hz: [str(PSYM), "record", "-q", "--outside", "-F", str(hz), "--"],
    lambda _: p.psamp_samples(),
)
RATIO = f"{OUTSIDE.name} / {p.PERF_DWARF.name}"


def time_taken() -> Iterator[Line]:
    both = [OUTSIDE, p.PERF_DWARF]
    results = compare(partial(spin, DEPTH), both, 15)
    measure = f"time taken from outside at 997 Hz, depth {DEPTH}"
    ours, theirs = (added(results, one.name, "taken") for one in both)
    yield Line(measure, OUTSIDE.name, ours, "%")
    yield Line(measure, p.PERF_DWARF.name, theirs, "%")
    yield Line(measure, RATIO, ratios(ours, theirs), "×", ("at most", 1))


def redis() -> Iterator[Line]:
    everyone = [p.BARE, OUTSIDE, p.PERF_DWARF]
    burst = partial(one_round, workloads.redis_server, clients.REDIS, 8, everyone)
    results = interleave({"all": burst}, 15)["all"]
    measure = "redis throughput from outside at 99 Hz"
    ours, theirs = results[OUTSIDE.name], results[p.PERF_DWARF.name]
    yield Line(measure, OUTSIDE.name, ours, "% of bare")
    yield Line(measure, p.PERF_DWARF.name, theirs, "% of bare")
    yield Line(measure, RATIO, ratios(ours, theirs), "×")


def record_and_report(profiler: p.Profiler) -> Figures:
    timer = [str(BUILD / "tests/support/cpu_time"), "target.json"]
    together = workloads.python([*profiler.prefix(997), *timer]).cpu_seconds
    record = together - json.loads(Path("target.json").read_text())["seconds"]
    # Neither names inlined frames, for which perf starts addr2line.
    ours = [str(PSYM), "report", "--names-only"]
    report = run(ours if profiler is OUTSIDE else [*PERF_REPORT, "--no-inline"]).cpu_seconds
    return {"record": record, "both": record + report}


def own_time() -> Iterator[Line]:
    subjects = {one.name: partial(record_and_report, one) for one in (OUTSIDE, p.PERF_DWARF)}
    results = interleave(subjects, 5)
    measure = "the profiler's own CPU time for 4 s of python3"
    for name, figures in results.items():
        yield Line(measure, name, figures["record"], "s")
        yield Line(measure, "with its report", figures["both"], "s")
    ours, theirs = (figures["both"] for figures in results.values())
    yield Line(measure, "psym / perf, with their reports", ratios(ours, theirs), "×", ("under", 1))
