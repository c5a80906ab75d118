"""Running commands, and repeating measurements in interleaved rounds."""

import json
import os
import random
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = (ROOT / os.environ.get("BUILD", "build")).resolve()
HELPERS = BUILD / "bench"
PSYM = BUILD / "psym"

Command = Sequence[str | Path]
Figures = Mapping[str, float]
# Subject, then figure, then one value per round.
Results = dict[str, dict[str, list[float]]]


class Failure(Exception):
    """A row cannot be measured."""


@dataclass(frozen=True)
class Finished:
    stdout: str
    stderr: str
    seconds: float
    cpu_seconds: float
    megabytes: float


def run(command: Command, stdin: str = "") -> Finished:
    """Runs it in the current folder. CPU time and peak memory include its descendants."""
    # A child of this interpreter would report the interpreter's memory as its own peak.
    launcher: Command = [BUILD / "tests/support/cpu_time", "usage.json"]
    with tempfile.TemporaryFile("w+", errors="replace") as out:
        begin = time.perf_counter()
        done = subprocess.run(
            [*launcher, *command], input=stdin, stdout=out, stderr=subprocess.PIPE, text=True
        )
        seconds = time.perf_counter() - begin
        if done.returncode:
            shown = shlex.join(map(str, command))
            raise Failure(f"{shown} ended with {done.returncode}: {done.stderr[-300:]}")
        usage = json.loads(Path("usage.json").read_text())
        out.seek(0)
        return Finished(
            out.read(), done.stderr, seconds, usage["seconds"], usage["max_rss_kb"] / 1024
        )


@contextmanager
def empty_folder() -> Iterator[Path]:
    """Makes a temporary folder the current one."""
    before = Path.cwd()
    with tempfile.TemporaryDirectory(prefix="psamp-bench-") as folder:
        os.chdir(folder)
        try:
            yield Path(folder)
        finally:
            os.chdir(before)


@contextmanager
def on_first_processor() -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def interleave(subjects: Mapping[str, Callable[[], Figures]], rounds: int) -> Results:
    """Measures each subject once per round, in a new order, so that drift hits all alike."""
    results: Results = {name: {} for name in subjects}
    shuffler = random.Random(1)
    for _ in range(int(os.environ.get("ROUNDS") or rounds)):
        for name in shuffler.sample(list(subjects), len(subjects)):
            with empty_folder():
                for figure, value in subjects[name]().items():
                    results[name].setdefault(figure, []).append(value)
    return results


def ratios(values: list[float], bases: list[float]) -> list[float]:
    return [value / base if base else float("inf") for value, base in zip(values, bases)]


def differences(values: list[float], bases: list[float]) -> list[float]:
    return [value - base for value, base in zip(values, bases)]
