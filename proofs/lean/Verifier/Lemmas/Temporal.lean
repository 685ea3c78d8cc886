import Verifier.Lemmas.Sums
import Verifier.Spec.Temporal

/-! Change rates are distances. -/

namespace Verifier.History

variable {Person Label : Type} (h : History Person Label)

theorem changeRate_triangle (a b c : Nat) : h.changeRate a c ≤ h.changeRate a b + h.changeRate b c := by
  grind [changeRate, Rat.abs]

theorem changeRate_comm (a b : Nat) : h.changeRate a b = h.changeRate b a := Rat.abs_sub_comm

theorem totalChange_nonneg (first n : Nat) : 0 ≤ h.totalChange first n := sum_nonneg fun _ _ => Rat.abs_nonneg

theorem totalChange_add (first a b : Nat) :
    h.totalChange first (a + b) = h.totalChange first a + h.totalChange (first + a) b := by
  simp only [totalChange, sum_append, Nat.add_assoc]

theorem totalChange_succ (first n : Nat) :
    h.totalChange first (n + 1) = h.totalChange first n + h.changeRate (first + n) (first + n + 1) := sum_succ

theorem changeRate_le_total (first n : Nat) : h.changeRate first (first + n) ≤ h.totalChange first n := by
  induction n with
  | zero => simp [changeRate, totalChange, Rat.sub_self]
  | succ n ih =>
    have := h.changeRate_triangle first (first + n) (first + n + 1)
    rw [totalChange_succ, ← Nat.add_assoc]
    grind

theorem changeRate_eq_total {first n : Nat} (oneWay : h.DriftsOneWay first n) :
    h.changeRate first (first + n) = h.totalChange first n := by
  have signed : h.totalChange first n = h.accuracy first - h.accuracy (first + n) ∨
      h.totalChange first n = h.accuracy (first + n) - h.accuracy first := by
    refine oneWay.imp ?_ ?_ <;> clear oneWay <;> intro steps <;> induction n with
    | zero => simp [totalChange, Rat.sub_self]
    | succ n ih =>
      have := steps n (by omega)
      rw [totalChange_succ, ih fun i hi => steps i (by omega), ← Nat.add_assoc]
      grind [changeRate, Rat.abs]
  grind [changeRate, Rat.abs, h.totalChange_nonneg first n]

end Verifier.History
