"""Opens an export in its real reader, and gives what that reader shows for each function."""

import collections
import contextlib
import json
import os
import re
import subprocess
import tempfile
import time
import xml.etree.ElementTree as xml
from pathlib import Path

HERE = Path(__file__).parent
FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"


class Reading:
    """Weights are nanoseconds, bytes or counts. `error` is how far the reader's rounding goes."""

    def __init__(self, error=0, spelling=lambda name: name):
        self.whole = 0
        self.self = collections.Counter()
        self.total = collections.Counter()
        self.error = error
        self.spelling = spelling

    def add_stack(self, names, weight):
        self.whole += weight
        self.self[names[-1]] += weight
        for name in set(names):
            self.total[name] += weight


def run(*command, env=None, allowed=None):
    """Any complaint is a failure, and so is output that is not UTF-8."""
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=env, check=False)
    complaints = re.sub(allowed, "", done.stderr) if allowed else done.stderr
    assert done.returncode == 0 and not complaints, f"{command}: {done.stderr}{done.stdout[:999]}"
    return done.stdout


def pprof(path, unit):
    suffix = {"seconds": "ns", "bytes": "B", "count": ""}[unit]
    flags = ["-top", "-nodefraction=0", "-nodecount=0", f"-unit={suffix or 'count'}"]
    text = run("go", "tool", "pprof", *flags, path)
    reading = Reading()
    reading.whole = int(re.search(rf"of (\d+){suffix} total", text)[1])
    row = rf"^ *(\d+)(?:{suffix})? +\S+% +\S+% +(\d+)(?:{suffix})? +\S+%  (.*?)(?: \(\S*inline\))?$"
    for self, total, name in re.findall(row, text, re.M):
        reading.self[name] += int(self)
        reading.total[name] += int(total)
    return reading


def speedscope(path, unit):
    import jsonschema

    schema = HERE.parent / "node_modules/speedscope/dist/release/file-format-schema.json"
    jsonschema.validate(json.loads(Path(path).read_bytes()), json.loads(schema.read_bytes()))
    saved = json.loads(run("node", HERE / "speedscope.cjs", path))
    reading = Reading()
    for profile in saved["profiles"]:
        assert profile["unit"] == {"seconds": "nanoseconds", "count": "none"}.get(unit, unit)
        stack, before = [], 0
        for event in profile["events"]:
            if event["at"] > before:
                reading.add_stack(stack, event["at"] - before)
            before = event["at"]
            if event["type"] == "O":
                stack.append(saved["shared"]["frames"][event["frame"]]["name"])
            else:
                stack.pop()
    return reading


