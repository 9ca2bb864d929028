"""CPU time of a job, with its child processes and without its imports."""

import importlib
import math
import resource
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any


def cpu() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def load(name: str) -> Any:
    """By name, so that each job imports only its own peer, and the type check needs none."""
    return importlib.import_module(name)


@dataclass
class Timing:
    seconds: float = math.nan


@contextmanager
def timed() -> Iterator[Timing]:
    timing, start = Timing(), cpu()
    yield timing
    timing.seconds = cpu() - start


def best(job: Callable[[], Any]) -> tuple[Any, float]:
    times: list[float] = []
    while len(times) < 5 and sum(times) < 2:
        with timed() as timing:
            result = job()
        times.append(timing.seconds)
    return result, min(times)
