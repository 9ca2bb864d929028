"""Benchmarks of ideal switches: how a run's time grows with their number, and the periodic state."""

import json

import models
from measure import Bench, attempt, print_table, saved

SECONDS = 60


def scale(bench: Bench) -> None:
    """The time for each switching should not grow with the model."""
    rows = []
    for generate, sizes, stop, output in (
        (models.multiplier, (4, 20, 100), 20, "n1.e"),
        (models.balls, (10, 100, 1000), 3, "ball0.q"),
    ):
        for size in sizes:
            with saved(generate(size)) as path:
                flags = [f"--stop={stop}", f"--output={output}", "--points=2", "--json"]
                run = attempt([str(bench.binary), "simulate", str(path), *flags], 1, SECONDS)
            figures = ["fails", "", ""]
            if run:
                count = json.loads(run.printed)["stats"]["discontinuities"]
                figures = [f"{run.seconds:.3g}", f"{count:,}", f"{1e6 * run.seconds / count:.3g}"]
            rows.append([generate.__name__, f"{size:,}", *figures])
    print_table("Many switches", ["model", "size", "seconds", "switchings", "µs for each"], rows)


def periodic(bench: Bench) -> None:
    """A buck converter with a light load, which is run for 20 s to settle."""
    model = models.buck(20_000, is_ideal=True)
    model.elements["C"]["value"] = 1e-2
    flags = ["--points=2", "--output=C.e"]
    runs = [
        bench.halfarrow("simulate", model, *flags, *start)
        for start in (["--stop=20"], ["--stop=1e-5", "--from=periodic"])
    ]
    rows = [
        [name, f"{run.seconds:.3g}", run.printed.split(",")[-1].strip(), f"{runs[0].seconds / run.seconds:.0f}"]
        for name, run in zip(["settling", "periodic"], runs, strict=True)
    ]
    print_table("The periodic state", ["by", "seconds", "C.e", "ratio"], rows)
