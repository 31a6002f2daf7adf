"""Times queries alone, on one one-thread worker and on two, and measures the cost of a task.

cluster.py --query MODEL PROPERTY [--query ...]
"""

import argparse
import os
import signal
import statistics
import tempfile
import threading
import time
from pathlib import Path

import distributed

import cinch

EXAMPLES = Path(__file__).parents[1] / "examples"


def start(workers: int) -> distributed.Client:
    """The scheduler runs in this process."""
    client = distributed.Client(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    client.run(lambda: cinch.__version__)
    return client


def time_tasks(client: distributed.Client, folder: Path) -> None:
    count = 500
    instance = EXAMPLES / "cruise.onnx", EXAMPLES / "cruise_closing.vnnlib"
    calls = [cinch.verify(*instance, cluster=client).seconds for _ in range(9)]
    print(f"a call with one trivial task: {statistics.median(calls) * 1e3:.0f} ms")
    listed = folder / "instances.csv"
    listed.write_text("{},{},10\n".format(*instance) * count)
    wall, used = time.perf_counter(), time.process_time()
    cinch.batch(listed, cluster=client)
    print(
        f"each further task: {(time.perf_counter() - wall) / count * 1e3:.1f} ms, of which the "
        f"client and the scheduler compute for {(time.process_time() - used) / count * 1e3:.1f} ms"
    )


def median_run(
    model: str, prop: str, repeats: int, client: distributed.Client | None
) -> cinch.Result:
    runs = [cinch.verify(model, prop, threads=1, cluster=client) for _ in range(repeats)]
    return sorted(runs, key=lambda run: run.seconds)[repeats // 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--query", nargs=2, action="append", default=[])
    parser.add_argument("--repeats", type=int, default=3, help="the median is reported")
    parser.add_argument("--kill", action="store_true", help="also run with a worker killed midway")
    given = parser.parse_args()

    with start(1) as one, start(2) as two, tempfile.TemporaryDirectory() as folder:
        time_tasks(one, Path(folder))
        for model, prop in given.query:
            runs = [median_run(model, prop, given.repeats, client) for client in (None, one, two)]
            line = ", ".join(
                f"{name} {run.verdict} in {run.seconds:.2f} s"
                for name, run in zip(("alone", "one worker", "two"), runs, strict=True)
            )
            ratio = runs[1].seconds / runs[2].seconds
            print(f"{Path(prop).name}: {line}: {ratio:.2f}x, {runs[2].pieces} pieces", flush=True)
            if given.kill:
                victim = two.run(os.getpid).popitem()[1]
                threading.Timer(runs[2].seconds / 2, os.kill, (victim, signal.SIGKILL)).start()
                print("  with a worker killed:", cinch.verify(model, prop, cluster=two))
                two.wait_for_workers(2)


if __name__ == "__main__":
    main()
