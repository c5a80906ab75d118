"""Checks that an export, opened in its real reader, shows what `psym report` does.

usage: agree.py FORMAT [PSYM_ARGUMENT]...

Prints the names that the reader showed.
"""

import collections
import json
import re
import subprocess
import sys

from read_back import READERS


def psym(*arguments):
    return subprocess.run(["psym", *arguments], stdout=subprocess.PIPE, check=True).stdout


def escaped(name):
    name = re.sub("[\u2028-\u202e]", lambda found: f"\\u{ord(found[0]):04x}", name)
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: f"\\x{ord(found[0]):02x}", name)


def main(format_name, *arguments):
    report = json.loads(psym("report", "--json", "--limit", "0", *arguments))
    unit = next(key[5:] for key in report["functions"][0] if key.startswith("self_"))
    scale = 1e9 if unit == "seconds" else 1
    path = "export.speedscope.json" if format_name == "speedscope" else "export.out"
    psym("export", "--format", format_name, "-o", path, *arguments)
    reading = READERS[format_name](path, unit)

    functions = collections.defaultdict(list)
    for function in report["functions"]:
        functions[reading.spelling(escaped(function["name"]))].append(function)
    faults = [f"{name} is not in the report" for name in +reading.total if name not in functions]

    def compare(what, shown, expected, error):
        if abs(shown - expected * scale) > error + 1e-9 * shown:
            faults.append(f"{what}: the reader shows {shown}, the report {expected * scale}")

    compare("in all", reading.whole, report[unit], 500 if format_name == "folded" else 1)
    for name, namesakes in functions.items():
        self = sum(function[f"self_{unit}"] for function in namesakes)
        # gprof2dot makes a function of each unknown address, and rounds each.
        if (format_name, name) == ("perf-script", "[unknown]"):
            continue
        compare(f"self of {name}", reading.self[name], self, reading.error * len(namesakes))
        if len(namesakes) == 1:
            total = namesakes[0][f"total_{unit}"]
            compare(f"total of {name}", reading.total[name], total, reading.error)
    if faults:
        sys.exit("\n".join(faults[:20]))
    print("\n".join(+reading.total))


main(*sys.argv[1:])
