import Verifier.Spec.Claims

/-! Spurious rows: some training rows might not belong in the data. The penalty stays as it is. -/

namespace Verifier

/-- Leaving a row out is giving it no weight. -/
def Ridge.without (m : Ridge) (gone : Nat → Bool) : Ridge := { m with weight := fun i => if gone i then 0 else m.weight i }

structure Removals where
  budget : Nat
  eligible : Nat → Bool

/-- Of `n` rows, at most the budget are gone, and all of those are eligible. -/
def Removals.Allows (r : Removals) (n : Nat) (gone : Nat → Bool) : Prop :=
  (∀ i < n, gone i → r.eligible i) ∧ count n gone ≤ r.budget

namespace Subject

variable (r : Removals)

/-- Whichever allowed rows are removed, the data still determines the score, and the decision stands. -/
def RobustWithout : Subject → Prop
  | question q => ∃ s, q.model.Scores q.y q.x s ∧
      ∀ gone, r.Allows q.model.rows gone → ∃ s', (q.model.without gone).Scores q.y q.x s' ∧ q.rule.changes s s' = false
  | _ => False

/-- Removing some allowed rows changes the decision. -/
def FragileWithout : Subject → Prop
  | question q => ∃ s, q.model.Scores q.y q.x s ∧
      ∃ gone, r.Allows q.model.rows gone ∧ ∃ s', (q.model.without gone).Scores q.y q.x s' ∧ q.rule.changes s s' = true
  | _ => False

/-- A verdict under spurious rows is true. `unknown` claims nothing. -/
def HasVerdictWithout (subject : Subject) : Verdict → Prop
  | .robust => subject.RobustWithout r
  | .fragile => subject.FragileWithout r
  | .unknown => True

end Subject

/-! The terms in which the bound is stated. -/

namespace Ridge

/-- p·Av. -/
def inner (m : Ridge) (p v : Vec) : Rat := dot m.columns p fun j => dot m.columns (m.A j) v

/-- xᵢ·v. -/
def rowScore (m : Ridge) (v : Vec) (i : Nat) : Rat := dot m.columns (m.X i) v

/-- b − Aθ. -/
def misfit (m : Ridge) (y θ : Vec) (j : Nat) : Rat :=
  (sum m.rows fun i => m.weight i * m.X i j * y i) - dot m.columns (m.A j) θ

/-- Σ Wᵢfᵢ over the rows that are gone. -/
def over (m : Ridge) (gone : Nat → Bool) (f : Vec) : Rat := sum m.rows fun i => if gone i then m.weight i * f i else 0

end Ridge
end Verifier
