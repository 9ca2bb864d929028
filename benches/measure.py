"""What every benchmark shares: running a whole process, and printing a table."""

import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from models import Model

# A child's peak memory counts that of the process that started it, so a bare interpreter starts the one measured.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Outcome:
    """CPU seconds and peak resident memory of a whole process, and its two streams."""

    seconds: float
    megabytes: float
    printed: str
    remarks: list[str]


@dataclass(frozen=True)
class Bench:
    binary: Path
    # A Python that has the packages of peers/requirements.txt.
    peer_python: Path | None
    sizes: Sequence[int]
    repeats: int
    # Another build of Halfarrow, to compare with.
    against: Path | None
    # Text that the name of a case or workload must hold.
    match: str

    def halfarrow(self, command: str, model: Model, *flags: str) -> Outcome:
        """The cheapest of the repeated runs."""
        return min(self.runs(command, model, *flags), key=lambda run: run.seconds)

    def runs(self, command: str, model: Model, *flags: str) -> list[Outcome]:
        with saved(model) as path:
            return [run([str(self.binary), command, str(path), *flags]) for _ in range(self.repeats)]

    def peer(self, tool: str, workload: str, size: int) -> tuple[float, list[str]]:
        """The CPU seconds that the peer took after its imports, and what else it printed."""
        if self.peer_python is None:
            sys.exit("this benchmark needs --peer-python")
        script = Path(__file__).parent / "peers" / "peer.py"
        *lines, seconds = run(
            [str(self.peer_python), "-B", str(script), tool, workload, str(size)]
        ).printed.splitlines()
        return float(seconds), lines


class Failure(SystemExit):
    """A process did not succeed. Unless that is caught, it ends the benchmark with its message."""


@contextmanager
def saved(model: Model) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.bg.json")
        path.write_text(json.dumps(model.as_json()))
        yield path


def attempt(command: list[str], repeats: int, cpu_seconds: int) -> Outcome | None:
    """The cheapest of the repeated runs, or None if one fails or takes longer than `cpu_seconds`."""
    try:
        return min((run(command, cpu_seconds) for _ in range(repeats)), key=lambda outcome: outcome.seconds)
    except Failure:
        return None


def run(command: list[str], cpu_seconds: int | None = None) -> Outcome:
    limit = partial(resource.setrlimit, resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds)) if cpu_seconds else None
    launch = [sys.executable, "-S", "-c", LAUNCHER, *command]
    done = subprocess.run(launch, capture_output=True, encoding="utf-8", preexec_fn=limit)
    if done.returncode:
        raise Failure(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}{done.stdout[-2000:]}")
    *remarks, usage = done.stderr.splitlines()
    seconds, peak = map(float, usage.split())
    return Outcome(seconds, peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6, done.stdout, remarks)


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """In Markdown, ready for the manual."""
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
