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


def median_run(query: list[str], repeats: int, client: distributed.Client | None) -> cinch.Result:
    model, prop = query
    runs = [cinch.verify(model, prop, threads=1, cluster=client) for _ in range(repeats)]
    return sorted(runs, key=lambda run: run.seconds)[repeats // 2]


def time_query(query: list[str], repeats: int, kill: bool) -> None:
    print(Path(query[1]).name)
    print("  alone:", median_run(query, repeats, None), flush=True)
    with start(1) as client:
        one = median_run(query, repeats, client)
    print("  one worker:", one, flush=True)
    with start(2) as client:
        two = median_run(query, repeats, client)
        print(f"  two: {two}, {one.seconds / two.seconds:.2f}x, {two.pieces} pieces", flush=True)
        if kill:
            victim = client.run(os.getpid).popitem()[1]
            threading.Timer(two.seconds / 2, os.kill, (victim, signal.SIGKILL)).start()
            print("  two, with one killed:", median_run(query, 1, client), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--query", nargs=2, action="append", default=[])
    parser.add_argument("--repeats", type=int, default=3, help="the median is reported")
    parser.add_argument("--kill", action="store_true", help="also run with a worker killed midway")
    given = parser.parse_args()

    with start(1) as client, tempfile.TemporaryDirectory() as folder:
        time_tasks(client, Path(folder))
    for query in given.query:
        time_query(query, given.repeats, given.kill)


if __name__ == "__main__":
    main()
