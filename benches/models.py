"""The models that are measured."""

from dataclasses import dataclass, field


@dataclass
class Model:
    """A model file in the making, and the order that its equations must have."""

    order: int
    elements: dict[str, dict[str, object]] = field(default_factory=dict)
    bonds: list[tuple[str, str]] = field(default_factory=list)

    def add(self, name: str, kind: str, value: float | str | None = None, after: str | None = None) -> str:
        """Adds an element, with a bond into it from `after`."""
        self.elements[name] = {"type": kind} if value is None else {"type": kind, "value": value}
        if after:
            self.bonds.append((after, name))
        return name

    def as_json(self) -> dict[str, object]:
        return {"halfarrow": 1, "elements": self.elements, "bonds": self.bonds}


def ladder(sections: int) -> Model:
    """A transmission line: each section has R and L in series, then C across."""
    model = Model(order=2 * sections)
    end = model.add("u", "Se", 1)
    for k in range(1, sections + 1):
        series = model.add(f"series{k}", "1", after=end)
        end = model.add(f"shunt{k}", "0", after=series)
        model.add(f"R{k}", "R", 0.1, after=series)
        model.add(f"L{k}", "I", 1, after=series)
        model.add(f"C{k}", "C", 1, after=end)
    return model


def dependent_pairs(sections: int) -> Model:
    """A drive line: each section has two inertias geared together, so that one is dependent, then a soft shaft."""
    model = Model(order=2 * sections)
    end = model.add("u", "Se", 1)
    for k in range(1, sections + 1):
        pinion = model.add(f"pinion{k}", "1", after=end)
        wheel = model.add(f"wheel{k}", "1", after=model.add(f"n{k}", "TF", 2, after=pinion))
        end = model.add(f"shaft{k}", "0", after=wheel)
        model.add(f"Ja{k}", "I", 1, after=pinion)
        model.add(f"Jb{k}", "I", 3, after=wheel)
        model.add(f"C{k}", "C", 1, after=end)
    return model


def resistive_loops(sections: int) -> Model:
    """A chain of attenuators: each section has three resistors in a T, which make an algebraic loop, then C across."""
    model = Model(order=sections)
    end = model.add("u", "Se", 1)
    for k in range(1, sections + 1):
        left = model.add(f"left{k}", "1", after=end)
        middle = model.add(f"middle{k}", "0", after=left)
        right = model.add(f"right{k}", "1", after=middle)
        end = model.add(f"shunt{k}", "0", after=right)
        for letter, junction in zip("abc", (left, middle, right), strict=True):
            model.add(f"R{letter}{k}", "R", 1, after=junction)
        model.add(f"C{k}", "C", 1, after=end)
    return model


def mesh(side: int) -> Model:
    """A square grid of resistors with a capacitor at each node, fed at one corner and loaded at the other."""
    model = Model(order=side * side)
    nodes = [model.add(f"node{k + 1}", "0") for k in range(side * side)]
    model.bonds.append((model.add("u", "Sf", 1), nodes[0]))
    model.add("load", "R", 1, after=nodes[-1])
    for k, node in enumerate(nodes):
        model.add(f"C{k + 1}", "C", 1, after=node)
    across = [(k, k + 1) for k in range(side * side) if (k + 1) % side]
    for count, (a, b) in enumerate(across + [(k, k + side) for k in range(side * side - side)], 1):
        branch = model.add(f"branch{count}", "1", after=nodes[a])
        model.bonds.append((branch, nodes[b]))
        model.add(f"R{count}", "R", 1, after=branch)
    return model


def van_der_pol(mu: int) -> Model:
    """A tuned circuit whose resistance is negative for small charges."""
    model = Model(order=2)
    loop = model.add("loop", "1")
    model.add("L", "I", 1, after=loop)
    model.add("tube", "R", f"{mu}*(x.q^2 - 1)", after=loop)
    model.elements[model.add("x", "C", 1, after=loop)]["initial"] = {"q": 2}
    return model


