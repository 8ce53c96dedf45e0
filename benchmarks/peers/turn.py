"""What every contender is asked, and the loop that times it. It runs in the contender's own environment."""

import os
import sys
import time

QUESTION = "I have 247 boxes of 38 pencils. How many pencils is that?"
URL, FOLDER = os.environ["BENCH_URL"], os.environ["BENCH_FOLDER"]


def calculate(expression: str) -> str:
    """Multiplies two whole numbers, written as `a * b`."""
    left, right = expression.split("*")
    return str(int(left) * int(right))


def run(ask):
    """Answers once; or, with `--warm`, times one turn for each thread name on stdin."""
    if "--warm" not in sys.argv:
        print(ask(os.urandom(8).hex()))
        return
    for thread in sys.stdin:
        began = time.perf_counter()
        answer = ask(thread.strip())
        print(time.perf_counter() - began, repr(answer), flush=True)