@contextlib.contextmanager
def firefox_session(path):
    """Runs the daemon in the foreground: `load` gives it 500 ms to start, on any machine."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        env = {**os.environ, "PROFILER_CLI_SESSION_DIR": folder, "PROFILER_CLI_NO_SYMBOLICATE": "1"}
        deadline = time.monotonic() + 120

        def ask(*words):
            """Asks again while the daemon is loading, or slow to accept."""
            command = ["profiler-cli", *words, "--json", "--limit", "0"]
            while (done := subprocess.run(command, env=env, capture_output=True)).returncode:
                answer = done.stdout + done.stderr
                assert b"load failed" not in answer and time.monotonic() < deadline, answer
            return json.loads(done.stdout)

        start = ["profiler-cli", "--daemon", os.path.abspath(path), "--session", "test"]
        with subprocess.Popen(start, env=env, stdout=subprocess.DEVNULL) as daemon:
            try:
                # A client that comes before this file deletes the half-made session.
                current = Path(folder, "current.txt")
                while not (current.exists() and current.stat().st_size):
                    assert daemon.poll() is None and time.monotonic() < deadline
                    time.sleep(0.02)
                yield ask
            finally:
                daemon.kill()


def firefox(path, unit):
    scale = 1e6 if unit == "seconds" else 1
    weight_type = {"seconds": "tracing-ms", "bytes": "bytes", "count": "samples"}[unit]
    reading = Reading(error=1)
    with firefox_session(path) as ask:
        threads = [
            ask("thread", "functions", "--include-idle", "--thread", thread["threadHandle"])
            for thread in ask("thread", "list")["threads"]
        ]
    assert all(thread["weightType"] == weight_type for thread in threads)
    exported = json.loads(Path(path).read_bytes())
    libraries = "|".join(re.escape(library["name"]) for library in exported["libs"])
    for function in (function for thread in threads for function in thread["functions"]):
        # Its "name" is cut at the first "!", even if that is part of the name.
        name = re.sub(f"^(?:{libraries})!", "", function["nameWithLibrary"])
        reading.whole += function["selfSamples"] * scale
        reading.self[name] += function["selfSamples"] * scale
        reading.total[name] += function["totalSamples"] * scale
    return reading


def perf_script(path, _unit):
    """gprof2dot counts records and prints shares; the whole is the sum of the periods."""
    text = Path(path).read_text("utf-8")
    heads = re.findall(r"^\S.* \d+/\d+ +([\d.]+): +(\d+) \S+:$", text, re.M)
    unknown = set(re.findall(r"^\t *(\w+) \[unknown\]\+", text, re.M))
    times, periods = [float(at) for at, _ in heads], [int(period) for _, period in heads]
    assert times == sorted(times)
    whole, usual = sum(periods), collections.Counter(periods).most_common(1)[0][0]
    # Equal records lose only the two decimals of a percentage.
    reading = Reading(error=whole * 0.00006 + 2 * sum(abs(period - usual) for period in periods))
    reading.whole = whole
    flags = ["-f", "perf", "-n", "0", "-e", "0", "--total", "callstacks"]
    graph = run("gprof2dot", *flags, path, allowed=r"warning: .*\n")
    for label in re.findall(r'^\t"(?:[^"\\]|\\.)*" \[.* label=("(?:[^"\\]|\\.)*")', graph, re.M):
        _module, name, total, self = json.loads(label).split("\n")
        name = "[unknown]" if name in unknown else name
        reading.self[name] += float(self.strip("(%)")) * whole / 100
        reading.total[name] += float(total.strip("%")) * whole / 100
    return reading


def callgrind(path, _unit):
    def rows(*flags):
        text = run("callgrind_annotate", "--threshold=100", "--auto=no", "--show-percs=no", *flags)
        reading.whole = int(re.search(r"([\d,]+) +PROGRAM TOTALS", text)[1].replace(",", ""))
        row = r"^ *([\d,]+)  (?:node:)?[^:\n]*:(.*?)(?: \[(?:/.*|\?\?\?|\[?\w*.?vdso.*)\])?$"
        return [(int(cost.replace(",", "")), name) for cost, name in re.findall(row, text, re.M)]

    reading = Reading()
    for cost, name in rows(path):
        reading.self[name] += cost
    # Lines in a second file get a row of their own, beside the row for the whole function.
    for cost, name in rows("--inclusive=yes", path):
        reading.total[name] = max(reading.total[name], cost)
    assert reading.total.pop("[all]") == reading.whole
    return reading


def folded_spelling(name):
    return re.sub(r" (?=[\d.]+$)", "_", name.translate(str.maketrans(";<>", ":()")))


def folded(path, unit):
    """The picture is so wide that a box's left edge tells which one it stands on."""
    scale = 1000 if unit == "seconds" else 1
    lines = len(Path(path).read_bytes().splitlines())
    reading = Reading(lines * (scale - 1), folded_spelling)
    flags = ["--minwidth", "0", "--width", "1000000000"]
    picture = xml.fromstring(run("perl", FLAMEGRAPH, *flags, path).encode())
    boxes = []
    for box in picture.iterfind("{*}g[@class='func_g']"):
        title = box.find("{*}title").text
        name, weight = re.fullmatch(r"(.*) \(([\d,]+) samples, [\d.]+%\)", title).groups()
        left, top = (float(box.find("{*}rect").get(axis)) for axis in "xy")
        boxes.append((left, -top, name, int(weight.replace(",", ""))))
    stack = []
    for _, height, name, weight in sorted(boxes):
        while stack and stack[-1][0] >= height:
            stack.pop()
        names = [outer for _, outer in stack[1:]]
        if names:
            reading.add_stack(names, -weight * scale)
        if stack:
            reading.add_stack([*names, name], weight * scale)
        stack.append((height, name))
    return reading


READERS = {
    "pprof": pprof,
    "speedscope": speedscope,
    "firefox": firefox,
    "perf-script": perf_script,
    "callgrind": callgrind,
    "folded": folded,
}
