"""What recordings take on disk, and what reading them takes."""

import random
import re
import struct
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from . import profilers as p
from . import workloads
from .measure import HELPERS, PSYM, ROOT, Command, Figures, interleave, ratios, run
from .table import Line

# From preload/abi/log_format.h.
HEADER_SIZE_AT, SEGMENT_SIZE_AT, START_NS_AT, END_NS_AT, CPU_END_NS_AT = 12, 16, 64, 72, 96
SEGMENT_HEAD_SIZE, SIZE_BITS, LOG_SAMPLE = 24, 10, 7

PERF_REPORT = ["perf", "report", "-iperf.data", "--stdio"]
# Those of psym and of perf that ask for the same work.
REPORT_FLAGS = [("", ""), (" --names-only", " --no-inline")]


def log_bytes() -> int:
    return sum(log.stat().st_size for log in Path("psamp.data").rglob("*.psamp"))


def timed(command: Command, stdin: str = "") -> Figures:
    finished = run(command, stdin)
    return {"s": finished.seconds, "cpu": finished.cpu_seconds, "MB": finished.megabytes}


def record_and_report(workload: Callable[[list[str]], object], profiler: p.Profiler) -> Figures:
    workload(profiler.prefix(997))
    size = log_bytes() if profiler is p.PSAMP else Path("perf.data").stat().st_size
    figures = {"KB": size / 1024}
    if profiler is not p.PERF_ZSTD:
        report = [str(PSYM), "report"] if profiler is p.PSAMP else PERF_REPORT
        for flags in REPORT_FLAGS:
            flag = flags[profiler is not p.PSAMP]
            figures[flag] = run([*report, *flag.split()]).seconds
    return figures


def beside_perf(name: str, workload: Callable[[list[str]], object]) -> Iterator[Line]:
    profilers = [p.PSAMP, p.PERF_DWARF, p.PERF_ZSTD]
    results = interleave({x.name: partial(record_and_report, workload, x) for x in profilers}, 3)
    ours, dwarf = results[p.PSAMP.name], results[p.PERF_DWARF.name]

    measure = f"log size, {name}"
    for subject, figures in results.items():
        yield Line(measure, subject, figures["KB"], "KB")
    for peer, factor in (p.PERF_DWARF, 200), (p.PERF_ZSTD, 1):
        larger = ratios(results[peer.name]["KB"], ours["KB"])
        yield Line(measure, f"{peer.name} / psamp", larger, "×", ("at least", factor))

    for our_flag, their_flag in REPORT_FLAGS:
        measure = f"report, {name}, {'without' if our_flag else 'with'} inlined frames"
        yield Line(measure, f"`psym report{our_flag}`", ours[our_flag], "s")
        yield Line(measure, f"`perf report{their_flag}`", dwarf[their_flag], "s")
        speedup = ratios(dwarf[their_flag], ours[our_flag])
        yield Line(measure, "perf / psym", speedup, "×", ("at least", 10))


def steady() -> Iterator[Line]:
    def bytes_per_sample(workload: Callable[[list[str]], object]) -> Figures:
        workload(p.PSAMP.prefix(997))
        samples = p.psamp_samples()
        return {"bytes": log_bytes() / samples, "samples": samples}

    subjects = {
        "sqlite3": partial(bytes_per_sample, partial(workloads.sqlite, repeats=20)),
        "python3": partial(bytes_per_sample, partial(workloads.python, seconds=20)),
    }
    for name, figures in interleave(subjects, 1).items():
        notes = f"{median(figures['samples']):,.0f} samples"
        yield Line("log per sample", name, figures["bytes"], "bytes", ("at most", 16), notes)


