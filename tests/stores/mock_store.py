"""Stands in for Pyroscope and Parca on 127.0.0.1, with their default limits. In the current folder:

port       is written once it listens; if it exists, that port is taken again
requests   gets a line of JSON for each request
accepted   gets one for each profile that was taken
faults     if it exists, each request uses up its first line: "ok", "STATUS [RETRY_AFTER]",
           "hang" and "reset" (neither takes the profile), "mute" (takes it, never answers)
           or "page" (a web page, with status 200)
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
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import pprof_file
from pprof_file import Invalid, require

MB = 1 << 20

parser = argparse.ArgumentParser()
parser.add_argument("--now", type=float, help="the time that it believes it is")
parser.add_argument("--body-limit", type=int, default=64 * MB, help="as a proxy would have")
parser.add_argument("--certificate", help="a PEM file with its key: serve HTTPS")
options = parser.parse_args()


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


def check_as_pyroscope(profile: dict[str, Any]) -> None:
    age = (options.now or time.time()) - profile["start_ms"] / 1000
    require(-600 < age < 3600, "outside of the ingestion window")
    require(profile["size"] <= 4 * MB, "too large")
    require(len(profile["samples"]) <= 16000, "too many samples")
    require(all("-" not in name for name in profile["types"]), "sample type contains -")
    for sample in profile["samples"]:
        labels = profile["labels"] | sample["labels"]
        series.add(json.dumps(labels, sort_keys=True))
        require(sample["depth"] <= 1000, "the leaf would be cut off")
        require(len(labels) + 3 <= 30, "too many labels")
    require(len(series) <= 5000, "too many series")


def ingest(query: dict[str, str], body: bytes) -> tuple[int, dict[str, Any]]:
    require(query["format"] == "pprof", "another format")
    profile: dict[str, Any] = pprof_file.read(body) | {"labels": labels_of_name(query["name"])}
    check_as_pyroscope(profile)
    return 200 if rate_limit.allows(profile["size"]) else 429, profile


def write_raw(body: bytes) -> dict[str, Any]:
    (entry,) = json.loads(body)["series"]
    labels = {label["name"]: label["value"] for label in entry["labels"]["labels"]}
    require(len(labels) == len(entry["labels"]["labels"]), "duplicate label")
    require(labels.get("__name__"), "missing __name__ label")
    profile = pprof_file.read(base64.b64decode(entry["samples"][0]["rawProfile"], validate=True))
    require(profile["ids_in_order"], "ids are not sequential")
    return profile | {"labels": labels}


def take(path: str, query: dict[str, str], body: bytes) -> tuple[int, str]:
    if len(body) > options.body_limit:
        return 413, "too large"
    try:
        if path == "/ingest":
            status, profile = ingest(query, body)
        elif path == "/api/profiles/writeraw":
            status, profile = 200, write_raw(body)
        else:
            return 404, "not found"
    except (Invalid, LookupError, ValueError, OSError) as error:
        return 422 if path == "/ingest" else 400, repr(error)
    if status == 200:
        append("accepted", profile)
    return status, ""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def record(self, body: bytes, fault: str) -> tuple[int, str]:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        headers = {name.lower(): value for name, value in self.headers.items()}
        status, text = 200, ""
        if fault in ("ok", "mute"):
            status, text = take(url.path, query, body)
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
