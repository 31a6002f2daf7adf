"""Running tasks on Dask. Only this module imports it."""

from __future__ import annotations

import math
import pickle
import queue
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any, Self, TypeAlias

from ._errors import ClusterError

try:
    import distributed
except ImportError as missing:
    raise ClusterError("clusters need Dask: pip install 'cinch-verify[cluster]'") from missing

Scheduler: TypeAlias = str | distributed.Client | distributed.SpecCluster

LOST = "every worker that ran it died"

_POLL_SECONDS = 0.1
_CENSUS_SECONDS = 0.5


class _Shared(distributed.WorkerPlugin):
    """What all tasks of a call need. The scheduler gives it once to each worker, new ones too."""

    _unpacking = threading.Lock()

    def __init__(self, value: Any) -> None:
        self._packed: bytes | None = pickle.dumps(value)
        self._value = None

    def value(self) -> Any:
        with self._unpacking:
            if self._packed is not None:
                self._value, self._packed = pickle.loads(self._packed), None
        return self._value


class Task:
    """What a function that runs on a worker knows of the rest."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._worker = distributed.get_worker()
        self._key = self._worker.get_current_task()
        plugin = self._worker.plugins[name]
        assert isinstance(plugin, _Shared)
        self.shared = plugin.value()

    def cancelled(self) -> bool:
        """Whether its result is no longer wanted, as when its client has gone."""
        state = self._worker.state.tasks.get(self._key)
        closing = self._worker.status in (distributed.Status.closing, distributed.Status.closed)
        return closing or state is None or state.state == "cancelled"

    def others_idle(self) -> bool:
        """Whether some worker has nothing to do. This asks the scheduler."""
        return bool(distributed.Event(self._name).is_set())


def _start(name: str, function: Callable[[Task, Any], Any], argument: Any) -> Any:
    return function(Task(name), argument)


class Cluster:
    """One call's use of a scheduler. Leaving it cancels whatever still runs."""

    def __init__(self, scheduler: Scheduler, shared: Any) -> None:
        self._scheduler = scheduler
        self._shared = shared
        self._name = f"cinch-{uuid.uuid4().hex}"
        self._running: dict[distributed.Future[Any], Any] = {}
        self._slots = 0
        self._counted_at = -math.inf
        #: The items that `run` has yet to start. More may be added meanwhile.
        self.waiting: deque[Any] = deque()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if isinstance(self._scheduler, distributed.Client):
                self._client = self._scheduler
            else:
                try:
                    client = distributed.Client(self._scheduler, set_as_default=False)
                except (OSError, ValueError, TypeError) as error:
                    raise ClusterError(f"{self._scheduler}: cannot connect: {error}") from error
                stack.callback(client.close)
                self._client = client
            self._client.register_plugin(_Shared(self._shared), name=self._name)
            self._idle = distributed.Event(self._name, self._client)
            stack.callback(self._withdraw)
            self._undo = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._undo.close()

    def _withdraw(self) -> None:
        if self._client.status == "running":
            self._client.cancel(list(self._running))
            self._idle.clear()
            self._client.unregister_worker_plugin(self._name)

    @property
    def slots(self) -> int:
        """How many tasks the workers can run at once."""
        if time.monotonic() > self._counted_at + _CENSUS_SECONDS:
            self._slots = sum(self._client.nthreads().values())
            self._counted_at = time.monotonic()
        return self._slots

    def run(
        self,
        function: Callable[[Task, Any], Any],
        argument: Callable[[Any], Any] = lambda item: item,
        deadline: float = math.inf,
    ) -> Iterator[tuple[Any, Any]]:
        """Runs `function(task, argument(item))` for the waiting items, until the deadline.

        Yields each item with its result. Dask runs a lost worker's tasks again; the result is None
        if it gives up on one.
        """
        finished: queue.SimpleQueue[distributed.Future[Any]] = queue.SimpleQueue()
        idle = False
        while (self.waiting or self._running) and (now := time.monotonic()) < deadline:
            if self._client.status != "running":
                raise ClusterError("the connection to the scheduler was lost")
            # Items wait here, so that none is stuck behind a long one while a worker is free. One
            # task goes out even with no worker, so that an adaptive cluster starts some.
            while self.waiting and len(self._running) < max(self.slots, 1):
                item = self.waiting.popleft()
                key = f"cinch-{uuid.uuid4().hex}"
                future = self._client.submit(_start, self._name, function, argument(item), key=key)
                self._running[future] = item
                future.add_done_callback(finished.put)
            if idle != (len(self._running) < self.slots):
                idle = not idle
                if idle:
                    self._idle.set()
                else:
                    self._idle.clear()
            try:
                future = finished.get(timeout=min(_POLL_SECONDS, deadline - now))
            except queue.Empty:
                continue
            try:
                result = future.result()
            except distributed.KilledWorker:
                result = None
            except distributed.CancelledError as error:
                raise ClusterError(f"the scheduler cancelled a task: {error}") from error
            yield self._running.pop(future), result
