"""seed.py FOLDER: writes a first corpus for each fuzzer, in a folder of its name."""

import io
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "tests/operators"))

QUERY = """(vnnlib-version <2.0>)
(declare-network f (declare-input A {0} [1, 2]) (declare-input W {0} [] initialized)
  (declare-hidden H {0} [2] "a \\"b\\"") (declare-output Y {0} []) (declare-output N int64 [1]))
(declare-network g (equal-to f) (declare-input B {0} [1,2]) (declare-input V {0} [])
  (declare-output Z {0} []) (declare-output M int64 [1]))
(assert (and (<= -1 A[0,0] 0.1) (== A[0,1] B[0,1]) (<= B[0,0] (+ A[0,0] 1e-3)) (!= N[0] 3)))
(assert (or (> (* Y (- Z 2 H[1] 0.5) 3) (* 2 3)) (not (< (- V) (* -0.5 W)))))"""
NNET = "// a\n2,2,1,2,\n2,2,1,\n0,\n-1,-1,\n1,1,\n0,0,0,\n1,2,3,\n1,2,\n3,.4,\n0,\n1,\n1,-1,\n0,\n"


def small_files(*patterns: str) -> Iterator[bytes]:
    for pattern in patterns:
        yield from (path.read_bytes() for path in ROOT.glob(pattern) if path.stat().st_size < 8000)


def models() -> Iterator[bytes]:
    from modelling import build
    from operator_cases import CASES

    yield from small_files("tests/*/*.onnx")
    for case in CASES:
        yield build(case)[0].SerializeToString()


def tables() -> Iterator[bytes]:
    yield from small_files("examples/*.csv")
    yield b'\xef\xbb\xbflabel;a;b;c;d\r\n1;0,5;"2";3;4\r\n'
    yield bytes([0, 0, 8, 2, 0, 0, 0, 1, 0, 0, 0, 5, 1, 2, 3, 4, 5])
    samples = np.asfortranarray(np.ones((2, 5), np.float32))
    for save in (np.save, np.savez, np.savez_compressed):
        stream = io.BytesIO()
        save(stream, samples) if save is np.save else save(stream, samples[:, 1:], [1, 2])
        yield stream.getvalue()


queries = [QUERY.format(kind).encode() for kind in ("real", "float32", "float64")]
corpora = {
    "onnx": models(),
    "property": [*small_files("tests/cases/*.vnnlib"), *queries],
    "nnet": [NNET.encode()],
    "tables": tables(),
    "witness": [*small_files("examples/*.result"), b"sat\nX real [1,2]\n1\n-2e3\nY real []\n0.5\n"],
}
for name, seeds in corpora.items():
    folder = Path(sys.argv[1], name)
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed)
