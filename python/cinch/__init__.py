"""Cinch proves properties of neural networks, or finds inputs that break them.

net = cinch.load("model.onnx")
x, y = net.input, net.output
result = cinch.prove(net, assume=[x >= -1, x <= 1], claim=y[0] < y[1])
"""

from ._batch import batch
from ._core import __version__
from ._data_sets import radius, robust
from ._errors import ClusterError, DataError, Error, ModelError, OptionError, PropertyError
from ._network import Network, load
from ._queries import prove, verify
from ._ranges import bounds, hull, tighten
from ._results import (
    BatchResult,
    BatchRow,
    Bounds,
    Hull,
    Narrowed,
    Result,
    SampleResults,
    TightenedClause,
    TightenResult,
    Verdict,
    Witness,
)
from ._symbolic import Condition, Expression

__all__ = [
    "BatchResult",
    "BatchRow",
    "Bounds",
    "ClusterError",
    "Condition",
    "DataError",
    "Error",
    "Expression",
    "Hull",
    "ModelError",
    "Narrowed",
    "Network",
    "OptionError",
    "PropertyError",
    "Result",
    "SampleResults",
    "TightenResult",
    "TightenedClause",
    "Verdict",
    "Witness",
    "__version__",
    "batch",
    "bounds",
    "hull",
    "load",
    "prove",
    "radius",
    "robust",
    "tighten",
    "verify",
]
