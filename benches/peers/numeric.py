"""Simulations by the peers. Each prints its error, and gives the best of up to five times."""

import json
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from circuits import ladder_netlist, node
from timing import best, load

RTOL, ATOL, POINTS = 1e-6, 1e-9, 1001
LADDER_END = 100
NEAR = 10  # The step never reaches the far end of a long ladder, so this capacitor is checked too.


def ladder_system(n: int) -> tuple[Any, Any]:
    """A and b over the states (i1, v1, i2, v2, ...)."""
    np, sparse = load("numpy"), load("scipy.sparse")
    ones = np.ones(2 * n - 1)
    a = sparse.diags_array([ones, np.tile([-0.1, 0.0], n), -ones], offsets=[-1, 0, 1], format="csr")
    return a, np.eye(1, 2 * n)[0]


def sim_scipy(method: str, n: int, times: Any, probes: list[int]) -> Any:
    np, integrate = load("numpy"), load("scipy.integrate")
    a, b = ladder_system(n)
    options: dict[str, Any] = {}
    if method == "BDF":
        options = {"jac": a.tocsc()}
    elif method == "LSODA":
        options = {"lband": 1, "uband": 1}
    solution = integrate.solve_ivp(
        lambda _, x: a @ x + b, (0, times[-1]), np.zeros(2 * n), method, times, rtol=RTOL, atol=ATOL, **options
    )
    assert solution.success, solution.message
    return solution.y[[2 * k - 1 for k in probes]]


def cvodes(x: Any, rate: Any, start: Any, times: Any) -> Any:
    casadi = load("casadi")
    options = {"reltol": RTOL, "abstol": ATOL, "max_num_steps": 10**6}
    return casadi.integrator("model", "cvodes", {"x": x, "ode": rate}, 0, times, options)(x0=start)["xf"]


def sim_casadi(n: int, times: Any, probes: list[int]) -> Any:
    casadi, sparse = load("casadi"), load("scipy.sparse")
    a, b = ladder_system(n)
    x = casadi.MX.sym("x", 2 * n)
    states = cvodes(x, casadi.DM(sparse.csc_matrix(a)) @ x + b, 0, times)
    return states[[2 * k - 1 for k in probes], :].full()


def sim_ngspice(n: int, times: Any, probes: list[int]) -> Any:
    np = load("numpy")
    nodes = " ".join(f"v({node(2 * k + 1)})" for k in probes)
    deck = ["ladder", f"V1 {node(1)} 0 1", *ladder_netlist(n, ("0.1", "1", "1"))]
    deck += [f".options reltol={RTOL} abstol={ATOL} vntol={ATOL}", ".control", "set num_threads=1", f"save {nodes}"]
    deck += [f"tran {times[1]} {times[-1]} uic", "linearize", f"wrdata out.txt {nodes}", "quit", ".endc", ".end"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "ladder.cir").write_text("\n".join(deck) + "\n")
        subprocess.run(["ngspice", "-b", "ladder.cir"], cwd=folder, capture_output=True, check=True)
        return np.loadtxt(Path(folder, "out.txt"))[:, 1::2].T


def sim_ladder(simulate: Callable[[int, Any, list[int]], Any], n: int) -> float:
    np = load("numpy")
    load("casadi" if simulate is sim_casadi else "scipy.integrate")
    times, probes = np.linspace(0, LADDER_END, POINTS), [min(NEAR, n), n]
    voltages, seconds = best(lambda: simulate(n, times, probes))
    exact = ladder_reference(n, probes)
    print(json.dumps({"error": abs(voltages - exact).max(), "reference": exact.tolist()}))
    return seconds


def ladder_reference(n: int, probes: list[int]) -> Any:
    np, linalg = load("numpy"), load("scipy.sparse.linalg")
    short = min(n, 2 * LADDER_END)  # Beyond this the ladder is still at rest at the end.
    steady = np.tile([0.0, 1.0], short)
    exact = steady - linalg.expm_multiply(ladder_system(short)[0], steady, 0, LADDER_END, POINTS)
    return exact.T[[2 * min(k, short) - 1 for k in probes]]


@dataclass
class Stiff:
    rate: Callable[[Any], list[Any]]
    jacobian: Callable[[Any], list[list[Any]]]
    start: list[float]
    end: float


def vanderpol(mu: int) -> Stiff:
    return Stiff(
        lambda x: [x[1], mu * (1 - x[0] * x[0]) * x[1] - x[0]],
        lambda x: [[0, 1], [-2 * mu * x[0] * x[1] - 1, mu * (1 - x[0] * x[0])]],
        [2, 0],
        3 * mu,
    )


def robertson(end: int) -> Stiff:
    def rate(x: Any) -> list[Any]:
        first, third = 1e4 * x[1] * x[2] - 0.04 * x[0], 3e7 * x[1] * x[1]
        return [first, -first - third, third]

    def jacobian(x: Any) -> list[list[Any]]:
        first, third = [-0.04, 1e4 * x[2], 1e4 * x[1]], [0, 6e7 * x[1], 0]
        return [first, [-p - q for p, q in zip(first, third, strict=True)], third]

    return Stiff(rate, jacobian, [1, 0, 0], end)


def stiff(define: Callable[[int], Stiff], method: str, n: int) -> float:
    np, integrate = load("numpy"), load("scipy.integrate")
    casadi = load("casadi") if method == "CVODES" else None
    problem = define(n)
    times = np.linspace(0, problem.end, POINTS)

    def with_scipy(name: str, rtol: float, atol: float) -> Any:
        solution = integrate.solve_ivp(
            lambda _, x: problem.rate(x.tolist()),
            (0, problem.end),
            problem.start,
            name,
            times,
            jac=lambda _, x: np.array(problem.jacobian(x.tolist())),
            rtol=rtol,
            atol=atol,
        )
        assert solution.success, solution.message
        return solution.y

    def job() -> Any:
        if casadi is None:
            return with_scipy(method, RTOL, ATOL)
        x = casadi.SX.sym("x", len(problem.start))
        return cvodes(x, casadi.vertcat(*problem.rate(x)), problem.start, times).full()

    states, seconds = best(job)
    exact = with_scipy("LSODA", 1e-12, 1e-16)[0, -1]
    print(json.dumps({"error": abs(states[0, -1] / exact - 1), "reference": exact}))
    return seconds
