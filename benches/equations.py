"""Benchmarks of `halfarrow equations`."""

import json
import sys

import models
from measure import Bench, Outcome, print_table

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
    ours = derive(bench, models.ladder(PEER_SECTIONS)).seconds
    theirs, _ = bench.peer("bondgraphtools", "states-ladder", PEER_SECTIONS)
    row = [f"{ours:.4f}", f"{theirs:.2f}", f"{theirs / ours:,.0f}"]
    title = f"State equations of a ladder of {PEER_SECTIONS} sections"
    print_table(title, ["Halfarrow, s", "BondGraphTools, s", "ratio"], [row])


def derive(bench: Bench, model: models.Model) -> Outcome:
    outcome = bench.halfarrow("equations", model, "--json")
    if (count := len(json.loads(outcome.printed)["derivatives"])) != model.order:
        sys.exit(f"{count} equations for a model of order {model.order}")
    return outcome
