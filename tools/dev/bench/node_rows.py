"""What the flags that give Node's functions their names cost the program."""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .measure import BUILD, PSYM, Failure, Figures, differences, interleave, ratios, run
from .table import Line

MAP, INTERPRETED = "--perf-basic-prof", "--interpreted-frames-native-stack"
INERT = "--stack-trace-limit=11"
NEW_FUNCTIONS = "for (let i = 0; i < 150000; i++) new Function('a', 'return a + ' + i)(1)"


def cpu_time(options: str, command: list[str]) -> Figures:
    """Under psym record, which removes the map and V8's log, at a rate that costs nothing."""
    record = [str(PSYM), "record", "-q", "-F", "10", "--"]
    timer = [str(BUILD / "tests/support/cpu_time"), "node.json"]
    run([*record, "env", f"NODE_OPTIONS={options}", *timer, *command])
    return {"ms": 1000 * json.loads(Path("node.json").read_text())["seconds"]}


def compare(command: list[str], flags: list[str], rounds: int) -> dict[str, list[float]]:
    results = interleave({one: partial(cpu_time, one, command) for one in ["", *flags]}, rounds)
    return {one: figures["ms"] for one, figures in results.items()}


def flags() -> Iterator[Line]:
    npm = shutil.which("npm")
    if not npm:
        raise Failure("it needs node and npm")
    measure, both = "CPU time with Node's flags", f"{MAP} {INTERPRETED}"
    programs = {
        "an HTTP service": ["node", str(Path(__file__).with_name("node_service.js"))],
        "`npm ls --all --global`": [npm, "ls", "--all", "--global", "--no-update-notifier"],
    }
    for name, command in programs.items():
        times = compare(command, [both, MAP, INERT], 41)
        yield Line(measure, name, ratios(times[both], times[""]), "×", ("at most", 1.05))
        yield Line(measure, f"`{MAP}` alone", ratios(times[MAP], times[""]), "×")
        yield Line(measure, "floor: a flag that does nothing", ratios(times[INERT], times[""]), "×")
    times = compare(["node", "-e", "0"], [both], 21)
    yield Line(measure, "added to each start", differences(times[both], times[""]), "ms")
    times = compare(["node", "-e", NEW_FUNCTIONS], [MAP, INTERPRETED, both], 3)
    for one in MAP, INTERPRETED, both:
        yield Line(measure, f"150,000 `new Function`, `{one}`", ratios(times[one], times[""]), "×")
