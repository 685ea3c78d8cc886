import Verifier.Checker.Inverse
import Verifier.Lemmas.Close
import Verifier.Theorems.Score

/-! What a rounded proof misses is within its radius. -/

namespace Verifier

variable {m : Ridge} {x θ b y : Vec}

theorem dot_add_mul {n : Nat} {a θ v : Vec} (c : Rat) : dot n a (fun j => θ j + c * v j) = dot n a θ + c * dot n a v :=
  sum_linear c (by grind)

/-- a·(Mv) = (aᵀM)·v. -/
theorem dot_assoc {n d : Nat} (a v : Vec) (M : Nat → Vec) :
    dot n a (fun k => dot d (M k) v) = dot d (fun l => dot n a (M · l)) v := by
  simp only [dot, mul_sum, sum_mul, Rat.mul_assoc]
  exact sum_swap

/-- If x is orthogonal to the null space of A, its score is linear in the labels. -/
theorem Ridge.exists_linear (valid : m.Valid) (blind : ∀ v, m.Solves v (fun _ => 0) → dot m.columns x v = 0) :
    ∃ z, ∀ y s, m.Scores y x s ↔ s = dot m.rows z y := by
  obtain ⟨Θ, fits⟩ := Classical.skolem.mp fun i => fit_exists valid (unit i)
  refine ⟨fun i => dot m.columns x (Θ i), fun y s => ?_⟩
  have mixed : ∀ a, dot m.columns a (fun j => dot m.rows (Θ · j) y) = dot m.rows (fun i => dot m.columns a (Θ i)) y :=
    fun a => dot_assoc a y fun j i => Θ i j
  have fit : m.IsFit y fun j => dot m.rows (Θ · j) y := fun j hj => (mixed _).trans <| sum_congr fun i hi => by
    simp only [fits i j hj]
    rw [← dot, dot_comm, dot_unit hi]
  have all : ∀ θ, m.IsFit y θ → dot m.columns x θ = dot m.rows (fun i => dot m.columns x (Θ i)) y := fun θ other => by
    have := blind (fun j => θ j + -1 * dot m.rows (Θ · j) y) fun j hj => by
      rw [dot_add_mul, other j hj, fit j hj]; clear mixed fits blind; grind
    rw [dot_add_mul, mixed] at this
    clear mixed fits blind
    grind
  exact ⟨fun h => (h.2 _ fit).symm.trans (all _ fit), fun h => ⟨⟨_, fit⟩, h ▸ all⟩⟩

namespace Inverse

variable (inv : Inverse m)

/-- Step 1: adding null vectors makes a vector 0 in the pinned columns, and keeps its score and any property that they keep. -/
theorem exists_pinned {P : Vec → Prop} (blind : ∀ j < m.columns, inv.scale j = 0 → dot m.columns x (inv.null j) = 0)
    (keeps : ∀ θ v (c : Rat), P θ → m.Solves v (fun _ => 0) → P fun j => θ j + c * v j) (solved : P θ) :
    ∀ n ≤ m.columns, ∃ θ', P θ' ∧ dot m.columns x θ' = dot m.columns x θ ∧ ∀ j < n, inv.scale j = 0 → θ' j = 0
  | 0, _ => ⟨θ, solved, rfl, by omega⟩
  | n + 1, hn => by
    obtain ⟨θ', solved', same, zero⟩ := exists_pinned blind keeps solved n (by omega)
    by_cases pinned : inv.scale n = 0
    · obtain ⟨null, own⟩ := inv.pinned n hn pinned
      refine ⟨fun j => θ' j + -(θ' n / inv.null n n) * inv.null n j, keeps _ _ _ solved' null, ?_,
        Nat.forall_lt_succ_right.mpr ⟨fun j hj h => ?_, fun _ => ?_⟩⟩
      · rw [dot_add_mul, blind n hn pinned, same, Rat.mul_zero, Rat.add_zero]
      · simp only [zero j hj h, (own j (by omega) h).mpr (by omega), Rat.mul_zero, Rat.add_zero]
      · simp only [Rat.neg_mul, Rat.div_mul_cancel fun h => (own n hn pinned).mp h rfl, Rat.add_neg_cancel]
    · exact ⟨θ', solved', same, Nat.forall_lt_succ_right.mpr ⟨zero, (absurd · pinned)⟩⟩

