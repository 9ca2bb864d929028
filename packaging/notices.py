"""The licences of all that is built into the program, from the crates' own files."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

NOTICE = re.compile(r"licen[cs]e|copying|copyright|notice|^ofl|^ufl", re.IGNORECASE)
RULE = "=" * 100


def notices(metadata: dict[str, Any]) -> str:
    """`metadata` is Cargo's. A text that several crates have is given once."""
    listing: list[str] = []
    users: dict[str, list[str]] = defaultdict(list)
    for package in built_in(metadata):
        folder, is_ours = Path(package["manifest_path"]).parent, package["source"] is None
        name = f"{package['name']} {package['version']}"
        # What stands beside a font is its licence, whatever it is called.
        beside_fonts = [path for path in folder.glob("fonts/*") if path.suffix == ".txt"]
        own = [] if is_ours else [path for path in folder.glob("*") if NOTICE.search(path.name)]
        files = [inner for path in own for inner in (path.glob("*") if path.is_dir() else [path])] + beside_fonts
        for path in sorted(path for path in files if path.is_file()):
            users[path.read_text(encoding="utf-8", errors="replace").strip()].append(
                f"the fonts of {name}" if path in beside_fonts else name
            )
        if not is_ours:
            authors = ", ".join(package["authors"]) or f"the authors of {package['name']}"
            listing.append(f"{name}: {package['license']}. By {authors}. {package['repository'] or ''}".strip())
    texts = [f"{RULE}\nFrom {', '.join(dict.fromkeys(names))}\n\n{text}\n" for text, names in users.items()]
    heading = (
        "Halfarrow contains these libraries, and the fonts in them. Their licences follow the list.\n"
        "One that comes without a licence file is its authors' copyright, under the standard text of the licence\n"
        "that it names, which stands below as other libraries give it.\n"
    )
    return "\n".join([heading, *listing, "", *texts])


def built_in(metadata: dict[str, Any]) -> list[dict[str, Any]]:
    """Without what only tests and build scripts use."""
    needs = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    found, waiting = set(), [metadata["resolve"]["root"]]
    while waiting:
        package = waiting.pop()
        if package not in found:
            found.add(package)
            waiting += [own["pkg"] for own in needs[package] if any(kind["kind"] is None for kind in own["dep_kinds"])]
    return sorted((own for own in metadata["packages"] if own["id"] in found), key=lambda own: str(own["name"]))
