"""Writes symbols.svg, the sheet of the symbols in library/symbols.json."""

import json
from pathlib import Path

COLUMNS: int = 8
PITCH: int = 116

here = Path(__file__).parent
symbols = json.loads((here / "../../library/symbols.json").read_text(encoding="utf-8"))
size = f'width="{COLUMNS * PITCH}" height="{-(-len(symbols) // COLUMNS) * PITCH + 10}"'
lines = [
    f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11" text-anchor="middle">',
    f'<rect {size} fill="white"/>',
]
for place, (name, symbol) in enumerate(symbols.items()):
    row, column = divmod(place, COLUMNS)
    stroked = symbol.get("line", "") + symbol.get("moving", "")
    lines.append(
        f'<g transform="translate({(column + 0.5) * PITCH:g} {(row + 0.5) * PITCH:g})">'
        f'<path d="{stroked}" fill="none" stroke="black" stroke-width="1.5" stroke-linejoin="round"/>'
        f'<path d="{symbol.get("fill", "")}"/><text y="62" fill="#667080">{name}</text></g>'
    )
(here / "symbols.svg").write_text("\n".join([*lines, "</svg>\n"]), encoding="utf-8")
