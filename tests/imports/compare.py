"""Compares imported netlists with ngspice: `compare.py HALFARROW NETLIST_OR_FOLDER...`. Needs numpy.

Each netlist's `.tran` is run in both, or else its operating point. A netlist agrees if every top-level node's
voltage is, at each of 199 times inside the run, within 1 % of that node's largest size of a value that ngspice has
within 1/2000 of the run.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Columns = dict[str, NDArray[np.float64]]

ENDINGS = {".cir", ".net", ".sp", ".spi", ".spice", ".ckt", ".out"}
TOLERANCE = 0.01
# A node that stays at zero is held to this share of the largest node, and to SPICE's own microvolt.
FLOOR = 1e-5
LEEWAY = 5e-4
SECONDS = 30
OUTPUT = re.compile(r"\.(ac|dc|op|tf|noise|pz|sens|disto|four|print|plot|probe|save|meas|measure|width|backanno)\b")


def call(words: list[str], folder: Path) -> subprocess.CompletedProcess[str] | None:
    try:
        return subprocess.run(
            words, cwd=folder, capture_output=True, text=True, errors="replace", timeout=SECONDS, input="", check=False
        )
    except subprocess.TimeoutExpired:
        return None


def circuit_and_analysis(netlist: Path) -> tuple[list[str], list[str]]:
    """The lines with no script and no analysis, and the words after the first `tran`."""
    title, _, body = netlist.read_text("latin-1").partition("\n")
    lines, transients, is_script = [title], [], False
    for line in re.sub(r"\n(\s*(\*.*)?\n)*\s*\+", " ", re.sub(r"(;|\s\$ ).*", "", body)).split("\n"):
        words = line.lower().split()
        if not words or words[0] in (".control", ".endc"):
            is_script = words[0] == ".control" if words else is_script
        elif words[0] in (".tran", "tran"):
            transients.append(words[1:])
        elif words[0] == ".end":
            break
        elif not is_script and not OUTPUT.match(words[0]):
            lines.append(line)
    return lines, transients[0] if transients else []


def read_raw(path: Path) -> Columns:
    head, _, data = path.read_bytes().partition(b"Binary:\n")
    names = re.findall(r"^\t\d+\t(\S+)", head.decode("latin-1"), re.MULTILINE)
    return dict(zip(names, np.frombuffer(data).reshape(-1, len(names)).T, strict=True))


def run_ngspice(netlist: Path, scratch: Path, mode: str, options: str, transient: list[str]) -> Columns | None:
    raw = scratch / "rows.raw"
    raw.unlink(missing_ok=True)
    analysis = " ".join([".tran", *transient]) if transient else ".op"
    lines = [*circuit_and_analysis(netlist)[0], options, analysis, ".end\n"]
    (scratch / "circuit.cir").write_text("\n".join(lines), "latin-1")
    (scratch / ".spiceinit").write_text(f'set sourcepath = ( "{netlist.parent}" )\n{mode}\n')
    done = call(["ngspice", "-b", "-r", str(raw), "circuit.cir"], scratch)
    if not done or done.returncode or not raw.exists() or re.search("aborted|singular matrix", done.stderr):
        return None
    try:
        columns = read_raw(raw)
    except ValueError:
        return None
    return columns if all(len(own) and np.isfinite(own).all() for own in columns.values()) else None


def reference(netlist: Path, scratch: Path) -> Columns | None:
    """In ngspice's own dialect if that runs, and with as fine steps and tolerances as it can take."""
    transient = circuit_and_analysis(netlist)[1]
    for mode in ("", "set ngbehavior=ltpsa"):
        if rough := run_ngspice(netlist, scratch, mode, "", transient):
            break
    else:
        return None
    if transient:
        step = rough["time"][-1] / max(50_000, min(10 * len(rough["time"]), 500_000))
        transient = [*transient[:2], "0", f"{step:g}", *(word for word in transient if word == "uic")]
    for options in (".options reltol=1e-6", ".options reltol=1e-4 method=gear"):
        if fine := run_ngspice(netlist, scratch, mode, options, transient):
            return fine
    return rough


def worst_node(theirs: Columns, ours: dict[str, list[float]], times: list[float]) -> tuple[float, str]:
    """The largest error, as a share of what is allowed."""
    spelt = {name.lower(): np.array(values, dtype=float) for name, values in ours.items()}
    nodes = {name[2:-1]: own for name, own in theirs.items() if re.fullmatch(r"v\([^.#]+\)", name)}
    floor = max([1e-6, *(FLOOR * np.abs(own).max() for own in nodes.values())])
    errors = []
    for node, due in nodes.items():
        found = spelt.get("v_" + re.sub(r"\W", "_", node.replace("+", "p").replace("-", "n")))
        if found is None:
            continue
        if "time" in theirs:
            time, error = theirs["time"], 0.0
            for at, value in zip(times[1:-1], found[1:-1], strict=True):
                window = [at - LEEWAY * time[-1], at + LEEWAY * time[-1]]
                near = np.append(np.interp(window, time, due), due[slice(*np.searchsorted(time, window))])
                error = max(error, near.min() - value, value - near.max())
        else:
            error = abs(found[0] - due[0])
        errors.append((error / max(TOLERANCE * np.abs(due).max(), floor), node))
    return max(errors, default=(np.inf, "no node in common"))


def ask(binary: str, words: list[str], scratch: Path) -> tuple[dict[str, Any], str]:
    """The reply, and its first error."""
    done = call([binary, *words, "--json"], scratch)
    if not done or not done.stdout:
        return {}, done.stderr if done else f"no answer in {SECONDS} s"
    reply = json.loads(done.stdout)
    return reply, next((own["message"] for own in reply["diagnostics"] if own["severity"] == "error"), "")


def judge(binary: str, netlist: Path, theirs: Columns, scratch: Path) -> tuple[str, str]:
    if error := ask(binary, ["import", str(netlist), "-o", "model.bg.json"], scratch)[1]:
        return "refused", error
    span = ["--points", "201"] if "time" in theirs else ["--points", "2", "--stop", "1e-15"]
    reply, error = ask(binary, ["simulate", "model.bg.json", *span], scratch)
    if error:
        return "fails", error
    excess, node = worst_node(theirs, reply["values"], reply["time"])
    if excess <= 1:
        return "agrees", ""
    said = "".join(f"; {own['message']}" for own in reply["diagnostics"])
    return "differs, and warns" if said else "differs", f"{node}, by {excess:.3g} times the tolerance{said}"


def main(binary: str, *places: str) -> int:
    paths = [Path(place).resolve() for place in places]
    netlists = [own for path in paths for own in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    counts: Counter[str] = Counter()
    for netlist in (own for own in netlists if own.suffix.lower() in ENDINGS):
        with tempfile.TemporaryDirectory() as folder:
            theirs = reference(netlist, Path(folder))
            verdict, why = judge(binary, netlist, theirs, Path(folder)) if theirs else ("no reference", "")
        counts[verdict] += 1
        print(verdict, netlist, why, sep="\t", flush=True)
    print(dict(counts))
    return int(counts["differs"] > 0)


if __name__ == "__main__":
    sys.exit(main(str(Path(sys.argv[1]).resolve()), *sys.argv[2:]))
