"""Stands in for Pyroscope and Parca on 127.0.0.1, with their default limits. In the current folder:

port       is written once it listens; if it exists, that port is taken again
requests   gets a line of JSON for each request
accepted   gets one for each profile that was taken
faults     if it exists, each request uses up its first line: "ok", "STATUS [RETRY_AFTER]",
           "hang" and "reset" (neither takes the profile), "mute" (takes it, never answers),
           "page" (a web page, with status 200), "outage" (the storage behind the store is down),
           "corrupt" (the profile arrives damaged) or "slow-clock" (by an hour)

The statuses and messages are those of Pyroscope's pkg/ingester/pyroscope/ingest_handler.go and
pkg/validation/validate.go, and of Parca's pkg/normalizer/normalizer.go.
"""

import argparse
import base64
import json
import os
import re
import signal
import ssl
import threading
import time
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import pprof_file
from pprof_file import Invalid, require

MB = 1 << 20
MALFORMED = (Invalid, LookupError, ValueError, OSError)

parser = argparse.ArgumentParser()
parser.add_argument("--now", type=float, help="the time that it believes it is")
parser.add_argument("--body-limit", type=int, default=64 * MB, help="as a proxy would have")
parser.add_argument("--size-limit", type=int, default=4 * MB, help="Pyroscope's, uncompressed")
parser.add_argument("--sample-limit", type=int, default=16000, help="Pyroscope's")
parser.add_argument("--label-limit", type=int, default=30, help="Pyroscope's")
parser.add_argument("--certificate", help="a PEM file with its key: serve HTTPS")
options = parser.parse_args()


class Refusal(Exception):
    def __init__(self, status: int, code: str | int, message: str) -> None:
        self.status, self.body = status, json.dumps({"code": code, "message": message})


class RateLimit:
    def __init__(self) -> None:
        self.tokens, self.filled = 2.0 * MB, time.monotonic()

    def allows(self, size: int) -> bool:
        now = time.monotonic()
        self.tokens = min(2 * MB, self.tokens + 4 * MB * (now - self.filled))
        self.filled = now
        allowed = size <= self.tokens
        self.tokens -= size * allowed
        return allowed


lock = threading.Lock()
rate_limit = RateLimit()
series: set[str] = set()


def append(name: str, entry: dict[str, Any]) -> None:
    with open(name, "a") as file:
        file.write(json.dumps(entry) + "\n")


def next_fault() -> list[str]:
    faults = Path("faults")
    lines = faults.read_text().splitlines() if faults.exists() else []
    if not lines:
        return ["ok"]
    faults.write_text("".join(line + "\n" for line in lines[1:]))
    return lines[0].split()


def labels_of_name(name: str) -> dict[str, str]:
    """Like Pyroscope's, this knows no escapes: a comma or a brace ends a value."""
    service, _, rest = name.partition("{")
    require(re.fullmatch(r"[\w./-]+", service, re.ASCII), "invalid service name")
    pairs = [pair.split("=", 1) for pair in rest.partition("}")[0].split(",") if pair]
    require(all(re.fullmatch(r"[\w.]+", pair[0], re.ASCII) for pair in pairs), "invalid label")
    return {"service_name": service, **{key: value.strip() for key, value in pairs}}


def read_profile(packed: bytes, fault: str) -> dict[str, Any]:
    return pprof_file.read(packed[1:] if fault == "corrupt" else packed)


def ingest_failure(code: str, message: str) -> Refusal:
    """Whatever went wrong, the status is 422 unless it was a limit on the rate or on series."""
    cause = f"push series with index 0 and id  failed: {code}: {message}"
    status, outer_code = (429, code) if code == "resource_exhausted" else (422, "unknown")
    return Refusal(status, outer_code, f"pushing IngestInput-pprof failed {cause}")


def go_date(seconds: float) -> str:
    date = datetime.fromtimestamp(seconds, timezone.utc).strftime("%F %T.%f")[:-3]
    return date.rstrip("0").rstrip(".") + " +0000 UTC"


def validate_as_pyroscope(profile: dict[str, Any], now: float) -> None:
    subject = f"profile with labels '{profile['labels']}'"
    start = profile["start_ms"] / 1000
    require(
        profile["size"] <= options.size_limit,
        f"decompressed size exceeds maximum allowed size of {options.size_limit} bytes",
    )
    require(
        now - 3600 < start < now + 600,
        f"{subject} is outside of ingestion window (profile timestamp: {go_date(start)}, the "
        f"ingestion window starts at {go_date(now - 3600)} and ends at {go_date(now + 600)})",
    )
    require(
        len(profile["samples"]) <= options.sample_limit,
        f"the {subject} exceeds the samples count limit",
    )
    require(all("-" not in name for name in profile["types"]), "sample type contains -")
    for sample in profile["samples"]:
        labels = profile["labels"] | sample["labels"]
        series.add(json.dumps(labels, sort_keys=True))
        require(sample["depth"] <= 1000, "the leaf would be cut off")
        count = len(labels) + 3
        require(count <= options.label_limit, f"profile series '{labels}' has {count} label names")


