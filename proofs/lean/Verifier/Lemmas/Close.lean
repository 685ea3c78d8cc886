import Verifier.Lemmas.Sums

/-! Magnitudes, and numbers that are known to within a radius. -/

namespace Verifier

/-- `truth` is within `δ` of `found`. -/
def Close (δ found truth : Rat) : Prop := found - δ ≤ truth ∧ truth ≤ found + δ

theorem Close.refl (a : Rat) : Close 0 a a := by grind [Close]

theorem Close.neg {δ found truth : Rat} (h : Close δ found truth) : Close δ (-found) (-truth) := by grind [Close]

/-- Two close functions have close maxima. `found` and `truth` are the maxima, and `a` and `b` the other one's values there. -/
theorem Close.of_maxima {δ found truth a b : Rat} (atFound : Close δ found a) (atTruth : Close δ b truth) (hb : b ≤ found)
    (ha : a ≤ truth) : Close δ found truth := by grind [Close]

theorem abs_le {a b : Rat} : a.abs ≤ b ↔ -b ≤ a ∧ a ≤ b := by grind [Rat.abs]

theorem abs_mul_le (a : Rat) {b c : Rat} (h : b.abs ≤ c) : (a * b).abs ≤ a.abs * c := by
  have between := mul_between a (abs_le.mp h).1 (abs_le.mp h).2
  rw [abs_le, Rat.abs]
  split
  · have := between.1 ‹_›; clear between; grind
  · have := between.2 (by grind); clear between; grind

theorem abs_dot_le {n : Nat} (a : Vec) {b c : Vec} {M : Rat} (h : ∀ j < n, (b j).abs ≤ c j * M) :
    (dot n a b).abs ≤ (sum n fun j => (a j).abs * c j) * M := by
  induction n with
  | zero => simp [dot]
  | succ n ih =>
    have earlier := ih fun j hj => h j (by omega)
    have last := abs_mul_le (a n) (h n (by omega))
    simp only [dot, sum_succ, abs_le, Rat.add_mul, Rat.mul_assoc] at earlier last ⊢
    clear ih h
    grind

/-- The largest of the ratios |θⱼ|/sⱼ. -/
theorem exists_largest_ratio {n : Nat} {θ s : Vec} (h : ∀ j < n, 0 ≤ s j ∧ (s j = 0 → θ j = 0)) :
    ∃ M, 0 ≤ M ∧ (∀ j < n, (θ j).abs ≤ s j * M) ∧ (M = 0 ∨ ∃ j < n, 0 < s j ∧ (θ j).abs = s j * M) := by
  induction n with
  | zero => exact ⟨0, Rat.le_refl, by omega, .inl rfl⟩
  | succ n ih =>
    obtain ⟨M, positive, all, attained⟩ := ih fun j hj => h j (by omega)
    by_cases fits : (θ n).abs ≤ s n * M
    · exact ⟨M, positive, Nat.forall_lt_succ_right.mpr ⟨all, fits⟩, attained.imp_right fun ⟨j, hj, e⟩ => ⟨j, by omega, e⟩⟩
    have last := h n (by omega)
    have kept : s n ≠ 0 := fun zero => fits (by simp [zero, last.2 zero])
    have scale : 0 < s n := Rat.lt_of_le_of_ne last.1 kept.symm
    have exact : (θ n).abs = s n * ((θ n).abs / s n) := by rw [Rat.mul_comm, Rat.div_mul_cancel kept]
    have more : M ≤ (θ n).abs / s n := Rat.le_of_mul_le_mul_left (exact ▸ Rat.le_of_lt (Rat.not_le.mp fits)) scale
    exact ⟨_, Rat.le_trans positive more, Nat.forall_lt_succ_right.mpr
      ⟨fun j hj => Rat.le_trans (all j hj) (Rat.mul_le_mul_of_nonneg_left more (h j (by omega)).1), Std.le_of_eq exact⟩,
      .inr ⟨n, by omega, scale, exact⟩⟩

end Verifier
