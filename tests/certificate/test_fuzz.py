import random

from tests.certificate import fuzz, prover


def test_junk_in_any_field_never_crashes_the_checker(tmp_path):
    rng, rejected = random.Random(0), 0
    for seed in range(12):
        data = fuzz.as_bytes(prover.random_certificate(seed), tmp_path)
        assert fuzz.survives(data, tmp_path)
        rejected += sum(not fuzz.survives(fuzz.graft(data, rng), tmp_path) for _ in range(40))
    assert rejected > 400
