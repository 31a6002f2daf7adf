"""Copies the module and the program into a package's folder, with the libraries that they need.

Each library, and each symbol that it defines, gets a new name. So whatever protobuf, TBB or C++
runtime another package has loaded, neither side can bind to the other's.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

PREFIX = "cinch_"
# A process must have only one of each. The last one unwinds the stack for every library.
OF_THE_SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|gcc_s))\.so")


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def needed(binary: Path) -> dict[str, Path]:
    found = re.findall(r"^\s*(\S+) => (.+) \(0x", output("ldd", binary), re.MULTILINE)
    return {name: Path(path) for name, path in found if not OF_THE_SYSTEM.match(Path(name).name)}


def own_symbols(nm: str, libraries: list[Path]) -> set[str]:
    """Those that the libraries define, and that none of them takes from the system."""
    defined, taken = set(), set()
    for line in output(nm, "--dynamic", "--portability", *libraries).splitlines():
        if match := re.fullmatch(r"([^@\s]+)@*(\S*) (\S)[ 0-9a-f]*", line):
            name, version, kind = match.groups()
            if version.startswith(("GLIBC_", "GCC_")):
                taken.add(name)
            elif kind not in "AUvw":
                defined.add(name)
    return defined - taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path)
    for name in ("--module", "--program", "--patchelf", "--nm", "--strip"):
        parser.add_argument(name, type=Path, required=True)
    given = parser.parse_args()

    libraries = needed(given.module) | needed(given.program)
    renamed = {name: f"lib{PREFIX}{name.removeprefix('lib')}" for name in libraries}
    # The source, the place in the package, and the way from there to the libraries.
    copies = [
        (given.module, given.module.name, "$ORIGIN/lib"),
        (given.program, "bin/cinch", "$ORIGIN/../lib"),
        *((path, f"lib/{renamed[name]}", "$ORIGIN") for name, path in libraries.items()),
    ]
    replacements = [word for pair in renamed.items() for word in ("--replace-needed", *pair)]
    with tempfile.NamedTemporaryFile("w") as symbols:
        for name in sorted(own_symbols(given.nm, list(libraries.values()))):
            print(name, PREFIX + name, file=symbols)
        symbols.flush()
        for source, place, search_path in copies:
            copy = given.package / place
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, copy)
            output(given.strip, "--strip-unneeded", copy)
            output(given.patchelf, "--rename-dynamic-symbols", symbols.name, copy)
            output(given.patchelf, *replacements, copy)
            output(given.patchelf, "--set-rpath", search_path, copy)
            if place.startswith("lib/"):
                output(given.patchelf, "--set-soname", copy.name, copy)


if __name__ == "__main__":
    main()
