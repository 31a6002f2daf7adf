"""Shows that the fuzzer can fail: plants one soundness bug at a time, and expects it to be caught.

    plant_bugs.py [BUILD_FOLDER [WORDS OF A BUG'S NAME]]

It edits the sources in place, and restores each afterwards.
"""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]


class Bug(NamedTuple):
    name: str
    file: str
    right: str
    wrong: str


BUGS = [
    Bug(
        "the dual charges nothing for rounding",
        "bound/dual.cpp",
        "add_down(totals.estimate[lane], -error)",
        "totals.estimate[lane]",
    ),
    Bug(
        "the interval step ignores radii",
        "graph/interval_step.cpp",
        "if (radii == nullptr) return;",
        "return;",
    ),
    Bug(
        "a plane's offset ignores its rounding",
        "bound/relaxation.cpp",
        "vertex.y - rise - error;",
        "vertex.y - rise - (0 * error);",
    ),
    Bug(
        "a zonotope drops its slack",
        "bound/zonotope.cpp",
        "forms.slacks[i] = slack;",
        "forms.slacks[i] = 0;",
    ),
    Bug(
        "a denial has the wrong sign",
        "bound/goal.cpp",
        "-1}}, -atom.limit.lo}",
        "-1}}, atom.limit.lo}",
    ),
    Bug(
        "clipping keeps only the last clause's box",
        "bound/goal.cpp",
        "std::ranges::transform(kept, clipped, kept.begin(), hull);",
        "kept = clipped;",
    ),
    Bug(
        "a half of a split gets a stale bound",
        "bound/cover.cpp",
        "limits_.push_back(limits_[index]);",
        "limits_.push_back(std::ranges::min(limits_));",
    ),
    Bug(
        "a hull misses a vertex",
        "hull/cloud.cpp",
        "-extent(values).lo, error",
        "-extent(std::span(values).subspan(size() > 1 ? 1 : 0)).lo, error",
    ),
    Bug(
        "a response's slopes ignore the move",
        "bound/response.cpp",
        "hull(argument, argument + move)",
        "hull(argument, argument + (0 * move))",
    ),
    Bug(
        "a float32 sum rounds only once",
        "bound/execution.cpp",
        "error_of(roundings_[id_]);",
        "error_of(1);",
    ),
]


def catcher(bug: Bug, build: Path) -> str | None:
    """The first test that fails with the bug in place, and its seed."""
    path = ROOT / "src" / bug.file
    source = path.read_text()
    if source.count(bug.right) != 1:
        raise SystemExit(f"{path} does not hold this exactly once: {bug.right}")
    try:
        path.write_text(source.replace(bug.right, bug.wrong))
        subprocess.run(
            ["ninja", "-C", build, "test_soundness"], check=True, stdout=subprocess.DEVNULL
        )
    finally:
        path.write_text(source)
    command = [str(build / "bin/test_soundness"), "--gtest_fail_fast"]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    failure = re.search(r"(CINCH_FUZZ_SEED=\d+).*?FAILED +\] (\S+)", output, re.DOTALL)
    return f"{failure[2]} with {failure[1]}" if failure else None


def main() -> None:
    build = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "build"
    missed = 0
    for bug in BUGS:
        if " ".join(sys.argv[2:]) not in bug.name:
            continue
        caught = catcher(bug, build)
        missed += caught is None
        print(f"{bug.name}: {caught or 'MISSED'}", flush=True)
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