def ingest(query: dict[str, str], body: bytes, fault: str) -> list[dict[str, Any]]:
    try:
        require(query["format"] == "pprof", "another format")
        labels = labels_of_name(query["name"])
    except MALFORMED as error:
        raise Refusal(400, "invalid_argument", f"name: {error}")
    now = (options.now or time.time()) - 3600 * (fault == "slow-clock")
    try:
        profile = read_profile(body, fault) | {"labels": labels}
        validate_as_pyroscope(profile, now)
    except MALFORMED as error:
        raise ingest_failure("invalid_argument", str(error))
    if not rate_limit.allows(profile["size"]):
        raise ingest_failure("resource_exhausted", "push rate limit exceeded")
    if len(series) > 5000:
        raise ingest_failure("resource_exhausted", "Maximum active series limit exceeded")
    if fault == "outage":
        raise ingest_failure("unavailable", "service is unavailable")
    return [profile]


def parca_series(entry: dict[str, Any], fault: str) -> dict[str, Any]:
    """Its samples lose their labels: Parca stores only those of the series."""
    labels = {label["name"]: label["value"] for label in entry["labels"]["labels"]}
    require(len(labels) == len(entry["labels"]["labels"]), "duplicate label name")
    require(labels.get("__name__"), "missing __name__ label")
    packed = base64.b64decode(entry["samples"][0]["rawProfile"], validate=True)
    try:
        profile = read_profile(packed, fault)
        require(profile["ids_in_order"], "ids are not sequential")
    except MALFORMED as error:
        raise Invalid(f"invalid profile: {error}")
    samples = [sample | {"labels": {}} for sample in profile["samples"]]
    return profile | {"labels": labels, "samples": samples}


def write_raw(body: bytes, fault: str) -> list[dict[str, Any]]:
    try:
        profiles = [parca_series(entry, fault) for entry in json.loads(body)["series"]]
    except MALFORMED as error:
        raise Refusal(400, 3, str(error))
    if fault == "outage":
        raise Refusal(500, 2, "failed to write")
    return profiles


def take(path: str, query: dict[str, str], body: bytes, fault: str) -> tuple[int, str]:
    if len(body) > options.body_limit:
        return 413, "too large"
    if path not in ("/ingest", "/api/profiles/writeraw"):
        return 404, "not found"
    try:
        profiles = ingest(query, body, fault) if path == "/ingest" else write_raw(body, fault)
    except Refusal as refusal:
        return refusal.status, refusal.body
    for profile in profiles:
        append("accepted", profile)
    return 200, ""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def record(self, body: bytes, fault: str) -> tuple[int, str]:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        headers = {name.lower(): value for name, value in self.headers.items()}
        status, text = 200, ""
        if fault in ("ok", "mute", "outage", "corrupt", "slow-clock"):
            status, text = take(url.path, query, body, fault)
        elif fault.isdigit():
            # A careless server repeats the credentials.
            status = int(fault)
            text = f"no: {headers.get('authorization')} {headers.get('x-scope-orgid')}"
        request = {"path": url.path, "query": query, "headers": headers, "time": time.time()}
        append("requests", request | {"status": status, "fault": fault, "magic": body[:2].hex()})
        return status, text

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        with lock:
            fault, *retry_after = next_fault()
            status, text = self.record(body, fault)
            if fault not in ("hang", "mute", "reset"):
                self.answer(status, text, fault, retry_after)
                return
        if fault != "reset":
            self.rfile.read(1)
        self.close_connection = True

    def answer(self, status: int, text: str, fault: str, retry_after: list[str]) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if fault == "page" else "text/plain")
        self.send_header("Content-Length", str(len(text.encode())))
        for seconds in retry_after:
            self.send_header("Retry-After", seconds)
        self.end_headers()
        self.wfile.write(text.encode())


def end_between_requests(*_: object) -> None:
    with lock:
        os._exit(0)


signal.signal(signal.SIGTERM, end_between_requests)
port = Path("port")
server = ThreadingHTTPServer(("127.0.0.1", int(port.read_text()) if port.exists() else 0), Handler)
if options.certificate:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(options.certificate)
    server.socket = context.wrap_socket(server.socket, server_side=True)
Path("requests").touch()
Path("accepted").touch()
Path("port.tmp").write_text(str(server.server_port))
Path("port.tmp").replace(port)
server.serve_forever()
