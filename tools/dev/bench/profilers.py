"""How each profiler is started, and how many samples it took. All write to the current folder."""

import ctypes.util
import json
import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .measure import BUILD, HELPERS, PSYM, Failure, Finished, run

PRELOAD = f"LD_PRELOAD={BUILD / 'libpsamp.so'}"
GPERFTOOLS_LIBRARY = ctypes.util.find_library("profiler")
ASYNC_PROFILER_LIBRARY = os.environ.get("ASYNC_PROFILER")


@dataclass(frozen=True)
class Profiler:
    name: str
    prefix: Callable[[int], list[str]]  # for a command, given the rate in Hz
    samples: Callable[[Finished], float]
    present: bool = True


def psamp_samples() -> int:
    return int(json.loads(run([PSYM, "report", "--json", "--names-only"]).stdout)["samples"])


def psamp(name: str, *settings: str) -> Profiler:
    return Profiler(
        name,
        lambda hz: ["env", PRELOAD, f"PSAMP_FREQ={hz}", *settings],
        lambda _: psamp_samples(),
    )


def perf(*flags: str) -> Profiler:
    # The event that an unprivileged user gets, and none of the work that perf does on the side.
    record = ["perf", "record", "-q", "-B", "-N", "--no-bpf-event", "-e", "task-clock:u", *flags]
    return Profiler(
        f"`perf record {' '.join(flags)}`",
        lambda hz: [*record, "-operf.data", "-F", str(hz), "--"],
        lambda _: len(run(["perf", "script", "-iperf.data", "-G", "-Ftid"]).stdout.split()),
        shutil.which("perf") is not None,
    )


def printed_count(finished: Finished) -> int:
    found = re.search(r" = (\d+)", finished.stderr)
    if not found:
        raise Failure(f"no count of samples in: {finished.stderr}")
    return int(found[1])


def floor(name: str, *settings: str) -> Profiler:
    library = f"LD_PRELOAD={HELPERS / 'libfloor.so'}"
    return Profiler(name, lambda hz: ["env", library, f"FLOOR_HZ={hz}", *settings], printed_count)


def gperftools_prefix(hz: int) -> list[str]:
    prefix = ["env", f"LD_PRELOAD={GPERFTOOLS_LIBRARY}", "CPUPROFILE=cpu.prof"]
    # Its CPU timer stops at the kernel's tick. For a busy program the wall clock is the same.
    return [*prefix, f"CPUPROFILE_FREQUENCY={hz}", *(["CPUPROFILE_REALTIME=1"] if hz > 100 else [])]


def async_profiler_prefix(hz: int) -> list[str]:
    command = f"start,event=cpu,alluser,cstack=dwarf,interval={10**9 // hz},file=out.collapsed"
    return ["env", f"LD_PRELOAD={ASYNC_PROFILER_LIBRARY}", f"ASPROF_COMMAND={command}"]


def collapsed_samples(_: Finished) -> int:
    return sum(int(line.split()[-1]) for line in Path("out.collapsed").read_text().splitlines())


BARE = Profiler("bare", lambda _: ["env"], lambda _: 0)
FLOOR = floor("floor: empty signals")
SILENT_FLOOR = floor("floor: interrupts and the tick's signal", "FLOOR_SILENT=1")
LEAST = Profiler("least", lambda _: ["env", f"LD_PRELOAD={HELPERS / 'libleast.so'}"], lambda _: 0)
PSAMP = psamp("psamp")
PSAMP_SIGNAL = psamp("psamp, `PSAMP_DELIVERY=signal`", "PSAMP_DELIVERY=signal")
PSAMP_TIMER = psamp("psamp, `PSAMP_ENGINE=timer`", "PSAMP_ENGINE=timer")
PERF_FP = perf("-g")
PERF_DWARF = perf("--call-graph", "dwarf")
PERF_ZSTD = perf("--call-graph", "dwarf", "-z")
GPERFTOOLS = Profiler("gperftools", gperftools_prefix, printed_count, bool(GPERFTOOLS_LIBRARY))
ASYNC_PROFILER = Profiler(
    "async-profiler", async_profiler_prefix, collapsed_samples, bool(ASYNC_PROFILER_LIBRARY)
)
