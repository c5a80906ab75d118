"""Makes, runs and frees code in threads that come and go, through every kind of call.

All that round N defines has N in its name, so a stack with two numbers has a wrong name.
"""

import sys
import threading
import time
import zlib

SOURCE = """
class Box{n}:
    def __init__(self, depth):
        self.value = down{n}(depth) + sum(each{n}(8))
    @property
    def size{n}(self):
        return sorted(range(8), key=lambda x: -x)[0]
def each{n}(count):
    for i in range(count):
        yield leaf{n}(i)
def leaf{n}(i):
    return i + 1
def down{n}(depth):
    return down{n}(depth - 1) if depth else sum(map(leaf{n}, range(20)))
def fail{n}():
    raise ValueError
def top{n}():
    for depth in [1, 3, 10] * 30 + [300]:
        Box{n}(depth).size{n}
        try:
            fail{n}()
        except ValueError:
            pass
top{n}()
"""


def churn(first: int) -> None:
    for n in range(first, first + 20):
        names: dict[str, object] = {}
        exec(compile(SOURCE.format(n=n), f"round{n}.py", "exec"), names)
        names.clear()
    # Without the GIL, and with buffers that malloc maps and unmaps.
    zlib.decompress(zlib.compress(bytes(200_000), 1))


def main() -> None:
    first = 100_000
    while time.process_time() < float(sys.argv[1]):
        threads = [threading.Thread(target=churn, args=(first + 20 * i,)) for i in range(3)]
        first += 60
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    print("ok")


main()
