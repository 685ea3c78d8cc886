import Verifier.Spec.Errors
import Verifier.Spec.Ridge

/-! What the words in a result mean. These definitions speak of fits and datasets only, never of an algorithm. -/

namespace Verifier

/-- What counts as a change of decision. -/
inductive Rule where
  /-- Positive (or "above") iff the score exceeds `t`, so a tie is negative. -/
  | threshold (t : Rat)
  /-- The score moves by more than `ε`; a move of exactly `ε` is no change. -/
  | tolerance (ε : Rat)
  /-- The three-valued sign of score − `t`, as for a coefficient: reaching exactly `t` is a change. -/
  | sign (t : Rat)

def Rule.changes (before after : Rat) : Rule → Bool
  | threshold t => decide (t < before) != decide (t < after)
  | tolerance ε => after < before - ε || before + ε < after
  | sign t => decide (t < before) != decide (t < after) || decide (before < t) != decide (after < t)

/-- The decision at score `s`, numbered from the lowest. A tolerance has none. -/
def Rule.decision (s : Rat) : Rule → Option Nat
  | threshold t => some (if t < s then 1 else 0)
  | tolerance _ => none
  | sign t => some (if t < s then 2 else if s < t then 0 else 1)

/-- Would the decision about `x` change if some of the labels `y` were wrong? -/
structure Question where
  model : Ridge
  y : Vec
  errors : Errors
  x : Vec
  rule : Rule

namespace Question

def Valid (q : Question) : Prop := q.model.Valid ∧ q.errors.Valid q.model.rows

def Allows (q : Question) (y' : Vec) : Prop := q.errors.Allows q.model.rows q.y y'

/-- Every allowed dataset gives a score, and it lies in `[lower, upper]`. -/
def Encloses (q : Question) (lower upper : Rat) : Prop :=
  ∀ y', q.Allows y' → ∃ s, q.model.Scores y' q.x s ∧ lower ≤ s ∧ s ≤ upper

/-- Some allowed dataset gives exactly the score `s`. -/
def Reaches (q : Question) (s : Rat) : Prop := ∃ y', q.Allows y' ∧ q.model.Scores y' q.x s

/-- Every allowed dataset gives a score, and the same decision as the recorded one. -/
def Robust (q : Question) : Prop :=
  ∃ s, q.model.Scores q.y q.x s ∧ ∀ y', q.Allows y' → ∃ s', q.model.Scores y' q.x s' ∧ q.rule.changes s s' = false

/-- Some allowed dataset changes the decision. -/
def Fragile (q : Question) : Prop := ∃ s s', q.model.Scores q.y q.x s ∧ q.Reaches s' ∧ q.rule.changes s s' = true

def withBudget (q : Question) (k : Nat) : Question := { q with errors := q.errors.withBudget k }

/-- `some r`: `r` is the smallest budget that changes the decision. `none`: no budget does. Group caps stay fixed. -/
def FewestErrors (q : Question) : Option Nat → Prop
  | some r => (q.withBudget r).Fragile ∧ ∀ k < r, (q.withBudget k).Robust
  | none => ∀ k, (q.withBudget k).Robust

end Question

/-- An axis-aligned box of coefficients. -/
structure Box where
  lower : Vec
  upper : Vec

/-- Every fit to every allowed dataset lies in the box. -/
def Box.Encloses (box : Box) (m : Ridge) (y : Vec) (e : Errors) : Prop :=
  ∀ y' θ, e.Allows m.rows y y' → m.IsFit y' θ → ∀ j < m.columns, box.lower j ≤ θ j ∧ θ j ≤ box.upper j

end Verifier
