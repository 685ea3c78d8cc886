"""What the checker prints is what it proved, even where a writer chose a field so that the two would differ."""

import pytest

from tests.certificate import prover
from verifier.certificate.check import Certificate

CAUTION = "THESE ERRORS CANNOT CHANGE THE FIT"
UNWEIGHTED, NOWHERE = ([prover.condition("weight", "=", weight)] for weight in "07")
ADDED = {"kind": "added", "weight": "1", "label": {"values": ["no"]}, "domain": {"u": {"low": "1", "high": "1"}}}
NOISY = {"kind": "features", "where": [], "shifts": {"u": {"low": "0", "high": "1"}}}
REMOVED = {"kind": "removed", "where": []}


def assumed(entry, folder):
    train = {"u": ["1", "2", "3"], "y": ["no", "yes", "yes"], "weight": ["0", "1", "1"], "high": ["1", "0", "0"]}
    errors = [{"budget": "1", "count": 1, **entry}]
    draft = prover.blank(train, {"id": [], "u": []}, {"u": None}, errors, scope="fragile-only", weight="weight")
    draft.top.update(summary=dict.fromkeys(["decisions", "robust", "fragile", "unknown"], 0))
    draft.top.update(decisions=[], proof_of=[], proofs=[])
    return "\n".join(Certificate(draft.write(folder)).confirm())


@pytest.mark.parametrize(
    ("entry", "change"),
    [
        *((entry, {"budget": "0", "count": 0}) for entry in (ADDED, NOISY, REMOVED)),
        *((entry, {"where": where}) for entry in (NOISY, REMOVED) for where in (UNWEIGHTED, NOWHERE)),
        (NOISY, {"shifts": {}}),
        (NOISY, {"shifts": {"u": {"low": "0", "high": {"column": "high"}}}}),
        (ADDED, {"weight": "0"}),
        (ADDED, {"label": {"values": []}}),
        (ADDED, {"domain": {"u": {"values": []}}}),
        (ADDED, {"domain": {"u": {"low": "1", "high": "-1"}}}),
    ],
)
def test_errors_that_allow_nothing_are_marked(tmp_path, entry, change):
    assert CAUTION not in assumed(entry, tmp_path)
    assert CAUTION in assumed(entry | change, tmp_path)


def test_the_limit_of_parity_is_not_rounded(tmp_path):
    """The ratio is exactly 0.8. It is below the limit, so it would be false to print the limit as 0.8000000."""
    limit, train = "0.80000000001", {"u": ["-1", "1"], "y": ["no", "yes"]}
    decisions = {"id": list("abcdef"), "u": ["-1", *"11111"], "group": list("fffffm")}
    draft = prover.as_version_2(prover.prove(prover.blank(train, decisions, {"u": None}, [prover.label_errors("0")])))
    ends = ["lower", "upper", "attained_lower", "attained_upper"]
    claims = {"ratio": "4/5", "difference": "-1/5", "side": "below", "verdict": "robust"}
    claims |= dict.fromkeys(ends, "4/5") | {f"difference_{end}": "-1/5" for end in ends}
    claims |= {"fewest_errors_lower": 1, "fewest_errors_upper": None}
    first, second = ([prover.condition("group", "=", name)] for name in "fm")
    question = {"first": first, "second": second, "favourable": "higher", "limit": limit}
    witnesses = {name: [] for name in claims if "attained" in name}
    draft.top.update(scope="parity", joint={**question, "claims": claims, "unproved": {}})
    draft.top["evidence"] = {"joint": {"witnesses": witnesses, "cuts": [], "enumerated": 0}}
    *_, verdict, last = Certificate(draft.write(tmp_path)).confirm()
    assert f"robust: the ratio is below {limit};" in verdict
    assert last.endswith(f"its side of {limit} is robust.")
