import Verifier.Lemmas.Sums
import Verifier.Spec.Greedy

/-! Any prices t, t_g ≥ 0 on the budgets bound what the errors can gain. -/

namespace Verifier

theorem sum_le_priceBound {n budget : Nat} {caps : Caps} {gain groupPrice : Vec} {t : Rat} {wrong : Nat → Bool}
    (within : WithinBudget n budget caps wrong) (ht : 0 ≤ t) (hg : ∀ g < caps.groups, 0 ≤ groupPrice g) :
    (sum n fun i => if wrong i then gain i else 0) ≤ priceBound n budget caps gain t groupPrice := by
  have overall : (sum n fun i => if wrong i then t else 0) ≤ budget * t :=
    sum_indicator ▸ Rat.mul_le_mul_of_nonneg_right (Rat.natCast_le_natCast.mpr within.1) ht
  have grouped : (sum n fun i => sum caps.groups fun g => if wrong i && caps.group i == g then groupPrice g else 0) ≤
      sum caps.groups fun g => caps.cap g * groupPrice g := by
    rw [sum_swap]
    exact sum_le fun g h =>
      sum_indicator ▸ Rat.mul_le_mul_of_nonneg_right (Rat.natCast_le_natCast.mpr (within.2 g h)) (hg g h)
  have rows : (sum n fun i => if wrong i then gain i else 0) ≤ (sum n fun i => if wrong i then t else 0) +
      (sum n fun i => sum caps.groups fun g => if wrong i && caps.group i == g then groupPrice g else 0) +
      sum n fun i => max (gain i - t - if caps.group i < caps.groups then groupPrice (caps.group i) else 0) 0 := by
    rw [← sum_add, ← sum_add]
    refine sum_le fun i _ => ?_
    rw [sum_single (caps.group i) (by grind)]
    grind
  grind [priceBound]

namespace Errors

variable {e : Errors} {n i : Nat} {z y y' : Vec}

theorem Permits.le_gain {δ : Rat} (h : e.Permits i δ) (z : Vec) : z i * δ ≤ e.gain z i := by
  have := mul_between (z i) h.2.1 h.2.2.1
  simp only [gain, bestMove, h.1]
  by_cases zero : z i = 0
  · simp [zero]
  · grind

theorem gain_nonneg (valid : e.Valid n) (hi : i < n) : 0 ≤ e.gain z i := by
  have := mul_between (z i) (valid i hi).1 (valid i hi).2
  simp only [gain, bestMove, apply_ite (z i * ·), Rat.mul_zero] at this ⊢
  grind

theorem permits_bestMove (valid : e.Valid n) (hi : i < n) (moves : e.bestMove z i ≠ 0) :
    e.Permits i (e.bestMove z i) := by
  grind [valid i hi, Permits, bestMove]

theorem allows_self : e.Allows n y y := by simp [Allows, WithinBudget, count]

theorem Allows.mono {k k' : Nat} (h : (e.withBudget k).Allows n y y') (le : k ≤ k') : (e.withBudget k').Allows n y y' :=
  ⟨h.1, Nat.le_trans h.2.1 le, h.2.2⟩

/-- A budget above the number of rows allows nothing more. -/
theorem Allows.all {k : Nat} (h : (e.withBudget k).Allows n y y') : (e.withBudget n).Allows n y y' :=
  ⟨h.1, count_le, h.2.2⟩

theorem Allows.rise_le (h : e.Allows n y y') (z : Vec) {t : Rat} {groupPrice : Vec} (ht : 0 ≤ t)
    (hg : ∀ g < e.caps.groups, 0 ≤ groupPrice g) :
    dot n z y' ≤ dot n z y + priceBound n e.budget e.caps (e.gain z) t groupPrice := by
  refine Rat.le_trans ?_ (Rat.add_le_add_left.mpr (sum_le_priceBound h.2 ht hg))
  rw [dot, dot, ← sum_add]
  refine sum_le fun i hi => ?_
  by_cases same : y' i = y i
  · grind
  · grind [(h.1 i hi same).le_gain z]

end Errors
end Verifier
