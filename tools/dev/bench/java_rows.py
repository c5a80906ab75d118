"""What recording costs a Java program, beside async-profiler."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from . import profilers as p
from .host_rows import added, compare
from .measure import Figures, ratios, run
from .table import Line

DEPTH = 30

# It names Java's frames only as an agent.
ASYNC_PROFILER = p.Profiler(
    p.ASYNC_PROFILER.name,
    lambda hz: [
        "env",
        f"JAVA_TOOL_OPTIONS=-agentpath:{p.ASYNC_PROFILER_LIBRARY}="
        f"start,event=cpu,alluser,interval={10**9 // hz},file=out.collapsed",
    ],
    p.collapsed_samples,
    p.ASYNC_PROFILER.present,
)


def compile_spin() -> str:
    """Distinct methods, as in a real program: recursion is cheaper to name."""
    levels = "".join(
        f"static double level{n}(long ns) {{ return level{n - 1}(ns); }}\n" for n in range(1, DEPTH)
    )
    source = Path(__file__).with_name("Spin.java").read_text()
    source = source.replace("// LEVELS", levels).replace("level0(ns); // TOP", f"level{DEPTH - 1}(ns);")
    Path("Spin.java").write_text(source)
    run(["javac", "Spin.java"])
    return str(Path.cwd())


def spin(classes: str, warm_up_calls: int, profiler: p.Profiler) -> Figures:
    java = ["java", "-Xbatch", "-XX:-Inline", "-cp", classes, "Spin", str(warm_up_calls)]
    finished = run([*profiler.prefix(997), *java])
    own = json.loads(re.findall("{.*}", finished.stdout)[0])
    return {"taken": 100 * own["taken"], "rate": profiler.samples(finished) / finished.cpu_seconds}


def time_taken() -> Iterator[Line]:
    classes = compile_spin()
    for kind, warm_up_calls in ("compiled", 50_000), ("interpreted", 0):
        results = compare(partial(spin, classes, warm_up_calls), [p.PSAMP, ASYNC_PROFILER], 7)
        measure = f"time taken from Java at 997 Hz, {DEPTH} {kind} frames"
        taken = {name: added(results, name, "taken") for name in results if name != p.BARE.name}
        for name, values in taken.items():
            rate = median(results[name]["rate"])
            yield Line(measure, name, values, "%", notes=f"{rate:.0f} samples/s")
        if ASYNC_PROFILER.present:
            over_peer = ratios(taken[p.PSAMP.name], taken[ASYNC_PROFILER.name])
            yield Line(measure, f"psamp / {ASYNC_PROFILER.name}", over_peer, "×", ("under", 1))
