#!/usr/bin/env python3
"""Builds this system's packages: an archive, and on Debian and its relatives a .deb too.

That for Windows has a launcher for the editor, and that for macOS an application bundle."""

import argparse
import gzip
import json
import os
import plistlib
import shutil
import subprocess
import sys
import tempfile
import time
from email.utils import formatdate
from pathlib import Path
from typing import Any

from notices import notices

ROOT = Path(__file__).resolve().parent.parent
HERE = ROOT / "packaging"
PROGRAM = "halfarrow.exe" if sys.platform == "win32" else "halfarrow"
LAUNCHER = "halfarrow-launcher"
COMPLETIONS = {
    "bash": "bash-completion/completions/halfarrow",
    "zsh": "zsh/vendor-completions/_halfarrow",
    "fish": "fish/vendor_completions.d/halfarrow.fish",
}
DESKTOP = {
    "halfarrow.desktop": "applications",
    "halfarrow.xml": "mime/packages",
    "halfarrow.svg": "icons/hicolor/scalable/apps",
    "halfarrow.png": "icons/hicolor/128x128/apps",
}
# The editor loads these as it starts, so no tool can find them in the binary.
LOADED = "libgl1, libgl1-mesa-dri, libx11-6, libx11-xcb1, libxcursor1, libxi6, libxkbcommon-x11-0"
RECOMMENDED = "libegl1, libwayland-client0, libwayland-egl1, xdg-desktop-portal | zenity"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="package this program, and build none")
    parser.add_argument("--out", type=Path, default=ROOT / "target/packages", help="the folder for the packages")
    parser.add_argument("--maintainer", help="for the .deb [default: the author of the last commit]")
    arguments = parser.parse_args()
    host = output("rustc", "--print", "host-tuple").strip()
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={host}"))
    if arguments.binary is None:
        subprocess.run(["cargo", "build", "--release", "--locked", "--package", "halfarrow"], cwd=ROOT, check=True)
    binary = (arguments.binary or Path(metadata["target_directory"], "release", PROGRAM)).resolve()
    own = next(package for package in metadata["packages"] if package["id"] == metadata["resolve"]["root"])
    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    os.umask(0o022)
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, f"halfarrow-{own['version']}-{host}")
        fill(tree, binary, notices(metadata))
        if sys.platform == "win32":
            subprocess.run(["cargo", "build", "--release", "--locked", "--package", LAUNCHER], cwd=ROOT, check=True)
            shutil.copy(Path(metadata["target_directory"], "release", f"{LAUNCHER}.exe"), tree / "Halfarrow.exe")
        if sys.platform == "darwin":
            add_bundle(tree, own["version"])
        print(
            shutil.make_archive(str(out / tree.name), archive_format(), scratch, tree.name, owner="root", group="root")
        )
        if shutil.which("dpkg-shlibdeps"):
            maintainer = arguments.maintainer or output("git", "log", "-1", "--format=%aN <%aE>").strip()
            print(debian_package(tree, own, maintainer, out))


def archive_format() -> str:
    return "zip" if sys.platform == "win32" else "gztar"