/-- Step 2: such a solution is bounded. -/
theorem solution_le {H : Rat} (positive : 0 ≤ H) (solved : m.Solves θ b) (zero : ∀ j < m.columns, inv.scale j = 0 → θ j = 0)
    (small : ∀ l < m.columns, (b l).abs ≤ m.mass l * H) : ∀ j < m.columns, (θ j).abs ≤ inv.scale j * (inv.reach * H) := by
  obtain ⟨M, hM, all, attained⟩ := exists_largest_ratio fun j hj => ⟨inv.scales j hj, zero j hj⟩
  suffices M ≤ inv.reach * H from fun j hj => Rat.le_trans (all j hj) (Rat.mul_le_mul_of_nonneg_left this (inv.scales j hj))
  rcases attained with rfl | ⟨j, hj, kept, largest⟩
  · exact Rat.mul_nonneg inv.reaches.1 positive
  have split : θ j = dot m.columns (inv.inverse j) b +
      1 * dot m.columns (fun l => unit j l - dot m.columns (inv.inverse j) (m.A · l)) θ := by
    rw [show dot m.columns (inv.inverse j) b = dot m.columns (inv.inverse j) fun k => dot m.columns (m.A k) θ from
      sum_congr fun k hk => by simp only [solved k hk], dot_assoc, ← dot_unit (f := θ) hj]
    exact sum_linear 1 fun l _ => by clear all zero small largest; grind
  have first := abs_le.mp (abs_dot_le (inv.inverse j) small)
  have second := abs_le.mp (abs_dot_le (fun l => unit j l - dot m.columns (inv.inverse j) (m.A · l)) all)
  have reaches := Rat.mul_le_mul_of_nonneg_right (inv.reaches.2 j hj) positive
  have contracts := Rat.mul_le_mul_of_nonneg_right (inv.contracts j hj) hM
  refine Rat.le_of_mul_le_mul_left ?_ kept
  rw [Rat.mul_assoc] at contracts
  rw [Rat.mul_assoc, Rat.mul_assoc] at reaches
  generalize (sum m.columns _) * H = p at first reaches
  generalize (sum m.columns _) * M = q at second contracts
  generalize inv.scale j * M = u at *
  generalize inv.scale j * (inv.reach * H) = v
    at *
  clear all zero small
  rw [Rat.abs] at largest
  grind

/-- Step 3: the residual of any w limits what z = W X w misses. -/
theorem miss_le {H : Rat} (positive : 0 ≤ H) (blind : ∀ j < m.columns, inv.scale j = 0 → dot m.columns x (inv.null j) = 0)
    (fit : m.IsFit y θ) (small : ∀ i < m.rows, (y i).abs ≤ H) (w : Vec) :
    (dot m.columns x θ - dot m.rows (m.influence w) y).abs ≤ inv.size (inv.residual x w) * (inv.reach * H) := by
  obtain ⟨θ', fit', same, zero⟩ := inv.exists_pinned (P := m.IsFit y) blind
    (fun _ _ _ fit null j hj => by rw [dot_add_mul, null j hj, fit j hj, Rat.mul_zero, Rat.add_zero]) fit _ (Nat.le_refl _)
  have bounded := inv.solution_le positive fit' zero fun l _ => by
    simpa only [Rat.mul_one, dot, Ridge.mass] using
      abs_dot_le (n := m.rows) (fun i => m.weight i * m.X i l) (b := y) (c := fun _ => 1) (by simpa only [Rat.one_mul] using small)
  have linear := score_is_linear (x := fun j => dot m.columns (m.A j) w) (w := w) (fun _ _ => rfl) fit'
  have split : dot m.columns (inv.residual x w) θ' =
      dot m.columns x θ' + -1 * dot m.columns (fun j => dot m.columns (m.A j) w) θ' :=
    sum_linear _ fun j _ => by simp only [residual, MatrixMemo.get_eq]; clear bounded zero small blind; grind
  rw [← same, ← linear, Rat.sub_eq_add_neg, ← Rat.one_mul (dot m.columns (fun j => dot m.columns (m.A j) w) θ'), ← Rat.neg_mul, ← split]
  exact abs_dot_le _ bounded

end Inverse

/-- The score of `x` is linear in the targets, and the estimate gives it to within its radius for targets up to `bound`. -/
def Estimate.Covers (found : Estimate) (m : Ridge) (x : Vec) (bound : Rat) : Prop :=
  ∃ truth, (∀ y s, m.Scores y x s ↔ s = dot m.rows truth y) ∧
    ∀ y, (∀ i < m.rows, (y i).abs ≤ bound) → Close found.radius (dot m.rows found.z y) (dot m.rows truth y)

theorem Inverse.estimate_covers {inv : Inverse m} {bound : Rat} {found : Estimate} (positive : 0 ≤ bound)
    (h : inv.estimate x bound = .ok found) : found.Covers m x bound := by
  simp only [estimate, bind_eq_ok, require_eq_ok, pure_eq_ok, Memo.get_eq] at h
  obtain ⟨_, blind, _, near, rfl⟩ := h
  obtain ⟨truth, linear⟩ := m.exists_linear (x := x) inv.valid fun v null => by
    have := inv.miss_le (y := fun _ => 0) (θ := v) Rat.le_refl blind
      (fun j hj => (null j hj).trans (sum_eq_zero (by simp)).symm) (by simp) v
    rw [show dot m.rows _ (fun _ => 0) = 0 from sum_eq_zero (by simp), Rat.mul_zero, Rat.mul_zero, abs_le] at this
    clear blind near
    grind
  refine ⟨truth, linear, fun y small => ?_⟩
  obtain ⟨⟨θ, fit⟩, scores⟩ := (linear y _).mpr rfl
  have := abs_le.mp <| Rat.le_trans (inv.miss_le positive blind fit small _)
    (Rat.mul_le_mul_of_nonneg_right near (Rat.mul_nonneg inv.reaches.1 positive))
  rw [scores θ fit] at this
  simp only [Close]
  generalize inv.size x / 2 ^ inv.bits * (inv.reach * bound) = δ at this ⊢
  clear blind near linear scores small
  grind

end Verifier
