/-! Vectors of any length. A vector is a function from positions; every use names the length that it reads. -/

namespace Verifier

abbrev Vec := Nat → Rat

/-- `f 0 + … + f (n - 1)`. -/
def sum (n : Nat) (f : Vec) : Rat := n.fold (fun i _ total => total + f i) 0

def dot (n : Nat) (a b : Vec) : Rat := sum n fun i => a i * b i

/-- How many positions below `n` pass `test`. -/
def count (n : Nat) (test : Nat → Bool) : Nat := (List.range n).countP test

/-- The vector that is 1 at `j` and 0 elsewhere: `dot n (unit j) θ` is coefficient `j`. -/
def unit (j : Nat) : Vec := fun k => if k = j then 1 else 0

end Verifier
