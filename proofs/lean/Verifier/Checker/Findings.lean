import Verifier.Checker.Rise
import Verifier.Spec.Claims

/-! The checker works out the truth about a subject for itself, given only z and the radius δ of its scores. An exact proof
has δ = 0. -/

namespace Verifier

/-- The truth at one budget. The ends are within the radius of the true ones. -/
structure Outcome where
  lower : Rat
  upper : Rat
  /-- `none` if it is too near a tie to say. -/
  fragile : Option Bool

structure Findings where
  rows : Nat
  decision : Option Nat
  score : Rat
  radius : Rat
  /-- `none` would mean that the search made a mistake. -/
  outcome : Nat → Option Outcome

/-- Whether an end of the range changes the decision, if that is the same for all values within δ. -/
def Rule.fragile (rule : Rule) (δ score lower upper : Rat) : Option Bool :=
  if !rule.changes (score + δ) (lower - δ) && !rule.changes (score - δ) (upper + δ) then some false
  else if lower + δ < score - δ && rule.changes (score - δ) (lower + δ) ||
    score + δ < upper - δ && rule.changes (score + δ) (upper - δ) then some true
  else none

/-- `none` if the decision itself is too near a tie. -/
def Question.findings (q : Question) (z : Vec) (δ : Rat) : Option Findings :=
  let n := q.model.rows
  let score := dot n z q.y
  let rises := Ranked.of n (q.errors.gain z)
  let falls := Ranked.of n (q.errors.gain fun i => -z i)
  if q.rule.decision (score - δ) ≠ q.rule.decision (score + δ) then none else some {
    rows := n, decision := q.rule.decision (score - δ), score, radius := δ
    outcome := fun k => do
      let lower := score - (← falls.rise n k q.errors.caps)
      let upper := score + (← rises.rise n k q.errors.caps)
      return { lower, upper, fragile := if k = 0 ∧ !q.rule.changes 0 0 then some false else q.rule.fragile δ score lower upper } }

namespace Contest

/-- What a row of class `label` adds to the margin of `a` over `b`, for each unit of z. -/
def pull (a b label : Nat) : Rat := (if label = a then 1 else -1) - if label = b then 1 else -1

def margin (c : Contest) (z : Vec) (labels : Nat → Nat) (a b : Nat) : Rat :=
  sum c.model.rows fun i => z i * pull a b (labels i)

/-- The class for row `i` that raises the margin of `a` over `b` most. -/
def bestLabel (c : Contest) (z : Vec) (a b i : Nat) : Nat := if !c.eligible i then c.labels i else if 0 ≤ z i then a else b

def gain (c : Contest) (z : Vec) (a b : Nat) : Vec :=
  fun i => z i * pull a b (c.bestLabel z a b i) - z i * pull a b (c.labels i)

/-- The highest margin of `a` over `b` under the budget `k`. -/
def highest (c : Contest) (z : Vec) (k a b : Nat) : Option Rat :=
  ((Ranked.of c.model.rows (c.gain z a b)).rise c.model.rows k c.caps).map (c.margin z c.labels a b + ·)

def outcome (c : Contest) (z : Vec) (δ : Rat) (a k : Nat) : Option Outcome := do
  let ranges ← (c.rivals a).mapM fun b => do return (b, -(← c.highest z k b a), ← c.highest z k a b)
  let lower ← (ranges.map (·.2.1)).min?
  let upper ← (ranges.map (·.2.2)).min?
  let fragile := if k = 0 ∨ ranges.all fun (b, lowest, _) => beats a b (lowest - δ) then some false
    else if ranges.any fun (b, lowest, _) => !beats a b (lowest + δ) then some true else none
  return { lower, upper, fragile }

def findings (c : Contest) (z : Vec) (δ : Rat) : Option Findings := do
  let a ← (List.range c.classes).find? fun a => (c.rivals a).all fun b => beats a b (c.margin z c.labels a b - δ)
  let score ← ((c.rivals a).map (c.margin z c.labels a)).min?
  return { rows := c.model.rows, decision := a, score, radius := δ, outcome := c.outcome z δ a }

end Contest
end Verifier
