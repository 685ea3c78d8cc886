"""Targets beside the main path: witnesses, many classes, verdicts alone, and worker processes."""

from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter

import numpy as np

import verifier
from benchmarks import datasets
from benchmarks.speed.contenders import DisagreementError, ours
from benchmarks.speed.targets import Record, Target
from benchmarks.speed.timing import least_seconds


def on_a_witness(results: Record) -> Iterator[Target]:
    data = datasets.dense(20_000, 300, 200)
    fresh = [ours(data) for _ in range(3)]
    first = min(_seconds(partial(result.witness, 0)) for result in fresh)
    seconds = results["witness"] = least_seconds({"certify": partial(ours, data)}) | {"witness": first}
    yield Target("300 columns: a witness ÷ fitting and certifying 200", first / seconds["certify"], at_most=1)


def on_many_classes(results: Record) -> Iterator[Target]:
    data, counts = datasets.dense(10_000, 20, 1000), (3, 10, 30, 100)
    random, errors = np.random.default_rng(0), verifier.LabelErrors(data.budget)
    scores = data.X @ random.standard_normal((20, max(counts))) + random.standard_normal((len(data.X), max(counts)))

    def job(labels: np.ndarray) -> object:
        return verifier.fit(data.X, labels, task="classification").certify(data.decisions, errors).summary

    jobs = {str(count): partial(job, scores[:, :count].argmax(axis=1)) for count in counts}
    seconds = results["classes"] = least_seconds(jobs)
    for few in counts[:2]:
        yield Target(f"{10 * few} ÷ {few} classes", seconds[str(10 * few)] / seconds[str(few)], at_most=15)


def on_verdicts_alone(results: Record) -> Iterator[Target]:
    """One run of each, since they take minutes."""
    data, seconds, verdicts = datasets.dense(1_000_000, 20, 100_000), {}, {}
    for method in ("exact", "verdicts"):
        start, model = perf_counter(), verifier.fit(data.X, data.y)
        verdicts[method] = model.certify(data.decisions, verifier.LabelErrors(data.budget), method=method).verdicts
        seconds[method] = perf_counter() - start
    if verdicts["exact"] != verdicts["verdicts"]:
        raise DisagreementError("the verdicts alone are not those of the exact method")
    results["verdicts_alone"] = seconds
    ratio = seconds["exact"] / seconds["verdicts"]
    yield Target("1,000,000 × 20 rows, 100,000 decisions: the full answer ÷ verdicts alone", ratio, at_least=3)


def on_worker_processes(results: Record) -> Iterator[Target]:
    """The first call of each cluster sends the model, and is timed apart."""
    from distributed import Client, LocalCluster

    data, seconds = datasets.dense(200_000, 20, 10_000), {}
    model, errors = verifier.fit(data.X, data.y), verifier.LabelErrors(data.budget)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    for workers in (1, 2):
        with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
            seconds[f"{workers}, first call"] = _seconds(
                partial(model.certify, data.decisions[:512], errors, client=client)
            )
            seconds |= least_seconds({str(workers): partial(model.certify, data.decisions, errors, client=client)})
    seconds |= least_seconds({"threads": partial(model.certify, data.decisions, errors)})
    results["dask"] = {**data.shape(), "seconds": seconds}
    yield Target("Dask: one ÷ two worker processes", seconds["1"] / seconds["2"])
    yield Target("Dask: two worker processes ÷ this process's threads", seconds["2"] / seconds["threads"])


def _seconds(job: Callable[[], object]) -> float:
    start = perf_counter()
    job()
    return perf_counter() - start
