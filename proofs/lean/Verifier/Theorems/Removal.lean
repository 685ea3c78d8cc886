import Verifier.Lemmas.Removal

/-! How far removing rows can move a ridge fit. θ is any computed fit, and θ + v an exact fit without the rows. -/

namespace Verifier

variable {m : Ridge} {gone : Nat → Bool} {y θ v : Vec}

/-- B2 and B7: if the rows' share is below 1, the drift is at most their pull over the room that is left. -/
theorem removal_bounds_drift {share pull : Rat} (fit : (m.without gone).IsFit y fun j => θ j + v j) (room : share < 1)
    (shared : m.over gone (fun i => m.rowScore v i ^ 2) ≤ share * m.inner v v)
    (pulled : (dot m.columns v (m.misfit y θ) - m.over gone fun i => m.rowScore v i * (y i - m.rowScore θ i)) ^ 2 ≤
      pull ^ 2 * m.inner v v) : (1 - share) ^ 2 * m.inner v v ≤ pull ^ 2 := by
  have identity := Ridge.removal_identity fit v
  rw [Ridge.over_linear (f := fun i => m.rowScore v i ^ 2) (g := fun i => m.rowScore v i * (y i - m.rowScore θ i)) (-1)
    (by intro i; clear identity shared pulled; grind)] at identity
  by_cases moved : 0 < m.inner v v
  · have left : 0 ≤ (1 - share) * m.inner v v := Rat.mul_nonneg (by clear pulled shared identity; grind) (Rat.le_of_lt moved)
    generalize hg : dot m.columns v (m.misfit y θ) - m.over gone _ = g at pulled
    have less : (1 - share) * m.inner v v ≤ g := by clear pulled; grind
    refine Rat.le_of_mul_le_mul_right (Rat.le_trans ?_ pulled) moved
    have a := Rat.mul_le_mul_of_nonneg_left less left
    have b := Rat.mul_le_mul_of_nonneg_right less (Rat.le_trans left less)
    exact Rat.le_trans (Std.le_of_eq (by clear a b pulled shared identity hg; grind))
      (Rat.le_trans (Rat.le_trans a b) (Std.le_of_eq (by clear a b pulled shared identity hg; grind)))
  · exact Rat.le_trans (Lean.Grind.OrderedRing.mul_nonpos_of_nonneg_of_nonpos Lean.Grind.OrderedRing.sq_nonneg
      (Rat.not_lt.mp moved)) Lean.Grind.OrderedRing.sq_nonneg

/-- B3 and B4: once each removed row's movement is known to lie in an interval, a score rises by at most the sum of their
gains, plus what the direction p and the computed fit miss. -/
theorem removal_bounds_score {x p low high : Vec} (valid : m.Valid) (fit : (m.without gone).IsFit y fun j => θ j + v j)
    (moves : ∀ i < m.rows, gone i → low i ≤ m.rowScore v i ∧ m.rowScore v i ≤ high i) :
    dot m.columns x v ≤ dot m.columns (fun j => x j - dot m.columns (m.A j) p) v + dot m.columns p (m.misfit y θ) +
      m.over gone fun i => max (m.rowScore p i * (low i - (y i - m.rowScore θ i))) (m.rowScore p i * (high i - (y i - m.rowScore θ i))) := by
  have split : dot m.columns x v = dot m.columns (fun j => x j - dot m.columns (m.A j) p) v + 1 * m.inner p v := by
    rw [Ridge.inner_comm]
    exact sum_linear 1 fun j _ => by clear moves; grind
  rw [split, Rat.one_mul, Ridge.removal_identity fit p, ← Rat.add_assoc]
  refine Rat.add_le_add_left.mpr (Ridge.over_le valid fun i hi removed => ?_)
  have inside := moves i hi removed
  clear split moves
  have := mul_between (l := low i - (y i - m.rowScore θ i)) (δ := m.rowScore v i - (y i - m.rowScore θ i))
    (u := high i - (y i - m.rowScore θ i)) (m.rowScore p i) (by grind) (by grind)
  generalize m.rowScore p i * (low i - _) = a, m.rowScore p i * (high i - _) = b, m.rowScore p i * (m.rowScore v i - _) = c at this ⊢
  grind

end Verifier
