"""A release's records, with the corrections applied."""

import json
from functools import reduce
from operator import getitem

from tests.compatibility.comparison import breaks
from tests.compatibility.observations import HERE, RELEASES

CORRECTIONS = HERE / "corrections"


def recorded():
    """The release and the name of every record."""
    paths = sorted(RELEASES.glob("*/records/**/*.json"))
    parts = [path.relative_to(RELEASES).with_suffix("").parts for path in paths]
    return [(release, "/".join(name)) for release, _, *name in parts]


def expected(release, name, corrections=CORRECTIONS):
    record = json.loads((RELEASES / release / "records" / f"{name}.json").read_text("utf-8"))
    for path in sorted(corrections.glob("*.json")):
        correction = json.loads(path.read_text("utf-8"))
        assert correction["reason"].strip(), f"{path.name} gives no reason"
        for change in correction["changes"]:
            if (correction["release"], change["record"]) == (release, name):
                *steps, last = change["at"]
                holder = reduce(getitem, steps, record)
                assert not list(breaks(change["was"], holder[last])), f"{path.name}: the record has {holder[last]!r}"
                holder[last] = change["is"]
    return record
