"""What each run among the written cases costs, and how near its answer is."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import Bench, attempt, print_table

CASES = Path(__file__).parents[1] / "tests" / "cases"
COSTS = ["steps", "evaluations", "Jacobians", "ms"]
# A run that has not ended after so much CPU time has failed.
PATIENCE_SECONDS = 20

Json = Any


@dataclass(frozen=True)
class Check:
    name: str
    arguments: list[str]
    # As in the case's file.
    expect: dict[str, Json]
    tolerance: float | dict[str, float]


@dataclass(frozen=True)
class Work:
    # In the order of COSTS.
    costs: list[float]
    # As a multiple of what the check allows. None if it expects no float.
    error: float | None

    def error_text(self) -> str:
        return "" if self.error is None else f"{self.error:.1e}"


def work(bench: Bench) -> None:
    chosen = [check for check in checks() if bench.match in check.name]
    if bench.against is None:
        print_work({check.name: measure(bench.binary, check, bench.repeats) for check in chosen})
    else:
        binaries = (bench.binary, bench.against)
        print_ratios({check.name: [measure(binary, check, bench.repeats) for binary in binaries] for check in chosen})


def checks() -> Iterator[Check]:
    """Every `simulate` check that may succeed. A case with several has them numbered by their place in its file."""
    for file in sorted(CASES.glob("*/*.expect.json")):
        case = file.name.removesuffix(".expect.json")
        listed = json.loads(file.read_text(encoding="utf-8-sig"))["checks"]
        for place, check in enumerate(listed, 1):
            command, *flags = check.get("run", [""])
            if command == "simulate" and 0 in leaves(check.get("exit", 0)):
                flags = [str(file.with_name(flag)) if flag.endswith(".csv") else flag for flag in flags]
                yield Check(
                    f"{file.parent.name}/{case}" + (f" {place}" if len(listed) > 1 else ""),
                    [command, str(file.with_name(f"{case}.bg.json")), *flags, "--json"],
                    check.get("expect", {}),
                    check.get("tolerance", {}),
                )


def measure(binary: Path, check: Check, repeats: int) -> Work | None:
    outcome = attempt([str(binary), *check.arguments], repeats, PATIENCE_SECONDS)
    if outcome is None:
        return None
    reply = json.loads(outcome.printed)
    stats = reply["stats"]
    steps = stats["accepted_steps"] + stats["rejected_steps"]
    costs = [steps, stats["evaluations"], stats["jacobians"], 1e3 * outcome.seconds]
    return Work(costs, max(errors(reply, check), default=None))


def errors(reply: Json, check: Check) -> Iterator[float]:
    """For each path at which floats are expected, by the rule of tests/cases/README.md."""
    for path, expected in check.expect.items():
        wanted = leaves(expected)
        if not all(isinstance(value, float) for value in wanted) or not wanted:
            continue
        tolerance = check.tolerance.get(path, 1e-4) if isinstance(check.tolerance, dict) else check.tolerance
        try:
            found = leaves(follow(reply, path.split("/")))
            error = max(abs(a - b) for a, b in zip(found, wanted, strict=True))
        except (LookupError, TypeError, ValueError):
            error = math.inf
        yield error and error / (tolerance * (max(map(abs, wanted)) or 1))


def follow(value: Json, path: Sequence[str]) -> Json:
    if not path:
        return value
    if path[0] == "*":
        return [follow(item, path[1:]) for item in value]
    return follow(value[int(path[0]) if isinstance(value, list) else path[0]], path[1:])


def leaves(value: Json) -> list[Json]:
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list) else [value]


def print_work(results: dict[str, Work | None]) -> None:
    rows = [
        [name, *(figures(run.costs) if run else [""] * len(COSTS)), run.error_text() if run else "fails"]
        for name, run in results.items()
    ]
    finished = [run for run in results.values() if run]
    rows.append([f"all {len(finished)} that end", *figures(totals(finished)), count_wrong(finished)])
    print_table("The work of each run", ["case", *COSTS, "error"], rows)


def print_ratios(results: dict[str, list[Work | None]]) -> None:
    """Failures come first, and then the largest ratios of time."""
    ranked: list[tuple[float, list[str]]] = []
    pairs = []
    for name, (ours, theirs) in results.items():
        errors = [run.error_text() if run else "fails" for run in (ours, theirs)]
        if ours and theirs:
            pairs.append((ours, theirs))
            cells = [*ratios(ours.costs, theirs.costs), f"{ours.costs[-1]:,.1f}"]
            ranked.append((ours.costs[-1] / theirs.costs[-1], [name, *cells, *errors]))
        else:
            ranked.append((0 if ours else math.inf, [name, *[""] * (len(COSTS) + 1), *errors]))
    rows = [row for _, row in sorted(ranked, reverse=True)]
    sides = [[pair[side] for pair in pairs] for side in (0, 1)]
    sums = [totals(side) for side in sides]
    rows.append([f"all {len(pairs)} that end in both", *ratios(*sums), f"{sums[0][-1]:,.1f}", *map(count_wrong, sides)])
    header = ["case", *COSTS[:-1], "time", "ms", "error", "the other's error"]
    print_table("The work of each run, as a multiple of the other binary's", header, rows)


def totals(runs: Sequence[Work]) -> list[float]:
    return [sum(run.costs[column] for run in runs) for column in range(len(COSTS))]


def figures(costs: Sequence[float]) -> list[str]:
    return [*(f"{count:,}" for count in costs[:-1]), f"{costs[-1]:,.1f}"]


def ratios(ours: Sequence[float], theirs: Sequence[float]) -> list[str]:
    return [f"{a / b:.2f}" if b else f"{a:,} to 0" for a, b in zip(ours, theirs, strict=True)]


def count_wrong(runs: Sequence[Work]) -> str:
    return f"{sum(run.error is not None and run.error > 1 for run in runs)} over 1"
