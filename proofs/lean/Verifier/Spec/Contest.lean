import Verifier.Spec.Errors
import Verifier.Spec.Ridge

/-! Several classes, one against the rest: each class has its own fit, and the highest score wins. -/

namespace Verifier

def IsLeast (P : Rat → Prop) (v : Rat) : Prop := P v ∧ ∀ s, P s → v ≤ s

def IsGreatest (P : Rat → Prop) (v : Rat) : Prop := P v ∧ ∀ s, P s → s ≤ v

/-- Class `a` stays ahead of class `b` at this margin. A tie goes to the earlier class. -/
def beats (a b : Nat) (margin : Rat) : Bool := 0 < margin || margin == 0 && a < b

/-- What the fit of class `a` is trained on: +1 for that class and -1 for the rest. -/
def targets (labels : Nat → Nat) (a : Nat) : Vec := fun i => if labels i = a then 1 else -1

structure Contest where
  model : Ridge
  classes : Nat
  labels : Nat → Nat
  eligible : Nat → Bool
  caps : Caps
  x : Vec

namespace Contest

variable (c : Contest)

/-- At most `k` eligible rows take any other class. -/
def Allows (k : Nat) (labels : Nat → Nat) : Prop :=
  (∀ i < c.model.rows, labels i ≠ c.labels i → c.eligible i ∧ labels i < c.classes) ∧
    WithinBudget c.model.rows k c.caps fun i => labels i != c.labels i

def rivals (a : Nat) : List Nat := (List.range c.classes).filter (· != a)

/-- Trained on `labels`, class `a` scores `s` more than class `b`. -/
def Margin (labels : Nat → Nat) (a b : Nat) (s : Rat) : Prop :=
  ∃ sa sb, c.model.Scores (targets labels a) c.x sa ∧ c.model.Scores (targets labels b) c.x sb ∧ s = sa - sb

def Wins (labels : Nat → Nat) (a : Nat) : Prop :=
  a < c.classes ∧ ∀ b ∈ c.rivals a, ∃ s, c.Margin labels a b s ∧ beats a b s

/-- Some dataset allowed by the budget `k` gives `a` the margin `s` over `b`. -/
def Reaches (k a b : Nat) (s : Rat) : Prop := ∃ labels, c.Allows k labels ∧ c.Margin labels a b s

end Contest
end Verifier
