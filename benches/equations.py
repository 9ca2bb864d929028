"""Benchmarks of `halfarrow equations`."""

import json
import sys

import models
from measure import Bench, Cost, print_table

PEER_SECTIONS = 20


def scale(bench: Bench) -> None:
    """Growth is cost per section against that of the smallest size: 1.00 is exact proportion."""
    rows = []
    for generate in (models.ladder, models.dependent_pairs, models.resistive_loops):
        costs = [(size, derive(bench, generate(size))) for size in bench.sizes]
        first_size, first = costs[0]
        for size, cost in costs:
            growth = [cost.seconds / first.seconds, cost.megabytes / first.megabytes]
            figures = [f"{size:,}", f"{cost.seconds:.3f}", f"{cost.megabytes:.0f}"]
            rows.append([generate.__name__, *figures, *(f"{ratio * first_size / size:.2f}" for ratio in growth)])
    print_table("State equations by size", ["model", "sections", "CPU s", "MB", "time growth", "memory growth"], rows)


def against_bondgraphtools(bench: Bench) -> None:
    """Halfarrow's whole process, against the time that the peer spends after its imports."""
    if bench.peer_python is None:
        print("\nBondGraphTools was not run: it needs --peer-python.")
        return
    model = models.ladder(PEER_SECTIONS)
    ours = derive(bench, model)
    process, printed = bench.peer("states_bondgraphtools.py", model)
    reply = json.loads(printed.splitlines()[-1])
    require_order(reply["equations"], model)
    rows = [
        ["Halfarrow, whole process", f"{ours.seconds:.4f}", "1"],
        ["BondGraphTools, without imports", f"{reply['seconds']:.2f}", f"{reply['seconds'] / ours.seconds:,.0f}"],
        ["BondGraphTools, whole process", f"{process.seconds:.2f}", f"{process.seconds / ours.seconds:,.0f}"],
    ]
    print_table(f"State equations of a ladder of {PEER_SECTIONS} sections", ["tool", "CPU s", "ratio"], rows)


def derive(bench: Bench, model: models.Model) -> Cost:
    cost, printed = bench.halfarrow("equations", model, "--json")
    require_order(len(json.loads(printed)["derivatives"]), model)
    return cost


def require_order(count: int, model: models.Model) -> None:
    if count != model.order:
        sys.exit(f"{count} equations for a model of order {model.order}")
