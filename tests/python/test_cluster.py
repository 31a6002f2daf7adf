"""A real scheduler with two worker processes, on loopback."""

import os
import signal
import socket
import threading
import time

import dask
import distributed
import numpy as np
import pytest
from command import CASES, EXAMPLES
from networks import CRUISE, DIGITS, decided_cases, dense, digits, endless

import cinch


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def busy(client):
    return client.run(lambda dask_worker: dask_worker.state.executing_count)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def hard(tmp_path_factory):
    """A network and a region, with a value just above the output's greatest, and one just below."""
    net = dense(tmp_path_factory.mktemp("hard"), [5, 36, 36, 36, 1])
    return net, [net.input >= -1, net.input <= 1], 97.6, 97.1


def test_cases_have_the_same_verdicts(client):
    for model, prop, expected in decided_cases()[::6]:
        assert cinch.verify(model, prop, cluster=client).verdict == expected, prop
    with pytest.raises(cinch.ModelError, match=r"bad_1\.onnx"):
        cinch.verify(CASES / "bad_1.onnx", CASES / "bad_1.vnnlib", cluster=client.scheduler.address)


def test_a_counterexample_in_one_piece_cancels_the_rest(client, hard):
    net, region, _, below = hard
    result = cinch.prove(
        net, region, net.output <= below, cluster=client, witnesses=2, attack=False
    )
    assert len(result.witnesses) == 2
    assert net(result.witness.input) > below
    wait_until(lambda: not any(busy(client).values()))


def test_a_time_out_leaves_nothing_behind(client, tmp_path):
    result = cinch.prove(*endless(tmp_path), cluster=client, timeout=0.6)
    assert result.verdict == "timed-out"
    wait_until(lambda: not any(busy(client).values()))
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert not any("cinch" in name for names in plugins.values() for name in names)


def test_a_method_that_does_not_branch_gains_nothing(client, hard):
    net, region, above, _ = hard
    result = cinch.prove(net, region, net.output <= above, cluster=client, method="crown")
    assert result.verdict == "unknown"


def test_related_networks_keep_their_own_method(client):
    query = EXAMPLES / "related/monotone.vnnlib"
    assert cinch.verify({"f": CRUISE}, query, cluster=client, timeout=30).holds


def test_a_scheduler_that_does_not_answer():
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": 0.1}):
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(cinch.ClusterError, match="cannot connect"):
            cinch.batch(
                EXAMPLES / "instances.csv", cluster="tcp://{}:{}".format(*deaf.getsockname())
            )


def test_robust_is_the_same(client):
    data, labels = digits(40)
    labels[3] = (labels[3] + 1) % 10
    alone = cinch.robust(DIGITS, data, labels, "1/16", scale=16)
    spread = cinch.robust(DIGITS, data, labels, "1/16", scale=16, cluster=client)
    np.testing.assert_array_equal(spread.status, alone.status)
    assert spread.witnesses.keys() == alone.witnesses.keys()
    assert spread.status[3] == "misclassified"


def test_batch_is_the_same(client, tmp_path):
    rows = [line.split(",")[:2] for line in (EXAMPLES / "instances.csv").read_text().split()]
    rows += [["missing.onnx", rows[0][1]], [rows[0][0], "missing.vnnlib"], [DIGITS, rows[0][1]]]
    listed = tmp_path / "list.csv"
    listed.write_text("".join(f"{EXAMPLES / a},{EXAMPLES / b},30\n" for a, b in rows))
    alone = cinch.batch(listed, tmp_path / "alone", threads=1)
    spread = cinch.batch(listed, tmp_path / "spread", cluster=client)
    assert [(r.result, r.note) for r in spread.rows] == [(r.result, r.note) for r in alone.rows]
    assert [row.result for row in spread.rows[-3:]] == ["error"] * 3
    for row in range(len(rows)):
        texts = [(tmp_path / run / f"{row}.result").read_text() for run in ("alone", "spread")]
        assert texts[0] == texts[1]


def test_a_proof_survives_a_killed_worker(client, hard):
    net, region, above, _ = hard
    killed = []

    def kill():
        wait_until(lambda: all(busy(client).values()))
        killed.append(client.run(os.getpid).popitem()[1])
        os.kill(killed[0], signal.SIGKILL)

    killer = threading.Thread(target=kill)
    killer.start()
    result = cinch.prove(net, region, net.output <= above, cluster=client, timeout=60)
    killer.join()
    assert killed
    assert result.holds
    assert result.pieces >= 3