def lengthened(log: bytes, sample_count: int) -> bytes:
    """The same log with its samples repeated in one segment, as if the program had gone on."""
    at = struct.unpack_from("<I", log, HEADER_SIZE_AT)[0] + SEGMENT_HEAD_SIZE
    head, samples = bytearray(log[:at]), list[bytes]()
    while word := int.from_bytes(log[at : at + 2], "little"):
        record = log[at : at + 2 * (word % (1 << SIZE_BITS))]
        if word >> SIZE_BITS == LOG_SAMPLE:
            samples.append(record)
        else:
            head += record
        at += len(record)
    struct.pack_into("<Q", head, SEGMENT_SIZE_AT, 0)
    repeats = -(-sample_count // len(samples))
    start, end = (struct.unpack_from("<Q", log, place)[0] for place in (START_NS_AT, END_NS_AT))
    struct.pack_into("<Q", head, END_NS_AT, start + (end - start) * repeats)
    cpu = struct.unpack_from("<Q", log, CPU_END_NS_AT)[0]
    struct.pack_into("<Q", head, CPU_END_NS_AT, cpu * repeats)
    return bytes(head) + b"".join(samples) * repeats + bytes(2)


def record_samples(count: int, folder: Path) -> None:
    workloads.python([*p.PSAMP.prefix(997), f"PSAMP_DIR={folder}"], 2)
    for log in folder.glob("*.psamp"):
        log.write_bytes(lengthened(log.read_bytes(), count))


def record_crowd(kind: str, count: int, folder: Path) -> None:
    if kind == "modules":
        plugin = HELPERS / "libplugin.so"
        build_id = re.findall(r"Build ID: (\w+)", run(["readelf", "-n", plugin]).stdout)[0]
        for i in range(count):
            copy = plugin.read_bytes().replace(bytes.fromhex(build_id), i.to_bytes(20, "big"))
            Path(f"plugin{i}.so").write_bytes(copy)
    run([*p.PSAMP.prefix(997), f"PSAMP_DIR={folder}", HELPERS / "crowd", kind, str(count)])


def scale() -> Iterator[Line]:
    for kind, least in ("samples", 10**6), ("threads", 60), ("processes", 60), ("modules", 60):
        subjects = {}
        for count in least, 10 * least:
            folder = Path(f"{kind}-{count}").resolve()
            if kind == "samples":
                record_samples(count, folder)
            else:
                record_crowd(kind, count, folder)
            subjects[str(count)] = partial(timed, [PSYM, "report", folder])
        small, large = interleave(subjects, 5).values()
        measure = f"report, {least:,} {kind}"
        for unit, what, bound in ("s", "time", 1), ("MB", "memory", 200):
            target = ("under", bound) if kind == "samples" else None
            yield Line(measure, what, small[unit], unit, target)
            growth = ratios(large[unit], small[unit])
            yield Line(measure, f"{what} for 10 times as many", growth, "×", ("at most", 12))


def deep() -> Iterator[Line]:
    """Fills a log of the default size with stacks of 1,000 frames, no two alike."""
    program = PSYM.parent / "tests/workloads/distinct_stacks"
    run([*p.PSAMP.prefix(10_000), "PSAMP_ROTATE=on", program, "1000", "30"])
    measure = f"report, {log_bytes() >> 20} MB of deep, distinct stacks"
    folder = Path("psamp.data").resolve()
    subjects = {
        "whole": partial(timed, [PSYM, "report", folder]),
        "last": partial(timed, [PSYM, "report", "--last", "1s", folder]),
        "top": partial(timed, [PSYM, "top", "--last", "1s", folder]),
    }
    whole, last, top = interleave(subjects, 3).values()
    yield Line(measure, "memory", whole["MB"], "MB", ("under", 2048))
    yield Line(measure, "time", whole["s"], "s")
    for command, figures in ("report", last), ("top", top):
        faster = ratios(whole["cpu"], figures["cpu"])
        yield Line(measure, f"whole / `{command} --last 1s`", faster, "×", ("at least", 10))


def code_addresses(file: str, count: int) -> str:
    sections = run(["readelf", "-SW", file]).stdout
    start, size = (int(x, 16) for x in re.findall(r" \.text +\w+ +(\w+) \w+ (\w+)", sections)[0])
    chosen = random.Random(1).sample(range(start, start + size), count)
    return "".join(f"{address:#x}\n" for address in chosen)


def symbolize() -> Iterator[Line]:
    libc = run(["gcc", "-print-file-name=libc.so.6"]).stdout.strip()
    run(["rustc", "-O", "-g", ROOT / "tests/workloads/names/app.rs"])
    files = {
        "libc": str(Path(libc).resolve()),
        "C++ (the gold linker)": str(Path("/usr/bin/ld.gold").resolve()),
        "Rust": str(Path("app").resolve()),
        "python3-dbg": "/usr/bin/python3-dbg",
    }
    for name, file in files.items():
        addresses = code_addresses(file, 20_000)
        commands: dict[str, Command] = {
            "`psym symbolize`": [PSYM, "symbolize", "-e", file],
            "`llvm-symbolizer`": ["llvm-symbolizer", "-e", file],
        }
        results = interleave({who: partial(timed, x, addresses) for who, x in commands.items()}, 5)
        measure = f"naming 20,000 addresses, {name}"
        for who, figures in results.items():
            notes = f"{median(figures['cpu']):.3f} s of CPU time"
            yield Line(measure, who, figures["s"], "s", notes=notes)
        ours, theirs = results.values()
        yield Line(measure, "llvm / psym", ratios(theirs["s"], ours["s"]), "×", ("at least", 3))
        compare: Command = [ROOT / "tools/dev/compare-symbolizers", "--psym", PSYM, "--at-least=0"]
        agreeing = re.findall(r"([\d.]+)% of", run([*compare, file]).stdout)[0]
        yield Line(measure, "answers that agree", [float(agreeing)], "%", ("at least", 99.9))
