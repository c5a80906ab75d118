"""What recording costs the program."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from . import profilers as p
from . import workloads
from .measure import HELPERS, Failure, Figures, Finished, Results
from .measure import differences, interleave, ratios, run
from .table import Line

CROWD = HELPERS / "crowd"
THREADS = 20


def compare(
    measure: Callable[[p.Profiler], Figures], profilers: list[p.Profiler], rounds: int
) -> Results:
    subjects = {one.name: partial(measure, one) for one in [p.BARE, *profilers] if one.present}
    return interleave(subjects, rounds)


def added(results: Results, name: str, figure: str) -> list[float]:
    return differences(results[name][figure], results[p.BARE.name][figure])


def spin(depth: int, profiler: p.Profiler) -> Figures:
    finished = run([*profiler.prefix(997), HELPERS / "spin", str(depth), "0.8"])
    own = json.loads(re.findall("{.*}", finished.stdout)[0])
    return {
        "taken": 100 * own["taken"],
        "rate": profiler.samples(finished) / own["cpu_seconds"],
        "outside": 1000 * (finished.cpu_seconds - own["cpu_seconds"]),
        "all": 1000 * (finished.cpu_seconds - own["cpu_seconds"] * (1 - own["taken"])),
    }


def time_taken(depth: int) -> Iterator[Line]:
    ours = [p.PSAMP, p.PSAMP_SIGNAL, p.PSAMP_TIMER]
    peers = [p.PERF_FP, p.PERF_DWARF, p.PERF_ZSTD, p.GPERFTOOLS, p.ASYNC_PROFILER]
    results = compare(partial(spin, depth), [p.FLOOR, p.SILENT_FLOOR, *ours, *peers], 7)
    if median(results[p.BARE.name]["taken"]) > 10:
        raise Failure("other work takes over a tenth of the processor; try on an idle machine")
    measure = f"time taken at 997 Hz, depth {depth}"
    taken = {name: added(results, name, "taken") for name in results if name != p.BARE.name}
    yield Line(measure, "the machine itself, subtracted below", results["bare"]["taken"], "%")
    for name, values in taken.items():
        rate, outside = median(results[name]["rate"]), median(added(results, name, "outside"))
        notes = f"{rate:.0f} samples/s, {median(values) * 1e4 / rate:.1f} µs each"
        if name.startswith("`perf"):
            notes += f"; {outside:.0f} ms more in perf's process"
        yield Line(measure, name, values, "%", notes=notes)
    for one in ours[:2]:
        over_floor = ratios(taken[one.name], taken[p.FLOOR.name])
        yield Line(measure, f"{one.name} / floor", over_floor, "×", ("at most", 1.15))
    for peer, target in (p.ASYNC_PROFILER, ("under", 1)), (p.PERF_DWARF, ("at most", 1.1)):
        if peer.present:
            over_peer = ratios(taken[p.PSAMP.name], taken[peer.name])
            yield Line(measure, f"psamp / {peer.name}", over_peer, "×", target)
    measure = f"all CPU time added to 0.8 s, depth {depth}"
    ours_all, perf_all = (added(results, one.name, "all") for one in (p.PSAMP, p.PERF_DWARF))
    yield Line(measure, p.PSAMP.name, ours_all, "ms")
    yield Line(measure, p.PERF_DWARF.name, perf_all, "ms")
    yield Line(measure, "psamp / perf", ratios(ours_all, perf_all), "×", ("under", 1))


def ping_pong() -> Iterator[Line]:
    def play(profiler: p.Profiler) -> Figures:
        command = [*profiler.prefix(997), "taskset", "-c", "0", str(CROWD), "volley", "60000"]
        return {"us": float(run(command).stdout)}

    results = compare(play, [p.PSAMP, p.PSAMP_TIMER, p.PERF_DWARF], 21)
    measure, bare = "a byte to and fro through pipes, at 997 Hz", results.pop(p.BARE.name)["us"]
    yield Line(measure, p.BARE.name, bare, "µs")
    for name, figures in results.items():
        speed = [100 * share for share in ratios(bare, figures["us"])]
        target = ("at least", 90) if name == p.PSAMP.name else None
        yield Line(measure, name, speed, "% of bare", target)


def short_process() -> Iterator[Line]:
    def spawn(profiler: p.Profiler) -> Figures:
        count = 40
        took = run([CROWD, "spawn", str(count), "/bin/true", *profiler.prefix(997)[1:]])
        blocks = sum(log.stat().st_blocks for log in Path().rglob("*.psamp"))
        return {"ms": float(took.stdout) / 1000, "kb": blocks / 2 / count}

    results = compare(spawn, [p.LEAST, p.PSAMP, p.PSAMP_TIMER], 101)
    measure = "a process that exits at once"
    yield Line(measure, "bare", results["bare"]["ms"], "ms")
    yield Line(measure, "floor: a library and a file", added(results, p.LEAST.name, "ms"), "ms")
    yield Line(measure, "added by psamp", added(results, "psamp", "ms"), "ms", ("at most", 0.25))
    yield Line(measure, p.PSAMP_TIMER.name, added(results, p.PSAMP_TIMER.name, "ms"), "ms")
    yield Line(measure, "its log on disk", results["psamp"]["kb"], "KB", ("at most", 4))


def short_thread() -> Iterator[Line]:
    def join(profiler: p.Profiler) -> Figures:
        # On one processor, because waking an idle one takes longer than all the rest.
        command = ["taskset", "-c", "0", *profiler.prefix(997), str(CROWD), "join", "4000"]
        return {"us": float(run(command).stdout)}

    results = compare(join, [p.LEAST, p.PSAMP], 61)
    measure = "starting and joining a thread"
    yield Line(measure, "bare", results["bare"]["us"], "µs")
    yield Line(measure, "floor: a timer of its own", added(results, p.LEAST.name, "us"), "µs")
    yield Line(measure, "added by psamp", added(results, "psamp", "us"), "µs", ("at most", 10))


def memory() -> Iterator[Line]:
    def sizes(profiler: p.Profiler) -> Figures:
        figures = {}
        for threads in 0, THREADS:
            totals = run([*profiler.prefix(997), CROWD, "memory", str(threads)]).stdout
            for kind, kilobytes in re.findall(r"^(\w+): +(\d+) kB", totals, re.MULTILINE):
                figures[f"{kind} {threads}"] = float(kilobytes)
        return figures

    results = compare(sizes, [p.PSAMP], 3)

    def growth(kind: str) -> tuple[list[float], list[float]]:
        alone, crowded = (added(results, "psamp", f"{kind} {n}") for n in (0, THREADS))
        return alone, [kilobytes / THREADS for kilobytes in differences(crowded, alone)]

    process, thread = growth("Anonymous")
    yield Line("private memory", "added to a process", process, "KB", ("at most", 2048))
    yield Line("private memory", "added to a busy thread", thread, "KB", ("at most", 32))
    process, thread = growth("Rss")
    notes = "with code, the log's pages and the kernel's rings"
    yield Line("resident memory", "added to a process", process, "KB", notes=notes)
    yield Line("resident memory", "added to a busy thread", thread, "KB")


def unwind() -> Iterator[Line]:
    # The delay keeps the recorder's own sampling out of the way.
    prefix = ["env", f"LD_PRELOAD={HELPERS / 'libunwinders.so'}", "PSAMP_DELAY=1h"]

    def walk(workload: Callable[[list[str]], Finished]) -> Figures:
        figures: Figures = json.loads(workload(prefix).stderr)
        return figures

    subjects = {
        "sqlite3": partial(walk, partial(workloads.sqlite, repeats=5)),
        "python3": partial(walk, partial(workloads.python, seconds=4)),
    }
    kinds = {
        "first mean": ("as the signal arrives, mean", ("at least", 3)),
        "first": ("as the signal arrives, median", None),
        "again": ("repeated at once, median", ("at least", 3)),
    }
    for name, figures in interleave(subjects, 5).items():
        notes = f"{median(figures['frames'])} frames; equal for {min(figures['equal']):.1%}"
        for key, (when, target) in kinds.items():
            measure = f"a warm unwind, {name}, {when}"
            ours, theirs = figures[f"psamp {key}"], figures[f"libunwind {key}"]
            yield Line(measure, "psamp", ours, "ns")
            yield Line(measure, "`unw_backtrace`", theirs, "ns")
            yield Line(measure, "`unw_backtrace` / psamp", ratios(theirs, ours), "×", target, notes)
