"""Real worker processes on loopback."""

import logging
import os
import pickle
import signal
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import verifier
from tests.cli.commands import document
from tests.cli.staff import CLASSES, NEW, TRAIN
from verifier.api import cluster
from verifier.api.model import fitted_of
from verifier.cli import app

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "scheduler_port": 0}
    with (
        distributed.LocalCluster(**options, dashboard_address="127.0.0.1:0", silence_logs=50) as local,
        cluster.connect(local.scheduler_address) as connected,
    ):
        yield connected


def job(classes=2, decisions=1500):
    random = np.random.default_rng(classes)

    def table(rows, branches):
        return pd.DataFrame({"x": random.normal(size=rows).round(2), "branch": random.choice(branches, rows)})

    X = table(400, ["a", "b"])
    y = (X.x + random.normal(size=400)).rank() * classes // 401
    return verifier.fit(X, y), table(decisions, ["a", "b", "never seen"]), verifier.LabelErrors(12)


def assert_same(found, expected):
    assert found.summary == expected.summary
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame(), rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("classes", "options"), [(2, {}), (3, {}), (2, {"method": "box"}), (2, {"arithmetic": "rational"})]
)
def test_a_cluster_gives_the_local_answers_in_order(client, classes, options):
    model, decisions, errors = job(classes)
    local = model.certify(decisions, errors, **options)
    assert min(local.summary["robust"], local.summary["unknown"]) > 100
    assert_same(model.certify(decisions, errors, client=client, **options), local)


def test_no_decisions(client):
    model, decisions, errors = job()
    assert len(model.certify(decisions[:0], errors, client=client)) == 0


def test_each_worker_gets_the_model_once_over_several_calls(client):
    model, decisions, errors = job()
    errors = verifier.LabelErrors(13)
    for part in (decisions[:700], decisions[700:]):
        model.certify(part, errors, client=client)
    key = cluster._sent[fitted_of(model).fit].key
    arrivals = client.run(lambda dask_worker: sum(e[:2] == (key, "put-in-memory") for e in dask_worker.state.log))
    assert max(arrivals.values()) == 1


def test_a_model_in_use_can_go_to_another_worker(client):
    model, decisions, errors = job()
    model.certify(decisions, errors, client=client)
    used = cluster._sent[fitted_of(model).fit]
    assert client.submit(lambda resident: len(pickle.dumps(resident)), used).result() > 0


def test_a_changed_mask_is_sent_again(client):
    model, decisions, _ = job()
    where = np.arange(400) < 20
    errors = verifier.LabelErrors(12, where=where)
    before = model.certify(decisions, errors, client=client).summary
    where[:] = True
    after = model.certify(decisions, errors, client=client)
    assert after.summary != before
    assert_same(after, model.certify(decisions, errors))


def test_a_worker_with_another_version_is_refused(client, monkeypatch):
    model, decisions, _ = job()
    monkeypatch.setattr(cluster, "__version__", "0.0.0")
    with pytest.raises(verifier.InputError, match="Install the same on all"):
        model.certify(decisions, verifier.LabelErrors(1), client=client)


def test_a_worker_killed_midway_changes_nothing(client):
    model, decisions, errors = job(decisions=6000)
    victims, killed_at = list(client.run(os.getpid).values()), []

    def kill_one(done, _total):
        if not killed_at:
            killed_at.append(done)
            os.kill(victims[0], signal.SIGKILL)

    found = model.certify(decisions, errors, arithmetic="rational", client=client, progress=kill_one)
    assert 0 < killed_at[0] < len(decisions) / 2
    assert_same(found, model.certify(decisions, errors, arithmetic="rational"))
    assert victims[0] not in client.run(os.getpid, on_error="ignore").values()


@pytest.fixture
def deserted(monkeypatch):
    """A scheduler without workers, and a client with little patience."""
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.2)
    monkeypatch.setattr(cluster, "_ROLL_CALL_SECONDS", 0.05)
    options = {"n_workers": 0, "threads_per_worker": 1, "host": "127.0.0.1", "scheduler_port": 0, "protocol": "tcp"}
    with (
        distributed.LocalCluster(**options, processes=False, dashboard_address="127.0.0.1:0", silence_logs=50) as local,
        cluster.connect(local.scheduler_address) as connected,
    ):
        yield local, connected


def test_no_workers_is_said_and_given_up_on(deserted, caplog):
    model, decisions, errors = job()
    with pytest.raises(ConnectionError, match=r"no workers for 0\.2 seconds"):
        model.certify(decisions, errors, client=deserted[1])
    assert "has no workers. Waiting up to 0.2 seconds" in caplog.text


def test_a_late_worker_is_waited_for_but_not_the_last_one_to_leave(deserted, monkeypatch):
    (local, client), (model, decisions, errors), seen = deserted, job(), []

    def start_one(record):
        if not seen:
            local.scale(1)

    def stop_it(done, _total):
        if not seen:
            monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.2)
            local.sync(next(iter(local.workers.values())).close)
        seen.append(done)

    monkeypatch.setattr(cluster, "WORKER_SECONDS", 30)
    monkeypatch.setattr(cluster, "_MOST_CELLS", 1)
    monkeypatch.setattr(logging.getLogger(cluster.__name__), "filters", [start_one])
    with pytest.raises(ConnectionError, match="no workers"):
        model.certify(decisions, errors, client=client, progress=stop_it)
    assert 0 < seen[-1] < len(decisions)


def test_a_worker_without_the_package_is_named(client):
    model, decisions, errors = job()
    client.run(exec, "import sys; sys.hidden, sys.modules['verifier'] = sys.modules.get('verifier'), None", {})
    try:
        with pytest.raises(verifier.InputError, match=r"worker at tcp://127\.0\.0\.1:\d+ cannot import verifier"):
            model.certify(decisions, errors, client=client)
    finally:
        client.run(
            exec, "import sys; del sys.modules['verifier']; sys.hidden and sys.modules.update(verifier=sys.hidden)", {}
        )


BARE_SCHEDULER = """
import sys, distributed
sys.modules["verifier"] = None
options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
with distributed.LocalCluster(n_workers=0, **options) as local:
    print(local.scheduler_address, flush=True)
    sys.stdin.read()
"""


def test_a_scheduler_without_the_package_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TRAIN.to_csv("train.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    with subprocess.Popen(
        [sys.executable, "-c", BARE_SCHEDULER], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as bare:
        address = bare.stdout.readline().decode().strip()
        done = CliRunner().invoke(app, f"{CLASSES} --budget 2 --scheduler {address}")
    assert done.exit_code == 2
    assert "The Dask scheduler cannot import verifier" in done.stderr


def test_wrong_clients_and_addresses_are_refused(monkeypatch):
    model, decisions, errors = job()
    with pytest.raises(verifier.InputError, match=r"Give a dask\.distributed\.Client"):
        model.certify(decisions, errors, client="a name")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:  # bound, so that nothing else can be there, but not listening
        ours.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{ours.getsockname()[1]}", " "):
            with pytest.raises(verifier.InputError, match="scheduler"), cluster.connect(address):
                pass


def test_the_command_line_runs_on_the_scheduler_that_it_names(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TRAIN.to_csv("train.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    with distributed.get_task_stream(client) as stream:
        spread = document(f"{CLASSES} --budget 2 --scheduler {client.scheduler.address}")
    local = document(f"{CLASSES} --budget 2")
    assert any("_run" in str(task["key"]) for task in stream.data)
    assert spread["summary"] == local["summary"]
    assert [row["fewest_errors"] for row in spread["decisions"]] == [row["fewest_errors"] for row in local["decisions"]]
