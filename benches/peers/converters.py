"""Switched circuits in pulsim. They are `buck` and `bridge` of the benchmarks' models."""

import json
import math
from functools import partial

from timing import best, load

# Conductances of a switch or diode.
ON, OFF = 1e3, 1e-6
# The engine and step that are the fastest found to keep the final voltage within 1e-4.
SETTINGS = {"buck-ccm": ("pwl", 5e-6), "buck-dcm": ("exact", 1e-3), "bridge": ("pwl", 1.25e-4)}
# The reference is by the engine that uses the matrix exponential.
REFERENCE = ("exact", 1e-4)


def buck(ohms: float, stop: float, engine: str, step: float) -> float:
    pulsim = load("pulsim")
    circuit = pulsim.CircuitBuilder()
    circuit.add_voltage_source("V", "in", "gnd", 24).add_switch("S", "in", "pole", ON, OFF)
    circuit.add_diode("D", "gnd", "pole", ON, OFF).add_inductor("L", "pole", "out", 47e-6)
    circuit.add_capacitor("C", "out", "gnd", 1e-4).add_resistor("R", "out", "gnd", ohms)
    gate = pulsim.make_pwm_switch_fn(1e5, 0.5, circuit.switch_index_of("S"), 2)
    return float(pulsim.simulate(circuit, t_end=stop, engine=engine, dt=step, switch_fn=gate).v("out")[-1])


def bridge(stop: float, engine: str, step: float) -> float:
    pulsim = load("pulsim")
    circuit = pulsim.CircuitBuilder()
    for k in range(3):
        circuit.add_sine_voltage_source(f"V{k}", f"source{k}", "gnd", 0, 325, 50, -k * math.tau / 3)
        circuit.add_resistor(f"R{k}", f"source{k}", f"line{k}", 0.05).add_inductor(f"L{k}", f"line{k}", f"leg{k}", 1e-3)
        circuit.add_diode(f"U{k}", f"leg{k}", "p", ON, OFF).add_diode(f"D{k}", "n", f"leg{k}", ON, OFF)
    circuit.add_capacitor("C", "p", "n", 1e-3).add_resistor("R", "p", "n", 20).add_resistor("tie", "n", "gnd", 1e6)
    result = pulsim.simulate(circuit, t_end=stop, engine=engine, dt=step)
    return float(result.v("p")[-1] - result.v("n")[-1])


def converter(workload: str, milliseconds: int) -> float:
    load("pulsim")
    circuit = {"buck-ccm": partial(buck, 3), "buck-dcm": partial(buck, 50), "bridge": partial(bridge)}[workload]
    stop = milliseconds / 1000
    volts, seconds = best(partial(circuit, stop, *SETTINGS[workload]))
    exact = circuit(stop, *REFERENCE)
    print(json.dumps({"error": abs(volts / exact - 1), "reference": exact}))
    return seconds
