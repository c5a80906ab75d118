"""What recording costs a Python program, beside py-spy."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from . import profilers as p
from .host_rows import added, compare
from .measure import ROOT, Figures, ratios, run
from .table import Line

DEPTH = 30
PY_SPY = ROOT / ".cache/conda/py-spy/bin/py-spy"


def py_spy(*flags: str) -> p.Profiler:
    record = [str(PY_SPY), "record", "--format", "raw", "-o", "out.collapsed", *flags]
    # It fails if the program ends before it has noticed; a real failure leaves no samples.
    shell = ["sh", "-c", '"$@" || test -s out.collapsed', "sh"]
    return p.Profiler(
        f"`{' '.join(['py-spy', *flags])}`",
        lambda hz: [*shell, *record, "--rate", str(hz), "--"],
        p.collapsed_samples,
        PY_SPY.exists(),
    )


def spin(profiler: p.Profiler) -> Figures:
    program = Path(__file__).with_name("python_spin.py")
    finished = run([*profiler.prefix(997), "/usr/bin/python3", program, str(DEPTH), "0.8"])
    own = json.loads(re.findall("{.*}", finished.stdout)[0])
    return {"taken": 100 * own["taken"], "rate": profiler.samples(finished) / own["seconds"]}


def time_taken() -> Iterator[Line]:
    native = py_spy("--native")
    results = compare(spin, [p.PSAMP, native, py_spy()], 7)
    measure = f"time taken from Python at 997 Hz, depth {DEPTH}"
    taken = {name: added(results, name, "taken") for name in results if name != p.BARE.name}
    for name, values in taken.items():
        yield Line(measure, name, values, "%", notes=f"{median(results[name]['rate']):.0f} samples/s")
    if native.present:
        over_peer = ratios(taken[p.PSAMP.name], taken[native.name])
        yield Line(measure, f"psamp / {native.name}", over_peer, "×", ("under", 1))
