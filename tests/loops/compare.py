"""Judges the margins and root loci of random loops by python-control: compare.py BINARY FIRST_SEED END_SEED."""

import json
import math
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import control
import numpy as np
from scipy.optimize import brentq, linear_sum_assignment

# A sampled loop's delay is a whole number of these parts of its period.
PARTS = 4


@dataclass
class Loop:
    """A PID pushes a mass through a lag. A second mass may hang on it by a spring."""

    m: float
    b: float
    k: float
    load: float
    lag: float
    measures_position: bool
    gain: float
    ki: float
    kd: float
    period: float
    delay: float
    is_sensor_late: bool


def random_loop(rng):
    def size(low, high):
        return float(f"{math.exp(rng.uniform(math.log(low), math.log(high))):.3g}")

    def maybe(low, high):
        return size(low, high) if rng.random() < 0.5 else 0.0

    period = maybe(0.03, 0.4)
    delay = maybe(0.02, 0.4) if not period else rng.choice([0, 0, 1, 2, 4, 5, 8, 11]) * period / PARTS
    return Loop(
        m=size(0.3, 3),
        b=size(0.3, 3),
        k=maybe(0.3, 10),
        load=maybe(0.1, 2),
        lag=size(0.03, 0.5),
        measures_position=rng.random() < 0.6,
        gain=size(0.3, 10),
        ki=maybe(0.05, 1),
        kd=maybe(0.05, 0.5),
        period=period,
        delay=float(f"{delay:.10g}"),
        is_sensor_late=rng.random() < 0.5,
    )


def model_of(loop):
    elements = {
        "F": {"type": "Se", "value": "force"},
        "body": {"type": "1"},
        "m": {"type": "I", "value": loop.m},
        "b": {"type": "R", "value": loop.b},
    }
    bonds = [["F", "body"], ["body", "m"], ["body", "b"]]
    if loop.k:
        elements["k"] = {"type": "C", "inverse": loop.k}
        bonds.append(["body", "k"])
    if loop.load:
        elements |= {"link": {"type": "0"}, "gap": {"type": "1"}, "load": {"type": "I", "value": loop.load}}
        elements |= {"c": {"type": "C", "inverse": 20}, "d": {"type": "R", "value": 0.4}}
        bonds += [["body", "link"], ["link", "load"], ["link", "gap"], ["gap", "c"], ["gap", "d"]]
    position = "k.q" if loop.k else "body.q"
    pid = {"type": "pid", "input": "gain*(r - y)", "kp": 1}
    pid |= {"ki": loop.ki} if loop.ki else {}
    pid |= {"kd": loop.kd, "filter": 0.05} if loop.kd else {}
    pid |= {"period": loop.period} if loop.period else {}
    signals = {"u": pid, "command": "u", "y": position if loop.measures_position else "body.f"}
    signals["force"] = {"type": "transfer", "input": "command", "value": f"1/({loop.lag}*s + 1)"}
    if loop.delay:
        late = "y" if loop.is_sensor_late else "command"
        signals[late] = {"type": "delay", "input": signals[late], "time": loop.delay}
    parts = {"parameters": {"gain": loop.gain}, "inputs": {"r": 0}, "elements": elements, "bonds": bonds}
    return {"halfarrow": 2, **parts, "signals": signals}


def plant_of(loop):
    """From Newton's laws, with the states that the model has: force, speed, stretch, load's speed, position."""
    a = np.zeros((5, 5))
    a[0, 0] = -1 / loop.lag
    a[1, [0, 1, 4]] = np.array([1, -loop.b, -loop.k]) / loop.m
    a[4, 1] = 1
    if loop.load:
        pull = np.array([0, 0.4, 20, -0.4, 0])
        a[1] -= pull / loop.m
        a[2, [1, 3]] = [1, -1]
        a[3] = pull / loop.load
    kept = [0, 1] + [2, 3] * bool(loop.load) + [4] * bool(loop.k or loop.measures_position)
    unit = np.eye(5)[:, kept]
    return control.ss(a[np.ix_(kept, kept)], unit[[0]].T / loop.lag, unit[[4 if loop.measures_position else 1]], 0)


def loop_gain(loop):
    plant = plant_of(loop)
    if loop.period:
        z = control.tf([1, 0], [1], loop.period)
        integral = loop.period / (z - 1)
        rate = (z - 1) / ((0.05 + loop.period) * z - 0.05)
        whole, parts = divmod(round(PARTS * loop.delay / loop.period), PARTS)
        fine = control.c2d(plant, loop.period / PARTS)
        pushes = [np.linalg.matrix_power(fine.A, PARTS - 1 - part) @ fine.B for part in range(PARTS)]
        a = np.linalg.matrix_power(fine.A, PARTS)
        if parts:
            # The last command still acts during the first parts of the period.
            a = np.block([[a, sum(pushes[:parts])], [np.zeros((1, len(a) + 1))]])
            b = np.vstack([sum(pushes[parts:]), [[1]]])
            plant = control.ss(a, b, np.hstack([fine.C, [[0]]]), 0, loop.period)
        else:
            plant = control.ss(a, sum(pushes), fine.C, 0, loop.period)
        for _ in range(whole):
            plant = plant * control.ss(1 / z)
    else:
        s = control.tf("s")
        integral, rate = 1 / s, s / (0.05 * s + 1)
        if loop.delay:
            late = control.ss(control.tf(*control.pade(1, 8)))
            plant = plant * control.ss(late.A / loop.delay, late.B / loop.delay, late.C, late.D)
    terms = [control.ss(weight * term) for weight, term in [(loop.ki, integral), (loop.kd, rate)] if weight]
    return plant * (loop.gain * sum(terms, 1))


