"""Regular models of any size."""

from dataclasses import dataclass, field


@dataclass
class Model:
    """A model file in the making, and the order that its equations must have."""

    order: int
    elements: dict[str, dict[str, object]] = field(default_factory=dict)
    bonds: list[tuple[str, str]] = field(default_factory=list)

    def add(self, name: str, kind: str, value: float | None = None, after: str | None = None) -> str:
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
