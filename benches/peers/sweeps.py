"""A sweep as a loop over `solve_ivp`."""

import json
from functools import partial
from typing import Any

from numeric import ATOL, RTOL
from timing import best, load

# The dc-motor example.
V, LA, K, B, END = 12.0, 0.5, 0.01, 0.1, 3.0


def final_speeds(method: str, cases: list[tuple[float, float]]) -> list[float]:
    solve_ivp = load("scipy.integrate").solve_ivp

    def rate(_: float, x: Any, ra: float, j: float) -> list[float]:
        current, speed = x.tolist()
        return [(V - ra * current - K * speed) / LA, (K * current - B * speed) / j]

    return [solve_ivp(rate, (0, END), [0, 0], method, args=case, rtol=RTOL, atol=ATOL).y[1, -1] for case in cases]


def exact_speed(ra: float, j: float) -> float:
    np, linalg = load("numpy"), load("scipy.linalg")
    with_input = np.array([[-ra / LA, -K / LA, V / LA], [K / j, -B / j, 0], [0, 0, 0]])
    return float(linalg.expm(END * with_input)[1, 2])


def motor_sweep(side: int) -> float:
    """With the method that is fastest on a sample of the grid."""
    np = load("numpy")
    load("scipy.integrate")
    cases = [(ra, j) for ra in np.linspace(0.5, 2, side).tolist() for j in np.linspace(0.005, 0.05, side).tolist()]
    sample = cases[:: side + 1]
    method = min(("RK45", "DOP853", "LSODA"), key=lambda name: best(partial(final_speeds, name, sample))[1])
    speeds, seconds = best(partial(final_speeds, method, cases))
    exact = [exact_speed(*case) for case in cases]
    error = max(abs(found / own - 1) for found, own in zip(speeds, exact, strict=True))
    print(json.dumps({"method": method, "error": error, "reference": exact}))
    return seconds
