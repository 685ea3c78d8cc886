import Verifier.Lemmas.Logistic

/-! How far wrong labels can move a logistic fit, over any ordered field. -/

namespace Verifier.Logistic

open Std Lean.Grind

variable {K : Type} [Field K] [LE K] [LT K] [LawfulOrderLT K] [IsLinearOrder K] [OrderedRing K] {q : Problem K} {v : Nat → K}

/-- Step 1. Once a guess is confirmed, every fit to allowed labels is within the drift, and so inside the guess. -/
theorem rows_stay_inside (valid : q.Valid) (guess : q.Guess) (moves : q.Moves v) :
    q.form guess.b v ≤ guess.drift ^ 2 ∧
      ∀ i < q.rows, -(guess.length i * guess.drift) ≤ q.score v i ∧ q.score v i ≤ guess.length i * guess.drift := by
  obtain ⟨wrong, within, fit⟩ := moves
  have drift := Preorder.le_of_lt guess.enough.1
  suffices near : q.form guess.b v ≤ guess.drift ^ 2 from ⟨near, fun i hi => (guess.lengths i hi).bound drift near⟩
  obtain ⟨t, positive, small, fits, touches⟩ := exists_shrink (n := q.rows) (low := guess.low) (high := guess.high)
    (q.score v) fun i hi => by
      have := OrderedRing.mul_nonneg (guess.lengths i hi).1 drift
      have := guess.inside i hi
      grind
  have energy := Problem.balance_shrink (wrong := wrong) (v := v) valid positive small
  rw [Problem.balance_eq_zero fit, Semiring.mul_zero] at energy
  have near := guess.near valid within energy (by simpa only [Model.score, dot_scale] using fits)
  rcases touches with rfl | ⟨i, hi, edge⟩
  · simpa only [Semiring.one_mul] using near
  · have bound := (guess.lengths i hi).bound drift near
    have inside := guess.inside i hi
    rw [dot_scale, ← Model.score] at bound
    clear fits near energy
    exfalso
    grind

/-- Step 2. While the rows stay in their intervals, a score rises by at most the top gains, plus what rounding adds. -/
theorem energy_pays_for_curvature {low high : Nat → K} (valid : q.Valid) (pay : q.Payment low high) (moves : q.Moves v)
    (fits : ∀ i < q.rows, low i ≤ q.score v i ∧ q.score v i ≤ high i) (x : Nat → K) :
    dot q.columns x v ≤ pay.gain - dot q.columns q.residual pay.p + dot q.columns (pay.miss x) v := by
  obtain ⟨wrong, within, fit⟩ := moves
  have energy := (Problem.balance_self pay.price).symm.trans (Problem.balance_eq_zero fit v)
  have score := Problem.balance_eq_zero fit pay.p
  have split : dot q.columns x v = dot q.columns (pay.miss x) v + dot q.columns (q.hessian pay.h pay.p) v +
      pay.γ * dot q.columns q.residual v := by
    simp only [dot, mul_sum, ← sum_add]
    exact sum_congr fun j _ => by simp only [Problem.Payment.miss]; clear energy score fits; grind
  have symmetric : (sum q.columns fun j => q.penalty j * pay.p j * v j) = sum q.columns fun j => q.penalty j * v j * pay.p j :=
    sum_congr fun _ _ => by clear energy score fits split; grind
  have rows : (sum q.rows fun i => q.weight i * q.score v i * (pay.h i * q.score pay.p i)) +
        pay.γ * (sum q.rows fun i => if wrong i then q.weight i * pay.price i else 0) ≤
      q.gram pay.c v + (sum q.rows fun i => if wrong i then q.weight i * (q.score pay.p i * q.flip i + pay.γ * pay.price i) else 0) +
        (sum q.rows fun i => q.weight i * q.score pay.p i * (q.rise i (q.score v i) - if wrong i then q.flip i else 0)) +
        pay.γ * sum q.rows fun i => q.weight i * q.energy pay.price i (wrong i) (q.score v i) := by
    simp only [Model.gram, mul_sum, ← sum_add]
    refine sum_le fun i hi => ?_
    have := OrderedRing.mul_le_mul_of_nonneg_left (pay.enclosure i hi (wrong i) _ (fits i hi).1 (fits i hi).2) (valid.1 i hi)
    clear energy score fits split symmetric
    split <;> grind
  have gains := pay.gains wrong within
  have paid := pay.paid v
  have scaled := congrArg (pay.γ * ·) energy
  unfold Model.hessian at split
  rw [Model.dot_normal, symmetric] at split
  rw [Problem.balance] at score
  rw [split]
  clear fits symmetric split energy
  grind

/-- Both steps: a bound on the score that any fit to any allowed labels gives `x`. For a lower bound, take −x. -/
theorem score_is_bounded (valid : q.Valid) (guess : q.Guess)
    (pay : q.Payment (fun i => -(guess.length i * guess.drift)) fun i => guess.length i * guess.drift)
    {x : Nat → K} {missLength : K} (miss : q.Length guess.b (pay.miss x) missLength) (moves : q.Moves v) :
    dot q.columns x v ≤ pay.gain - dot q.columns q.residual pay.p + missLength * guess.drift :=
  have ⟨near, fits⟩ := rows_stay_inside valid guess moves
  Std.le_trans (energy_pays_for_curvature valid pay moves fits x)
    (OrderedAdd.add_le_right _ (miss.bound (Preorder.le_of_lt guess.enough.1) near).2)

attribute [local instance] Semiring.natCast in
/-- The sum of the `budget` largest positive values is a top sum: take the next largest, or 0, as the cut. -/
theorem top_sum_of_cut {values excess : Nat → K} {cut : K} (positive : 0 ≤ cut)
    (rows : ∀ i < q.rows, 0 ≤ excess i ∧ q.weight i * values i ≤ cut + excess i) :
    q.TopSum values (q.budget * cut + sum q.rows excess) := fun wrong within => by
  refine Std.le_trans ?_ (OrderedAdd.add_le_left (OrderedRing.mul_le_mul_of_nonneg_right
    (OrderedRing.natCast_le_natCast_of_le _ _ within.1) positive) _)
  clear within
  generalize q.rows = n at rows
  induction n with
  | zero => simp only [sum_empty, count, List.range_zero, List.countP_nil, Semiring.natCast_zero]; grind
  | succ n ih =>
    have earlier := ih fun i hi => rows i (by omega)
    have last := rows n (by omega)
    simp only [sum_succ, count, List.range_succ, List.countP_append, List.countP_singleton, Semiring.natCast_add] at earlier ⊢
    clear ih rows
    split <;> simp only [Semiring.natCast_zero, Semiring.natCast_one] <;> grind

end Verifier.Logistic
