"""Saves a model with BondGraphTools, and prints the matrices that its own equations give."""

import json

import numpy as np
import sympy
from BondGraphTools import connect, expose, new
from BondGraphTools.fileio import save


def motor():
    """A gyrator, and a transformer each way round."""
    model, load = new(name="motor"), new(name="load")
    port, shaft = new("SS", name="in"), new("1", name="shaft")
    inertia, drag = new("I", name="J", value=5), new("R", value=3)
    load.add(port, shaft, inertia, drag)
    for tail, head in [(port, shaft), (shaft, inertia), (drag, shaft)]:
        connect(tail, head)
    expose(port, "A")
    source, loop, coil = new("Se", name="V"), new("1"), new("I", name="L", value=2)
    gyrator, middle, up, down = new("GY", value=7), new("1"), new("TF", value=4), new("TF", value=2)
    rotor, node, spring = new("I", name="rotor", value=8), new("0"), new("C", name="C", value=2)
    pump = new("Sf", name="Q")
    model.add(source, loop, coil, gyrator, middle, up, down, rotor, node, spring, pump, load)
    for tail, head in [
        (source, loop),
        (loop, coil),
        (loop, (gyrator, 0)),
        ((gyrator, 1), middle),
        (middle.non_inverting, rotor),
        (middle, (up, 0)),
        ((up, 1), node),
        (spring, node),
        (node, pump),
        (node, (down, 1)),
        ((down, 0), (load, "A")),
    ]:
        connect(tail, head)
    return model


model = motor()
save(model, "motor.bg")
states, inputs = ([sympy.Symbol(name) for name in names] for names in (model.state_vars, model.control_vars))
rates = sympy.Matrix(
    [sympy.Symbol(f"d{state}") - relation for state, relation in zip(states, model.constitutive_relations, strict=True)]
)
matrices = [np.array(rates.jacobian(by), dtype=float).tolist() for by in (states, inputs)]
names = [[own[0].name for own in variables.values()] for variables in (model.state_vars, model.control_vars)]
print(json.dumps({"A": matrices[0], "B": matrices[1], "states": names[0], "inputs": names[1]}))
