"""usage: damage.py SEED ROUNDS FILE COMMAND...

Garbles the ELF file FILE anew for each round and runs COMMAND with ./addresses as its input. Fails,
leaving FILE as it was in that round, if COMMAND crashes or hangs.
"""

import random
import struct
import subprocess
import sys

seed, rounds, path, *command = sys.argv[1:]
original = open(path, "rb").read()
addresses = open("addresses", "rb").read()
(table,) = struct.unpack_from("<Q", original, 0x28)
(count,) = struct.unpack_from("<H", original, 0x3C)
regions = [(0, 64), (table, 64 * count), (table, 64 * count)]
for index in range(count):
    kind, flags, _, offset, size = struct.unpack_from("<IQQQQ", original, table + 64 * index + 4)
    if kind != 8 and size:
        regions += [(offset, size), (offset, min(size, 96))] * (1 if flags & 2 else 3)

pick = random.Random(int(seed))
answers = set()
for round_ in range(int(rounds)):
    data = bytearray(original)
    start, size = pick.choice(regions)
    for _ in range(pick.choice([1, 2, 4, 16, 64])):
        at = start + pick.randrange(size)
        junk = pick.choice([pick.randbytes(1), pick.randbytes(1), b"\0" * 4, b"\xff" * 8, b"\x80" * 11])
        data[at : at + len(junk)] = junk
    open(path, "wb").write(data[: pick.randrange(len(data))] if round_ % 50 == 49 else data)
    result = subprocess.run(command, input=addresses, capture_output=True, timeout=60)
    if result.returncode not in (0, 1) or b"Sanitizer" in result.stderr:
        sys.exit(f"round {round_}: status {result.returncode}\n{result.stderr[:3000].decode()}")
    answers.add(hash(result.stdout))
open(path, "wb").write(original)
print(len(answers))
