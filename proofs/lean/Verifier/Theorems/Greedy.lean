import Verifier.Lemmas.Greedy
import Verifier.Lemmas.Verdicts

/-! Theorem A.1 of "The Dataset Multiplicity Problem", for the corrected algorithm, and what follows from it. -/

namespace Verifier

/-- No decision is both robust and fragile. -/
theorem robust_excludes_fragile {q : Question} (robust : q.Robust) : ¬q.Fragile := by
  rintro ⟨s, s', scores, ⟨y', allowed, moved⟩, changed⟩
  obtain ⟨_, scores₂, all⟩ := robust
  obtain ⟨_, moved₂, kept⟩ := all y' allowed
  simp [scores.unique scores₂, moved.unique moved₂, kept] at changed

/-- `Errors.flips` allows exactly the real flips in the chosen directions, and nothing in between. -/
theorem flips_are_real {n budget : Nat} {y y' : Vec} {eligible : Nat → Bool} {promote demote : Bool} {caps : Caps} :
    (Errors.flips y budget eligible promote demote caps).Allows n y y' ↔
      (∀ i < n, y' i ≠ y i → eligible i ∧ (promote ∧ y i = -1 ∧ y' i = 1 ∨ demote ∧ y i = 1 ∧ y' i = -1)) ∧
        WithinBudget n budget caps fun i => y' i != y i := by
  refine and_congr_left fun _ => forall_congr' fun i => forall_congr' fun _ => forall_congr' fun _ => ?_
  have moves : (y' i - y i = 0 ↔ y' i = y i) ∧ (y i = 1 → (y' i - y i = -2 ↔ y' i = -1)) ∧
      (y i = -1 → (y' i - y i = 2 ↔ y' i = 1)) ∧ ¬(y i = 1 ∧ y i = -1) := by grind
  simp only [Errors.Permits, Errors.flips]
  generalize y' i - y i = δ at moves
  split <;> split <;> grind -ring

section
variable {q : Question} {w : Vec} (valid : q.Valid) (uncapped : q.errors.caps.groups = 0) (solved : q.model.Solves w q.x)
include valid uncapped solved

/-- Theorem A.1 (i): every fit to every allowed dataset gives a score in the greedy range. -/
theorem greedy_is_sound : q.Encloses (Greedy.lower q.model.rows q.errors (q.model.influence w) q.y)
    (Greedy.upper q.model.rows q.errors (q.model.influence w) q.y) :=
  (Question.linear valid.1 solved).encloses_iff.mpr fun _ allowed =>
    ⟨Greedy.lower_le valid.2 uncapped allowed, Greedy.le_upper valid.2 uncapped allowed⟩

/-- Theorem A.1 (ii): allowed datasets reach both ends, with real flips as well as with intervals. -/
theorem greedy_is_tight : q.Reaches (Greedy.lower q.model.rows q.errors (q.model.influence w) q.y) ∧
    q.Reaches (Greedy.upper q.model.rows q.errors (q.model.influence w) q.y) :=
  have linear := Question.linear valid.1 solved
  ⟨Greedy.dot_witness_neg ▸ linear.reaches (Greedy.allows_witness valid.2 uncapped),
    Greedy.dot_witness ▸ linear.reaches (Greedy.allows_witness valid.2 uncapped)⟩

/-- The greedy verdict is always right, ties included. -/
theorem greedy_decides :
    if Greedy.isFragile q.model.rows q.errors (q.model.influence w) q.y q.rule then q.Fragile else q.Robust :=
  have tight := greedy_is_tight valid uncapped solved
  Question.verdict_of_range ((scores_iff valid.1 solved).mpr rfl) (greedy_is_sound valid uncapped solved) tight.1 tight.2

/-- `fewest_errors` is the smallest budget that changes the decision, and is "never" only if no budget does. -/
theorem fewest_errors_is_minimal :
    q.FewestErrors (Greedy.fewestErrors q.model.rows q.errors (q.model.influence w) q.y q.rule) := by
  have decides (k : Nat) : if Greedy.isFragile q.model.rows (q.errors.withBudget k) (q.model.influence w) q.y q.rule
      then (q.withBudget k).Fragile else (q.withBudget k).Robust := greedy_decides (q := q.withBudget k) valid uncapped solved
  match found : Greedy.fewestErrors q.model.rows q.errors (q.model.influence w) q.y q.rule with
  | none =>
    have := List.find?_range_eq_none.mp found q.model.rows (by omega)
    exact Question.Robust.all (by grind [decides q.model.rows])
  | some r =>
    obtain ⟨fragile, -, earlier⟩ := List.find?_range_eq_some.mp found
    exact ⟨by grind [decides r], fun k hk => by grind [decides k, earlier k hk]⟩

end

/-- `fewest_errors` settles the verdict at every budget: fragile from `r` on, and robust before. -/
theorem fewest_errors_gives_verdict {q : Question} {r : Nat} (fewest : q.FewestErrors (some r)) :
    if r ≤ q.errors.budget then q.Fragile else q.Robust := by
  split
  · exact fewest.1.mono ‹_›
  · exact fewest.2 q.errors.budget (by omega)

/-- The inequality behind every certificate, with a budget for each group as well as overall: for any prices
t, t_g ≥ 0, no allowed dataset raises z·y by more than k·t + Σ k_g·t_g + Σ max(gᵢ − t − t_g, 0). -/
theorem prices_bound_the_rise {n : Nat} {e : Errors} {y y' z groupPrice : Vec} {t : Rat} (allowed : e.Allows n y y')
    (price : 0 ≤ t) (groupPrices : ∀ g < e.caps.groups, 0 ≤ groupPrice g) :
    dot n z y' ≤ dot n z y + priceBound n e.budget e.caps (e.gain z) t groupPrice :=
  allowed.rise_le z price groupPrices

end Verifier
