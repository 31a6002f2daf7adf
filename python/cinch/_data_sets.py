"""Robustness of a classifier on the samples of a data set."""

from __future__ import annotations

import io
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import DataError, ModelError, OptionError, in_keywords, raising
from ._network import Model, load
from ._options import Number, StudyOptions, for_engine, text
from ._question import as_witness
from ._results import SampleResults

if TYPE_CHECKING:
    from ._cluster import Scheduler, Task

Rows: TypeAlias = list[dict[str, Any]]
Samples: TypeAlias = tuple[NDArray[Any], NDArray[Any]]

_MOST_IN_A_TASK = 64


def robust(
    model: Model,
    data: ArrayLike,
    labels: ArrayLike,
    eps: Number,
    *,
    cluster: Scheduler | None = None,
    **options: Unpack[StudyOptions],
) -> SampleResults:
    """Decides for each sample whether the classifier keeps its label within a radius.

    Args:
        data: Samples along the first axis.
        eps: The radius, after scaling. Text such as "2/255" is taken exactly.
        cluster: A Dask client, or the address of a scheduler, to spread the samples over.
        **options: The data is divided by `scale`; the ball in the `norm` (inf, 2 or 1) is cut to
            the `valid_range` (0 to 1; None for no limits); then `mean` is subtracted and `std`
            divided by. `layout` is that of flat rows. `timeout` is for each sample, and 60 by
            default. The others are as for `verify`.
    """
    settings = {"timeout": 60, **options, "eps": text(eps)}
    statuses = ("verified", "falsified", "undecided", "misclassified")
    return _study(model, data, labels, settings, cluster, statuses)


def radius(
    model: Model,
    data: ArrayLike,
    labels: ArrayLike,
    *,
    tolerance: float | None = None,
    max_eps: Number | None = None,
    cluster: Scheduler | None = None,
    **options: Unpack[StudyOptions],
) -> SampleResults:
    """Bounds each sample's distance to a misclassified input, from below and from above.

    Args:
        tolerance: A sample is closed once its bounds differ by this share; 0.01 by default.
        max_eps: The greatest radius to try; by default, the whole valid range.
        **options: As for `robust`, but the default `timeout` is 10.
    """
    settings = {"timeout": 10, **options, "tolerance": tolerance, "max_eps": max_eps}
    return _study(model, data, labels, settings, cluster, ("closed", "", "open", "misclassified"))


def _as_npy(values: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    np.save(file, values.astype(np.float64) if values.dtype in (bool, np.float16) else values)
    return file.getvalue()


def _run(
    model: _core.ModelFile,
    samples: Samples,
    options: dict[str, Any],
    solve: bool = True,
    task: Task | None = None,
) -> Rows:
    with raising(OptionError, {model.name: ModelError, "data": DataError, "labels": DataError}):
        data, labels = map(_as_npy, samples)
        should_stop = task.cancelled if task else None
        rows, doubt = _core.study(model, data, labels, options, solve, should_stop)
    if doubt:
        warnings.warn(in_keywords(doubt), stacklevel=4)
    return rows


def _on_worker(task: Task, samples: Samples) -> Rows:
    model, options = task.shared
    return _run(model, samples, options, task=task)


def _spread(
    model: _core.ModelFile, samples: Samples, options: dict[str, Any], scheduler: Scheduler
) -> Rows:
    from ._cluster import LOST, Cluster

    rows = _run(model, samples, options, solve=False)
    left = [index for index, row in enumerate(rows) if row["pending"]]
    with Cluster(scheduler, (model, {"threads": "1"} | options)) as cluster:
        # Ever smaller groups, so that the workers finish together.
        groups = []
        while left:
            size = min(_MOST_IN_A_TASK, 1 + len(left) // (8 * max(cluster.slots, 1)))
            groups.append(left[:size])
            del left[:size]
        cluster.waiting.extend(groups)
        for group, found in cluster.run(_on_worker, lambda g: (samples[0][g], samples[1][g])):
            for position, index in enumerate(group):
                rows[index] = rows[index] | {"reason": LOST} if found is None else found[position]
    return rows


def _study(
    model: Model,
    data: ArrayLike,
    labels: ArrayLike,
    settings: Mapping[str, Any],
    cluster: Scheduler | None,
    statuses: tuple[str, ...],
) -> SampleResults:
    network = load(model)
    options = for_engine(settings)
    if "valid_range" in settings:
        ends = settings["valid_range"]
        ends = (None, None) if ends is None else np.ravel(np.asarray(ends, object))
        options["valid_range"] = ":".join("" if end is None else text(end) for end in ends)
    samples = np.asarray(data), np.asarray(labels).ravel()
    file = network._loaded.file
    rows = (
        _run(file, samples, options)
        if cluster is None
        else _spread(file, samples, options, cluster)
    )
    return SampleResults(
        status=np.array([statuses[row["status"]] for row in rows]),
        **{
            name: np.array([row[name] for row in rows])
            for name in ("predicted", "lower", "upper", "seconds")
        },
        witnesses={
            i: as_witness(r["witness"], network) for i, r in enumerate(rows) if r["witness"]
        },
        reasons={i: row["reason"] for i, row in enumerate(rows) if row["reason"]},
    )
