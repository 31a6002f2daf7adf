"""One query, spread over a cluster."""

from __future__ import annotations

import math
import time
from typing import Any

from . import _core
from ._cluster import LOST, Cluster, Scheduler, Task
from ._errors import OptionError
from ._question import Question

_WHOLE = b""
_LEAST_PATIENCE = 0.1
_MOST_PARTS = 8


def _on_worker(task: Task, work: tuple[bytes, float, int]) -> dict[str, Any]:
    """Runs a piece. Once it has had its time, it stops for any worker that is idle."""
    question, options = task.shared
    piece, patience, parts = work
    start = time.monotonic()
    ask_at = start + max(patience, _LEAST_PATIENCE)

    def should_stop() -> bool:
        nonlocal ask_at
        now = time.monotonic()
        if now < ask_at:
            return task.cancelled()
        # A long run asks ever less often, which spares the scheduler.
        ask_at = now + max(_LEAST_PATIENCE / 2, (now - start) / 20)
        return task.cancelled() or task.others_idle()

    with question.raising():
        return _core.verify_piece(
            question.models, question.specification, piece, parts, options, should_stop
        )


def verify_in_pieces(
    question: Question, options: dict[str, Any], scheduler: Scheduler, deadline: float
) -> dict[str, Any]:
    """Gives what `_core.verify` would."""
    if "log" in options:
        raise OptionError("log: a run on a cluster has none")
    remote = {"threads": "1"} | options | {"timeout": "inf"}
    totals = {"pieces": 0, "subproblems": 0}
    with Cluster(scheduler, (question, remote)) as cluster:

        def with_parts(piece: tuple[bytes, float]) -> tuple[bytes, float, int]:
            return *piece, min(max(cluster.slots, 2), _MOST_PARTS)

        cluster.waiting.append((_WHOLE, 0.0))
        unproved = 1
        doubted = False
        for (piece, _), found in cluster.run(_on_worker, with_parts, deadline):
            answer = found or {"verdict": "unknown", "reason": LOST}
            totals["pieces"] += 1
            totals["subproblems"] += answer.get("subproblems", 0)
            if rest := answer.pop("rest", None):
                unproved += len(rest) - 1
                cluster.waiting.extend(rest)
            elif answer["verdict"] == "sat" or piece == _WHOLE:
                return answer | totals
            elif answer["verdict"] == "unsat":
                unproved -= 1
                if unproved == 0:
                    return answer | totals
            elif not doubted:
                # It stays unproved. Dividing must not cost an answer, so the whole runs too.
                doubted = True
                cluster.waiting.appendleft((_WHOLE, math.inf))
    return {"verdict": "timed-out"} | totals
