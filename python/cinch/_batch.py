"""Lists of instances."""

from __future__ import annotations

import os
import pathlib
import tempfile
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from . import _core
from ._errors import DataError, OptionError, raising
from ._network import Path, Units
from ._options import RunOptions, for_engine
from ._results import BatchResult, BatchRow

if TYPE_CHECKING:
    from ._cluster import Scheduler, Task

# The text of a result file, the seconds that it took, and a note.
Outcome: TypeAlias = tuple[str, float, str]
# The networks' names with their files' names, the property, and the time limit.
Instance: TypeAlias = tuple[list[tuple[str, str]], _core.Specification, float]

_PROGRAM = pathlib.Path(_core.__file__).with_name("bin") / "cinch"


def batch(
    instances: Path,
    out: Path | None = None,
    *,
    resume: bool = False,
    jobs: int | None = None,
    units: Units | None = None,
    cluster: Scheduler | None = None,
    **options: Unpack[RunOptions],
) -> BatchResult:
    """Runs a VNN-COMP list, as `cinch batch` does. An instance that fails costs only its own row.

    Args:
        instances: A CSV file with the rows `model,property,seconds`.
        out: The folder for `results.csv` and each instance's result file, saved as they come.
        resume: Keeps the results in that folder, and runs the rest.
        jobs: The most instances at once on this machine; by default, one for each thread.
        units: For the .nnet models.
        cluster: A Dask client, or the address of a scheduler, to spread the instances over.
            Only this process reads and writes files.
        **options: `timeout` takes the place of the list's. `threads` is the number in all or, on
            a cluster, for each instance.
    """
    if resume and out is None:
        raise OptionError("`resume` needs the folder `out` of the earlier run")
    if jobs is not None and cluster is not None:
        raise OptionError("`jobs` is for this machine: a cluster runs one for each worker thread")
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory()) if out is None else out
        settings = for_engine({**options, "jobs": jobs, "units": units})
        name = os.fspath(instances)
        with raising(OptionError, {name: DataError}):
            listed = _core.Batch(name, os.fspath(folder), str(_PROGRAM), resume, settings)
            stack.callback(listed.close)
            if cluster is None:
                listed.run()
            else:
                _spread(listed, for_engine(options), cluster)
            return BatchResult([BatchRow(*row) for row in listed.rows])


def _failure(cause: object) -> Outcome:
    return "error\n", 0, f"error: {cause}"


def _on_worker(task: Task, instance: Instance | Outcome) -> Outcome:
    if isinstance(instance[0], str):
        return instance
    files, options = task.shared
    names, specification, timeout = instance
    models = [(network, files[name]) for network, name in names]
    start = time.monotonic()
    try:
        text, note = _core.result_file(
            models, specification, options | {"timeout": repr(timeout)}, task.cancelled
        )
    except (_core.Error, MemoryError) as error:
        return _failure(error)
    return text, time.monotonic() - start, note


def _spread(listed: _core.Batch, options: dict[str, Any], scheduler: Scheduler) -> None:
    from ._cluster import LOST, Cluster

    files: dict[str, _core.ModelFile] = {}
    rows = []
    for row in listed.pending:
        try:
            for _, file in listed.instance(row)[0]:
                files[file.name] = files.get(file.name) or file.in_memory()
            rows.append(row)
        except _core.Error as error:
            listed.record(row, *_failure(error))

    def read(row: int) -> Instance | Outcome:
        models, specification, timeout = listed.instance(row)
        try:
            return [(name, file.name) for name, file in models], specification.in_memory(), timeout
        except _core.Error as error:
            return _failure(error)

    with Cluster(scheduler, (files, {"threads": "1"} | options)) as cluster:
        cluster.waiting.extend(rows)
        for row, outcome in cluster.run(_on_worker, read):
            listed.record(row, *outcome or _failure(LOST))