def robertson() -> Model:
    """Three species, and reactions between them whose rates span nine decades."""
    model = Model(order=3)
    for name in "xyz":
        model.add(name, "C", 1, after=model.add(f"pool_{name}", "0"))
    model.elements["x"]["initial"] = {"q": 1}
    for tail, head, rate in (("x", "y", "0.04*x.q - 1e4*y.q*z.q"), ("y", "z", "3e7*y.q^2")):
        reaction = model.add(f"{tail}_to_{head}", "1", after=f"pool_{tail}")
        model.bonds += [(reaction, f"pool_{head}"), (model.add(f"rate_{tail}", "Sf", rate), reaction)]
    return model


def buck(load: float, is_ideal: bool) -> Model:
    """From 24 V at 100 kHz and half duty. With a light load, the coil's current stops in each cycle."""
    model = Model(order=2)
    feed = model.add("feed", "1", after=model.add("V", "Se", 24))
    gate = "square(t, 1e-5, 0.5)"
    if is_ideal:
        model.elements[model.add("S", "Sw", after=feed)]["on"] = gate
        model.add("Ron", "R", 1e-3, after=feed)
    else:
        model.elements[model.add("S", "switch", after=feed)]["set"] = {"Ron": 1e-3, "on": gate}
    pole = model.add("pole", "0", after=feed)
    add_diode(model, "D", None, pole, is_ideal)
    coil = model.add("coil", "1", after=pole)
    model.add("L", "I", 47e-6, after=coil)
    output = model.add("output", "0", after=coil)
    model.add("C", "C", 1e-4, after=output)
    model.add("R", "R", load, after=output)
    return model


def bridge(is_ideal: bool) -> Model:
    """Six diodes between three-phase mains and a smoothed load."""
    model = Model(order=4)
    positive = model.add("positive", "0")
    link = model.add("link", "1", after=positive)
    negative = model.add("negative", "0", after=link)
    model.add("tie", "R", 1e6, after=negative)
    output = model.add("output", "0", after=link)
    model.add("C", "C", 1e-3, after=output)
    model.add("R", "R", 20, after=output)
    for k in range(3):
        line = model.add(f"line{k}", "1", after=model.add(f"V{k}", "Se", f"325*sin(100*pi*t - {k}*2*pi/3)"))
        model.add(f"L{k}", "I", 1e-3, after=line)
        model.add(f"R{k}", "R", 0.05, after=line)
        leg = model.add(f"leg{k}", "0", after=line)
        add_diode(model, f"U{k}", leg, positive, is_ideal)
        add_diode(model, f"D{k}", negative, leg, is_ideal)
    return model


def multiplier(stages: int) -> Model:
    """Cockcroft and Walton's: each stage has two ideal diodes and two capacitors."""
    model = Model(order=2 * stages)
    feed = model.add("feed", "1", after=model.add("V", "Se", "100*sin(2*pi*t)"))
    model.add("R", "R", 1, after=feed)
    nodes = [model.add("n0", "0", after=feed), None]
    for k in range(1, 2 * stages + 1):
        node = model.add(f"n{k}", "0")
        column = model.add(f"column{k}", "1", after=nodes[-2])
        model.bonds.append((column, node))
        model.add(f"C{k}", "C", 1e-3, after=column)
        add_diode(model, f"D{k}", nodes[-1], node, is_ideal=True)
        model.elements[f"D{k}"]["set"] = {"Vf": 0.1, "Ron": 1}
        nodes.append(node)
    return model


def balls(count: int) -> Model:
    """Each falls from its own height, and bounces until it is at rest."""
    model = Model(order=2 * count)
    for k in range(count):
        ball = model.add(f"ball{k}", "1", after=model.add(f"g{k}", "Se", -9.81))
        model.elements[ball]["initial"] = {"q": 1 + k / count}
        model.add(f"m{k}", "I", 1, after=ball)
        model.elements[model.add(f"floor{k}", "rigid-stop", after=ball)]["set"] = {
            "low": 0,
            "high": 9,
            "restitution": 0.8,
        }
    return model


def add_diode(model: Model, name: str, anode: str | None, cathode: str, is_ideal: bool) -> None:
    """With no anode, it conducts from ground."""
    arm = model.add(f"arm_{name}", "1", after=anode)
    model.bonds.append((arm, cathode))
    model.elements[model.add(name, "ideal-diode" if is_ideal else "diode", after=arm)]["set"] = {"Vf": 0, "Ron": 1e-3}
