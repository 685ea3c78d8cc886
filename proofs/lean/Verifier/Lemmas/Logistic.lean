import Verifier.Lemmas.Field

/-! The identity between two fits, and the energy inequality that survives shrinking. -/

namespace Verifier.Logistic

open Std Lean.Grind

variable {K : Type} [Field K]

/-- p·(XᵀWf + Λu) = Σ Wᵢ(xᵢ·p)fᵢ + pᵀΛu. -/
theorem Model.dot_normal (m : Model K) (f u p : Nat → K) :
    dot m.columns (fun j => (sum m.rows fun i => m.weight i * m.X i j * f i) + m.penalty j * u j) p =
      (sum m.rows fun i => m.weight i * m.score p i * f i) + sum m.columns fun j => m.penalty j * u j * p j := by
  have : (sum m.rows fun i => m.weight i * m.score p i * f i) =
      sum m.columns fun j => p j * sum m.rows fun i => m.weight i * m.X i j * f i := by
    simp only [mul_sum]
    rw [← sum_swap]
    refine sum_congr fun i _ => Eq.trans (b := m.weight i * f i * m.score p i) (by grind) ?_
    rw [score, dot, mul_sum]
    exact sum_congr fun _ _ => by grind
  rw [this, ← sum_add]
  exact sum_congr fun _ _ => by clear this; grind

namespace Problem

variable {q : Problem K} {wrong : Nat → Bool} {v : Nat → K}

/-- Σ Wᵢ(xᵢ·p)(φᵢ − δᵢ) + pᵀΛv + residual·p, with δᵢ only in the flipped rows. -/
def balance (q : Problem K) (wrong : Nat → Bool) (v p : Nat → K) : K :=
  (sum q.rows fun i => q.weight i * q.score p i * (q.rise i (q.score v i) - if wrong i then q.flip i else 0)) +
    (sum q.columns fun j => q.penalty j * v j * p j) + dot q.columns q.residual p

theorem balance_eq_zero (fit : q.IsFit (q.flipped wrong) fun j => q.θ j + v j) (p : Nat → K) : q.balance wrong v p = 0 := by
  rw [balance, ← Model.dot_normal, dot, dot, ← sum_add]
  refine (sum_congr fun j hj => ?_).trans sum_zero
  have moved : ∀ i, q.score (fun j => q.θ j + v j) i = q.score q.θ i + q.score v i := fun i => by
    simp only [Model.score, dot, Semiring.left_distrib, sum_add]
  have zero := fit j hj
  rw [Model.gradient, sum_linear (f := fun i => q.weight i * q.X i j * (q.link (q.score q.θ i) - q.y i))
    (g := fun i => q.weight i * q.X i j * (q.rise i (q.score v i) - if wrong i then q.flip i else 0)) 1
    (fun i _ => by simp only [moved, rise, flipped]; clear moved zero; grind)] at zero
  simp only [residual, Model.gradient]
  clear moved
  grind

theorem balance_self (price : Nat → K) : q.balance wrong v v =
    (sum q.rows fun i => q.weight i * q.energy price i (wrong i) (q.score v i)) -
      (sum q.rows fun i => if wrong i then q.weight i * price i else 0) + q.penaltyOf v + dot q.columns q.residual v := by
  rw [balance, sum_linear (f := fun i => q.weight i * q.energy price i (wrong i) (q.score v i))
    (g := fun i => if wrong i then q.weight i * price i else 0) (-1) (fun i _ => by simp only [energy]; grind),
    show (sum q.columns fun j => q.penalty j * v j * v j) = q.penaltyOf v from sum_congr fun _ _ => by grind]
  grind

variable [LE K] [LT K] [LawfulOrderLT K] [IsLinearOrder K] [OrderedRing K]

/-- The one use of σ increasing. -/
theorem rise_shrink (valid : q.Valid) (i : Nat) (Δ : K) {t : K} (small : t ≤ 1) : Δ * q.rise i (t * Δ) ≤ Δ * q.rise i Δ := by
  rcases Std.le_total (a := 0) (b := Δ) with sign | sign
  · have := OrderedRing.mul_le_mul_of_nonneg_right small sign
    have := valid.2.2 (q.score q.θ i + t * Δ) (q.score q.θ i + Δ) (by grind)
    exact OrderedRing.mul_le_mul_of_nonneg_left (by simp only [rise]; grind) sign
  · have := OrderedRing.mul_le_mul_of_nonpos_right small sign
    have := valid.2.2 (q.score q.θ i + Δ) (q.score q.θ i + t * Δ) (by grind)
    exact OrderedRing.mul_le_mul_of_nonpos_left (by simp only [rise]; grind) sign

theorem balance_shrink (valid : q.Valid) {t : K} (positive : 0 ≤ t) (small : t ≤ 1) :
    q.balance wrong (fun j => t * v j) (fun j => t * v j) ≤ t * q.balance wrong v v := by
  simp only [balance, Semiring.left_distrib, mul_sum, Model.score, dot_scale]
  refine OrderedAdd.add_le_left (OrderedAdd.add_le_add (sum_le fun i hi => ?_) (sum_le fun j hj => ?_)) _
  · have := OrderedRing.mul_le_mul_of_nonneg_left (rise_shrink valid i (dot q.columns (q.X i) v) small)
      (OrderedRing.mul_nonneg positive (valid.1 i hi))
    generalize (if wrong i then q.flip i else 0) = δ
    grind
  · have := OrderedRing.mul_le_mul_of_nonneg_left small
      (OrderedRing.mul_nonneg (OrderedRing.mul_nonneg positive (valid.2.1 j hj)) (OrderedRing.sq_nonneg (a := v j)))
    grind

theorem Length.bound {b x : Nat → K} {length D : K} (h : q.Length b x length) (hD : 0 ≤ D) (near : q.form b v ≤ D ^ 2) :
    -(length * D) ≤ dot q.columns x v ∧ dot q.columns x v ≤ length * D := by
  refine le_of_sq_le (OrderedRing.mul_nonneg h.1 hD) (Std.le_trans (h.2 v) ?_)
  rw [CommSemiring.mul_pow]
  exact OrderedRing.mul_le_mul_of_nonneg_left near OrderedRing.sq_nonneg

/-- A move that meets the energy inequality and fits the guess is within the drift. -/
theorem Guess.near (guess : q.Guess) (valid : q.Valid) (within : WithinBudget q.rows q.budget q.caps wrong)
    (energy : q.balance wrong v v ≤ 0) (fits : ∀ i < q.rows, guess.low i ≤ q.score v i ∧ q.score v i ≤ guess.high i) :
    q.form guess.b v ≤ guess.drift ^ 2 := by
  have none := guess.prices (fun _ => false) (by simp [WithinBudget, count])
  simp only [Bool.false_eq_true, if_false, sum_zero] at none
  refine le_drift none guess.residual.1 guess.enough.1 ?_ (guess.residual.2 v) guess.enough.2
  have prices := guess.prices wrong within
  have rows : q.gram guess.b v ≤ sum q.rows fun i => q.weight i * q.energy guess.price i (wrong i) (q.score v i) :=
    sum_le fun i hi =>
      OrderedRing.mul_le_mul_of_nonneg_left (guess.enclosure i hi _ _ (fits i hi).1 (fits i hi).2) (valid.1 i hi)
  rw [balance_self guess.price] at energy
  rw [form]
  clear fits
  grind

end Problem
end Verifier.Logistic
