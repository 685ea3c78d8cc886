import Verifier.Checker.Memo
import Verifier.Checker.Search
import Verifier.Spec.Greedy

/-! The largest total gain within the budgets. -/

namespace Verifier

instance (n budget : Nat) (caps : Caps) (wrong : Nat → Bool) : Decidable (WithinBudget n budget caps wrong) :=
  inferInstanceAs (Decidable (_ ∧ _))

/-- Gains that are computed and sorted once, for use at several budgets. -/
structure Ranked (gain : Vec) where
  memo : Memo gain
  order : List Nat

def Ranked.of (n : Nat) (gain : Vec) : Ranked gain :=
  let memo := Memo.of n gain
  { memo, order := Search.rank n memo.get }

/-- The total gain of the rows that the search takes, if they keep to the budgets and meet the price bound. -/
def Ranked.rise {gain : Vec} (ranked : Ranked gain) (n budget : Nat) (caps : Caps) : Option Rat :=
  let choice := Search.choose n budget caps ranked.memo.get ranked.order
  let taken := (choice.taken.getD · false)
  let groupPrice := (choice.groupPrices.getD · 0)
  let total := sum n fun i => if taken i then ranked.memo.get i else 0
  if WithinBudget n budget caps taken ∧ 0 ≤ choice.price ∧ (∀ g < caps.groups, 0 ≤ groupPrice g) ∧
      total = priceBound n budget caps ranked.memo.get choice.price groupPrice then some total else none

end Verifier
