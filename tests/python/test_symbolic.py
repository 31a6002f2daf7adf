"""Expressions and conditions mean what they do in NumPy."""

import numpy as np
import pytest
from models import write_dense

import cinch

MATRIX = np.array([[1, -2, 0], [3, 1, -1]])
# Each is a function of a 2 by 3 array. Small whole numbers keep NumPy exact, and make ties.
STATEMENTS = [
    lambda a: a[0, 1] - a[1, 2] < 1,
    lambda a: (a >= 0).any(axis=0),
    lambda a: ((a < 0) | (a > 1))[0],
    lambda a: (~(a <= 0) & (a != 2)).any(),
    lambda a: ~(a[0] == a[1]).any(),
    lambda a: (MATRIX @ a[0] <= a[:, 1]).any(),
    lambda a: (a @ MATRIX.T)[0, 1] >= (MATRIX.T @ a)[2, 0],
    lambda a: MATRIX[1] @ a[1] > a[0] @ MATRIX[0],
    lambda a: a.sum(axis=1) > -2 * a.mean(axis=0)[:2] - 1,
    lambda a: (1 - a / 4 * [1, 2, 4] >= a[::-1, [2, 0, 1]]).all(axis=-1).any(),
    lambda a: (np.array(MATRIX) <= -a.reshape(3, 2).transpose() + 3).all(),
    lambda a: sum(a.flatten()) <= a[MATRIX > 0].sum(),
    lambda a: (a[:0] < 0).any() | (a[0, 0] + a[0, 0] >= 1),
]


@pytest.fixture(scope="module")
def identity(tmp_path_factory):
    path = tmp_path_factory.mktemp("identity") / "identity.onnx"
    return cinch.load(write_dense(path, [(np.eye(6), np.zeros(6))], [1, 2, 3]))


@pytest.mark.filterwarnings("ignore:the property admits no input")
@pytest.mark.parametrize("statement", STATEMENTS)
def test_agrees_with_numpy(identity, statement):
    x = identity.input
    seen = set()
    for point in np.random.default_rng(0).integers(-2, 3, (30, 2, 3)):
        true = bool(np.all(statement(point)))
        seen.add(true)
        assert cinch.prove(identity, x == point, statement(x)).holds == true
        found = cinch.verify(identity, [x == point, statement(identity.output.reshape(2, 3))])
        assert (found.verdict == "sat") == true
    assert seen == {False, True}


def test_arithmetic_is_not_rounded(identity):
    # In doubles the coefficient is 1 + 1e-17 - 1 = 0, and the claim would be proved.
    x = identity.input
    a = x[0, 0]
    assert not cinch.prove(identity, [x >= 1, x <= 2], a + 1e-17 * a - a <= 0, timeout=0.2).holds


def test_slips_that_would_change_the_meaning_are_errors(identity):
    x = identity.input
    other = cinch.load(identity.name)
    with pytest.raises(TypeError, match="no truth value"):
        _ = -1 <= x <= 1
    with pytest.raises(TypeError, match="linear"):
        _ = x * x
    with pytest.raises(cinch.PropertyError, match="shapes"):
        _ = x[0] <= np.zeros((3, 1))
    with pytest.raises(cinch.PropertyError, match="different networks"):
        _ = identity.output - other.output
    with pytest.raises(cinch.PropertyError, match="another network"):
        cinch.prove(other, x == 0, x <= 1)
    with pytest.raises(TypeError, match="expected conditions"):
        cinch.prove(identity, x == 0, True)
    with pytest.raises(cinch.PropertyError, match="X_0 has no upper bound"):
        cinch.prove(identity, x >= 0, x <= 1)
    for bad in (x <= np.nan, x * np.inf * 0 <= 1, x / 0 <= 1):
        with pytest.raises(cinch.PropertyError, match="not finite"):
            cinch.prove(identity, x == 0, bad)
