"""Parent and child each work in a function of their own, below one entered before the fork."""

import os
import time


def spin():
    while time.process_time() < 0.4:
        sum(range(20000))


def in_parent():
    spin()


def in_child():
    spin()


def serve():
    if os.fork() == 0:
        in_child()
    else:
        in_parent()
        os.wait()


serve()
