import Verifier.Theorems.Temporal

/-! Each temporal theorem applied to a history that meets its hypotheses, and where the printed theorems fail. -/

namespace Verifier.Examples

instance (h : History Unit Nat) (π : Rat) (s t : Nat) : Decidable (h.Reliable π s t) := inferInstanceAs (Decidable (_ < _))

/-- One person, whose true label at time `t` is `t`. The labels below `offered` are available throughout. -/
def history (accuracy : List Rat) (offered := accuracy.length) : History Unit Nat :=
  { accuracy := (accuracy.getD · 0), truth := fun t _ => some t, offered := fun _ label => label < offered }

theorem history_complete {accuracy : List Rat} {offered first last : Nat} (h : last < offered := by decide) :
    (history accuracy offered).Complete first last := by
  intro t _ _ _ label same
  cases same
  exact decide_eq_true (by omega)

def falling := history [1, 9 / 10, 4 / 5, 3 / 4]

theorem falling_passes : falling.Passes (3 / 10) 0 1 := (passes_iff_small_change history_complete).mpr (by decide +kernel)

theorem falling_changes_little : falling.changeRate 0 1 < 3 / 10 :=
  fair_needs_small_change (Fair := falling.Passes (3 / 10)) (fun _ _ => id) falling_passes

theorem falling_keeps_passing : falling.Passes (3 / 10) 0 3 :=
  keeps_passing (n := 2) falling_passes history_complete (by decide +kernel)

theorem falling_is_reliable_inside : falling.Reliable (3 / 10) 1 2 :=
  reliable_of_small_total (first := 0) (n := 3) (by decide +kernel) (by decide) (by decide) (by decide)

theorem falling_changes_evenly : (falling.changeRate 0 1 - falling.changeRate 1 3).abs < 3 / 10 :=
  reliable_bounds_difference falling_keeps_passing.1 1

/-- Theorem 1's "if" fails: Definition 3 admits a fairness that nothing meets. -/
theorem passing_is_not_fairness : ∃ Fair, falling.IsFairness (3 / 10) Fair ∧ falling.Passes (3 / 10) 0 1 ∧ ¬Fair 0 1 :=
  ⟨fun _ _ => False, fun _ _ => False.elim, falling_passes, id⟩

/-- Nor is completeness at the start enough: a new class can appear while accuracy stays the same. -/
theorem completeness_does_not_persist :
    let h := history [1, 1] (offered := 1)
    h.Complete 0 0 ∧ h.changeRate 0 1 = 0 ∧ ¬h.Passes (1 / 2) 0 1 :=
  ⟨history_complete, by decide +kernel, fun passes => absurd (passes.2 1 (by decide) (by decide) () 1 rfl) (by decide)⟩

/-- Theorem 2 as worded admits ε + ε′ = π, which is not reliable. -/
theorem boundary_is_not_reliable :
    let h := history [1, 3 / 4, 1 / 2]
    h.totalChange 0 2 = 1 / 2 ∧ ¬h.Reliable (1 / 2) 0 2 :=
  ⟨by decide +kernel, mt (reliable_iff_small_total (n := 2) (.inl (by decide +kernel))).mp (by decide +kernel)⟩

/-- Theorem 2's "only if" fails when changes cancel: ε + ε′ > π, yet every frame is reliable. -/
theorem changes_can_cancel :
    let h := history [9 / 10, 3 / 5, 9 / 10]
    1 / 2 < h.totalChange 0 2 ∧ ∀ s t, 0 ≤ s → s ≤ t → t ≤ 2 → h.Reliable (1 / 2) s t :=
  ⟨by decide +kernel, (reliable_throughout_iff (best := 0) (worst := 1) (by decide) (by decide)
    (fun t early => by clear early; revert t; decide +kernel)).mpr (by decide +kernel)⟩

end Verifier.Examples
