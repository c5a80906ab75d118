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


while time.process_time() < float(os.environ["CPU_SECONDS"]):
    size = random.randrange(20000, 60000)
    half(size)
    three_tenths(size)
    fifth(size)
    time.sleep(0.005)
