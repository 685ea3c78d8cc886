"""Coverage-guided fuzzing of the checker. It needs `pip install atheris`:

    python -m tests.certificate.fuzz CORPUS_DIR -max_total_time=150 -timeout=5

An input is certificate.json, train.csv and decisions.csv joined by NUL bytes. The hashes are filled in, so that damage
reaches the table reader and the mathematics. Any outcome but an acceptance or a one-line rejection is a find.
With `--logistic` after the folder, it starts from certificates of logistic regression.
"""

import hashlib
import json
import random
import sys
import tempfile
from pathlib import Path

from tests.certificate import logistic_forgeries, prover, rounded
from tests.certificate.oracle import Draft
from verifier.certificate import check, checker

JUNK = [None, True, 0, -1, 2, 0.5, 10**30, "", "0", "-1", "1e400", "x0", "y", "\n", [], [[]], [0], ["0"], {}, {"": 0}]


def as_bytes(draft, folder):
    draft.write(folder)
    top = json.dumps({**draft.top, "tables": {"train.csv": "<train.csv>", "decisions.csv": "<decisions.csv>"}})
    return b"\0".join([top.encode(), (folder / "train.csv").read_bytes(), (folder / "decisions.csv").read_bytes()])


def survives(data, folder):
    """Whether the checker accepts these bytes. It must not crash, or print a control character."""
    top, *tables = [*data.split(b"\0", 2), b"", b""]
    for name, table in zip(("train.csv", "decisions.csv"), tables, strict=False):
        (folder / name).write_bytes(table)
        top = top.replace(f"<{name}>".encode(), hashlib.sha256(table).hexdigest().encode())
    (folder / "certificate.json").write_bytes(top)
    try:
        lines, accepted = check.Certificate(folder).confirm(), True
    except check.Rejected as rejection:
        lines, accepted = [str(rejection)], False
    assert all(line.isprintable() for line in lines), lines
    return accepted


def slots(node):
    """Every (container, key) in a JSON value."""
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else []:
        yield node, key
        yield from slots(node[key])


def graft(data, rng):
    """The input with one JSON value removed, or replaced by junk or by a value from elsewhere in it."""
    text, _, tables = data.partition(b"\0")
    top = json.loads(text)
    places = list(slots(top))
    (container, key), (donor, donor_key) = rng.choice(places), rng.choice(places)
    container[key] = rng.choice(JUNK) if rng.random() < 0.6 else json.loads(json.dumps(donor[donor_key]))
    if rng.random() < 0.1:
        del container[key]
    return json.dumps(top).encode() + b"\0" + tables


def seeds(count):
    """Certificates of both versions, with every kind of proof."""
    yield Draft.read(Path(__file__).parent / "version2")
    for seed in range(count):
        yield prover.random_certificate(seed)
        if found := rounded.rounded_certificate(seed):
            yield found[0]


def logistic_seeds(count, folder):
    yield Draft.read(Path(__file__).parent / "logistic")
    for seed in range(count):
        yield from (logistic_forgeries.written(result, folder) for result in logistic_forgeries.results_of(seed))


def functions_of_the_checker():
    for name, module in list(sys.modules.items()):
        for value in vars(module).values() if name.startswith(checker.__name__) else ():
            for member in vars(value).values() if isinstance(value, type) else [value]:
                function = getattr(member, "func", member)  # that of a cached property
                if getattr(getattr(function, "__code__", None), "co_filename", None) == module.__file__:
                    yield function


def main():
    import atheris

    def mutate(data, max_size, seed):
        rng = random.Random(seed)
        try:
            return graft(data, rng)[:max_size] if rng.random() < 0.6 else atheris.Mutate(data, max_size)
        except (ValueError, IndexError, RecursionError):  # no longer JSON with something in it
            return atheris.Mutate(data, max_size)

    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        drafts = logistic_seeds(12, Path(scratch)) if "--logistic" in sys.argv else seeds(120)
        for number, draft in enumerate(drafts):
            (corpus / f"seed-{number}").write_bytes(as_bytes(draft, Path(scratch)))
        for function in set(functions_of_the_checker()):
            atheris.instrument_func(function)
        atheris.Setup(sys.argv, lambda data: survives(data, Path(scratch)), custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
