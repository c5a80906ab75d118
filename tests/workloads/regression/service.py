"""service.py MS: score() spends that much CPU time in the interpreter."""
import json
import sys
import time


def parse():
    end = time.thread_time() + 0.2
    while time.thread_time() < end:
        for _ in range(500):
            json.loads('{"items": [1, 2, 3], "name": "first"}')


def score(seconds):
    end, value = time.thread_time() + seconds, 0
    while time.thread_time() < end:
        for i in range(20000):
            value = (value * 31 + i) % 1000003


parse()
score(int(sys.argv[1]) / 1000)
