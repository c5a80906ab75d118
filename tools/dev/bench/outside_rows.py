"""What recording from outside costs the target and psym, beside perf."""

import json
import random
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import mean
from subprocess import PIPE

from . import clients, workloads
from . import profilers as p
from .measure import BUILD, HELPERS, PSYM, Figures, differences, empty_folder
from .measure import interleave, on_first_processor, ratios, run
from .reader_rows import PERF_REPORT
from .server_rows import one_round
from .table import Line

DEPTH = 30
TURN_SECONDS, SECONDS = 0.02, 2
OUTSIDE = p.Profiler(
    "`psym record --outside`",
    lambda hz: [str(PSYM), "record", "-q", "--outside", "-F", str(hz), "--"],
    lambda _: p.psamp_samples(),
)
RATIO = f"{OUTSIDE.name} / {p.PERF_DWARF.name}"


def take_turn(spinner: "subprocess.Popen[str]") -> float:
    assert spinner.stdin and spinner.stdout
    print(file=spinner.stdin, flush=True)
    return 100 * float(json.loads(spinner.stdout.readline())["taken"])


def spin_in_turns(profilers: list[p.Profiler]) -> Figures:
    """The cost of an interrupt wanders by more than the profilers differ, so they take turns."""
    with ExitStack() as stack:
        spinners = {}
        for one in random.sample(profilers, len(profilers)):
            stack.enter_context(empty_folder())
            command = [*one.prefix(997), str(HELPERS / "spin"), str(DEPTH), str(TURN_SECONDS)]
            spinner = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True)
            spinners[one.name] = stack.enter_context(spinner)
            assert spinner.stdout
            spinner.stdout.readline()
        stack.enter_context(on_first_processor())
        taken: dict[str, list[float]] = {name: [] for name in spinners}
        for _ in range(round(SECONDS / TURN_SECONDS)):
            for name in random.sample(list(spinners), len(spinners)):
                taken[name].append(take_turn(spinners[name]))
    bare = taken.pop(p.BARE.name)
    return {name: mean(differences(values, bare)) for name, values in taken.items()}


def time_taken() -> Iterator[Line]:
    both = [OUTSIDE, p.PERF_DWARF]
    results = interleave({"all": partial(spin_in_turns, [p.BARE, *both])}, 21)["all"]
    measure = f"time taken from outside at 997 Hz, depth {DEPTH}"
    ours, theirs = (results[one.name] for one in both)
    yield Line(measure, OUTSIDE.name, ours, "%")
    yield Line(measure, p.PERF_DWARF.name, theirs, "%")
    yield Line(measure, RATIO, ratios(ours, theirs), "×")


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
