import Verifier.Lemmas.Sums

/-! Weighted least squares always has a solution: Gram–Schmidt, one column at a time. -/

namespace Verifier

variable {n : Nat} {W : Vec}

/-- A vector of weighted length 0 is orthogonal to everything. -/
theorem orthogonal_of_null (hW : ∀ i < n, 0 ≤ W i) {s : Vec} (null : (sum n fun i => W i * s i * s i) = 0) (r : Vec) :
    (sum n fun i => W i * s i * r i) = 0 := by
  have terms : ∀ i < n, 0 ≤ W i * s i * s i := fun i hi =>
    Rat.mul_assoc .. ▸ Rat.mul_nonneg (hW i hi) (mul_self_nonneg _)
  refine sum_eq_zero fun i hi => ?_
  have : W i * s i * s i = 0 := Rat.le_antisymm (null ▸ le_sum terms hi) (terms i hi)
  rcases Rat.mul_eq_zero.mp this with h | h <;> simp [h]

theorem orthogonal_of_columns {d : Nat} {X : Nat → Vec} {r : Vec}
    (h : ∀ j < d, (sum n fun i => W i * X i j * r i) = 0) (φ : Vec) :
    (sum n fun i => W i * dot d (X i) φ * r i) = 0 := by
  induction d with
  | zero => exact sum_eq_zero (by simp [dot])
  | succ d ih =>
    rw [sum_linear (f := fun i => W i * dot d (X i) φ * r i) (g := fun i => W i * X i d * r i) (φ d)
      (by intro i _; simp only [dot, sum_succ]; grind), ih fun j hj => h j (by omega), h d (by omega)]
    grind

/-- Some combination of the columns leaves a residual that is orthogonal to every column. -/
theorem exists_projection (hW : ∀ i < n, 0 ≤ W i) (X : Nat → Vec) (d : Nat) (y : Vec) :
    ∃ θ, ∀ j < d, (sum n fun i => W i * X i j * (y i - dot d (X i) θ)) = 0 := by
  induction d generalizing y with
  | zero => exact ⟨fun _ => 0, by omega⟩
  | succ d ih =>
    obtain ⟨θ, hθ⟩ := ih y
    obtain ⟨φ, hφ⟩ := ih fun i => X i d
    -- `r` and `s` are what the first `d` columns leave of `y` and of the new column.
    let r : Vec := fun i => y i - dot d (X i) θ
    let s : Vec := fun i => X i d - dot d (X i) φ
    obtain ⟨c, hc⟩ : ∃ c, (sum n fun i => W i * s i * r i) = c * sum n fun i => W i * s i * s i := by
      by_cases null : (sum n fun i => W i * s i * s i) = 0
      · exact ⟨0, by simp [orthogonal_of_null hW null]⟩
      · exact ⟨_, (Rat.div_mul_cancel null).symm⟩
    let θ' : Vec := fun j => if j < d then θ j - c * φ j else c
    have residual : ∀ i, y i - dot (d + 1) (X i) θ' = r i - c * s i := fun i => by
      have : dot d (X i) θ' = dot d (X i) θ + -c * dot d (X i) φ := sum_linear _ (by grind)
      simp only [dot, sum_succ] at this ⊢
      simp only [r, s, dot]
      grind
    have split : ∀ v : Vec, (sum n fun i => W i * v i * (r i - c * s i)) =
        (sum n fun i => W i * v i * r i) + -c * sum n fun i => W i * v i * s i := fun v => sum_linear _ (by grind)
    have old : ∀ j < d, (sum n fun i => W i * X i j * (r i - c * s i)) = 0 := fun j hj => by
      rw [split fun i => X i j, hθ j hj, hφ j hj]; grind
    refine ⟨θ', fun j hj => ?_⟩
    simp only [residual]
    by_cases earlier : j < d
    · exact old j earlier
    · obtain rfl : j = d := by omega
      rw [sum_linear (f := fun i => W i * s i * (r i - c * s i))
        (g := fun i => W i * dot j (X i) φ * (r i - c * s i)) 1 (by grind), orthogonal_of_columns old, split, hc]
      grind

end Verifier
