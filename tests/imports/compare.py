"""Compares imported netlists with ngspice: `compare.py HALFARROW NETLIST_OR_FOLDER...`. Needs numpy.

Each netlist's first transient is run in both, or else its operating point. A netlist agrees if every top-level node's
voltage is, at each of 199 times inside the run, within 1 % of that node's largest size of a value that ngspice has
within 1/2000 of the run. Digital and transistor circuits are passed over.
"""

import hashlib
import json
import re
import resource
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
SECONDS = 10
# For ngspice: with the netlist's own settings, and with finer ones.
ROUGH_SECONDS = 2
FINE_SECONDS = 10
OUTPUT = re.compile(r"\.(ac|dc|op|tf|noise|pz|sens|disto|four|print|plot|probe|save|meas|measure|width|backanno)\b")
INCLUDE = re.compile(r"""\s*(\.inc\w*|\.lib\w*)\s+("[^"]*"|'[^']*'|\S+)(.*)""", re.IGNORECASE)
ANALYSES = {"run", "tran", "op", "ac", "dc", "tf", "noise", "pz", "sens", "disto", "sp", "pss"}
# A script may hold any shell command, so only those that change the circuit, compute or steer are run.
HARMLESS = {
    *("alter", "altermod", "alterparam", "option", "options", "reset", "mc_source"),
    *("let", "unlet", "set", "unset", "define", "compose", "strcmp", "setplot"),
    *("if", "else", "end", "while", "dowhile", "repeat", "foreach", "break", "continue"),
}


def call(words: list[str], folder: Path, seconds: int) -> subprocess.CompletedProcess[str]:
    """The limit is on processor time, so that a busy machine changes no verdict."""

    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    return subprocess.run(
        words, cwd=folder, capture_output=True, text=True, errors="replace", input="", check=False, preexec_fn=limit
    )


def split_script(text: str) -> tuple[list[str], list[str]]:
    """The circuit's lines and the script's, with no comments and no continuations."""
    circuit: list[str] = []
    script: list[str] = []
    is_script = has_ended = False
    text = re.sub(r"(?m)^\s*\*#(.*)", r".control\n\1\n.endc", re.sub(r"(;|\s\$ ).*", "", text))
    for line in re.sub(r"\n(\s*(\*.*)?\n)*\s*\+", " ", text).split("\n"):
        word = keyword(line)
        if word.startswith((".control", ".endc")):
            is_script = word.startswith(".control")
        elif is_script:
            script.append(line)
        elif word == ".end":
            has_ended = True
        elif not has_ended and not word.startswith("*") and not OUTPUT.match(word):
            circuit.append(line)
    return circuit, script


def keyword(line: str) -> str:
    return next(iter(line.lower().split()), "")


def gather(text: str, folder: Path, scratch: Path) -> tuple[list[str], list[str]]:
    """As `split_script`, but ngspice is pointed at copies of the included files, less their scripts and transients."""
    lines, script = split_script(text)
    circuit: list[str] = []
    for line in lines:
        circuit.append(line)
        if not (found := INCLUDE.match(line)):
            continue
        place = len(circuit) - 1
        source = (folder / found[2].strip("\"'")).resolve()
        copy = scratch / f"{hashlib.sha1(bytes(source)).hexdigest()}.lib"
        if source.is_file() and not copy.exists():
            copy.touch()
            cards, commands = gather(source.read_text("latin-1"), source.parent, scratch)
            copy.write_text("".join(f"{card}\n" for card in cards if keyword(card) != ".tran"), "latin-1")
            circuit += [card for card in cards if keyword(card) == ".tran"]
            script += commands
        # A `.lib` with one word that names no file begins a section.
        if source.is_file() or found[3].strip() or not found[1].lower().startswith(".lib"):
            circuit[place] = f"{found[1]} {copy}{found[3]}"
    return circuit, script


def is_analog(netlist: Path) -> bool:
    """Whether it uses no digital device, and no transistor outside a macromodel, which has controlled sources too."""
    with tempfile.TemporaryDirectory() as folder:
        lines = gather(netlist.read_text("latin-1").partition("\n")[2], netlist.parent, Path(folder))[0]
        lines += [line for copy in Path(folder).iterdir() for line in copy.read_text("latin-1").split("\n")]
    cards = [words for line in lines if (words := re.sub(r"[(),]", " ", line.lower()).split())]
    digital = {card[1] for card in cards if card[0] == ".model" and re.match("d_|adc_|dac_", "".join(card[2:3]))}
    bodies: dict[str, list[list[str]]] = {"": []}
    scopes = [""]
    for card in cards:
        if card[0] == ".subckt":
            scopes.append(card[1])
        elif card[0] == ".ends":
            scopes = scopes[:-1] or [""]
        bodies.setdefault(scopes[-1], []).append(card)
    used = [""]
    for name in used:
        letters = {card[0][0] for card in bodies[name]}
        is_macromodel = name and letters & set("efgh")
        if "u" in letters or (letters & set("mqjz") and not is_macromodel):
            return False
        for card in bodies[name]:
            if card[0][0] == "a" and card[-1] in digital:
                return False
            used += [word for word in card[1:] if card[0][0] == "x" and word in bodies and word not in used]
    return True


