"""Times the Python package: its import, easy queries, and hard ones against the command line.

python_package.py --easy MODEL PROPERTY --hard MODEL PROPERTY [--hard ...]
"""

import argparse
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import cinch

EXAMPLES = Path(__file__).parents[1] / "examples"
PROGRAM = Path(cinch.__file__).with_name("bin") / "cinch"
IMPORT = "import numpy,time; t=time.perf_counter(); import cinch; print(time.perf_counter()-t)"


def output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def timed(run: Callable[[], object]) -> tuple[float, float]:
    """Wall time and processor time, that of child processes included."""

    def processor() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, used = time.perf_counter(), processor()
    run()
    return time.perf_counter() - start, processor() - used


def time_easy(name: str, query: Callable[[], cinch.Result]) -> None:
    median = statistics.median(timed(query)[0] for _ in range(1000))
    print(f"{name}: {query().verdict} in {median * 1e3:.3f} ms")


def time_file(model: str, prop: str) -> None:
    net = cinch.load(model)
    time_easy(Path(prop).name, lambda: cinch.verify(net, prop))


def time_hard(model: str, prop: str, threads: int, repeats: int) -> None:
    runs = (
        lambda: output(PROGRAM, "verify", model, prop, f"--threads={threads}"),
        lambda: cinch.verify(model, prop, threads=threads),
    )
    rounds = [[timed(run) for run in runs] for _ in range(repeats)]
    for index, clock in enumerate(("wall", "processor")):
        command, package = (min(times[side][index] for times in rounds) for side in (0, 1))
        print(
            f"{Path(prop).name}, {clock} time: command {command:.3f} s, Python {package:.3f} s, "
            f"{package / command - 1:+.1%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for kind in ("--easy", "--hard"):
        parser.add_argument(kind, nargs=2, action="append", default=[])
    parser.add_argument("--threads", type=int, default=1, help="for the hard queries")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()

    imports = [float(output(sys.executable, "-c", IMPORT)) for _ in range(9)]
    print(f"import beyond NumPy: {statistics.median(imports) * 1e3:.1f} ms")
    net = cinch.load(EXAMPLES / "cruise.onnx")
    x, y = net.input, net.output
    time_easy(
        "cruise, conditions built anew",
        lambda: cinch.prove(net, [x >= [5, 30, 8], x <= [6, 31, 9], x[0] + x[1] <= 36], y[0] < 0),
    )
    for model, prop in given.easy:
        time_file(model, prop)
    for model, prop in given.hard:
        time_hard(model, prop, given.threads, given.repeats)


if __name__ == "__main__":
    main()
