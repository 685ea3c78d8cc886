from collections import Counter

from tests.certificate import corruptions
from verifier.certificate.check import Certificate, Rejected


def rejection_of(draft, folder):
    try:
        Certificate(draft.write(folder)).confirm()
    except Rejected as rejection:
        return str(rejection)
    return None


def test_false_certificates_are_rejected_and_the_true_ones_accepted(tmp_path):
    """`make proofs` runs 1,500, through both checkers."""
    caught, accepted = Counter(), 0
    for forgery in corruptions.forgeries(300):
        rejection = rejection_of(forgery.draft, tmp_path)
        if forgery.falsehood:
            assert rejection, f"{forgery.name} was accepted, but this is false: {forgery.falsehood}"
            assert not forgery.name.endswith("valid")
            caught[forgery.name.split("-")[-1]] += 1
        elif forgery.provable:
            assert rejection is None, f"{forgery.name} is true and has its proofs"
            accepted += 1
    every_kind = corruptions.OF_A_CLAIM + corruptions.OF_THE_SETTING + corruptions.OF_THE_BOOKKEEPING
    assert set(caught) == {corrupt.__name__ for corrupt in every_kind}
    assert caught.total() == 300
    assert accepted > 60
