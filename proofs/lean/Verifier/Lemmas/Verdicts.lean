import Verifier.Lemmas.Duality
import Verifier.Theorems.Score

/-! Once A w = x, each word of a result is a statement about z·y. -/

namespace Verifier

/-- The scores that keep a decision form an interval. -/
theorem Rule.keeps_between {rule : Rule} {before lower s upper : Rat} (low : rule.changes before lower = false)
    (high : rule.changes before upper = false) (inside : lower ≤ s ∧ s ≤ upper) : rule.changes before s = false := by
  cases rule <;> grind [Rule.changes]

namespace Question

/-- `z` gives the score of `q.x` under any labels. -/
def Linear (q : Question) (z : Vec) : Prop := ∀ y' s, q.model.Scores y' q.x s ↔ s = dot q.model.rows z y'

variable {q : Question} {z : Vec}

theorem linear {w : Vec} (valid : q.model.Valid) (solved : q.model.Solves w q.x) : q.Linear (q.model.influence w) :=
  fun _ _ => scores_iff valid solved

theorem Linear.withBudget (h : q.Linear z) (k : Nat) : (q.withBudget k).Linear z := h

theorem Linear.encloses_iff (h : q.Linear z) {lower upper : Rat} : q.Encloses lower upper ↔
    ∀ y', q.Allows y' → lower ≤ dot q.model.rows z y' ∧ dot q.model.rows z y' ≤ upper := by
  simp [Encloses, h _ _]

theorem Linear.reaches (h : q.Linear z) {y' : Vec} (allowed : q.Allows y') : q.Reaches (dot q.model.rows z y') :=
  ⟨y', allowed, (h _ _).mpr rfl⟩

/-- The ends of the true range settle the verdict. -/
theorem verdict_of_range {score lower upper : Rat} (scores : q.model.Scores q.y q.x score)
    (encloses : q.Encloses lower upper) (low : q.Reaches lower) (high : q.Reaches upper) :
    if q.rule.changes score lower || q.rule.changes score upper then q.Fragile else q.Robust := by
  split <;> rename_i verdict
  · rcases Bool.or_eq_true_iff.mp verdict with changed | changed
    · exact ⟨_, _, scores, low, changed⟩
    · exact ⟨_, _, scores, high, changed⟩
  · obtain ⟨lowKeeps, highKeeps⟩ := Bool.or_eq_false_iff.mp (Bool.eq_false_iff.mpr verdict)
    exact ⟨score, scores, fun y' allowed =>
      (encloses y' allowed).imp fun _ => And.imp_right (Rule.keeps_between lowKeeps highKeeps)⟩

theorem Robust.mono {k k' : Nat} (h : (q.withBudget k').Robust) (le : k ≤ k') : (q.withBudget k).Robust :=
  h.imp fun _ ⟨scores, all⟩ => ⟨scores, fun y' allowed => all y' (Errors.Allows.mono allowed le)⟩

theorem Robust.all (h : (q.withBudget q.model.rows).Robust) (k : Nat) : (q.withBudget k).Robust :=
  h.imp fun _ ⟨scores, all⟩ => ⟨scores, fun y' allowed => all y' (Errors.Allows.all allowed)⟩

theorem Fragile.mono {k k' : Nat} (h : (q.withBudget k).Fragile) (le : k ≤ k') : (q.withBudget k').Fragile :=
  let ⟨s, s', scores, ⟨y', allowed, moved⟩, changed⟩ := h
  ⟨s, s', scores, ⟨y', Errors.Allows.mono allowed le, moved⟩, changed⟩

end Question

theorem Ridge.Scores.unique {m : Ridge} {y x : Vec} {s s' : Rat} (h : m.Scores y x s) (h' : m.Scores y x s') : s = s' :=
  let ⟨θ, fit⟩ := h.1
  (h.2 θ fit).symm.trans (h'.2 θ fit)

end Verifier
