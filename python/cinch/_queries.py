"""Deciding one query."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

from . import _core
from ._errors import OptionError, raising
from ._network import Model, Network
from ._options import Options, for_engine
from ._question import Property, Question, as_witness
from ._results import Result, Verdict
from ._symbolic import Conditions

if TYPE_CHECKING:
    from ._cluster import Scheduler


def verify(
    model: Model | Mapping[str, Model],
    property: Property,
    *,
    witnesses: int = 1,
    cluster: Scheduler | None = None,
    **options: Unpack[Options],
) -> Result:
    """Decides whether any input is a bad case: `sat` shows one, and `unsat` proves there is none.

    Args:
        model: A `Network` or anything that `load` takes. For a VNN-LIB 2.0 query about several
            networks, a mapping from their names to such.
        property: The bad case: the path of a VNN-LIB file, its text as bytes, or conditions on
            the network's `input` and `output`. It must bound every input.
        witnesses: The most counterexamples to return. The search for the others is not complete.
        cluster: A Dask client, or the address of a scheduler, to spread the query over.
        **options: Those of `cinch verify`: `timeout` in seconds, `threads`, `method`, `attack`,
            `seed`, `memory`, `arithmetic`, `device`, `hull_groups`, `rounds`, `labels_at_once`,
            `groups`, `partition` and `plain`. `weight_eps` and `weight_rel`, or `weights_lower`
            and `weights_upper`, cover all weights in those intervals; the ends are models'
            paths or arrays by name. `log` is called with each line of `--verbose`.

    Raises:
        ModelError, PropertyError, OptionError, ClusterError: The message names the cause.
    """
    return _decide(Question(model, property), witnesses, cluster, for_engine(options))


def prove(
    network: Network,
    assume: Conditions,
    claim: Conditions,
    *,
    witnesses: int = 1,
    cluster: Scheduler | None = None,
    **options: Unpack[Options],
) -> Result:
    """Decides whether every input that meets the assumptions also meets the claim.

    This is `verify` of the assumptions and the claim's negation, and takes the same options. So a
    proof is `unsat`, and then the result `holds`. The assumptions must bound every input.
    """
    if claim is None or isinstance(assume, str | bytes) or hasattr(assume, "__fspath__"):
        raise TypeError("`assume` and `claim` must be conditions; a VNN-LIB file goes to `verify`")
    return _decide(Question(network, assume, claim), witnesses, cluster, for_engine(options))


def _decide(
    question: Question, witnesses: int, cluster: Scheduler | None, options: dict[str, Any]
) -> Result:
    if not isinstance(witnesses, int) or witnesses < 1:
        raise OptionError(f"witnesses: expected a positive whole number but found {witnesses!r}")
    start = time.monotonic()
    if cluster is None:
        with question.raising():
            answer = _core.verify(question.models, question.specification, options)
    else:
        from ._pieces import verify_in_pieces

        with raising(OptionError):
            deadline = start + _core.check_options(options)
        answer = verify_in_pieces(question.in_memory(), options, cluster, deadline)

    found = answer.pop("witnesses", [])
    left = float(options.get("timeout", math.inf)) - (time.monotonic() - start)
    if found and witnesses > 1 and left > 0:
        with question.raising():
            found += _core.more_witnesses(
                question.models,
                question.specification,
                found[0]["input"],
                witnesses - 1,
                options | {"timeout": repr(left)},
            )
    return Result(
        verdict=Verdict(answer.pop("verdict")),
        witnesses=tuple(as_witness(one, question.network) for one in found),
        seconds=time.monotonic() - start,
        **answer,
    )
