"""Marks classes of growing size."""

import json
import tempfile
from pathlib import Path
from typing import Any

from measure import Bench, attempt, print_table, run

GRAPH: dict[str, Any] = {
    "elements": {
        "V": {"type": "Se", "value": 12},
        "a": {"type": "1"},
        "b": {"type": "0"},
        **{name: {"type": kind} for name, kind in [("R1", "R"), ("L", "I"), ("C", "C"), ("R2", "R")]},
    },
    "bonds": [["V", "a"], ["a", "R1"], ["a", "L"], ["a", "b"], ["b", "C"], ["b", "R2"]],
}
STROKES = [("a", "V"), ("a", "R1"), ("L", "a"), ("a", "b"), ("b", "C"), ("R2", "b")]


def answers(number: int) -> dict[str, Any]:
    """Every other student has a wrong sign, whose hint takes longer to find than a right answer does to accept."""
    sign = "+-"[number % 2]
    return {
        "strokes": {"strokes": [{"at": at, "from": other} for at, other in STROKES]},
        "equations": {"text": f"p3' = V {sign} R1 p3/L - q5/C; q5' = p3/L - q5/(R2 C)"},
        "tf": {"text": f"R2/((Ls + R1)(R2Cs + 1) {sign} R2)"},
        **{name: {"text": "11 V"} for name in ("order", "steady", "frequency", "peak")},
    }


def classes(bench: Bench) -> None:
    rows = []
    for size in (100, 1000):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "class")
            folder.mkdir()
            for number in range(size):
                path = folder / f"{number}.bg.json"
                run([str(bench.binary), "assign", "lab-circuit", "--student", str(number), "-o", str(path)])
                hand_in = json.loads(path.read_text()) | GRAPH
                hand_in["assignment"]["answers"] = answers(number)
                path.write_text(json.dumps(hand_in))
            command = [str(bench.binary), "mark", "lab-circuit", str(folder), "-o", f"{scratch}/marks"]
            outcome = attempt(command, bench.repeats, 600)
            rows.append([str(size), f"{outcome.seconds:.2f}" if outcome else "failed"])
    print_table("Marking the circuit lab, with all its pages", ["hand-ins", "CPU seconds"], rows)
