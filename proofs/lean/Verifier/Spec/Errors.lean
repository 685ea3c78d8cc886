import Verifier.Spec.Vectors

/-! The error model: which other labels the training rows might really have. -/

namespace Verifier

/-- Disjoint groups of rows, each with its own budget. -/
structure Caps where
  groups : Nat := 0
  /-- The group of each row. A row whose number is `groups` or more has no cap of its own. -/
  group : Nat → Nat := fun _ => 0
  cap : Nat → Nat := fun _ => 0

/-- Of `n` rows, at most `budget` are wrong, and no group has more than its cap. -/
def WithinBudget (n budget : Nat) (caps : Caps) (wrong : Nat → Bool) : Prop :=
  count n wrong ≤ budget ∧ ∀ g < caps.groups, count n (fun i => wrong i && caps.group i == g) ≤ caps.cap g

structure Errors where
  budget : Nat
  eligible : Nat → Bool
  /-- A wrong label in row `i` moves by an amount in `[low i, high i]`. -/
  low : Vec
  high : Vec
  /-- Whether it must move by exactly `low i` or `high i`, as a class label does. -/
  endsOnly : Bool := false
  caps : Caps := {}

namespace Errors

def Valid (e : Errors) (n : Nat) : Prop := ∀ i < n, e.low i ≤ 0 ∧ 0 ≤ e.high i

/-- The label of row `i` may move by `δ`. -/
def Permits (e : Errors) (i : Nat) (δ : Rat) : Prop :=
  e.eligible i ∧ e.low i ≤ δ ∧ δ ≤ e.high i ∧ (e.endsOnly → δ = e.low i ∨ δ = e.high i)

/-- The `n` recorded labels `y` might really be `y'`. -/
def Allows (e : Errors) (n : Nat) (y y' : Vec) : Prop :=
  (∀ i < n, y' i ≠ y i → e.Permits i (y' i - y i)) ∧ WithinBudget n e.budget e.caps fun i => y' i != y i

def withBudget (e : Errors) (k : Nat) : Errors := { e with budget := k }

/-- Real flips of the ±1 labels `y`: -1 may become +1 if `promote`, and +1 may become -1 if `demote`. -/
def flips (y : Vec) (budget : Nat) (eligible : Nat → Bool) (promote demote : Bool) (caps : Caps := {}) : Errors where
  budget := budget
  eligible := eligible
  low i := if demote ∧ y i = 1 then -2 else 0
  high i := if promote ∧ y i = -1 then 2 else 0
  endsOnly := true
  caps := caps

end Errors
end Verifier
