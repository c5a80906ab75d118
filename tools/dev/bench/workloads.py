"""Real programs, run under a prefix such as a profiler's."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .measure import ROOT, Failure, Finished, run

PYTHON_WORK = """
import difflib, json, re, sys, time, zlib
text = json.dumps([{"n": n, "square": str(n * n)} for n in range(3000)])
while time.process_time() < float(sys.argv[1]):
    zlib.compress(json.dumps(json.loads(text), indent=1).encode())
    difflib.SequenceMatcher(None, text[:1500], re.sub("[1-4]", "x", text[:1500])).ratio()
"""


def python(prefix: list[str], seconds: float = 4) -> Finished:
    return run([*prefix, "/usr/bin/python3", "-c", PYTHON_WORK, str(seconds)])


def sqlite(prefix: list[str], repeats: int) -> Finished:
    script = (ROOT / "tools/dev/demo.sql").read_text()
    return run([*prefix, "sqlite3"], stdin=f".open :memory:\n{script}\n" * repeats)


def redis_load(socket: Path, requests: int) -> None:
    client = ["taskset", "-c", str(min(os.sched_getaffinity(0))), "redis-benchmark", "-q"]
    load = ["-s", str(socket), "-n", str(requests), "-P", "32", "-r", "10000", "-t", "set"]
    run([*client, *load])


@contextmanager
def redis_server(prefix: list[str]) -> Iterator[Path]:
    """Gives its socket. It runs in the current folder, on another processor than the client."""
    socket = Path("redis.sock").resolve()
    command = [*prefix, "redis-server", "--port", "0", "--unixsocket", str(socket), "--save", ""]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet, start_new_session=True) as server:
        try:
            while not socket.exists():
                if server.poll() is not None:
                    raise Failure(f"{' '.join(command)} ended at once")
                time.sleep(0.01)
            pid = re.findall(r"process_id:(\d+)", run(["redis-cli", "-s", socket, "info"]).stdout)
            os.sched_setaffinity(int(pid[0]), [max(os.sched_getaffinity(0))])
            yield socket
            run(["redis-cli", "-s", socket, "shutdown"])
            server.wait(60)
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGKILL)


def redis(prefix: list[str], seconds: float = 4) -> None:
    with redis_server(prefix) as socket:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            redis_load(socket, 500_000)


def postgres_command(name: str) -> list[str]:
    """PostgreSQL refuses to run as root, so it gets another id in a user namespace."""
    program = max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return ["unshare", "--map-user=1", "--map-group=1", str(program)]


@contextmanager
def postgres_server(data: Path, prefix: list[str]) -> Iterator[Path]:
    """Gives its socket. It serves a copy of data, on another processor than the client."""
    here = Path.cwd()
    shutil.copytree(data, "data")
    pinned = ["taskset", "-c", str(max(os.sched_getaffinity(0))), *postgres_command("postgres")]
    command = [*prefix, *pinned, "-D", "data", "-k", str(here), "-h", "", "-p", "5432", "-F"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as server:
        try:
            while subprocess.call(["pg_isready", "-q", "-h", here, "-p", "5432"]):
                if server.poll() is not None:
                    raise Failure(f"{' '.join(command)} ended at once")
                time.sleep(0.01)
            yield here / ".s.PGSQL.5432"
            os.kill(int((here / "data/postmaster.pid").read_text().split()[0]), signal.SIGINT)
            server.wait(60)
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGINT)


def postgres_data() -> Path:
    """A cluster with pgbench's tables."""
    run([*postgres_command("initdb"), "-NUpostgres", "-Atrust", "--wal-segsize=1", "new"])
    with postgres_server(Path("new"), []) as socket:
        run(["pgbench", "-i", "-h", socket.parent, "-p", "5432", "-U", "postgres", "postgres"])
    return Path("data").resolve()
