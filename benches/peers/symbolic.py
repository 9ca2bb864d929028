"""State equations and transfer functions by the peers. Each answer is checked, outside the time taken."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from circuits import Rows, ladder_netlist, mesh_edges, node, parameters, pencil
from timing import load, timed


def bond_ladder(n: int, new: Callable[[str, str], Any], connect: Callable[[Any, Any], Any]) -> None:
    previous = new("Se", "u")
    for k in range(1, n + 1):
        series, shunt = new("1", f"series{k}"), new("0", f"shunt{k}")
        connect(previous, series)
        connect(series, shunt)
        connect(series, new("R", f"R{k}"))
        connect(series, new("I", f"L{k}"))
        connect(shunt, new("C", f"C{k}"))
        previous = shunt


def check_states(n: int, count: int, symbols: set[Any]) -> None:
    assert count == 2 * n, f"{count} equations"
    assert set(parameters("ladder", n)) <= set(map(str, symbols)), "a parameter is missing"


def states_bondgraphtools(n: int) -> float:
    sympy, bgt = load("sympy"), load("BondGraphTools")

    def new(kind: str, name: str) -> Any:
        element = bgt.new(kind, name=name, value=sympy.Symbol(name) if kind in "RIC" else None)
        bgt.add(model, element)
        return element

    with timed() as timing:
        model = bgt.new(name="ladder")
        bond_ladder(n, new, bgt.connect)
        relations = model.constitutive_relations
    check_states(n, len(relations), sympy.Matrix(relations).free_symbols)
    return timing.seconds


def bareiss(rows: Rows, one: Any) -> tuple[Any, Any]:
    """Fraction-free elimination that leaves a row alone until it meets a pivot column."""
    size = len(rows)
    rows = [{**rows[0], size: one}, *map(dict, rows[1:])]
    divisors, previous = [one] * size, one
    for k in range(size):
        if divisors[k] is not previous:
            rows[k] = {j: entry * previous / divisors[k] for j, entry in rows[k].items()}
        previous = rows[k].pop(k)
        for i in range(k + 1, size):
            if k in rows[i]:
                factor = rows[i].pop(k)
                rows[i] = {
                    j: (previous * rows[i].get(j, 0) - factor * rows[k].get(j, 0)) / divisors[i]
                    for j in rows[i].keys() | rows[k].keys()
                }
                divisors[i] = previous
    return rows[-1][size], previous


def sample(shape: str, n: int) -> tuple[dict[str, int], Fraction]:
    """A point, and the exact value of the transfer function there."""
    point = {name: 2 + k % 7 for k, name in enumerate(["s", *parameters(shape, n)])}
    top, bottom = bareiss(pencil(shape, n, {name: Fraction(x) for name, x in point.items()}), Fraction(1))
    return point, top / bottom


def tf_lcapy(expand: bool, shape: str, n: int) -> float:
    """Lcapy returns a ladder's answer as nested products; expanding it is SymPy's work."""
    sympy, lcapy = load("sympy"), load("lcapy")
    with timed() as timing:
        if shape == "ladder":
            h = lcapy.Circuit("\n".join(ladder_netlist(n))).transfer(node(1), 0, node(2 * n + 1), 0).sympy
        else:
            lines = [f"C{k} {k} 0" for k in range(1, n * n + 1)] + [f"R0 {n * n} 0"]
            lines += [f"R{k} {a + 1} {b + 1}" for k, (a, b) in enumerate(mesh_edges(n), 1)]
            h = lcapy.Circuit("\n".join(lines)).transimpedance(1, 0, n * n, 0).sympy
        if expand:
            print("terms", len(sympy.field(sorted(h.free_symbols, key=str), sympy.ZZ)[0].from_expr(h).denom))
    point, expected = sample(shape, n)
    at = {
        x: sympy.Integer(point[x.name]) if x.name in point else sympy.Rational(1, point["G" + x.name[1:]])
        for x in h.free_symbols
    }
    assert h.xreplace(at) == expected
    return timing.seconds