def output(*words: str | Path, folder: Path = ROOT) -> str:
    return subprocess.run(words, cwd=folder, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def write(path: Path, contents: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)


def fill(tree: Path, binary: Path, third_parties: str) -> None:
    """It has the shape of /usr, so that it can be unpacked over ~/.local."""
    share, manual = tree / "share", tree / "share/doc/halfarrow"
    write(tree / "bin" / PROGRAM, binary.read_bytes())
    (tree / "bin" / PROGRAM).chmod(0o755)
    for name in output(
        "git", "ls-files", "README.md", "CHANGELOG.md", "LICENSE-*", "docs", "examples", "labs"
    ).splitlines():
        if name != "docs/images/remake":
            write(manual / name, (ROOT / name).read_bytes())
    write(manual / "THIRD-PARTY.txt", third_parties)
    if sys.platform == "win32":
        write(share / "powershell/halfarrow.ps1", output(binary, "completions", "powershell"))
        return
    for shell, place in COMPLETIONS.items():
        write(share / place, output(binary, "completions", shell))
    (share / "man/man1").mkdir(parents=True)
    output(binary, "manual-pages", share / "man/man1")
    if sys.platform == "linux":
        for name, place in DESKTOP.items():
            write(share / place / name, (HERE / name).read_bytes())


def add_bundle(tree: Path, version: str) -> None:
    """The program moves into Halfarrow.app, and leaves a link for the command line."""
    contents = tree / "Halfarrow.app/Contents"
    (contents / "MacOS").mkdir(parents=True)
    (tree / "bin/halfarrow").rename(contents / "MacOS/halfarrow")
    (tree / "bin/halfarrow").symlink_to("../Halfarrow.app/Contents/MacOS/halfarrow")
    # An icon file is a list of chunks, each with its type and length. The type ic07 is a PNG of 128 pixels.
    icon = (HERE / "halfarrow.png").read_bytes()
    for kind in (b"ic07", b"icns"):
        icon = kind + (len(icon) + 8).to_bytes(4, "big") + icon
    write(contents / "Resources/halfarrow.icns", icon)
    shutil.copy(tree / "share/doc/halfarrow/THIRD-PARTY.txt", contents / "Resources")
    description = {
        "CFBundleName": "Halfarrow",
        "CFBundleIdentifier": "org.halfarrow.Halfarrow",
        "CFBundleExecutable": "halfarrow",
        "CFBundleIconFile": "halfarrow",
        "CFBundlePackageType": "APPL",
        "CFBundleVersion": version,
        "CFBundleShortVersionString": version,
        "LSApplicationCategoryType": "public.app-category.education",
        "NSHighResolutionCapable": True,
    }
    write(contents / "Info.plist", plistlib.dumps(description))


def debian_package(tree: Path, own: dict[str, Any], maintainer: str, out: Path) -> Path:
    root, version = tree.parent / "package", own["version"]
    usr = shutil.copytree(tree, root / "usr")
    manual = usr / "share/doc/halfarrow"
    for page in list(usr.glob("share/man/man1/*.1")):
        write(page.with_suffix(".1.gz"), gzip.compress(page.read_bytes(), mtime=0))
        page.unlink()
    for licence in manual.glob("LICENSE-*"):
        licence.unlink()
    terms = "Or, as you choose, the Apache License 2.0, in /usr/share/common-licenses/Apache-2.0."
    others = "THIRD-PARTY.txt, beside this file, has the notices of the libraries and fonts that are built in."
    write(manual / "copyright", f"{(ROOT / 'LICENSE-MIT').read_text()}\n{terms}\n\n{others}\n")
    date = formatdate(float(os.environ.get("SOURCE_DATE_EPOCH", time.time())))
    entry = f"halfarrow ({version}) unstable; urgency=medium\n\n  * Version {version}.\n\n -- {maintainer}  {date}\n"
    write(manual / "changelog.gz", gzip.compress(entry.encode(), mtime=0))

    # dpkg-shlibdeps will only work in what looks like a source package.
    write(tree.parent / "debian/control", "Source: halfarrow\n")
    linked = output("dpkg-shlibdeps", "-O", tree / "bin" / PROGRAM, folder=tree.parent).split("=", 1)[1].strip()
    architecture = output("dpkg", "--print-architecture").strip()
    fields = {
        "Package": "halfarrow",
        "Version": version,
        "Architecture": architecture,
        "Maintainer": maintainer,
        "Installed-Size": sum(path.stat().st_size for path in usr.rglob("*")) // 1024,
        "Depends": f"{linked}, {LOADED}",
        "Recommends": RECOMMENDED,
        "Section": "science",
        "Priority": "optional",
        "Description": "bond-graph editor and simulator\n"
        " Draw a system of electrical, mechanical, fluid and thermal parts. Halfarrow\n"
        " assigns causality, derives the state equations and transfer functions in\n"
        " symbols, simulates, and shows where the power and energy go.",
    }
    write(root / "DEBIAN/control", "".join(f"{key}: {value}\n" for key, value in fields.items()))
    package = out / f"halfarrow_{version}_{architecture}.deb"
    output("dpkg-deb", "--root-owner-group", "-Zgzip", "--build", root, package)
    return package


if __name__ == "__main__":
    main()
