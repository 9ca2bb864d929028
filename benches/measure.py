"""What every benchmark shares: running a whole process, and printing a table."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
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
class Cost:
    """CPU seconds and peak resident memory of a whole process."""

    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Bench:
    binary: Path
    # A Python that has the packages of peers/requirements.txt.
    peer_python: Path | None
    sizes: Sequence[int]
    repeats: int

    def halfarrow(self, command: str, model: Model, *flags: str) -> tuple[Cost, str]:
        """The cheapest of the repeated runs, and what it printed."""
        runs = (run_on(model, [str(self.binary), command, *flags]) for _ in range(self.repeats))
        return min(runs, key=lambda run: run[0].seconds)

    def peer(self, script: str, model: Model) -> tuple[Cost, str]:
        """One run, since peers take long."""
        return run_on(model, [str(self.peer_python), str(Path(__file__).parent / "peers" / script)])


def run_on(model: Model, command: list[str]) -> tuple[Cost, str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.bg.json")
        path.write_text(json.dumps(model.as_json()))
        done = subprocess.run(
            [sys.executable, "-S", "-c", LAUNCHER, *command, str(path)],
            capture_output=True,
            encoding="utf-8",
            env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        )
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}{done.stdout[-2000:]}")
    seconds, peak = map(float, done.stderr.splitlines()[-1].split())
    return Cost(seconds, peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6), done.stdout


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """In Markdown, ready for the manual."""
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
