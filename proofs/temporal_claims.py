"""The claims of "Data quality dimensions for fair AI" that can be computed, in the paper's order."""

from fractions import Fraction
from functools import partial

import pandas as pd
import z3

from proofs import temporal_model as model
from proofs.claims import Claim, Paper
from proofs.temporal_model import Statement, SymbolicPanel, disprove
from verifier.temporal.confusion import Confusion
from verifier.temporal.panel import Panel
from verifier.temporal.suspects import suspects

_LABELS = ("male", "female")
_EARLIER, _LATER = Confusion([[4, 2], [1, 3]], _LABELS), Confusion([[2, 3], [3, 2]], _LABELS)
_CHANGE = _EARLIER.compare(_LATER)
_ARITHMETIC = "Arithmetic on the paper's own matrices."
_Z3 = f"Z3, for all accuracies and π, at 2 to {model.MOST_TIMES} times."
_Z3_AND_LEAN = f"{_Z3} Proved in Lean for any number of times."


def _on_a_panel(statement: Statement, times: int, finding: str) -> str | None:
    panel = SymbolicPanel(4, times)
    example = panel.refute(statement(panel.frame))
    return None if example is None else f"{example} {finding}"


def _unused_class() -> str | None:
    found = suspects([0, 1], [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1]])
    return f"With labels 0, 1 and three classes, class {found.unobserved[0]} gives 0/0." if found.unobserved else None


def _joint_is_no_distribution() -> str | None:
    total = sum(map(sum, suspects([0, 1], [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1]]).joint))
    return None if total == 1 else f"The joint sums to {total}."


def _right_twice() -> Panel:
    return Panel(pd.DataFrame({"id": 1, "time": [1, 2], "y": "a"}), id="id", time="time", label="y", truth="y")


def _equation_7() -> str | None:
    count = _right_twice().temporal_joint().persistent["a"]
    return f"One person, rightly labelled a twice, gives a count of {count}." if count else None


def _right_label_is_stale() -> str | None:
    return "A right label counts as stale." if _right_twice().temporal_joint().stale["a"].count else None


def _error_rates() -> str | None:
    pair = ("female", "male")
    found = [_EARLIER.probability(*pair), _LATER.probability(*pair), _CHANGE.error_change(*pair)]
    return None if found == [Fraction(1, 5), Fraction(3, 5), Fraction(2, 5)] else f"They are {found}."


def _positive_rates() -> str | None:
    true, false = _EARLIER.probability("male", "male"), _EARLIER.probability("male", "female")
    return None if (true, false) == (Fraction(7, 10), Fraction(3, 10)) else f"They are {true} and {false}."


def _share(matrix: Confusion, given: int | slice, true: int | slice) -> Fraction:
    return Fraction(int(matrix.counts[given, true].sum()), int(matrix.counts.sum()))


def _complement() -> str | None:
    true, given = _share(_EARLIER, slice(None), 0), _share(_EARLIER, 1, slice(None))
    return None if true == 1 - given else f"The first matrix gives {true} and {1 - given}."


def equation_11_as_printed(earlier: Confusion, later: Confusion, *, middle: str = "numbers") -> Fraction:
    """Not a probability, and not clipped. `middle` reads its bracket as in the printed numbers, or as "+ε" or "-ε"."""
    change = earlier.compare(later).error_change("female", "male") or Fraction(0)
    given = _share(earlier, 1, slice(None))
    bracket = given + {"numbers": 1 - change, "+ε": change, "-ε": -change}[middle]
    return _share(later, 1, 0) / _share(later, 1, slice(None)) * bracket / _share(earlier, slice(None), 0)


def _equation_11() -> str | None:
    values = [equation_11_as_printed(_EARLIER, _LATER, middle=middle) for middle in ("numbers", "+ε", "-ε")]
    if Fraction("0.288") in values:
        return None
    return "The printed numbers give {:g}, and the formula gives {:g} or {:g}.".format(*map(float, values))


def _equation_11_range() -> str | None:
    value = equation_11_as_printed(
        Confusion([[0, 0], [1, 1]], _LABELS), Confusion([[0, 1], [1, 0]], _LABELS), middle="+ε"
    )
    return None if 0 <= value <= 1 else f"The matrices [[0, 0], [1, 1]] and [[0, 1], [1, 0]] give {value}."


def _equation_13() -> str | None:
    before, after, change = _EARLIER.accuracy(), _LATER.accuracy(), _CHANGE.change_rate()
    return None if change == Fraction(2, 5) else f"Accuracy is {before}, then {after}, so ε = {change}."


def _definition_1() -> str | None:
    panel = SymbolicPanel(1, 3)
    printed, prose = panel.complete_as_printed(), panel.frame.complete()
    readings = {
        "Only the formula holds: ": z3.Implies(printed, prose),
        "Only the prose holds: ": z3.Implies(prose, printed),
    }
    examples = {title: panel.refute(statement) for title, statement in readings.items()}
    return " ".join(f"{title}{example}" for title, example in examples.items() if example) or None


