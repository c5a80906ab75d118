"""Reads the clock in a loop, DEPTH Python frames deep, and prints what share went to others."""

import json
import os
import sys
import time

LEAST_GAP_NS = 1500


def spin(seconds: float) -> float:
    clock = time.perf_counter_ns
    start = last = clock()
    end, taken = start + int(seconds * 1e9), 0
    while last < end:
        now = clock()
        if now - last > LEAST_GAP_NS:
            taken += now - last
        last = now
    return taken / (last - start)


def main(depth: int, seconds: float) -> None:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    # Distinct functions, as in a real program: recursion is cheaper to name.
    names: dict[str, object] = {"level0": spin}
    for level in range(1, depth):
        exec(f"def level{level}(seconds): return level{level - 1}(seconds)", names)
    spin(0.2)
    taken = eval(f"level{depth - 1}({seconds})", names)
    print(json.dumps({"taken": taken, "seconds": seconds + 0.2}))


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
