"""Benchmarks of `halfarrow tf`."""

import json
import sys

import models
from measure import Bench, print_table


def against_lcapy(bench: Bench) -> None:
    """Halfarrow's whole process, against the time that Lcapy spends after its imports, at a size that it can finish."""
    contests = [
        ("ladder, 12 sections", models.ladder(12), "C12.e", "lcapy-nested", "tf-ladder", 12),
        ("ladder, 100 sections", models.ladder(100), "C100.e", "lcapy-nested", "tf-ladder", 10),
        ("mesh, 5×5", models.mesh(5), "C25.e", "lcapy", "tf-mesh", 2),
    ]
    rows = []
    for title, model, output, tool, workload, size in contests:
        ours = bench.halfarrow("tf", model, "--input", "u", "--output", output, "--json")
        if (degree := len(json.loads(ours.printed)["denominator"]) - 1) != model.order:
            sys.exit(f"a denominator of degree {degree} for a model of order {model.order}")
        theirs, _ = bench.peer(tool, workload, size)
        figures = [f"{ours.seconds:.3f}", f"{ours.megabytes:.0f}", f"{tool} {workload} {size}", f"{theirs:.2f}"]
        rows.append([title, *figures, f"{theirs / ours.seconds:,.1f}"])
    print_table("Transfer functions", ["model", "Halfarrow, s", "MB", "peer", "s", "ratio"], rows)