PAPER = Paper(
    "Data quality dimensions for fair AI",
    (
        Claim(
            "Equations 1 to 4",
            "The thresholds and the estimated joint are defined for every class.",
            _unused_class,
            "A class that no row has is never chosen and has a row of zeros. Ties go to the earlier class.",
            "The shipped joint sums to 1 on the counterexample.",
            _joint_is_no_distribution,
        ),
        Claim(
            "Equation 7",
            "It counts labels that were right and became wrong.",
            _equation_7,
            "As printed it is the diagonal of equation 6. A stale label also needs the later truth to differ.",
            "The shipped count is 0 on the counterexample.",
            _right_label_is_stale,
        ),
        Claim(
            "Equations 8 to 10",
            "The error rate goes from 0.2 to 0.6, a change of 0.4.",
            _error_rates,
            "As printed, for P(given female | true male).",
            _ARITHMETIC,
            expected="holds",
        ),
        Claim(
            "Section 5.4, rates",
            "The first matrix has TPR 70% and FPR 30%.",
            _positive_rates,
            "Those are its accuracy and its error rate.",
            _ARITHMETIC,
        ),
        Claim("Section 5.4, shares", "p(y* = j) = 1 − p(ỹ = i).", _complement, "Drop it.", _ARITHMETIC),
        Claim(
            "Equation 11, value",
            "It equals 0.288.",
            _equation_11,
            "Count P(given i later | true j earlier) on the panel, as equation 6 over its column's sum.",
            _ARITHMETIC,
        ),
        Claim(
            "Equation 11, meaning",
            "It is the highest probability that a right label becomes wrong.",
            _equation_11_range,
            "Two matrices of n people only bound it: from max(0, a + b − n)/b to min(a, b)/b, where a people are given "
            "i later and b are truly j earlier. Both ends are attained.",
            "Z3, for every n.",
            model.disprove_bounds,
        ),
        Claim(
            "Equation 12",
            "ER₂ − ER₁ = |ACC₁ − ACC₂|.",
            partial(_on_a_panel, lambda frame: frame.drift() == frame.change_rate(), 2, "The left side is negative."),
            "They are equal iff accuracy does not rise.",
            _Z3,
            partial(disprove, model.drift_is_the_rate_unless_accuracy_rises),
        ),
        Claim(
            "Equation 13",
            "Accuracy goes from 0.8 to 0.4, so ε = 0.4.",
            _equation_13,
            "That is the accuracy on men alone. Name the metric: overall, one class or the worst class.",
            _ARITHMETIC,
        ),
        Claim(
            "Definition 1",
            "A truth in L(t₁) ∪ L(tₙ) means a fitting label at each time.",
            _definition_1,
            "Ask for a fitting label at every time. Neither reading implies the other.",
            "The two counterexamples.",
        ),
        Claim(
            "Definition 2",
            "A reliable system's accuracy does not deteriorate by π.",
            partial(
                _on_a_panel,
                lambda frame: z3.Implies(frame.reliable(), frame.drift(0, 1) < model.PI),
                3,
                "The end points hide the dip.",
            ),
            "Every part of the time frame is reliable iff the highest and lowest accuracies differ by less than π.",
            _Z3,
            partial(disprove, model.spread_decides_every_pair),
        ),
        Claim(
            "Theorem 1, only if",
            "A fair classification has ε < π.",
            partial(disprove, model.theorem_1_only_if),
            "As printed.",
            _Z3_AND_LEAN,
            expected="holds",
        ),
        Claim(
            "Theorem 1, if",
            "With a complete label set, ε < π guarantees a fair classification.",
            partial(_on_a_panel, model.theorem_1_if, 2, "Both conditions hold, yet Definition 3 allows unfairness."),
            "If the label set is complete at every time, the necessary conditions hold iff ε < π.",
            _Z3_AND_LEAN,
            partial(disprove, model.theorem_1_corrected),
        ),
        Claim(
            "Theorem 1, if, were Definition 3 sufficient",
            "With a label set complete at t, ε < π gives reliability and completeness at t′.",
            partial(_on_a_panel, model.theorem_1_if_with_sufficient_conditions, 2, "Completeness does not last."),
            "Completeness must be assumed over the whole time frame.",
            _Z3_AND_LEAN,
            partial(disprove, model.theorem_1_corrected),
        ),
        Claim(
            "Theorem 2, if",
            "The system stays fair if ε + ε′ does not exceed π.",
            partial(_on_a_panel, model.theorem_2_if, 3, "ε + ε′ = π, and reliability fails."),
            "ε + ε′ < π implies reliability, which is only a necessary condition.",
            _Z3_AND_LEAN,
            partial(disprove, model.theorem_2_corrected),
        ),
        Claim(
            "Theorem 2, only if",
            "The system stays fair only if ε + ε′ does not exceed π.",
            partial(_on_a_panel, model.theorem_2_only_if, 3, "The drifts cancel: every part is reliable."),
            "Reliability implies |ε − ε′| < π. If both drifts have one sign, it holds iff ε + ε′ < π.",
            _Z3_AND_LEAN,
            partial(disprove, model.theorem_2_corrected),
        ),
    ),
)
