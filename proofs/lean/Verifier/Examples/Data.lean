import Verifier.Checker.Check

/-! Small datasets for the examples. `decide +kernel` has the kernel do their arithmetic, and adds no axiom. -/

namespace Verifier.Examples

instance (m : Ridge) (w b : Vec) : Decidable (m.Solves w b) := inferInstanceAs (Decidable (∀ j < _, _))
instance (m : Ridge) (y θ : Vec) : Decidable (m.IsFit y θ) := inferInstanceAs (Decidable (m.Solves _ _))
instance (q : Question) : Decidable q.Valid := inferInstanceAs (Decidable (_ ∧ _))
instance (e : Errors) (i : Nat) (δ : Rat) : Decidable (e.Permits i δ) := inferInstanceAs (Decidable (_ ∧ _))
instance (e : Errors) (n : Nat) (y y' : Vec) : Decidable (e.Allows n y y') := inferInstanceAs (Decidable (_ ∧ _))

def vec (values : List Rat) : Vec := (values.getD · 0)

def ridge (rows : List (List Rat)) (penalty : List Rat) (weight : Vec := fun _ => 1) : Ridge :=
  { rows := rows.length, columns := penalty.length, X := fun i => vec (rows.getD i []), weight, penalty := vec penalty }

/-- At most `budget` real flips, in any row and either direction. -/
def flipping (model : Ridge) (y x : List Rat) (budget : Nat) : Question :=
  { model, y := vec y, errors := .flips (vec y) budget (fun _ => true) true true, x := vec x, rule := .threshold 0 }

/-- The score is 3 and one flip takes it to -1. The printed Algorithm 2 gives a minimum of 1. -/
def oneSided : Question := flipping (ridge [[-2], [1]] [0]) [-1, 1] [5] 1

/-- The score is 2/5 and one flip takes it to exactly 0, which is negative. -/
def tie : Question := flipping (ridge [[1, 0], [1, 0], [1, 0], [1, 0], [0, 1]] [1, 1]) [1, 1, 1, -1, 1] [1, 0] 1

/-- An unpenalised intercept, one feature, λ = 1 and weights. -/
def weighted : Ridge := ridge [[1, 0], [1, 1], [1, 2]] [0, 1] (vec [1, 1, 2])

/-- The third column is the second plus twice the first, and λ = 0. -/
def collinear : Ridge := ridge [[1, 0, 2], [1, 1, 3], [1, 2, 4], [1, 3, 5]] [0, 0, 0]

def withinOne (budget : Nat) : Errors := { budget, eligible := fun _ => true, low := fun _ => -1, high := fun _ => 1 }

end Verifier.Examples
