"""Runs a command for its cost, and prints Markdown tables."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

DEADLINE_SECONDS = 30

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float
    finished: bool = True

    def __str__(self) -> str:
        if not self.finished:
            return f"over {DEADLINE_SECONDS} s"
        return f"{self.cpu * 1000:.0f} ms" if self.cpu < 1 else f"{self.cpu:.1f} s"


def run(command: Command, cwd: Path, *, allowed: Sequence[int] = (0,), limited: bool = False) -> Cost:
    """CPU time includes children. Memory is the peak of the largest single process."""
    started = time.perf_counter()
    child = subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    timer = threading.Timer(DEADLINE_SECONDS, child.kill)
    if limited:
        timer.start()
    _, status, usage = os.wait4(child.pid, 0)
    wall = time.perf_counter() - started
    timer.cancel()
    code = child.returncode = os.waitstatus_to_exitcode(status)
    if code not in allowed and not (limited and code < 0):
        sys.exit(f"exit {code} in {cwd}: {' '.join(map(str, command))}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, code >= 0)


def median(costs: Sequence[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.cpu)[len(costs) // 2]


def repeated(times: int, once: Callable[[], Cost]) -> Cost:
    return median([once() for _ in range(times)])


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(*headings: str) -> None:
    print()
    row(*headings)
    row(*["---"] * len(headings))
