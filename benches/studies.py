"""The benchmark of `halfarrow sweep`, at an error no larger than the peer's."""

import csv
import json
import sys

from measure import Bench, print_table, run
from simulation import TOLERANCES


def sweep(bench: Bench, side: int = 100) -> None:
    """The motor's final speed over a square grid. Both times are CPU times, so more cores give no advantage."""
    seconds, lines = bench.peer("scipy", "motor-sweep", side)
    peer = json.loads(lines[-1])
    grid = [f"--vary=Ra=0.5:2:{side}", f"--vary=J=0.005:0.05:{side}"]
    rows = []
    for solver in ("auto", "rk45"):
        command = [str(bench.binary), "sweep", "dc-motor", *grid, "--stop=3", "--measure=final(speed)"]
        for rtol in TOLERANCES:
            runs = (run([*command, "--solver", solver, "--rtol", rtol]) for _ in range(bench.repeats))
            ours = min(runs, key=lambda outcome: outcome.seconds)
            speeds = [float(row["final(speed)"]) for row in csv.DictReader(ours.printed.splitlines())]
            error = max(abs(found / exact - 1) for found, exact in zip(speeds, peer["reference"], strict=True))
            if error <= peer["error"]:
                break
        else:
            sys.exit(f"no tolerance reaches the error of SciPy, {peer['error']:.1e}")
        figures = [f"{ours.seconds:.3f}", f"{error:.1e}", f"{ours.megabytes:.0f}", f"{seconds / ours.seconds:.1f}"]
        rows.append([peer["method"], f"{seconds:.2f}", f"{peer['error']:.1e}", solver, rtol, *figures])
    header = ["SciPy's fastest", "s", "error", "Halfarrow's solver", "rtol", "s", "error", "MB", "ratio"]
    print_table(f"{side * side:,} runs of the DC motor", header, rows)
