import random

from tests.certificate import fuzz


def test_junk_in_any_field_never_crashes_the_checker(tmp_path):
    rng, valid, rejected = random.Random(0), 0, 0
    for draft in fuzz.seeds(12):
        data = fuzz.as_bytes(draft, tmp_path)
        if fuzz.survives(data, tmp_path):
            valid += 1
            rejected += sum(not fuzz.survives(fuzz.graft(data, rng), tmp_path) for _ in range(30))
    assert valid >= 18
    assert rejected > 25 * valid
