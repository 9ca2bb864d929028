"""Times one peer on one workload: `peer.py TOOL WORKLOAD N`. The last line printed is CPU seconds.

    WORKLOAD       N          TOOL
    states-ladder  sections   bondgraphtools
    tf-ladder      sections   lcapy lcapy-nested
    tf-mesh        side       (as tf-ladder)
    sim-ladder     sections   scipy-rk45 scipy-dop853 scipy-bdf scipy-lsoda cvodes ngspice
    vanderpol      mu         scipy-lsoda scipy-bdf scipy-radau cvodes
    robertson      end time   (as vanderpol)
    motor-sweep    side       scipy
    buck-ccm       ms         pulsim
    buck-dcm       ms         pulsim
    bridge         ms         pulsim

Building the model is timed; imports and the check of the answer are not. ngspice is timed as a whole process.
"""

import os
import sys
import warnings
from collections.abc import Callable
from functools import partial

from converters import SETTINGS, converter
from numeric import robertson, sim_casadi, sim_ladder, sim_ngspice, sim_scipy, stiff, vanderpol
from sweeps import motor_sweep
from symbolic import states_bondgraphtools, tf_lcapy


def jobs() -> dict[tuple[str, str], Callable[[int], float]]:
    table: dict[tuple[str, str], Callable[[int], float]] = {
        ("bondgraphtools", "states-ladder"): states_bondgraphtools,
        ("scipy", "motor-sweep"): motor_sweep,
        ("cvodes", "sim-ladder"): partial(sim_ladder, sim_casadi),
        ("ngspice", "sim-ladder"): partial(sim_ladder, sim_ngspice),
    }
    for shape in ("ladder", "mesh"):
        table["lcapy", f"tf-{shape}"] = partial(tf_lcapy, True, shape)
        table["lcapy-nested", f"tf-{shape}"] = partial(tf_lcapy, False, shape)
    for method in ("RK45", "DOP853", "BDF", "LSODA"):
        table[f"scipy-{method.lower()}", "sim-ladder"] = partial(sim_ladder, partial(sim_scipy, method))
    for define in (vanderpol, robertson):
        table["cvodes", define.__name__] = partial(stiff, define, "CVODES")
        for method in ("LSODA", "BDF", "Radau"):
            table[f"scipy-{method.lower()}", define.__name__] = partial(stiff, define, method)
    for workload in SETTINGS:
        table["pulsim", workload] = partial(converter, workload)
    return table


def main(arguments: list[str]) -> None:
    table = jobs()
    if len(arguments) != 3 or (arguments[0], arguments[1]) not in table or not arguments[2].isdecimal():
        sys.exit(__doc__)
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    os.environ.setdefault("SYMPY_GROUND_TYPES", "python")  # As if python-flint were not installed beside it.
    warnings.simplefilter("ignore")
    print(f"{table[arguments[0], arguments[1]](int(arguments[2])):.6f}")


if __name__ == "__main__":
    main(sys.argv[1:])