def is_harmless(line: str) -> bool:
    """Whether a script's line can neither start a program nor write a file."""
    may_redirect = re.search("[<>]", line) and keyword(line) not in ("if", "while", "dowhile", "let", "define")
    return keyword(line) in HARMLESS | ANALYSES and "`" not in line and not may_redirect


def deck(circuit: list[str], script: list[str], options: str, step: float | None) -> list[str]:
    """With a script that ends at the first transient run, or else takes the operating point at the first analysis."""

    def refined(line: str) -> str:
        words = line.lower().split()
        times = [word for word in words if word != "uic"]
        return " ".join([*times[:3], "0", f"{step:g}", *(word for word in words if word == "uic")]) if step else line

    def last(command: str) -> list[str]:
        return [f"option {options}" if options else "", command, "set filetype=binary", "write rows.raw", "quit 0"]

    cards = [refined(line) for line in circuit if keyword(line) == ".tran"][:1]
    transients = {"tran", "run"} if cards else {"tran"}
    ends = transients if transients & set(map(keyword, script)) else ANALYSES
    default = last("run" if cards else "op")
    commands = []
    for line in filter(is_harmless, script):
        commands += last(refined(line)) if keyword(line) == "tran" else default if keyword(line) in ends else [line]
    devices = [line for line in circuit if keyword(line) != ".tran"]
    return [*devices, *cards, ".control", *commands, *default, ".endc", ".end\n"]


def read_raw(path: Path) -> Columns:
    head, _, data = path.read_bytes().partition(b"Binary:\n")
    if not re.search(b"Plotname: (Transient|Operating)", head):
        raise ValueError("no analysis has run")
    names = re.findall(r"^\t\d+\t(\S+)", head.decode("latin-1"), re.MULTILINE)
    return dict(zip(names, np.frombuffer(data).reshape(-1, len(names)).T, strict=True))


def run_ngspice(lines: list[str], scratch: Path, mode: str, seconds: int) -> Columns | None:
    raw = scratch / "rows.raw"
    raw.unlink(missing_ok=True)
    (scratch / "circuit.cir").write_text("\n".join(lines), "latin-1")
    (scratch / ".spiceinit").write_text(f"set num_threads=1\n{mode}\n")
    done = call(["ngspice", "-b", "circuit.cir"], scratch, seconds)
    if done.returncode or not raw.exists() or re.search("aborted|singular matrix", done.stderr):
        return None
    try:
        columns = read_raw(raw)
    except ValueError:
        return None
    return columns if all(len(column) and np.isfinite(column).all() for column in columns.values()) else None


def reference(netlist: Path, scratch: Path) -> Columns | None:
    """In ngspice's own dialect if that runs, and with as fine steps and tolerances as it can take."""
    title, _, body = netlist.read_text("latin-1").partition("\n")
    # ngspice includes a file even on the first line.
    circuit, script = gather(f"{title}\n{body}" if INCLUDE.match(title) else body, netlist.parent, scratch)
    # `write` misnames a lone vector, so there is always a second.
    circuit = ["title", "Vspare.source spare.node 0 0", *circuit]
    for mode in ("", "set ngbehavior=ltpsa"):
        if rough := run_ngspice(deck(circuit, script, "", None), scratch, mode, ROUGH_SECONDS):
            break
    else:
        return None
    step = rough["time"][-1] / max(50_000, min(10 * len(rough["time"]), 500_000)) if "time" in rough else None
    for options in ("reltol=1e-6", "reltol=1e-4 method=gear"):
        if fine := run_ngspice(deck(circuit, script, options, step), scratch, mode, FINE_SECONDS):
            return fine
    return rough


def worst_node(theirs: Columns, ours: dict[str, list[float]], times: list[float]) -> tuple[float, str]:
    """The largest error, as a share of what is allowed."""
    spelt = {name.lower(): np.array(values, dtype=float) for name, values in ours.items()}
    nodes = {name[2:-1]: column for name, column in theirs.items() if re.fullmatch(r"v\([^.#]+\)", name)}
    floor = max([1e-6, *(FLOOR * np.abs(column).max() for column in nodes.values())])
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
    done = call([binary, *words, "--json"], scratch, SECONDS)
    if not done.stdout:
        return {}, done.stderr or f"no answer in {SECONDS} s"
    reply = json.loads(done.stdout)
    return reply, next((fault["message"] for fault in reply["diagnostics"] if fault["severity"] == "error"), "")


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
    said = "".join(f"; {warning['message']}" for warning in reply["diagnostics"])
    return "differs, and warns" if said else "differs", f"{node}, by {excess:.3g} times the tolerance{said}"


def main(binary: str, *places: str) -> int:
    paths = [Path(place).resolve() for place in places]
    netlists = [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    counts: Counter[str] = Counter()
    for netlist in (file for file in netlists if file.suffix.lower() in ENDINGS and is_analog(file)):
        with tempfile.TemporaryDirectory() as folder:
            theirs = reference(netlist, Path(folder))
            verdict, why = judge(binary, netlist, theirs, Path(folder)) if theirs else ("no reference", "")
        counts[verdict] += 1
        print(verdict, netlist, why, sep="\t", flush=True)
    print(dict(counts))
    return int(counts["differs"] > 0)


if __name__ == "__main__":
    sys.exit(main(str(Path(sys.argv[1]).resolve()), *sys.argv[2:]))
