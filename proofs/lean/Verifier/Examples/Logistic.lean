import Verifier.Theorems.Logistic

/-! The logistic bound, for a σ that is rational: a straight line, clipped to [0, 1]. -/

namespace Verifier.Examples

open Logistic

/-- An intercept, and two rows with the weights 1 and 2 and the labels 0 and 1. The computed fit, 0, is not exact. -/
def twoRows : Problem Rat where
  rows := 2
  columns := 1
  X _ _ := 1
  weight i := if i = 0 then 1 else 2
  penalty _ := 13 / 4
  link s := if s < -2 then 0 else if 2 < s then 1 else 1 / 2 + s / 4
  y i := if i = 0 then 0 else 1
  flip i := if i = 0 then 1 else -1
  budget := 1
  θ _ := 0

theorem twoRows_valid : twoRows.Valid := ⟨by decide +kernel, by decide +kernel, by simp only [twoRows]; grind⟩

theorem twoRows_rise {i : Nat} {Δ : Rat} (low : -1 ≤ Δ) (high : Δ ≤ 1) : twoRows.rise i Δ = Δ / 4 := by
  simp only [Problem.rise, Model.score, Logistic.dot, twoRows, Logistic.sum_succ, Logistic.sum_empty]
  grind

theorem twoRows_length {x : Nat → Rat} {length : Rat} (h : 0 ≤ length ∧ x 0 ^ 2 = 4 * length ^ 2) :
    twoRows.Length (fun _ => 1 / 4) x length := ⟨h.1, fun v => by
  simp only [Problem.form, Model.gram, Model.penaltyOf, Model.score, Logistic.dot, twoRows, Logistic.sum_succ, Logistic.sum_empty]
  refine Std.le_of_eq ?_
  grind⟩

theorem twoRows_top {values : Nat → Rat} {cut : Rat} (h : 0 ≤ cut ∧ ∀ i < 2, twoRows.weight i * values i ≤ cut) :
    twoRows.TopSum values cut := fun wrong within =>
  Rat.le_trans (top_sum_of_cut (excess := fun _ => 0) h.1 (fun i hi => by have := h.2 i hi; grind) wrong within)
    (by rw [Logistic.sum_zero]; show 1 * cut + 0 ≤ cut; grind)

def twoRowsGuess : twoRows.Guess where
  low _ := -1
  high _ := 1
  price _ := 1
  b _ := 1 / 4
  length _ := 1 / 2
  totalPrice := 2
  residualLength := 1 / 4
  drift := 8 / 5
  prices := twoRows_top (by decide +kernel)
  enclosure i _ wrong Δ low high := by
    rw [Problem.energy, twoRows_rise low high, show 1 / 4 * Δ ^ 2 = Δ * (Δ / 4) by grind]
    generalize Δ * (Δ / 4) = product
    by_cases first : i = 0 <;> simp only [twoRows, first, if_true, if_false] <;> grind
  lengths _ _ := twoRows_length (by simp only [twoRows]; decide +kernel)
  residual := twoRows_length (by decide +kernel)
  enough := by decide +kernel
  inside := by decide +kernel

def twoRowsPayment : twoRows.Payment (fun _ => -(1 / 2 * (8 / 5))) fun _ => 1 / 2 * (8 / 5) where
  h _ := 1 / 4
  p _ := 1 / 4
  price _ := 1
  c _ := 0
  γ := 0
  gain := 1 / 4
  enclosure i _ wrong Δ low high := by rw [twoRows_rise (by grind) (by grind)]; grind
  paid v := by simp only [Model.gram, twoRows, Logistic.sum_succ, Logistic.sum_empty]; grind
  gains := twoRows_top (by decide +kernel)

/-- Flipping the first label moves the fit to 3/8. -/
theorem twoRows_moves : twoRows.Moves fun _ => 3 / 8 :=
  ⟨(· == 0), by unfold WithinBudget; decide +kernel, by unfold Model.IsFit; decide +kernel⟩

/-- And no allowed labels move it further, so the bound is exact here. -/
theorem twoRows_bounded {v : Nat → Rat} (moves : twoRows.Moves v) : Logistic.dot 1 (fun _ => 1) v ≤ 3 / 8 :=
  Rat.le_trans (score_is_bounded twoRows_valid twoRowsGuess twoRowsPayment (missLength := 0)
    (twoRows_length (by decide +kernel)) moves) (by decide +kernel)

theorem twoRows_each_step : (3 / 8 : Rat) ≤ 1 / 4 + 1 / 8 :=
  have fits := (rows_stay_inside twoRows_valid twoRowsGuess twoRows_moves).2
  Rat.le_trans (by decide +kernel) <|
    Rat.le_trans (energy_pays_for_curvature twoRows_valid twoRowsPayment twoRows_moves fits fun _ => 1) (by decide +kernel)

end Verifier.Examples
