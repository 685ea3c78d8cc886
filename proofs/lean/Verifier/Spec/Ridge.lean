import Verifier.Spec.Vectors

/-! A ridge or least-squares fit. Nothing here assumes that the normal equations have only one solution. -/

namespace Verifier

/-- Everything about training except the labels. An intercept is a column of ones whose penalty is 0. -/
structure Ridge where
  rows : Nat
  columns : Nat
  X : Nat → Vec
  /-- The diagonal of W. -/
  weight : Vec
  /-- The diagonal of λP. -/
  penalty : Vec

namespace Ridge

def Valid (m : Ridge) : Prop := (∀ i < m.rows, 0 ≤ m.weight i) ∧ ∀ j < m.columns, 0 ≤ m.penalty j

/-- A = XᵀWX + λP. -/
def A (m : Ridge) (j k : Nat) : Rat :=
  (sum m.rows fun i => m.weight i * m.X i j * m.X i k) + m.penalty j * unit j k

/-- A w = b. -/
def Solves (m : Ridge) (w b : Vec) : Prop := ∀ j < m.columns, dot m.columns (m.A j) w = b j

/-- A fit to the labels `y` is any θ with A θ = XᵀWy. -/
def IsFit (m : Ridge) (y θ : Vec) : Prop := m.Solves θ fun j => sum m.rows fun i => m.weight i * m.X i j * y i

/-- The labels `y` have a fit, and every fit gives `x` the score `s`. -/
def Scores (m : Ridge) (y x : Vec) (s : Rat) : Prop :=
  (∃ θ, m.IsFit y θ) ∧ ∀ θ, m.IsFit y θ → dot m.columns x θ = s

/-- Two fits to the same labels give `x` different scores. -/
def Undetermined (m : Ridge) (y x : Vec) : Prop :=
  ∃ θ θ', m.IsFit y θ ∧ m.IsFit y θ' ∧ dot m.columns x θ ≠ dot m.columns x θ'

/-- The weighted squared error plus the penalty. -/
def loss (m : Ridge) (y θ : Vec) : Rat :=
  (sum m.rows fun i => m.weight i * (dot m.columns (m.X i) θ - y i) ^ 2) + sum m.columns fun j => m.penalty j * θ j ^ 2

/-- z = W X w: how far the score moves for each unit added to a label. -/
def influence (m : Ridge) (w : Vec) : Vec := fun i => m.weight i * dot m.columns (m.X i) w

end Ridge
end Verifier
