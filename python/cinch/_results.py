"""What the calls return."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._display import Displayed, Table

Reals: TypeAlias = NDArray[np.float64]


def _tally(names: Iterable[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in Counter(names).most_common())


class Verdict(StrEnum):
    """A property describes the bad case, so `sat` is a counterexample and `unsat` a proof."""

    SAT = "sat"
    UNSAT = "unsat"
    UNKNOWN = "unknown"
    TIMED_OUT = "timed-out"


@dataclass(frozen=True, eq=False)
class Witness:
    """A counterexample, which was run in the model's own precision.

    Attributes:
        input, output: In the shapes of the network's `input` and `output`, and in its type. They
            are flat float64 if the model was not loaded first.
        rounded: The region holds no value of that type, so the input is the nearest one.
        weights: With interval weights, the tensors that it needs changed.
        tensors: For a VNN-LIB 2.0 query, every tensor that it declares.
    """

    input: NDArray[Any]
    output: NDArray[Any]
    rounded: bool = False
    weights: dict[str, Reals] = field(default_factory=dict)
    tensors: dict[str, Reals] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Displayed):
    """The answer to one query.

    Attributes:
        arithmetic: What the answer covers: "real", "float32" or "float64".
        witnesses: Distinct counterexamples. There is one at least exactly if the verdict is `sat`.
        reason: Why the verdict is `unknown`.
        proven_margin: No input misses the bad case by less. None unless the query is still open.
        best_margin: By how much the best input that was found misses it.
        pieces: The tasks that ran, on a cluster.
    """

    verdict: Verdict
    arithmetic: str = "real"
    witnesses: tuple[Witness, ...] = ()
    reason: str = ""
    proven_margin: float | None = None
    best_margin: float | None = None
    subproblems: int = 0
    seconds: float = 0
    pieces: int = 0

    @property
    def holds(self) -> bool:
        """Whether the verdict is a proof."""
        return self.verdict is Verdict.UNSAT

    @property
    def witness(self) -> Witness | None:
        """The first counterexample."""
        return self.witnesses[0] if self.witnesses else None

    def __bool__(self) -> bool:
        raise TypeError("a result has no truth value: ask for its `holds` or its `verdict`")

    def _summary(self) -> str:
        meaning = {
            Verdict.SAT: f"violated in {self.arithmetic} arithmetic",
            Verdict.UNSAT: f"proved in {self.arithmetic} arithmetic",
            Verdict.UNKNOWN: self.reason,
            Verdict.TIMED_OUT: "undecided",
        }
        return f"{self.verdict}: {meaning[self.verdict]} ({self.seconds:.3g} s)"

    def _table(self) -> Table:
        return ("input", "output"), [(found.input, found.output) for found in self.witnesses]


@dataclass(frozen=True, eq=False, repr=False)
class Bounds(Displayed):
    """Ranges of a network's outputs. The arrays have the shape of its `output`.

    Attributes:
        lower, upper: Proven, however the run ended.
        least, greatest: Values that the network attains, or NaN where none was found.
        least_at, greatest_at: For each output in row-major order, the input that attains that.
        closed: Where both proven ends are within the gap of attained values.
    """

    lower: Reals
    upper: Reals
    least: Reals
    greatest: Reals
    least_at: list[Reals | None]
    greatest_at: list[Reals | None]
    closed: NDArray[np.bool_]
    arithmetic: str
    seconds: float

    def _summary(self) -> str:
        return (
            f"{self.lower.size} ranges in {self.arithmetic} arithmetic, "
            f"{self.closed.sum()} closed ({self.seconds:.3g} s)"
        )

    def _table(self) -> Table:
        columns = (c.ravel() for c in (self.lower, self.least, self.greatest, self.upper))
        heads = ("output", "proven lower", "least found", "greatest found", "proven upper")
        return heads, list(zip(range(self.lower.size), *columns, strict=True))


@dataclass(frozen=True, eq=False)
class Narrowed:
    """The bounds of some inputs or neurons. Each array is the lower ends and then the upper ones.

    Attributes:
        before: For every input of the region.
        after: For those that satisfy the clause.
    """

    before: Reals
    after: Reals


@dataclass(frozen=True, eq=False)
class TightenedClause:
    """One way for the property to fail.

    Attributes:
        empty: No input satisfies it. Then it has no inputs and no layers.
        margin: No input misses it by less.
        layers: The values that enter each nonlinear operator, by the name of its output.
    """

    number: int
    text: str
    empty: bool
    margin: float
    inputs: Narrowed | None
    layers: list[tuple[str, Narrowed]]


@dataclass(frozen=True, eq=False, repr=False)
class TightenResult(Displayed):
    """Every clause of a property. If the run is not `finished`, the bounds hold but are looser."""

    clauses: list[TightenedClause]
    finished: bool
    arithmetic: str
    seconds: float

    def _summary(self) -> str:
        states = _tally("empty" if clause.empty else "open" for clause in self.clauses)
        return f"clauses: {states or 'none'} ({self.seconds:.3g} s)"

    def _table(self) -> Table:
        rows = [(c.number, c.text, "empty" if c.empty else c.margin) for c in self.clauses]
        return ("clause", "", "proven margin"), rows


@dataclass(frozen=True, eq=False, repr=False)
class Hull(Displayed):
    """A relaxation of `y = activation(x)`.

    Attributes:
        rows: `[c0, a..., b...]` means `c0 + a.x + b.y >= 0`. Each holds with no tolerance.
        volume: The share of the bounding box that satisfies them, if an estimate was asked for.
    """

    rows: Reals
    inputs: int
    outputs: int
    volume: float | None

    def _summary(self) -> str:
        return f"{len(self.rows)} rows over {self.inputs} inputs and {self.outputs} outputs"

    def _table(self) -> Table:
        names = [f"x{i}" for i in range(self.inputs)] + [f"y{i}" for i in range(self.outputs)]
        return ("1", *names), self.rows.tolist()


@dataclass(frozen=True, eq=False, repr=False)
class SampleResults(Displayed):
    """What `robust` or `radius` found. Each array has an element for each sample.

    Attributes:
        status: "misclassified"; else "verified", "falsified" or "undecided" from `robust`, and
            "closed" or "open" from `radius`.
        predicted: The class of the sample itself, or -1 if an output is NaN.
        lower: From `radius`: no valid input this near is misclassified.
        upper: A witness is no farther than this. Infinite if there is none.
        witnesses: By sample, in the model's own inputs: scaled and normalised.
        reasons: By sample, why it is undecided or open.
    """

    status: NDArray[np.str_]
    predicted: NDArray[np.int64]
    lower: Reals
    upper: Reals
    seconds: Reals
    witnesses: dict[int, Witness]
    reasons: dict[int, str]

    def count(self, status: str) -> int:
        """How many samples have the status."""
        return int((self.status == status).sum())

    def _summary(self) -> str:
        return f"{len(self.status)} samples: {_tally(self.status.tolist())}"

    def _table(self) -> Table:
        columns = (self.status, self.predicted, self.lower, self.upper, self.seconds.round(3))
        heads = ("sample", "status", "predicted", "lower", "upper", "seconds")
        return heads, list(zip(range(len(self.status)), *columns, strict=True))


@dataclass(frozen=True)
class BatchRow:
    """One instance. The result is VNN-COMP's word: sat, unsat, timeout, unknown or error."""

    model: str
    property: str
    result: str
    seconds: float
    note: str


@dataclass(frozen=True, eq=False, repr=False)
class BatchResult(Displayed):
    """The instances of a list, in its order."""

    rows: list[BatchRow]

    def _summary(self) -> str:
        return f"{len(self.rows)} instances: {_tally(row.result for row in self.rows)}"

    def _table(self) -> Table:
        rows = [(r.model, r.property, r.result, round(r.seconds, 3), r.note) for r in self.rows]
        return ("model", "property", "result", "seconds", "note"), rows
