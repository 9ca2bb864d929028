"""Runs the benchmarks, on Linux or macOS, and prints their tables.

cargo build --release
python3 -m venv /tmp/peers && /tmp/peers/bin/pip install -r benches/peers/requirements.txt
python3 benches/run.py target/release/halfarrow --peer-python /tmp/peers/bin/python
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import equations
import marking
import simulation
import studies
import switches
import transfer
import work
from measure import Bench

BENCHMARKS: dict[str, Callable[[Bench], None]] = {
    "equations-scale": equations.scale,
    "equations-peer": equations.against_bondgraphtools,
    "solve": simulation.solve,
    "ngspice": simulation.against_ngspice,
    "race": simulation.against_pulsim,
    "switches-scale": switches.scale,
    "periodic": switches.periodic,
    "work": work.work,
    "latency": simulation.latency,
    "marking": marking.classes,
    "sweep": studies.sweep,
    "transfer": transfer.against_lcapy,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--only", action="append", choices=BENCHMARKS, help="default: all")
    parser.add_argument("--peer-python", type=Path, help="a Python that has the peers")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 3000, 10_000], help="numbers of sections")
    parser.add_argument("--repeats", type=int, default=5, help="the cheapest run counts")
    parser.add_argument("--against", type=Path, help="another binary, with which `work` compares")
    parser.add_argument("--match", default="", help="only the rows of `work` and `race` whose names hold this")
    options = parser.parse_args()
    # A path that is wrong would otherwise show as runs that fail.
    binary, against = (path and path.resolve(strict=True) for path in (options.binary, options.against))
    bench = Bench(binary, options.peer_python, options.sizes, options.repeats, against, options.match)
    for name in options.only or BENCHMARKS:
        BENCHMARKS[name](bench)


if __name__ == "__main__":
    main()
