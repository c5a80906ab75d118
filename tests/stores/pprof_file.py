"""Reads a pprof file, and checks what Pyroscope and Parca check of it.

As a program, it prints each of the given files as a line of JSON.
"""

import gzip
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

Fields = dict[int, list[Any]]


class Invalid(Exception):
    pass


def require(condition: object, why: str) -> None:
    if not condition:
        raise Invalid(why)


def varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        byte = data[at]
        value |= (byte & 127) << shift
        at, shift = at + 1, shift + 7
        if byte < 128:
            return value, at


def fields(data: bytes) -> Fields:
    found: Fields = defaultdict(list)
    at = 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        if key & 7:
            found[key >> 3].append(data[at : at + value])
            at += value
        else:
            found[key >> 3].append(value)
    return found


def number(message: Fields, field: int) -> int:
    return int(message[field][-1]) if message[field] else 0


def numbers(items: list[Any]) -> list[int]:
    """A repeated field, packed or not."""
    values = [item for item in items if isinstance(item, int)]
    for packed in (item for item in items if isinstance(item, bytes)):
        at = 0
        while at < len(packed):
            value, at = varint(packed, at)
            values.append(value)
    return values


def read(packed: bytes) -> dict[str, Any]:
    data = gzip.decompress(packed)
    top = fields(data)
    strings = [text.decode() for text in top[6]]
    require(strings[0] == "", "string 0 is not empty")
    tables = [[fields(item) for item in top[field]] for field in (3, 4, 5)]
    _, locations, functions = ({number(item, 1): item for item in table} for table in tables)

    def value_type(item: bytes) -> str:
        return ":".join(strings[number(fields(item), field)] for field in (1, 2))

    names = {
        key: [strings[number(functions[number(fields(line), 1)], 2)] for line in location[4]]
        for key, location in locations.items()
    }

    def sample(item: Fields) -> dict[str, Any]:
        ids = numbers(item[1])
        labels = [fields(label) for label in item[3]]
        return {
            "stack": ";".join(reversed([name for key in ids for name in names[key]])),
            "depth": len(ids),
            "values": numbers(item[2]),
            "labels": {strings[number(each, 1)]: strings[number(each, 2)] for each in labels},
        }

    return {
        "size": len(data),
        "types": [value_type(item) for item in top[1]],
        "period_type": value_type(top[11][0]),
        "start_ms": number(top, 9) // 10**6,
        "duration_ms": number(top, 10) / 10**6,
        "ids_in_order": all(
            number(item, 1) == place for table in tables for place, item in enumerate(table, 1)
        ),
        "samples": [sample(fields(item)) for item in top[2]],
    }


if __name__ == "__main__":
    for path in sys.argv[1:]:
        print(json.dumps(read(Path(path).read_bytes())))
