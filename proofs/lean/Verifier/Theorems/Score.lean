import Verifier.Lemmas.Ridge

/-! The score is linear in the labels. -/

namespace Verifier

variable {m : Ridge} {w x y θ : Vec}

/-- The normal equations have a solution for all labels, even where A is singular. -/
theorem fit_exists (valid : m.Valid) (y : Vec) : ∃ θ, m.IsFit y θ :=
  (exists_projection valid.extendedWeight_nonneg m.extendedX m.columns (m.extendedLabels y)).imp
    fun θ => (m.isFit_iff_orthogonal y θ).mpr

/-- A solution of the normal equations minimises the ridge loss. This is what fixes the sign of λ in A. -/
theorem fit_minimises_loss (valid : m.Valid) (fit : m.IsFit y θ) (other : Vec) : m.loss y θ ≤ m.loss y other := by
  have cross := orthogonal_of_columns ((m.isFit_iff_orthogonal y θ).mp fit) fun j => θ j - other j
  have : ∀ a : Rat, a = a + 2 * 0 := by grind
  rw [this (m.loss y θ), ← cross, m.loss_eq, m.loss_eq, mul_sum, ← sum_add]
  refine sum_le fun i hi => ?_
  have step : dot m.columns (m.extendedX i) (fun j => θ j - other j) =
      dot m.columns (m.extendedX i) θ + -1 * dot m.columns (m.extendedX i) other := sum_linear _ (by grind)
  have := Rat.mul_nonneg (valid.extendedWeight_nonneg i hi) (mul_self_nonneg (m.residual y other i - m.residual y θ i))
  simp only [step, Ridge.residual] at this ⊢
  grind

/-- Whenever A w = x, every fit gives `x` the score z·y, where z = W X w does not depend on the labels. -/
theorem score_is_linear (solved : m.Solves w x) (fit : m.IsFit y θ) :
    dot m.columns x θ = dot m.rows (m.influence w) y := by
  rw [solved.symm fit, m.dot_influence]

/-- So z·y is the score, and nothing else is. -/
theorem scores_iff (valid : m.Valid) (solved : m.Solves w x) {s : Rat} :
    m.Scores y x s ↔ s = dot m.rows (m.influence w) y :=
  ⟨fun ⟨⟨θ, fit⟩, all⟩ => all θ fit ▸ score_is_linear solved fit,
    fun h => ⟨fit_exists valid y, fun _ fit => h ▸ score_is_linear solved fit⟩⟩

/-- If A v = 0 and x·v ≠ 0, the data does not determine the score of `x`, whatever the labels. -/
theorem undetermined_of_null_vector {v : Vec} (valid : m.Valid) (null : m.Solves v fun _ => 0)
    (seen : dot m.columns x v ≠ 0) (y : Vec) : m.Undetermined y x := by
  obtain ⟨θ, fit⟩ := fit_exists valid y
  refine ⟨θ, fun j => θ j + v j, fit, by simpa only [Rat.add_zero, Ridge.IsFit] using Ridge.Solves.add fit null, ?_⟩
  simp only [dot, Rat.mul_add, sum_add] at seen ⊢
  grind

end Verifier
