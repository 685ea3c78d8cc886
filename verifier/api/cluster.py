"""Spread decisions over the workers of an existing Dask cluster."""

from __future__ import annotations

import hashlib
import logging
import pickle
import pkgutil
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from verifier.core.arithmetic.numbers import Mask
from verifier.core.bounds import Bounds
from verifier.core.queries import Queries
from verifier.core.rules import Rule
from verifier.core.solver import Fit, Solver
from verifier.exceptions import InputError
from verifier.parallel import Progress, single_threaded
from verifier.solvers import prepare
from verifier.tables.text import quote
from verifier.version import __version__

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
"""How long a cluster may have no worker before the work is given up."""
_ROLL_CALL_SECONDS, _POLL_SECONDS = 0.5, 0.002
_TASKS_A_THREAD = 4
_FEWEST_DECISIONS, _MOST_CELLS = 64, 1 << 19  # in one task

_sent: WeakKeyDictionary[Fit, Any] = WeakKeyDictionary()
"""The future of each model's latest solver. Holding it keeps the solver on the workers between calls."""


@contextmanager
def connect(address: str) -> Iterator[Client]:
    """A client of the scheduler at this address."""
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("The scheduler's address is empty. Give one such as tcp://HOST:8786.")
    try:
        client = _distributed().Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {quote(address)} ({error}). Give the address that `dask scheduler` prints."
        ) from None
    with client:
        yield client


def run_on_cluster(
    client: Client, solver: Solver, queries: Queries, rule: Rule, unseen: Mask, progress: Progress | None = None
) -> Bounds:
    """What `solver.answer` returns. The scheduler keeps every task's inputs, so it can redo a lost worker's work."""
    distributed = _distributed()
    if not isinstance(client, distributed.Client):
        raise InputError(f"client is {quote(client)}. Give a dask.distributed.Client, such as Client(address).")
    if client.status != "running":
        raise InputError("The Dask client is closed. Connect a new one.")
    bounds, finished = solver.blank(len(queries)), 0
    running: dict[Any, slice] = {}
    try:
        resident = _send(client, solver)
        window = _TASKS_A_THREAD * max(1, sum(client.nthreads().values()))
        size = max(_FEWEST_DECISIONS, min(-(-len(queries) // window), _MOST_CELLS // solver.fit.training.width))
        blocks = (slice(start, start + size) for start in range(0, len(queries), size))
        arrivals = distributed.as_completed(loop=client.loop, with_results=True, raise_errors=False)
        while finished < len(queries):
            for block in islice(blocks, window - len(running)):
                future = client.submit(_run, resident, queries[block], rule, unseen[block], __version__, pure=False)
                running[future] = block
                arrivals.add(future)
            _wait_until(arrivals.has_ready, client, _POLL_SECONDS)
            future, part = next(arrivals)
            if not isinstance(part, Bounds):
                part = future.result()  # raises what went wrong
            bounds[running.pop(future)] = part
            finished += len(part)
            if progress is not None:
                progress(finished, len(queries))
    except ImportError as error:
        raise _not_installed("A Dask worker", error) from None
    except (CancelledError, distributed.KilledWorker, OSError) as error:
        raise ConnectionError(
            f"The Dask cluster did not finish the work ({error}). Look at its logs, or run without it."
        ) from error
    finally:
        for future in running:
            future.release()
    return bounds


def _wait_until(ready: Callable[[], object], client: Client, pause: float) -> None:
    """Dask would wait for ever for a worker. A scheduler that starts workers on demand needs some time, though."""
    asked, deserted = time.monotonic(), None
    while not ready():
        time.sleep(pause)
        if (now := time.monotonic()) - asked < _ROLL_CALL_SECONDS:
            continue
        asked = now
        if client.status != "running":
            raise ConnectionError("the connection to its scheduler was lost")
        if client.nthreads():
            deserted = None
        elif deserted is None:
            deserted = now
            message = "The Dask cluster has no workers. Waiting up to %g seconds for one."
            logging.getLogger(__name__).warning(message, WORKER_SECONDS)
        elif now - deserted >= WORKER_SECONDS:
            raise ConnectionError(f"it had no workers for {WORKER_SECONDS:g} seconds; start one with `dask worker`")


def _require_installed(client: Client) -> None:
    """Asks through the standard library, which a machine without this package can still run."""
    question = (pkgutil.resolve_name, "verifier:__version__")
    try:
        client.run_on_scheduler(*question)
    except (ImportError, AttributeError) as error:
        raise _not_installed("The Dask scheduler", error) from None
    _wait_until(client.nthreads, client, _ROLL_CALL_SECONDS)
    for worker, answer in client.run(*question, on_error="return").items():
        if isinstance(answer, ImportError | AttributeError):
            raise _not_installed(f"The Dask worker at {worker}", answer)
        if isinstance(answer, str) and answer != __version__:
            raise _other_version(answer, __version__)


def _not_installed(who: str, error: Exception) -> InputError:
    return InputError(
        f"{who} cannot import verifier ({error}). Install verifier {__version__} on the scheduler and on every worker."
    )


def _other_version(theirs: str, ours: str) -> InputError:
    return InputError(f"A worker has verifier {theirs}, and this program {ours}. Install the same on all.")


def _distributed() -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError("A cluster needs Dask. Install the extra: pip install '.[dask]' in the checkout.") from None
    return distributed


def _send(client: Client, solver: Solver) -> Any:
    pickled = pickle.dumps((solver.fit, solver.errors, solver.method), pickle.HIGHEST_PROTOCOL)
    key = f"verifier-model-{hashlib.sha256(pickled).hexdigest()}"
    known = _sent.get(solver.fit)
    if known is None or known.client is not client or known.key != key or known.status != "finished":
        _require_installed(client)
        with warnings.catch_warnings():
            # Dask advises scattering, but scattered data dies with its workers.
            warnings.filterwarnings("ignore", "Sending large graph")
            _sent[solver.fit] = client.submit(_Resident, pickled, __version__, key=key)
    return _sent[solver.fit]


class _Resident:
    """A worker's solver. Dask copies it to other workers, which prepare their own: one in use cannot be pickled."""

    def __init__(self, pickled: bytes, version: str) -> None:
        _require(version)
        self._sent, self.solver = (pickled, version), prepare(*pickle.loads(pickled))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Resident, self._sent


def _run(resident: _Resident, queries: Queries, rule: Rule, unseen: Mask, version: str) -> Bounds:
    _require(version)
    with single_threaded():
        return resident.solver.answer(queries, rule, unseen)


def _require(version: str) -> None:
    if version != __version__:
        raise _other_version(__version__, version)
