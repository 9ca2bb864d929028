"""Derives a model's symbolic state equations with BondGraphTools, and prints their count and the CPU time as JSON."""

import importlib
import json
import sys
import time
from pathlib import Path


def main() -> None:
    # By name, so that the type check needs no peers.
    tools, sympy = map(importlib.import_module, ("BondGraphTools", "sympy"))
    model = json.loads(Path(sys.argv[1]).read_text())
    kinds = {name: element["type"] for name, element in model["elements"].items()}
    symbols = {name: sympy.Symbol(name) for name, kind in kinds.items() if kind in ("R", "C", "I")}

    start = time.process_time()
    graph = tools.new(name="model")
    parts = {name: tools.new(kind, name=name, value=symbols.get(name)) for name, kind in kinds.items()}
    tools.add(graph, *parts.values())
    for tail, head in model["bonds"]:
        tools.connect(parts[tail], parts[head])
    relations = graph.constitutive_relations
    seconds = time.process_time() - start

    read = {str(symbol) for relation in relations for symbol in relation.free_symbols}
    if missing := symbols.keys() - read:
        sys.exit(f"the equations lack {sorted(missing)}")
    print(json.dumps({"equations": len(relations), "seconds": seconds}))


if __name__ == "__main__":
    main()
