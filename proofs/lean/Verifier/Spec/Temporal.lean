import Verifier.Spec.Vectors

/-! Definitions 1 to 3 of "Data quality dimensions for fair AI". Times are numbered in order, and there may be any
number of them; a frame is the times from `first` to `last`. -/

namespace Verifier

structure History (Person Label : Type) where
  /-- The chosen accuracy metric at each time. -/
  accuracy : Vec
  /-- The true label of each person who is present. -/
  truth : Nat → Person → Option Label
  /-- The label set at each time. -/
  offered : Nat → Label → Bool

namespace History

variable {Person Label : Type} (h : History Person Label)

def CompleteAt (t : Nat) : Prop := ∀ person label, h.truth t person = some label → h.offered t label

/-- Definition 1, as its prose reads: everyone has a fitting label at every time. -/
def Complete (first last : Nat) : Prop := ∀ t, first ≤ t → t ≤ last → h.CompleteAt t

/-- ε, equation 13. -/
def changeRate (first last : Nat) : Rat := (h.accuracy first - h.accuracy last).abs

/-- Definition 2: the end points only, and ε = π fails. -/
def Reliable (π : Rat) (first last : Nat) : Prop := h.changeRate first last < π

/-- The necessary conditions of fairness. -/
def Passes (π : Rat) (first last : Nat) : Prop := h.Reliable π first last ∧ h.Complete first last

/-- Definition 3 does not define fairness. It admits any predicate that implies the necessary conditions. -/
def IsFairness (π : Rat) (Fair : Nat → Nat → Prop) : Prop := ∀ first last, Fair first last → h.Passes π first last

/-- ε₁ + … + εₙ: the change rates of the `n` steps that start at `first`. -/
def totalChange (first n : Nat) : Rat := sum n fun i => h.changeRate (first + i) (first + i + 1)

/-- Over those `n` steps accuracy never rises, or never falls. -/
def DriftsOneWay (first n : Nat) : Prop :=
  (∀ i < n, h.accuracy (first + i + 1) ≤ h.accuracy (first + i)) ∨
    ∀ i < n, h.accuracy (first + i) ≤ h.accuracy (first + i + 1)

end History
end Verifier
