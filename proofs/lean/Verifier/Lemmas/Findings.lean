import Verifier.Checker.Findings
import Verifier.Lemmas.Close
import Verifier.Lemmas.Rise
import Verifier.Lemmas.Verdicts

/-! The checker's findings about a question are true. -/

namespace Verifier

structure Findings.Describe (found : Findings) (subject : Subject) : Prop where
  decision : ∀ d, found.decision = some d → subject.Decides d
  outcome : ∀ k o, found.outcome k = some o →
    (∃ score lower upper, subject.Measures k score lower upper ∧
      Close found.radius found.score score ∧ Close found.radius o.lower lower ∧ Close found.radius o.upper upper) ∧
    (o.fragile = some true → subject.Fragile k) ∧ (o.fragile = some false → subject.Robust k)
  /-- The budget `rows` allows as much as any other. -/
  enough : subject.Robust found.rows → ∀ k, subject.Robust k

theorem Rule.decision_close {rule : Rule} {δ found s : Rat} (settled : rule.decision (found - δ) = rule.decision (found + δ))
    (close : Close δ found s) : rule.decision s = rule.decision (found - δ) := by
  cases rule <;> grind [decision, Close]

theorem Rule.changes_self (rule : Rule) (s : Rat) : rule.changes s s = rule.changes 0 0 := by
  cases rule <;> grind [changes]

/-- A move that changes the decision still does when it is made longer at either end. -/
theorem Rule.changes_wider {rule : Rule} {a b a' b' : Rat} (h : rule.changes a b = true)
    (wider : a' ≤ a ∧ a ≤ b ∧ b ≤ b' ∨ b' ≤ b ∧ b ≤ a ∧ a ≤ a') : rule.changes a' b' = true := by
  cases rule <;> grind [changes]

theorem Rule.fragile_spec {rule : Rule} {δ score lower upper s l u : Rat} {fragile : Bool}
    (h : rule.fragile δ score lower upper = some fragile) (hs : Close δ score s) (hl : Close δ lower l) (hu : Close δ upper u)
    (ordered : l ≤ s ∧ s ≤ u) : (rule.changes s l || rule.changes s u) = fragile := by
  have := @changes_wider rule s l (score + δ) (lower - δ)
  have := @changes_wider rule s u (score - δ) (upper + δ)
  have := @changes_wider rule (score - δ) (lower + δ) s l
  have := @changes_wider rule (score + δ) (upper - δ) s u
  simp only [Rule.fragile, Close] at *
  grind (splits := 30)

theorem Question.findings_describe {q : Question} {z truth : Vec} {δ : Rat} {found : Findings}
    (valid : q.errors.Valid q.model.rows) (linear : q.Linear truth)
    (close : ∀ k y', (q.withBudget k).Allows y' → Close δ (dot q.model.rows z y') (dot q.model.rows truth y'))
    (h : q.findings z δ = some found) : found.Describe (.question q) := by
  simp only [findings, Option.ite_none_left_eq_some, Option.some.injEq, Decidable.not_not] at h
  obtain ⟨settled, rfl⟩ := h
  have scores := (linear q.y _).mpr rfl
  have closeScore := close 0 q.y Errors.allows_self
  refine ⟨fun d h => ⟨_, scores, (Rule.decision_close settled closeScore).trans h⟩, fun k o h => ?_, Question.Robust.all⟩
  simp only [bind, pure, Option.bind_eq_some_iff, Option.some.injEq] at h
  obtain ⟨fall, falls, rise, rises, rfl⟩ := h
  -- The true ends are reached by some labels, and each is close to the end that z gives.
  have ends : ∀ {z truth : Vec} {rise : Rat}, IsRise q.model.rows k q.errors.caps (q.errors.gain z) rise →
      (∀ y', (q.withBudget k).Allows y' → Close δ (dot q.model.rows z y') (dot q.model.rows truth y')) →
      ∃ best, (q.withBudget k).Allows best ∧ Close δ (dot q.model.rows z q.y + rise) (dot q.model.rows truth best) ∧
        ∀ y', (q.withBudget k).Allows y' → dot q.model.rows truth y' ≤ dot q.model.rows truth best := by
    intro z truth rise rises close
    obtain ⟨⟨near, nearAllowed, nearScore⟩, nearBound⟩ := Errors.rise_is_maximum valid rises q.y
    obtain ⟨_, top⟩ := exists_rise q.model.rows k q.errors.caps (q.errors.gain truth)
    obtain ⟨⟨best, allowed, score⟩, bound⟩ := Errors.rise_is_maximum valid top q.y
    rw [← score] at bound
    exact ⟨best, allowed, Close.of_maxima (nearScore ▸ close near nearAllowed) (close best allowed) (nearBound best allowed)
      (bound near nearAllowed), bound⟩
  obtain ⟨high, highAllowed, closeHigh, highest⟩ := ends (Ranked.rise_spec rises) (close k)
  obtain ⟨low, lowAllowed, closeLow, lowest⟩ := ends (truth := fun i => -truth i) (Ranked.rise_spec falls)
    fun y' allowed => by simpa only [neg_dot] using (close k y' allowed).neg
  simp only [neg_dot, Rat.neg_le_neg_iff] at closeLow lowest
  have closeLow : Close δ (dot q.model.rows z q.y - fall) (dot q.model.rows truth low) := by
    simpa only [Rat.neg_add, Rat.neg_neg, Rat.sub_eq_add_neg] using closeLow.neg
  have linear := linear.withBudget k
  have encloses := linear.encloses_iff.mpr fun y' allowed => ⟨lowest y' allowed, highest y' allowed⟩
  have verdict := Question.verdict_of_range (q := q.withBudget k) scores encloses (linear.reaches lowAllowed)
    (linear.reaches highAllowed)
  refine ⟨⟨_, _, _, ⟨scores, encloses, linear.reaches lowAllowed, linear.reaches highAllowed⟩, closeScore, closeLow, closeHigh⟩, ?_⟩
  have sure : ∀ fragile, (if k = 0 ∧ (!q.rule.changes 0 0) = true then some false else
      q.rule.fragile δ (dot q.model.rows z q.y) (dot q.model.rows z q.y - fall) (dot q.model.rows z q.y + rise)) = some fragile →
      (q.rule.changes (dot q.model.rows truth q.y) (dot q.model.rows truth low) ||
        q.rule.changes (dot q.model.rows truth q.y) (dot q.model.rows truth high)) = fragile := fun fragile h => by
    split at h
    · obtain ⟨rfl, stands⟩ := ‹_ ∧ _›
      have same : ∀ y', (q.withBudget 0).Allows y' → dot q.model.rows truth y' = dot q.model.rows truth q.y :=
        fun y' allowed => sum_congr fun i hi => congrArg _ (bne_eq_false_iff_eq.mp (WithinBudget.zero allowed.2 i hi))
      rw [same low lowAllowed, same high highAllowed, Rule.changes_self, Bool.or_self, ← Option.some.inj h]
      simpa using stands
    · exact Rule.fragile_spec h closeScore closeLow closeHigh ⟨lowest _ Errors.allows_self, highest _ Errors.allows_self⟩
  exact ⟨fun h => (if_pos (sure true h)).mp verdict, fun h => (if_neg (Bool.eq_false_iff.mp (sure false h))).mp verdict⟩

end Verifier
