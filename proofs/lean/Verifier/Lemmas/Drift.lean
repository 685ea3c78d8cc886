import Verifier.Checker.Removal
import Verifier.Lemmas.Check
import Verifier.Lemmas.Lengths
import Verifier.Theorems.Removal

/-! What each step of the check of a verdict under spurious rows establishes. -/

namespace Verifier

open Lean.Grind (OrderedRing)

variable {m : Ridge} {r : Removals} {gone : Nat → Bool} {x y θ d v : Vec}

theorem Removals.top_spec {a : Vec} {top : Rat} (h : r.top m a = some top) (allowed : r.Allows m.rows gone) : m.over gone a ≤ top := by
  refine Rat.le_trans (Std.le_of_eq (sum_congr fun i hi => ?_)) ((Ranked.rise_spec h).2 gone ⟨allowed.2, nofun⟩)
  by_cases removed : gone i
  · simp only [removed, allowed.1 i hi removed, if_true]
  · simp only [if_neg removed]

theorem Ridge.misfitFrom_eq (p : Vec) :
    dot m.columns (m.misfitFrom (fun i => y i - m.rowScore θ i) θ) p = dot m.columns p (m.misfit y θ) := sum_congr fun j hj => by
  rw [misfitFrom, misfit, sparseDot_nonzero, A_apply m θ hj, sum_linear (f := fun i => m.weight i * m.X i j * y i)
    (g := fun i => m.X i j * m.influence θ i) (-1) (by intro _ _; simp only [influence, rowScore]; grind)]
  grind

theorem Ridge.misfitFrom_without (f p : Vec) : dot m.columns (m.misfitFrom (fun i => if gone i then 0 else f i) θ) p =
    dot m.columns (m.misfitFrom f θ) p + -1 * m.over gone fun i => m.rowScore p i * f i := by
  have lost : (m.over gone fun i => m.rowScore p i * f i) =
      dot m.columns (fun j => dot m.rows (fun i => if gone i then m.weight i * f i else 0) (m.X · j)) p :=
    (sum_congr fun i _ => by simp only [rowScore]; split <;> grind).trans (dot_assoc _ p m.X)
  rw [lost]
  refine sum_linear _ fun j _ => ?_
  simp only [misfitFrom, sparseDot_nonzero, dot]
  rw [sum_linear (f := fun i => m.X i j * (m.weight i * f i))
    (g := fun i => (if gone i then m.weight i * f i else 0) * m.X i j) (-1) (by intro _ _; clear lost; split <;> grind)]
  clear lost
  grind

/-- A null vector moves no row that has weight, so it is one without any of them too. -/
theorem Ridge.null_without (valid : m.Valid) (null : m.Solves v fun _ => 0) : (m.without gone).Solves v fun _ => 0 := by
  have fit : m.IsFit (fun _ => 0) v := fun j hj => (null j hj).trans (sum_eq_zero (by simp)).symm
  have flat := orthogonal_of_columns ((m.isFit_iff_orthogonal _ v).mp fit) fun j => -1 * v j
  have same : ∀ i, dot m.columns (m.extendedX i) (fun j => -1 * v j) = m.residual (fun _ => 0) v i := fun i => by
    have := dot_add_mul (n := m.columns) (a := m.extendedX i) (θ := fun _ => 0) (v := v) (-1)
    simp only [Rat.zero_add, show dot m.columns (m.extendedX i) (fun _ => 0) = 0 from sum_eq_zero (by simp)] at this
    simp only [this, residual, extendedLabels, ite_self]
    clear flat this
    grind
  simp only [same] at flat
  have still : ∀ i < m.rows, m.influence v i = 0 := fun i hi => by
    have := orthogonal_of_null valid.extendedWeight_nonneg flat (unit i)
    rw [← dot, dot_comm, dot_unit (by omega), residual_row m _ v hi] at this
    simp only [extendedWeight, hi, if_true] at this
    rw [influence]
    clear flat same
    grind
  refine fun j hj => ((m.without gone).A_apply v hj).trans (Eq.trans ?_ ((m.A_apply v hj).symm.trans (null j hj)))
  refine congrArg (· + m.penalty j * v j) (sum_congr fun i hi => congrArg (m.X i j * ·) ?_)
  rw [still i hi]
  simp only [influence, Ridge.without]
  split
  · exact Rat.zero_mul _
  · exact still i hi

