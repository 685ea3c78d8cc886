import Verifier.Checker.Lengths
import Verifier.Lemmas.Field
import Verifier.Lemmas.Removal

/-! Lengths bound products. -/

namespace Verifier

open Lean.Grind (OrderedRing)

variable {n : Nat} {m : Ridge}

theorem rootAbove_spec (q : Rat) : 0 ≤ rootAbove q ∧ q ≤ rootAbove q ^ 2 := by
  have fallback : ∀ root : Rat, let r := if 0 ≤ root ∧ q ≤ root ^ 2 then root else q.abs + 1; 0 ≤ r ∧ q ≤ r ^ 2 := fun root => by
    dsimp only
    split
    · assumption
    rw [show (q.abs + 1) ^ 2 = q.abs * q.abs + 2 * q.abs + 1 by grind]
    have := mul_self_nonneg q.abs
    generalize q.abs * q.abs = square at this
    grind [Rat.abs]
  exact fallback _

theorem cauchy_schwarz (a c : Vec) : dot n a c ^ 2 ≤ (sum n fun l => a l ^ 2) * sum n fun l => c l ^ 2 := by
  induction n with
  | zero => simp only [dot, sum_empty]; decide +kernel
  | succ n ih =>
    have square : 0 ≤ sum n fun l => (a l * c n - a n * c l) ^ 2 := sum_nonneg fun _ _ => OrderedRing.sq_nonneg
    rw [sum_linear (f := fun l => c n ^ 2 * a l ^ 2 + a n ^ 2 * c l ^ 2) (g := fun l => a l * c l) (-2 * a n * c n)
      (by intro _ _; clear square ih; grind), sum_add, ← mul_sum, ← mul_sum] at square
    simp only [dot, sum_succ] at ih ⊢
    generalize sum n (fun l => a l ^ 2) = A, sum n (fun l => c l ^ 2) = C, sum n (fun l => a l * c l) = P at *
    refine Rat.le_trans (b := P ^ 2 + ((P + a n * c n) ^ 2 - P ^ 2) + 0) (Std.le_of_eq (by clear square ih; grind)) ?_
    exact Rat.le_trans (Lean.Grind.OrderedAdd.add_le_add (Rat.add_le_add_right.mpr ih) square) (Std.le_of_eq (by clear square ih; grind))

/-- A matrix whose rows and columns have magnitudes that add up to at most η has aᵀCa ≤ η·|a|². -/
theorem form_le {C : Nat → Vec} {η : Rat} (a : Vec)
    (sums : ∀ j < n, (sum n fun l => (C j l).abs) ≤ η ∧ (sum n fun l => (C l j).abs) ≤ η) :
    dot n (fun j => dot n (C j) a) a ≤ η * sum n fun j => a j ^ 2 := by
  have terms : 2 * dot n (fun j => dot n (C j) a) a ≤
      sum n fun j => sum n fun l => (C j l).abs * a j ^ 2 + (C j l).abs * a l ^ 2 := by
    simp only [dot, sum_mul, mul_sum]
    refine sum_le fun j _ => sum_le fun l _ => ?_
    clear sums
    have p := mul_self_nonneg (a j - a l)
    have q := mul_self_nonneg (a j + a l)
    rw [show 2 * (C j l * a l * a j) = C j l * (2 * a j * a l) by clear p q; grind, ← Rat.mul_add]
    exact (abs_le.mp (abs_mul_le _ (abs_le.mpr (by grind)))).2
  simp only [sum_add] at terms
  rw [sum_swap (f := fun j l => (C j l).abs * a l ^ 2)] at terms
  simp only [← sum_mul] at terms
  have rows := sum_le (n := n) fun j hj => Rat.mul_le_mul_of_nonneg_right (sums j hj).1 (OrderedRing.sq_nonneg (a := a j))
  have columns := sum_le (n := n) fun j hj => Rat.mul_le_mul_of_nonneg_right (sums j hj).2 (OrderedRing.sq_nonneg (a := a j))
  rw [← mul_sum] at rows columns
  clear sums
  generalize η * sum n _ = total at *
  grind

/-- `d` is 0 in the pinned columns. -/
def Inverse.Pins (inv : Inverse m) (d : Vec) : Prop := ∀ j < m.columns, inv.scale j = 0 → d j = 0

namespace Lengths

variable (lengths : Lengths m) {d : Vec}