def margins(loop):
    """All gain margins as ratios, and all phase margins in degrees, each with its frequency."""
    gain = loop_gain(loop if loop.period else replace(loop, delay=0))

    def at(omega):
        if loop.period:
            return gain(np.exp(1j * omega * loop.period))
        return gain(1j * omega) * np.exp(-1j * omega * loop.delay)

    highest = math.pi / loop.period if loop.period else 300
    omegas = np.geomspace(1e-4, highest * (1 - 1e-9), 6000)
    ratios, degrees, _, reversals, crossovers, _ = control.stability_margins(control.frd(at(omegas), omegas), True)

    # Its crossings are those of an interpolant, and are sharpened on its own response.
    def sharpened(function, omega):
        return brentq(function, omega * (1 - 2e-3), min(omega * (1 + 2e-3), omegas[-1]), rtol=1e-13)

    reversals = [sharpened(lambda omega: at(omega).imag, omega) for omega in reversals]
    crossovers = [sharpened(lambda omega: abs(at(omega)) - 1, omega) for omega in crossovers]
    assert np.allclose(ratios, [1 / abs(at(omega)) for omega in reversals], rtol=1e-3)
    assert np.allclose(degrees, [np.angle(-at(omega), True) for omega in crossovers], atol=0.1)
    # It does not look at the Nyquist frequency itself.
    reversals += [highest] if loop.period and at(highest).real < 0 else []
    return [(1 / abs(at(omega)), omega) for omega in reversals], [(np.angle(-at(w), True), w) for w in crossovers]


def judge_margins(loop, reply):
    ratios, degrees = margins(loop)
    nearest = [
        ("gain_margin", "ratio", min(ratios, key=lambda margin: abs(math.log(margin[0])), default=None)),
        ("phase_margin", "degrees", min(degrees, key=lambda margin: abs(margin[0]), default=None)),
    ]
    for key, amount, expected in nearest:
        found = reply[key] and (reply[key][amount], reply[key]["omega"])
        agrees = np.allclose(found, expected, rtol=1e-6) if found and expected else found == expected
        assert agrees, f"{key} is {found}, not {expected}"


def judge_locus(loop, name, reply):
    def poles(value):
        return control.feedback(loop_gain(replace(loop, **{name: value}))).poles()

    def in_s(poles):
        return np.log(poles[abs(poles) > 1e-9].astype(complex)) / loop.period if loop.period else poles

    def grows(value):
        return in_s(poles(value)).real.max() > 1e-9

    for value, found in list(zip(reply["values"], reply["poles"], strict=True))[::12]:
        found, expected = np.array([complex(*pole) for pole in found]), poles(value)
        # A realisation may have more poles at z = 0, where a repeated one is ill-conditioned.
        extra = len(found) - len(expected) if loop.period else 0
        found, expected = np.append(found, [0] * -extra), np.append(expected, [0] * extra)
        distances = abs(found[:, None] - expected) / np.maximum(abs(expected), 1)
        worst = distances[linear_sum_assignment(distances)].max()
        assert len(found) == len(expected) and worst < 1e-5, (
            f"at {name} = {value} the poles are {found}, not {expected}"
        )
    for crossing in reply["crossings"]:
        value = crossing["value"]
        assert grows(value * (1 - 1e-5)) != grows(value * (1 + 1e-5)), f"{crossing} is none"
        assert abs(in_s(poles(value)) - 1j * crossing["omega"]).min() < 1e-6 * max(crossing["omega"], 1), crossing
    for value in np.geomspace(reply["values"][0], reply["values"][-1], 25)[1:-1]:
        is_stable = any(low <= value <= high for low, high in reply["stable"])
        assert grows(value) != is_stable, f"{name} = {value} does not fit the stable ranges {reply['stable']}"


def judge(binary, seed, folder):
    rng = random.Random(seed)
    loop = random_loop(rng)
    path = Path(folder) / "loop.bg.json"
    path.write_text(json.dumps(model_of(loop)))

    def ask(command, *flags):
        done = subprocess.run([binary, command, path, *flags, "--json"], capture_output=True, check=False)
        assert done.returncode == 0, done.stdout
        return json.loads(done.stdout)

    # A single loop has the same margins wherever it is cut, and a response inside it shows them too.
    ends = rng.choice([["--cut", "u"], ["--cut", "y"], ["--cut", "force"], ["--input", "r", "--output", "y"]])
    judge_margins(loop, ask("bode", *ends, *["--at", "initial"] * ("r" in ends)))
    name = rng.choice(["gain", "gain", "m", "b"])
    judge_locus(loop, name, ask("locus", "--vary", f"{name}=0.05:50"))


def main(binary, first, end):
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(int(first), int(end)):
            try:
                judge(binary, seed, folder)
            except AssertionError as complaint:
                failures += 1
                print(f"seed {seed}: {complaint}\n  {random_loop(random.Random(seed))}")
    print(f"{int(end) - int(first) - failures} loops agree")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
