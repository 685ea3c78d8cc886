"""The claims of "The Dataset Multiplicity Problem" that can be computed, in the paper's order."""

from functools import partial

from proofs import convexity, theorems
from proofs import counterexamples as small
from proofs.claims import Claim, Paper
from proofs.theorems import engine_differs, engines_box_differs

_ON_THE_COUNTEREXAMPLE = "The engine equals brute force on the counterexample."
_ARITHMETIC = "Arithmetic on the paper's own numbers."

PAPER = Paper(
    "The Dataset Multiplicity Problem: How Unreliable Data Impacts Predictions",
    (
        Claim(
            "Section 2.1",
            "A man who reports height h is within [h − 1.26, h + 2.26].",
            small.heights,
            "Men are within [h − 2.26, h + 1.26] and women [h − 2.13, h + 1.79], each person apart.",
            _ARITHMETIC,
        ),
        Claim(
            "Example 2.1",
            "The prediction is 78,000, so it can fall by 10,000 and rise by 5,000.",
            small.example_salary,
            "Both verdicts stand, but ε = 10,000 only because the ends are included.",
            _ARITHMETIC,
        ),
        Claim(
            "Example 3.2, k",
            "k = 0.02n is a number of labels.",
            small.fractional_budget,
            "Round k down. Also require 0 ∈ Δᵢ, or the given data is not among the allowed datasets.",
            "The engine rounds 2% of 149 down to 2, and refuses Δ = [1, 2].",
            small.engine_misreads_the_parameters,
        ),
        Claim(
            "Example 3.2, Δ",
            "Δ = [0, 2] or [−2, 0] allows just the wrong binary labels.",
            small.flips_fill_the_interval,
            "It describes their hull. The ends of the range agree, so the verdicts do.",
            "Brute force under both descriptions, on three instances.",
            small.flips_and_intervals_end_apart,
        ),
        Claim(
            "Section 3.2",
            "A score of 0 or more is robust if no model gives less than 0.",
            small.tie,
            "A positive decision is robust iff all scores are above 0; a negative one iff all are at most 0.",
            _ON_THE_COUNTEREXAMPLE,
            partial(engine_differs, small.TIE),
        ),
        Claim(
            "Section 3.3, z",
            "The prediction is z·y, with z independent of y.",
            theorems.refute_score_is_linear,
            "As printed; for a ridge or singular fit, whenever A w = x has a solution.",
            f"Every allowed refit of {theorems.TRIALS} random instances. Proved in Lean for every size.",
            expected="holds",
        ),
        Claim(
            "Section 3.3, ε",
            "A move of ε or more is a counterexample to ε-robustness.",
            small.open_or_closed,
            "Robust iff the largest move is at most ε.",
            _ON_THE_COUNTEREXAMPLE,
            partial(engine_differs, small.EXACTLY_EPSILON),
        ),
        Claim(
            "Section 3.4",
            "Θ is non-convex.",
            lambda: "Example A.1 with k = 3: Z3 proves that Θ is convex." if convexity.is_convex(3) else None,
            "Θ can be non-convex.",
            "Z3, on Example A.1 with its own k = 2, and on a line fitted to three points.",
            convexity.refute_non_convexity,
        ),
        Claim(
            "Equation 5",
            "A prediction that passes the box test is robust.",
            theorems.refute_box_test_is_sound,
            "As printed. A failed test means unknown, since the tightest box is not a tight prediction.",
            f"Brute force on {theorems.TRIALS} random instances. The engine says unknown where only the box fails.",
            small.engine_trusts_a_failed_box_test,
            expected="holds",
        ),
        Claim(
            "Section 4, ridge",
            "Ridge regression is θ = (XᵀX − λI)⁻¹Xᵀy.",
            small.ridge_sign,
            "θ = (XᵀX + λI)⁻¹Xᵀy.",
            "The engine's θ minimises the penalised loss on the counterexample.",
            small.engine_misses_the_ridge_minimum,
        ),
        Claim(
            "Section 4, λ",
            "Larger values of λ improve robustness.",
            small.larger_penalty,
            "It is a trend in the experiments, and not true of each decision.",
            "The counterexample.",
        ),
        Claim(
            "Algorithm 2, line 6",
            "Where zᵢ < 0, ρ⁻ᵢ = zᵢδˡᵢ.",
            small.wrong_end,
            "ρ⁻ᵢ = zᵢδᵘᵢ. As printed it can call a fragile decision robust.",
            _ON_THE_COUNTEREXAMPLE,
            partial(engine_differs, small.ONE_SIDED),
        ),
        Claim(
            "Algorithms 1 to 3",
            "Set ρ to 0 for ineligible rows, then change the k rows of largest ρ.",
            small.ineligible_row,
            "Change at most k rows, and never an ineligible one.",
            _ON_THE_COUNTEREXAMPLE,
            partial(engine_differs, small.INELIGIBLE),
        ),
        Claim(
            "Algorithm 3, line 10",
            "For coefficient i, row j is eligible if φ(xᵢ).",
            small.wrong_index,
            "Row j is eligible if φ(xⱼ). As printed the box can miss a model.",
            _ON_THE_COUNTEREXAMPLE,
            partial(engines_box_differs, small.WRONG_INDEX),
        ),
        Claim(
            "Appendix A.1",
            "Algorithm 2 finds the minimal perturbation that changes a label.",
            small.minimal_perturbation,
            "That is the shortest prefix of the sorted gains that changes the decision: fewest_errors.",
            f"{_ON_THE_COUNTEREXAMPLE} Proved in Lean for every size.",
            partial(engine_differs, small.TIE),
        ),
        Claim(
            "Theorem A.1",
            "Algorithm 2 is sound and tight.",
            theorems.refute_printed_a1,
            "The corrected algorithm returns the least and the greatest score, and both are attained.",
            f"The engine equals brute force on {2 * theorems.TRIALS} random instances. Proved in Lean for every size.",
            theorems.refute_corrected_a1,
        ),
        Claim(
            "Theorem A.1, scope",
            "It holds for any deterministic learning algorithm.",
            small.another_learner,
            "It holds where the score is z·y with z independent of y. So λ must not be tuned on the audited labels.",
            "The Lean proof, which assumes a ridge fit with a fixed penalty.",
        ),
        Claim(
            "Theorem A.1, proof",
            "The allowed datasets are those with ‖y′ − y‖₁ ≤ k.",
            small.l1_norm,
            "They are those with at most k changed labels.",
            _ON_THE_COUNTEREXAMPLE,
            partial(engine_differs, small.WIDE),
        ),
        Claim(
            "Example A.1",
            "(3, 6, 3) and (4, 5, 2) are in Θ, and their midpoint is not.",
            partial(convexity.refute_witness, (3, 6, 3), (4, 5, 2)),
            "(3, 4, 3) and (4, 5, 2) are in Θ, and their midpoint is not.",
            "Z3 decides all three memberships.",
            partial(convexity.refute_witness, (3, 4, 3), (4, 5, 2)),
        ),
        Claim(
            "Theorem A.2",
            "Algorithm 3 computes the tightest box.",
            theorems.refute_printed_a2,
            "The corrected algorithm computes the tightest axis-aligned box around Θ.",
            f"The engine equals brute force on {theorems.TRIALS} random instances. Proved in Lean for every size.",
            theorems.refute_corrected_a2,
        ),
        Claim(
            "Appendix B",
            "MILP is over 80% slower.",
            partial(small.milp_is_not_slower_by, 1.8),
            "It takes over 80 times as long, though on a different task.",
            _ARITHMETIC,
            partial(small.milp_is_not_slower_by, 80),
            expected="holds",
        ),
    ),
)