/-- Back substitution. -/
theorem exists_coordinates : ∀ n ≤ m.columns, ∀ d, lengths.Pins d →
    ∃ a, lengths.Pins a ∧ ∀ j < n, d j = dot n (lengths.factor j) a
  | 0, _, _, _ => ⟨fun _ => 0, fun _ _ _ => rfl, by omega⟩
  | n + 1, hn, d, pins => by
    let last := d n / lengths.factor n n
    obtain ⟨a, zero, solves⟩ := exists_coordinates n (by omega) (fun j => d j - lengths.factor j n * last) fun j hj pinned => by
      simp only [pins j hj pinned, (if_pos pinned).mp (lengths.triangular j hj).2 n hn, Rat.zero_mul, Rat.sub_self]
    have split : ∀ j, dot (n + 1) (lengths.factor j) (fun l => if l = n then last else a l) =
        dot n (lengths.factor j) a + lengths.factor j n * last := fun j => by
      rw [dot, sum_succ, if_pos rfl, sum_congr fun l hl => by rw [if_neg (Nat.ne_of_lt hl)], dot]
    refine ⟨fun l => if l = n then last else a l, fun j hj pinned => ?_, Nat.forall_lt_succ_right.mpr ⟨fun j hj => ?_, ?_⟩⟩
    · by_cases own : j = n
      · simp only [if_pos own, last, own ▸ pins j hj pinned, Rat.div_def, Rat.zero_mul]
      · simp only [if_neg own, zero j hj pinned]
    · rw [split, ← solves j hj, Rat.sub_add_cancel]
    · rw [split, dot, sum_eq_zero fun l hl => by rw [(lengths.triangular n hn).1 l hl, Rat.zero_mul], Rat.zero_add, Rat.mul_comm]
      by_cases pinned : lengths.scale n = 0
      · simp only [last, pins n hn pinned, Rat.div_def, Rat.zero_mul]
      · exact (Rat.div_mul_cancel ((if_neg pinned).mp (lengths.triangular n hn).2)).symm

theorem of_nonneg (v : Vec) : 0 ≤ lengths.of v := (rootAbove_spec _).1

theorem sq_le (pins : lengths.Pins d) (v : Vec) : dot m.columns v d ^ 2 ≤ lengths.of v ^ 2 * m.inner d d := by
  obtain ⟨a, zero, solves⟩ := lengths.exists_coordinates _ (Nat.le_refl _) d pins
  have change : ∀ v, dot m.columns v d = dot m.columns (fun l => dot m.columns v (lengths.factor · l)) a := fun v =>
    (sum_congr fun j hj => congrArg (v j * ·) (solves j hj)).trans (dot_assoc v a lengths.factor)
  have defect : dot m.columns (fun l => dot m.columns (lengths.defect m.columns (lengths.product m.columns m.A) l) a) a =
      (sum m.columns fun l => a l ^ 2) + -1 * m.inner d d := by
    rw [Ridge.inner, dot_comm (f := d), change]
    refine sum_linear _ fun l hl => ?_
    have row : dot m.columns (lengths.defect m.columns (lengths.product m.columns m.A) l) a =
        dot m.columns (fun k => if lengths.scale l = 0 then 0 else unit l k) a +
          -1 * dot m.columns (fun j => dot m.columns (m.A j) d) (lengths.factor · l) := by
      simp only [change]
      rw [dot_comm (g := (lengths.factor · l)), dot_assoc]
      exact sum_linear _ fun k _ => by
        simp only [Evidence.defect, Evidence.product, Rat.sub_eq_add_neg, Rat.add_mul, Rat.neg_mul, Rat.one_mul]
    have own : dot m.columns (fun k => if lengths.scale l = 0 then 0 else unit l k) a = a l := by
      split
      · exact (sum_eq_zero fun _ _ => Rat.zero_mul _).trans (zero l hl ‹_›).symm
      · exact dot_unit hl
    simp only [row, own]
    clear row own change solves
    grind
  have floor := form_le a lengths.sums
  rw [defect] at floor
  have room : 0 < 1 - lengths.η := by have := lengths.small; clear floor defect change solves; grind
  have root : _ ≤ lengths.of v ^ 2 := (rootAbove_spec _).2
  simp only [sparseDot_nonzero] at root
  have root := Rat.mul_le_mul_of_nonneg_right root (Rat.le_of_lt room)
  rw [Rat.div_mul_cancel (Rat.ne_of_lt room).symm] at root
  rw [change]
  refine Rat.le_trans (cauchy_schwarz _ a) (Rat.le_trans
    (Rat.mul_le_mul_of_nonneg_right root (sum_nonneg fun _ _ => OrderedRing.sq_nonneg)) ?_)
  rw [Rat.mul_assoc]
  refine Rat.mul_le_mul_of_nonneg_left ?_ OrderedRing.sq_nonneg
  clear root defect change solves
  rw [Rat.sub_eq_add_neg, Rat.add_mul, Rat.neg_mul]
  generalize lengths.η * sum m.columns _ = lost at *
  grind

theorem abs_le_of_drift {D : Rat} (pins : lengths.Pins d) (positive : 0 ≤ D) (near : m.inner d d ≤ D ^ 2) (v : Vec) :
    (dot m.columns v d).abs ≤ lengths.of v * D := by
  refine abs_le.mpr (Logistic.le_of_sq_le (Rat.mul_nonneg (lengths.of_nonneg v) positive) (Rat.le_trans (lengths.sq_le pins v) ?_))
  rw [Lean.Grind.CommSemiring.mul_pow]
  exact Rat.mul_le_mul_of_nonneg_left near OrderedRing.sq_nonneg

end Lengths
end Verifier
