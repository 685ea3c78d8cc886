"""Damaged and forged saved models: `python -m tests.production.fuzz ROUNDS [SEED]`.

Most get a fresh checksum, or the reader would see nothing of them. Each must be refused with an `InputError`, or else
give a model that can be asked a question, in Python and on the command line.
"""

import hashlib
import json
import random
import struct
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from typer.testing import CliRunner

import verifier
from verifier.cli import app

STORED = Path(__file__).parent / "version1"
HEAD = struct.Struct("<16sQQ")
VALUES = [
    *(None, True, False, 0, -1, 1, 2, 7, 2**31, 2**64, 10**400, 0.5, -1e308, float("nan"), float("inf")),
    *("", "0", "-1", "1/0", "1e999999999", "9" * 5000, "1/" + "9" * 400, "positions", "\ud800", "\0", "../x", "sex"),
    *([], {}, [0, 0], [0, 2**62], [-8, 1], [0, 12], [[]], [None], ["a", "a"], ["a"] * 12, {"a": 1}),
]


def parts(data):
    _, _, length = HEAD.unpack_from(data)
    return json.loads(data[HEAD.size : HEAD.size + length]), data[HEAD.size + length : -32]


def sealed(document, arrays, version=1):
    text = document if isinstance(document, bytes) else json.dumps(document).encode()
    body = HEAD.pack(b"\x89verifier model\n", version, len(text)) + text + arrays
    return body + hashlib.sha256(body).digest()


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def flipped(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 4, 30])):
        data[chance.randrange(len(data))] = chance.choice([0, 0x7F, 0xFF, chance.randrange(256)])
    return bytes(data)


def mutant(data, chance):
    document, arrays = parts(data)
    way = chance.randrange(10)
    if way == 0:
        body = chance.choice([flipped(data[:-32], chance), data[: chance.randrange(len(data))]])
        return body + hashlib.sha256(body).digest()
    if way <= 2:
        return sealed(document, flipped(arrays, chance))
    for _ in range(chance.choice([1, 1, 1, 2])):
        every = list(places(document))
        (holder, key), (other, name) = chance.choice(every), chance.choice(every)
        if way == 3:
            del holder[key]
        else:
            holder[key] = json.loads(json.dumps(other[name] if way <= 5 else chance.choice(VALUES)))
    return sealed(document, arrays)


def outcome(path):
    try:
        model = verifier.load(path)
    except verifier.InputError:
        return "refused"
    amounts = ["--delta", "1", "--epsilon", "1"] * (model.task == "regression")
    command = ["certify", str(path), str(STORED / "new.csv"), "--budget", "1", "--where", "branch=north", *amounts]
    done = CliRunner().invoke(app, command, catch_exceptions=False)
    assert done.exit_code in (0, 2)
    return "answered" if done.exit_code == 0 else "refused later"


def fuzz(rounds, seed, folder):
    """The count of each outcome, and the longest that any took."""
    originals, counts, longest = [path.read_bytes() for path in sorted(STORED.glob("*.verifier"))], Counter(), 0
    for number in range(seed, seed + rounds):
        chance = random.Random(number)
        (path := folder / "mutant.verifier").write_bytes(mutant(chance.choice(originals), chance))
        start = time.process_time()
        try:
            counts[outcome(path)] += 1
        except Exception as error:
            error.add_note(f"seed {number}")
            raise
        longest = max(longest, time.process_time() - start)
    return counts, longest


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(*fuzz(int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0, Path(scratch)))
