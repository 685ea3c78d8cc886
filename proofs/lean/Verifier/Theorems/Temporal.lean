import Verifier.Lemmas.Temporal

/-! The corrected Theorems 1 and 2 of "Data quality dimensions for fair AI", for any number of time points. -/

namespace Verifier

variable {Person Label : Type} {h : History Person Label} {π : Rat} {first middle last n : Nat}

/-- Theorem 1, "only if": however fairness is defined, a fair system has ε < π. -/
theorem fair_needs_small_change {Fair : Nat → Nat → Prop} (definition : h.IsFairness π Fair) (fair : Fair first last) :
    h.changeRate first last < π := (definition first last fair).1

/-- Theorem 1, corrected: if the labels are complete over the whole frame, the necessary conditions hold iff ε < π. -/
theorem passes_iff_small_change (complete : h.Complete first last) :
    h.Passes π first last ↔ h.changeRate first last < π := and_iff_left complete

/-- Theorem 2, "if": when ε₁ + … + εₙ < π, the frame and every frame inside it are reliable. -/
theorem reliable_of_small_total (small : h.totalChange first n < π) {s t : Nat} (after : first ≤ s) (ordered : s ≤ t)
    (before : t ≤ first + n) : h.Reliable π s t := by
  obtain ⟨a, rfl⟩ := Nat.exists_eq_add_of_le after
  obtain ⟨b, rfl⟩ := Nat.exists_eq_add_of_le ordered
  obtain ⟨c, rfl⟩ : ∃ c, n = a + b + c := ⟨n - (a + b), by omega⟩
  rw [h.totalChange_add, h.totalChange_add] at small
  have := h.changeRate_le_total (first + a) b
  have := h.totalChange_nonneg first a
  have := h.totalChange_nonneg (first + (a + b)) c
  grind [History.Reliable]

/-- Theorem 2, corrected: the necessary conditions go on holding for `n` more steps if the labels stay complete and
ε + ε′ < π, where ε is the change so far and ε′ is the sum of the changes to come. -/
theorem keeps_passing (passes : h.Passes π first middle) (complete : h.Complete (middle + 1) (middle + n))
    (small : h.changeRate first middle + h.totalChange middle n < π) : h.Passes π first (middle + n) := by
  refine ⟨?_, fun t after before => if early : t ≤ middle then passes.2 t after early else complete t (by omega) before⟩
  have := h.changeRate_triangle first middle (middle + n)
  have := h.changeRate_le_total middle n
  grind [History.Reliable]

/-- What is left of Theorem 2's "only if": wherever a reliable frame is split, |ε − ε′| < π. -/
theorem reliable_bounds_difference (reliable : h.Reliable π first last) (middle : Nat) :
    (h.changeRate first middle - h.changeRate middle last).abs < π := by
  grind [History.Reliable, History.changeRate, Rat.abs]

/-- Theorem 2 in both directions, when no change cancels another. -/
theorem reliable_iff_small_total (oneWay : h.DriftsOneWay first n) :
    h.Reliable π first (first + n) ↔ h.totalChange first n < π := by
  rw [History.Reliable, h.changeRate_eq_total oneWay]

/-- Every frame inside this one is reliable iff the best accuracy less the worst is below π. -/
theorem reliable_throughout_iff {best worst : Nat} (bestInside : first ≤ best ∧ best ≤ last)
    (worstInside : first ≤ worst ∧ worst ≤ last)
    (extremes : ∀ t, first ≤ t → t ≤ last → h.accuracy worst ≤ h.accuracy t ∧ h.accuracy t ≤ h.accuracy best) :
    (∀ s t, first ≤ s → s ≤ t → t ≤ last → h.Reliable π s t) ↔ h.accuracy best - h.accuracy worst < π := by
  simp only [History.Reliable, History.changeRate]
  constructor
  · intro all
    have := all best worst
    have := all worst best
    grind [Rat.abs]
  · intro small s t _ _ _
    have := extremes s (by omega) (by omega)
    have := extremes t (by omega) (by omega)
    grind [Rat.abs]

end Verifier
