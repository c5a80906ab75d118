"""usage: damage.py SEED ROUNDS FILE COMMAND...

Garbles FILE, an ELF file or a pack, anew for each round and runs COMMAND with ./addresses as its
input. Fails, leaving FILE as it was in that round, if COMMAND crashes, hangs or trips a sanitizer.
Prints how many different outputs there were.
"""

import os
import random
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

Region = tuple[int, int]

PACK_MAGIC = b"PSAMPACK"
PACK_HEADER_SIZE = 20
PACK_NAMES = 4
# By default a sanitizer exits with 1, as psym does for a file that it refuses.
SANITIZER_STATUS = 99


def elf_regions(image: bytes) -> Iterator[Region]:
    (table,) = struct.unpack_from("<Q", image, 0x28)
    (count,) = struct.unpack_from("<H", image, 0x3C)
    yield from [(0, 64), (table, 64 * count), (table, 64 * count)]
    for index in range(count):
        kind, flags, _, offset, size = struct.unpack_from("<IQQQQ", image, table + 64 * index + 4)
        if kind != 8 and size:
            yield from [(offset, size), (offset, min(size, 96))] * (1 if flags & 2 else 3)


def read_number(content: bytes, at: int) -> tuple[int, int]:
    """Returns a varint and where it ends."""
    value = shift = 0
    while True:
        value |= (content[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if content[at - 1] < 0x80:
            return value, at


def pack_regions(content: bytes) -> Iterator[Region]:
    at = 0
    while at < len(content):
        start = at
        kind, at = read_number(content, at)
        name_size, at = read_number(content, at)
        size, at = read_number(content, at + name_size)
        yield start, at - start
        if size:
            yield from [(at, size), (at, min(size, 96))] * (3 if kind == PACK_NAMES else 1)
        at += size


def zstd(data: bytes, *flags: str) -> bytes:
    return subprocess.run(["zstd", "-c", *flags], input=data, capture_output=True, check=True).stdout


def packed(original: bytes, content: bytes) -> bytes:
    """With a right checksum, which would otherwise keep all damage from the readers."""
    size = len(content)
    return original[:12] + struct.pack("<Q", size) + zstd(content, f"--stream-size={size}")


def garbled(content: bytes, region: Region, pick: random.Random) -> bytes:
    data = bytearray(content)
    for _ in range(pick.choice([1, 2, 4, 16, 64])):
        at = region[0] + pick.randrange(region[1])
        junk = pick.choice([pick.randbytes(1), pick.randbytes(1), bytes(4), b"\xff" * 8, b"\x80" * 11])
        data[at : at + len(junk)] = junk
    return bytes(data)


def run(command: list[str], options: str = "") -> subprocess.CompletedProcess[bytes]:
    options += f":exitcode={SANITIZER_STATUS}:detect_leaks=0:allocator_may_return_null=1"
    return subprocess.run(
        command,
        input=Path("addresses").read_bytes(),
        env=os.environ | {"ASAN_OPTIONS": options, "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}"},
        capture_output=True,
        timeout=60,
    )


def main(seed: str, rounds: str, path: str, *command: str) -> None:
    if b"AddressSanitizer" not in run([*command], "help=1").stderr:
        sys.exit(f"{command[0]} was built without AddressSanitizer")
    original = Path(path).read_bytes()
    is_pack = original.startswith(PACK_MAGIC)
    content = zstd(original[PACK_HEADER_SIZE:], "-d") if is_pack else original
    regions = list(pack_regions(content) if is_pack else elf_regions(content))
    pick = random.Random(int(seed))
    answers = set()
    for round_ in range(int(rounds)):
        data = garbled(content, pick.choice(regions), pick)
        if round_ % 50 == 49:
            data = data[: pick.randrange(len(data))]
        Path(path).write_bytes(packed(original, data) if is_pack else data)
        result = run([*command])
        if result.returncode not in (0, 1):
            report = result.stderr[-3000:].decode(errors="replace")
            sys.exit(f"round {round_}: status {result.returncode}\n{report}")
        answers.add(hash(result.stdout))
    Path(path).write_bytes(original)
    print(len(answers))


main(*sys.argv[1:])