/-- Any fit without the rows has the same score as one that differs from θ only in the kept columns. -/
theorem Inverse.exists_move (inv : Inverse m) (blind : inv.Blind x) {θ' : Vec} (fit : (m.without gone).IsFit y θ') (θ : Vec) :
    ∃ d, (m.without gone).IsFit y (fun j => θ j + d j) ∧ inv.Pins d ∧ dot m.columns x θ' = dot m.columns x θ + dot m.columns x d := by
  obtain ⟨d, fit, same, pins⟩ := inv.exists_pinned (θ := fun j => θ' j + -1 * θ j) blind
    (P := fun d => (m.without gone).IsFit y fun j => θ j + d j)
    (fun d v c fit null j hj => by
      simp only [← Rat.add_assoc]
      rw [dot_add_mul, Ridge.null_without inv.valid null j hj, fit j hj, Rat.mul_zero, Rat.add_zero])
    (by simpa only [show ∀ j, θ j + (θ' j + -1 * θ j) = θ' j by clear blind; grind] using fit) _ (Nat.le_refl _)
  exact ⟨d, fit, pins, by rw [same, dot_add_mul]; clear blind same pins; grind⟩

/-- Two fits with different scores would lie on a line of fits with every score. -/
theorem Ridge.scores_of_bounded {lower upper : Rat} (valid : m.Valid)
    (bounded : ∀ θ, m.IsFit y θ → lower ≤ dot m.columns x θ ∧ dot m.columns x θ ≤ upper) :
    ∃ s, m.Scores y x s ∧ lower ≤ s ∧ s ≤ upper := by
  obtain ⟨θ, fit⟩ := fit_exists valid y
  refine ⟨_, ⟨⟨θ, fit⟩, fun θ' fit' => Decidable.byContradiction fun differ => ?_⟩, bounded θ fit⟩
  have far := (bounded (fun j => θ j + (upper + 1 - dot m.columns x θ) / (dot m.columns x θ' + -1 * dot m.columns x θ) * (θ' j + -1 * θ j))
    fun j hj => by
      rw [dot_add_mul, dot_add_mul, fit j hj, fit' j hj, show ∀ a : Rat, a + -1 * a = 0 by clear bounded; grind,
        Rat.mul_zero, Rat.add_zero]).2
  clear bounded
  rw [dot_add_mul, dot_add_mul, Rat.div_mul_cancel (by clear far; grind)] at far
  grind

/-- Were dᵀAd = μD² with μ > 1, each term of the identity would be at most μ times its term in the check. -/
theorem Drift.near (drift : Drift m r) (allowed : r.Allows m.rows gone) (pins : drift.lengths.Pins d)
    (fit : (m.without gone).IsFit drift.y fun j => drift.θ j + d j) : m.inner d d ≤ drift.size ^ 2 := by
  obtain ⟨positive, confirmed⟩ := drift.confirmed
  simp only [Memo.get_eq, Option.any_eq_true, decide_eq_true_eq] at confirmed
  obtain ⟨top, found, check⟩ := confirmed
  refine Rat.not_lt.mp fun large => ?_
  have square : 0 < drift.size ^ 2 := Rat.pow_pos positive
  obtain ⟨μ, energy⟩ : ∃ μ, m.inner d d = μ * drift.size ^ 2 := ⟨_, (Rat.div_mul_cancel (Rat.ne_of_lt square).symm).symm⟩
  have more : 1 < μ := Rat.lt_of_mul_lt_mul_right (by rwa [Rat.one_mul, ← energy]) (Rat.le_of_lt square)
  have hμ : 0 < μ := by clear found check large square energy; grind
  have linear := drift.lengths.abs_le_of_drift pins (Rat.le_of_lt (Rat.mul_pos hμ positive)) (by
    rw [energy, show (μ * drift.size) ^ 2 = μ * (μ * drift.size ^ 2) by clear found check large square energy; grind]
    simpa only [Rat.one_mul] using Rat.mul_le_mul_of_nonneg_right (Rat.le_of_lt more) (Rat.le_of_lt (Rat.mul_pos hμ square)))
  have rows := Ridge.over_le (gone := gone) drift.lengths.valid
    (f := fun i => m.rowScore d i * (m.rowScore d i - (drift.y i - m.rowScore drift.θ i)))
    (g := fun i => 0 + μ * (drift.lengths.of (m.X i) * drift.size *
      (drift.lengths.of (m.X i) * drift.size + (drift.y i - m.rowScore drift.θ i).abs))) fun i _ _ => by
    have first := drift.lengths.sq_le pins (m.X i)
    have second := (abs_le.mp (abs_mul_le (drift.y i - m.rowScore drift.θ i) (linear (m.X i)))).1
    rw [energy] at first
    rw [← Ridge.rowScore] at first second
    clear found check large square energy linear
    have both := Lean.Grind.OrderedAdd.add_le_add first (Rat.neg_le_neg second)
    clear first second
    exact Rat.le_trans (Std.le_of_eq (by clear both; grind)) (Rat.le_trans both (Std.le_of_eq (by clear both; grind)))
  rw [Ridge.over_linear (h := fun i => 0 + μ * _) (f := fun _ => 0) μ fun _ => rfl,
    show m.over gone (fun _ => 0) = 0 from sum_eq_zero (by simp), Rat.zero_add] at rows
  have rows := Rat.le_trans rows (Rat.mul_le_mul_of_nonneg_left (Removals.top_spec found allowed) (Rat.le_of_lt hμ))
  have misfit := (abs_le.mp (linear (m.misfitFrom (fun i => drift.y i - m.rowScore drift.θ i) drift.θ))).2
  rw [Ridge.misfitFrom_eq] at misfit
  have total := Lean.Grind.OrderedAdd.add_le_add misfit rows
  rw [← Ridge.removal_identity fit d, energy, Rat.mul_comm (drift.lengths.of _), Rat.mul_assoc, ← Rat.mul_add,
    Rat.mul_comm drift.size] at total
  exact Rat.not_le.mpr check (Rat.le_of_mul_le_mul_left total hμ)

theorem Drift.highest_spec {drift : Drift m r} {highest : Rat} (h : drift.highest x = .ok highest) (allowed : r.Allows m.rows gone)
    (fit : (m.without gone).IsFit drift.y θ) : dot m.columns x θ ≤ highest := by
  simp only [Drift.highest, bind_eq_ok, require_eq_ok, need_eq_ok, pure_eq_ok, Memo.get_eq] at h
  obtain ⟨_, blind, top, found, rfl⟩ := h
  obtain ⟨d, fit, pins, score⟩ := drift.lengths.exists_move blind fit drift.θ
  have bound := fun v => abs_le.mp (drift.lengths.abs_le_of_drift pins (Rat.le_of_lt drift.confirmed.1) (drift.near allowed pins fit) v)
  rw [score]
  refine Rat.add_le_add_left.mpr (Rat.le_trans (removal_bounds_score drift.lengths.valid fit fun i _ _ => bound (m.X i))
    (Lean.Grind.OrderedAdd.add_le_add (Lean.Grind.OrderedAdd.add_le_add ?_ ?_) (Removals.top_spec found allowed)))
  · unfold Inverse.residual
    simp only [MatrixMemo.get_eq]
    exact (bound _).2
  · exact Std.le_of_eq ((Ridge.misfitFrom_eq _).symm.trans dot_comm)

theorem Lengths.nearScore_spec {lengths : Lengths m} {ends : Rat × Rat} (h : lengths.nearScore gone y x θ = .ok ends) {θ' : Vec}
    (fit : (m.without gone).IsFit y θ') : ends.1 ≤ dot m.columns x θ' ∧ dot m.columns x θ' ≤ ends.2 := by
  simp only [nearScore, bind_eq_ok, require_eq_ok, pure_eq_ok, Memo.get_eq] at h
  obtain ⟨_, blind, _, room, rfl⟩ := h
  obtain ⟨d, fit, pins, score⟩ := lengths.exists_move blind fit θ
  have shared := Ridge.over_le (gone := gone) lengths.valid fun i _ _ => lengths.sq_le pins (m.X i)
  rw [Ridge.over_linear (h := fun i => lengths.of (m.X i) ^ 2 * m.inner d d) (f := fun _ => 0) (g := fun i => lengths.of (m.X i) ^ 2)
      (m.inner d d) fun _ => by rw [Rat.zero_add, Rat.mul_comm],
    show m.over gone (fun _ => 0) = 0 from sum_eq_zero (by simp), Rat.zero_add, Rat.mul_comm] at shared
  have pulled := lengths.sq_le pins (m.misfitFrom (fun i => if gone i then 0 else y i - m.rowScore θ i) θ)
  rw [Ridge.misfitFrom_without, Ridge.misfitFrom_eq, Rat.neg_mul, Rat.one_mul, ← Rat.sub_eq_add_neg] at pulled
  have near := removal_bounds_drift fit room shared pulled
  have pull := lengths.of_nonneg (m.misfitFrom (fun i => if gone i then 0 else y i - m.rowScore θ i) θ)
  have floor := (Rat.lt_iff_sub_pos _ _).mp room
  clear shared pulled blind room
  generalize lengths.of (m.misfitFrom _ θ) = g at *
  generalize 1 - m.over gone _ = f at *
  have bound := abs_le.mp <| lengths.abs_le_of_drift (D := g / f) pins (Rat.mul_nonneg pull (Rat.le_of_lt (Rat.inv_pos.mpr floor)))
    (Rat.le_of_mul_le_mul_left (by rwa [← Lean.Grind.CommSemiring.mul_pow, Rat.mul_comm f, Rat.div_mul_cancel (Rat.ne_of_lt floor).symm])
      (Rat.pow_pos (n := 2) floor)) x
  rw [score, Rat.sub_eq_add_neg]
  exact ⟨Rat.add_le_add_left.mpr bound.1, Rat.add_le_add_left.mpr bound.2⟩

theorem Refit.score_spec {refit : Refit m} {ends : Rat × Rat} (h : refit.score gone y x = .ok ends) :
    ∃ s, (m.without gone).Scores y x s ∧ ends.1 ≤ s ∧ s ≤ ends.2 := by
  cases refit with
  | exact w =>
    simp only [score, bind_eq_ok, pure_eq_ok, Memo.get_eq] at h
    obtain ⟨_, solved, rfl⟩ := h
    exact ⟨_, (scores_iff (Ridge.confirm_spec solved).1 (Ridge.confirm_spec solved).2).mpr rfl, Rat.le_refl, Rat.le_refl⟩
  | near lengths θ => exact Ridge.scores_of_bounded (lengths.valid.without gone) fun _ => Lengths.nearScore_spec h

theorem Question.given_spec {q : Question} {proof : Proof q.model} {ends : Rat × Rat} (h : q.given proof = .ok ends) :
    ∃ s, q.model.Scores q.y q.x s ∧ ends.1 ≤ s ∧ s ≤ ends.2 := by
  simp only [given, bind_eq_ok, pure_eq_ok] at h
  obtain ⟨_, estimated, rfl⟩ := h
  obtain ⟨truth, linear, close⟩ := Proof.estimate_spec estimated
  exact ⟨_, (linear _ _).mpr rfl, close q.y fun _ bounded i hi => (bounded i hi).1⟩

end Verifier
