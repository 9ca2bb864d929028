"""What every benchmark shares: running a whole process, and printing a table."""

import json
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

    def halfarrow(self, command: str, model: Model, *flags: str) -> Outcome:
        """The cheapest of the repeated runs."""
        return min(self.runs(command, model, *flags), key=lambda run: run.seconds)

    def runs(self, command: str, model: Model, *flags: str) -> list[Outcome]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.bg.json")
            path.write_text(json.dumps(model.as_json()))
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


def run(command: list[str]) -> Outcome:
    done = subprocess.run([sys.executable, "-S", "-c", LAUNCHER, *command], capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}{done.stdout[-2000:]}")
    *remarks, usage = done.stderr.splitlines()
    seconds, peak = map(float, usage.split())
    return Outcome(seconds, peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6, done.stdout, remarks)


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """In Markdown, ready for the manual."""
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
