import Verifier.Spec.Verdicts

/-!
The corrected greedy algorithm, as definitions that run. It takes the influence `z` of each of `n` labels `y`, and
ignores group caps. It differs from the printed Algorithms 2 and 3 in three ways: a fall uses `high` where `z < 0`, an
ineligible row never moves, and the box tests the eligibility of the row, not of the coefficient.
-/

namespace Verifier

/-- The move of label `i` that raises the score most. -/
def Errors.bestMove (e : Errors) (z : Vec) (i : Nat) : Rat :=
  if !e.eligible i then 0 else if 0 < z i then e.high i else if z i < 0 then e.low i else 0

def Errors.gain (e : Errors) (z : Vec) (i : Nat) : Rat := z i * e.bestMove z i

/-- The bound that a certificate rests on: k·t + Σ k_g·t_g + Σ max(gᵢ − t − t_g, 0). -/
def priceBound (n budget : Nat) (caps : Caps) (gain : Vec) (t : Rat) (groupPrice : Vec) : Rat :=
  budget * t + (sum caps.groups fun g => caps.cap g * groupPrice g) +
    sum n fun i => max (gain i - t - if caps.group i < caps.groups then groupPrice (caps.group i) else 0) 0

namespace Greedy

/-- The rows by falling gain. This is an insertion sort because Lean's kernel cannot run `List.mergeSort`. -/
def rank (gain : Vec) : List Nat → List Nat
  | [] => []
  | i :: rows =>
    let ranked := rank gain rows
    ranked.filter (gain i < gain ·) ++ i :: ranked.filter (fun j => !decide (gain i < gain j))

/-- The `budget` rows of largest gain. -/
def chosen (n : Nat) (e : Errors) (z : Vec) : List Nat := (rank (e.gain z) (List.range n)).take e.budget

/-- The labels that raise the score most. -/
def witness (n : Nat) (e : Errors) (z y : Vec) : Vec :=
  fun i => y i + if i ∈ chosen n e z then e.bestMove z i else 0

def upper (n : Nat) (e : Errors) (z y : Vec) : Rat := dot n z y + ((chosen n e z).map (e.gain z)).sum

def lower (n : Nat) (e : Errors) (z y : Vec) : Rat := -upper n e (fun i => -z i) y

def isFragile (n : Nat) (e : Errors) (z y : Vec) (rule : Rule) : Bool :=
  rule.changes (dot n z y) (lower n e z y) || rule.changes (dot n z y) (upper n e z y)

def fewestErrors (n : Nat) (e : Errors) (z y : Vec) (rule : Rule) : Option Nat :=
  (List.range (n + 1)).find? fun k => isFragile n (e.withBudget k) z y rule

/-- The range of each coefficient, given the rows of A⁻¹. -/
def box (m : Ridge) (y : Vec) (e : Errors) (inverse : Nat → Vec) : Box where
  lower j := lower m.rows e (m.influence (inverse j)) y
  upper j := upper m.rows e (m.influence (inverse j)) y

end Greedy

/-- The lowest score that any θ in the box gives `x`. -/
def Box.lowest (box : Box) (d : Nat) (x : Vec) : Rat := sum d fun j => min (x j * box.lower j) (x j * box.upper j)

def Box.highest (box : Box) (d : Nat) (x : Vec) : Rat := sum d fun j => max (x j * box.lower j) (x j * box.upper j)

end Verifier
