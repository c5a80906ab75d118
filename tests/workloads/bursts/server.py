"""As server.c."""
import itertools
import os
import random
import time


def spin(rounds):
    x = 1
    for _ in itertools.repeat(None, rounds):
        x = (x + 7) & 127


def half(size):
    spin(5 * size)


def three_tenths(size):
    spin(3 * size)


def fifth(size):
    spin(2 * size)


started = time.process_time()
spin(1000000)
rounds_in_1_ms = 1000 / (time.process_time() - started)

while time.process_time() < float(os.environ["CPU_SECONDS"]):
    size = round(rounds_in_1_ms * random.uniform(0.5, 1.5))
    half(size)
    three_tenths(size)
    fifth(size)
    time.sleep(0.005)
