"""The ladder and the mesh of ../models.py, as the peers take them."""

from collections.abc import Mapping
from typing import Any

Rows = list[dict[int, Any]]


def node(index: int) -> str:
    """Padded, because Lcapy's fast path for ladders fails when node names do not sort in order."""
    return f"n{index:06}"


def ladder_netlist(n: int, values: tuple[str, str, str] = ("", "", "")) -> list[str]:
    """Without the source. Node 1 is the input, and capacitor k sits on node 2k + 1."""
    lines = []
    for k in range(1, n + 1):
        left, middle, right = node(2 * k - 1), node(2 * k), node(2 * k + 1)
        ends = [f"R{k} {left} {middle}", f"L{k} {middle} {right}", f"C{k} {right} 0"]
        lines += [f"{part} {value}".strip() for part, value in zip(ends, values, strict=True)]
    return lines


def mesh_edges(side: int) -> list[tuple[int, int]]:
    across = [(k, k + 1) for k in range(side * side) if (k + 1) % side]
    return across + [(k, k + side) for k in range(side * side - side)]


def parameters(shape: str, n: int) -> list[str]:
    """The mesh uses conductances, G0 being the load, so that its equations are polynomial."""
    if shape == "ladder":
        return [f"{kind}{k}" for k in range(1, n + 1) for kind in "RLC"]
    return [f"C{k + 1}" for k in range(n * n)] + [f"G{k}" for k in range(len(mesh_edges(n)) + 1)]


def pencil(shape: str, n: int, value: Mapping[str, Any]) -> Rows:
    """Sparse M(s) with M x = (u, 0, ..., 0) and the output last in x. The values may be of any ring."""
    s = value["s"]
    one = s**0
    if shape == "ladder":
        diagonal = [z for k in range(1, n + 1) for z in (value[f"R{k}"] + s * value[f"L{k}"], s * value[f"C{k}"])]
        rows = [{k: entry} for k, entry in enumerate(diagonal)]
        for k in range(2 * n - 1):
            rows[k][k + 1], rows[k + 1][k] = one, -one
        return rows
    rows = [{k: s * value[f"C{k + 1}"]} for k in range(n * n)]
    rows[-1][n * n - 1] += value["G0"]
    for k, (a, b) in enumerate(mesh_edges(n), 1):
        for here, there in ((a, b), (b, a)):
            rows[here][here] += value[f"G{k}"]
            rows[here][there] = -value[f"G{k}"]
    return rows
