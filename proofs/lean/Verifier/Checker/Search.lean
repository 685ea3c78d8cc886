import Verifier.Spec.Greedy

/-! The search for the best rows and their prices. Nothing is proved about it, because its answers are checked. -/

namespace Verifier.Search

structure Choice where
  taken : Array Bool
  price : Rat
  groupPrices : Array Rat

/-- The rows of positive gain, largest first. A few are sorted in the way that the kernel can run, for the examples. -/
def rank (n : Nat) (gain : Vec) : List Nat :=
  let rows := (List.range n).filter (0 < gain ·)
  if n ≤ 5 then Greedy.rank gain rows else rows.mergeSort fun i j => gain j ≤ gain i

/-- Take rows in order, passing over full groups, until the budget is spent. -/
def choose (n budget : Nat) (caps : Caps) (gain : Vec) (ranked : List Nat) : Choice := Id.run do
  let mut taken := Array.replicate n false
  let mut left := budget
  let mut room := (Array.range caps.groups).map caps.cap
  let mut bestRefused := Array.replicate caps.groups (0 : Rat)
  let mut price : Rat := 0
  for i in ranked do
    let g := caps.group i
    if room[g]? == some 0 then
      bestRefused := bestRefused.modify g (max · (gain i))
    else if left == 0 then
      price := gain i
      break
    else
      taken := taken.set! i true
      left := left - 1
      room := room.modify g (· - 1)
  return { taken, price, groupPrices := bestRefused.map fun refused => max (refused - price) 0 }

end Verifier.Search
