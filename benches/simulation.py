"""Benchmarks of `halfarrow simulate`, each at an error no larger than the peer's."""

import csv
import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import models
from measure import Bench, Outcome, attempt, print_table, saved

LADDER_PEERS = ["scipy-rk45", "scipy-dop853", "scipy-bdf", "scipy-lsoda", "cvodes"]
STIFF_PEERS = ["scipy-lsoda", "scipy-bdf", "scipy-radau", "cvodes"]
# The peers' own tolerance comes first.
TOLERANCES = ["1e-6", "3e-7", "1e-7", "3e-8", "1e-8", "3e-9", "1e-9"]
# What the manual promises for a model that is linear between its switchings.
PIECEWISE_LINEAR_ERROR = 1e-6
# The peer's switches leak, which moves its answer by up to this much.
IDEAL_ERROR = 1e-5
RACE_SECONDS = 60

Columns = list[list[float]]


@dataclass(frozen=True)
class Problem:
    workload: str
    size: int
    model: models.Model
    stop: float
    outputs: list[str]
    # From the outputs' values and the peer's reference solution.
    error: Callable[[Columns, Any], float]

    def flags(self, points: int) -> list[str]:
        return [f"--points={points}", f"--stop={self.stop}", *(f"--output={name}" for name in self.outputs)]


@dataclass(frozen=True)
class Rival:
    tool: str
    seconds: float
    error: float
    reference: Any


def solve(bench: Bench) -> None:
    """From the compiled equations to the last row, against the fastest peer."""
    contests = [(ladder(sections), LADDER_PEERS) for sections in (50, 500, 5000)] + [
        (Problem("vanderpol", 1000, models.van_der_pol(1000), 3000, ["x.q"], final_error), STIFF_PEERS),
        (Problem("robertson", 100_000, models.robertson(), 100_000, ["x.q"], final_error), STIFF_PEERS),
    ]
    rows = []
    for problem, tools in contests:
        peer = min((rival(bench, tool, problem) for tool in tools), key=lambda peer: peer.seconds)
        runs, rtol, error = as_accurate_as(bench, peer, problem)
        times = [[float(number) for number in re.findall(r"[\d.]+", run.remarks[-1])] for run in runs]
        compiling, ours = map(min, zip(*times, strict=True))
        theirs = [peer.tool, f"{1e3 * peer.seconds:.1f}", f"{peer.error:.1e}"]
        figures = [
            rtol,
            f"{1e3 * ours:.2f}",
            f"{error:.1e}",
        ]
        ratios = [f"{peer.seconds / ours:.1f}", f"{peer.seconds / (ours + compiling):.1f}"]
        rows.append([f"{problem.workload} {problem.size:,}", *theirs, *figures, *ratios])
    header = ["problem", "fastest peer", "ms", "error", "Halfarrow's rtol", "ms", "error", "ratio", "with compiling"]
    print_table("The solve", header, rows)


def against_ngspice(bench: Bench) -> None:
    """Whole processes, from a file to a table of numbers."""
    problem = ladder(5000)
    peer = rival(bench, "ngspice", problem)
    runs, _, error = as_accurate_as(bench, peer, problem)
    ours = min(runs, key=lambda run: run.seconds)
    row = [f"{peer.seconds:.2f}", f"{peer.error:.1e}", f"{ours.seconds:.2f}", f"{error:.1e}", f"{ours.megabytes:.0f}"]
    header = ["ngspice, s", "error", "Halfarrow, s", "error", "MB", "ratio"]
    print_table("A ladder of 5,000 sections, file to CSV", header, [[*row, f"{peer.seconds / ours.seconds:.1f}"]])


def against_pulsim(bench: Bench) -> None:
    """Switched circuits, as whole processes with the default settings. A wrong answer has no speed."""
    races = [
        (*race, "ideal" if is_ideal else "resistive")
        for is_ideal in (False, True)
        for race in (
            ("buck-ccm", 50, models.buck(3, is_ideal)),
            ("buck-dcm", 50, models.buck(50, is_ideal)),
            ("bridge", 1000, models.bridge(is_ideal)),
        )
    ]
    rows = []
    for workload, milliseconds, model, parts in races:
        if bench.match not in workload:
            continue
        problem = Problem(workload, milliseconds, model, milliseconds / 1000, ["C.e"], final_error)
        peer = rival(bench, "pulsim", problem)
        with saved(model) as path:
            command = [str(bench.binary), "simulate", str(path), *problem.flags(points=2)]
            ours = attempt(command, bench.repeats, RACE_SECONDS)
        figures = ["fails", "", ""]
        if ours:
            error = problem.error(read_outputs(ours), peer.reference)
            allowed = IDEAL_ERROR if parts == "ideal" else PIECEWISE_LINEAR_ERROR
            ratio = f"{peer.seconds / ours.seconds:.3g}" if error <= allowed else "wrong"
            figures = [f"{1e3 * ours.seconds:.1f}", f"{error:.1e}", ratio]
        rows.append([workload, parts, f"{1e3 * peer.seconds:.1f}", f"{peer.error:.1e}", *figures])
    print_table(
        "Switched circuits", ["circuit", "parts", "pulsim, ms", "error", "Halfarrow, ms", "error", "ratio"], rows
    )


def latency(bench: Bench) -> None:
    """Whole processes with the default settings and outputs."""
    rows = []
    for generate, sections in ((models.ladder, 6), (models.dependent_pairs, 5), (models.resistive_loops, 4)):
        model = generate(sections)
        ours = bench.halfarrow("simulate", model, "--stop", "100")
        rows.append([generate.__name__, str(len(model.elements)), f"{1e3 * ours.seconds:.1f}"])
    print_table("A small model, file to CSV", ["model", "elements", "ms"], rows)


def ladder(sections: int) -> Problem:
    return Problem("sim-ladder", sections, models.ladder(sections), 100, ["C10.e", f"C{sections}.e"], largest_error)


def read_outputs(run: Outcome) -> Columns:
    """The outputs in a run's CSV."""
    _, *outputs = zip(*csv.reader(run.printed.splitlines()), strict=True)
    return [list(map(float, column[1:])) for column in outputs]


def largest_error(columns: Columns, reference: Columns) -> float:
    pairs = (pair for both in zip(columns, reference, strict=True) for pair in zip(*both, strict=True))
    return float(max(abs(found - exact) for found, exact in pairs))


def final_error(columns: Columns, reference: float) -> float:
    return abs(columns[0][-1] / reference - 1)


def rival(bench: Bench, tool: str, problem: Problem) -> Rival:
    seconds, lines = bench.peer(tool, problem.workload, problem.size)
    return Rival(tool, seconds, **json.loads(lines[-1]))


def as_accurate_as(bench: Bench, peer: Rival, problem: Problem) -> tuple[list[Outcome], str, float]:
    """The runs at the first tolerance that matches the peer's error, that tolerance, and the error."""
    for rtol in TOLERANCES:
        runs = bench.runs("simulate", problem.model, "--time", *problem.flags(points=1001), "--rtol", rtol)
        error = problem.error(read_outputs(runs[0]), peer.reference)
        if error <= peer.error:
            return runs, rtol, error
    sys.exit(f"{problem.workload}: no tolerance reaches the error of {peer.tool}, {peer.error:.1e}")
