"""What recording at 99 Hz costs a server."""

import random
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import harmonic_mean

from . import clients, workloads
from . import profilers as p
from .measure import Figures, empty_folder, interleave, on_first_processor
from .table import Line

Server = Callable[[list[str]], AbstractContextManager[Path]]


def one_round(
    server: Server, load: clients.Load, turns: int, profilers: list[p.Profiler]
) -> Figures:
    """The servers take turns at short bursts: the machine's speed wanders by more than 1%."""
    with ExitStack() as stack:
        users = {}
        for one in random.sample(profilers, len(profilers)):
            stack.enter_context(empty_folder())
            socket = stack.enter_context(server(one.prefix(99)))
            users[one.name] = stack.enter_context(closing(clients.Client(socket, load)))
        stack.enter_context(on_first_processor())
        for client in users.values():
            client.burst(75 * turns)
        rates: dict[str, list[float]] = {name: [] for name in users}
        for _ in range(128):
            for name in random.sample(list(users), len(users)):
                rates[name].append(users[name].burst(turns))
    bare = harmonic_mean(rates.pop(p.BARE.name))
    shares = {name: 100 * harmonic_mean(rates[name]) / bare for name in sorted(rates)}
    return {p.BARE.name: bare, **shares}


def throughput(name: str, server: Server, load: clients.Load, turns: int) -> Iterator[Line]:
    again = p.Profiler("bare again: the noise", p.BARE.prefix, p.BARE.samples)
    profilers = [p.BARE, again, p.PSAMP, p.PSAMP_TIMER, p.PERF_DWARF]
    results = interleave({"all": partial(one_round, server, load, turns, profilers)}, 41)["all"]
    for subject, values in results.items():
        unit = "requests/s" if subject == p.BARE.name else "% of bare"
        target = ("at least", 99) if subject == p.PSAMP.name else None
        yield Line(f"{name} throughput at 99 Hz", subject, values, unit, target)


def redis() -> Iterator[Line]:
    return throughput("redis", workloads.redis_server, clients.REDIS, 8)


def postgres() -> Iterator[Line]:
    server = partial(workloads.postgres_server, workloads.postgres_data())
    return throughput("PostgreSQL", server, clients.POSTGRES, 32)
