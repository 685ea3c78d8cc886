import Verifier.Spec.Errors

/-!
Logistic regression, with any increasing function in place of the logistic one, over any ordered field `K`. The reals
are such a field, which matters because a logistic fit is rarely rational.
-/

namespace Verifier.Logistic

variable {K : Type} [Lean.Grind.Field K]

def sum (n : Nat) (f : Nat → K) : K := n.fold (fun i _ total => total + f i) 0

def dot (n : Nat) (a b : Nat → K) : K := sum n fun i => a i * b i

structure Model (K : Type) where
  rows : Nat
  columns : Nat
  X : Nat → Nat → K
  weight : Nat → K
  /-- The diagonal of Λ. -/
  penalty : Nat → K
  /-- σ, which takes a score to a probability. -/
  link : K → K

namespace Model

variable (m : Model K)

def Valid [LE K] : Prop :=
  (∀ i < m.rows, 0 ≤ m.weight i) ∧ (∀ j < m.columns, 0 ≤ m.penalty j) ∧ ∀ s t, s ≤ t → m.link s ≤ m.link t

def score (θ : Nat → K) (i : Nat) : K := dot m.columns (m.X i) θ

/-- XᵀW(σ(Xθ) − y) + Λθ. -/
def gradient (y θ : Nat → K) (j : Nat) : K :=
  (sum m.rows fun i => m.weight i * m.X i j * (m.link (m.score θ i) - y i)) + m.penalty j * θ j

def IsFit (y θ : Nat → K) : Prop := ∀ j < m.columns, m.gradient y θ j = 0

/-- vᵀXᵀW diag(c) Xv. -/
def gram (c v : Nat → K) : K := sum m.rows fun i => m.weight i * (c i * m.score v i ^ 2)

/-- vᵀΛv. -/
def penaltyOf (v : Nat → K) : K := sum m.columns fun j => m.penalty j * v j ^ 2

/-- (XᵀW diag(h) X + Λ) p. -/
def hessian (h p : Nat → K) (j : Nat) : K :=
  (sum m.rows fun i => m.weight i * m.X i j * (h i * m.score p i)) + m.penalty j * p j

end Model

/-- A model, its recorded labels `y`, the errors that they may have, and a computed fit `θ` that need not be accurate. -/
structure Problem (K : Type) extends Model K where
  y : Nat → K
  /-- δ: what a flip adds to each label. It is 0 for a row that may not flip. -/
  flip : Nat → K
  budget : Nat
  caps : Caps := {}
  θ : Nat → K

namespace Problem

variable (q : Problem K)

def flipped (wrong : Nat → Bool) (i : Nat) : K := q.y i + if wrong i then q.flip i else 0

/-- θ + v is an exact fit to some allowed labels. -/
def Moves (v : Nat → K) : Prop :=
  ∃ wrong, WithinBudget q.rows q.budget q.caps wrong ∧ q.IsFit (q.flipped wrong) fun j => q.θ j + v j

/-- The gradient that the computed fit leaves. -/
def residual : Nat → K := q.gradient q.y q.θ

/-- φᵢ(Δ): how far row i's probability moves when its score moves by Δ. -/
def rise (i : Nat) (Δ : K) : K := q.link (q.score q.θ i + Δ) - q.link (q.score q.θ i)

/-- Δ·φᵢ(Δ), less δᵢΔ − τᵢ if the row is flipped. The smaller of its two values is bᵢ(Δ)·Δ². -/
def energy (price : Nat → K) (i : Nat) (wrong : Bool) (Δ : K) : K :=
  Δ * q.rise i Δ - if wrong then q.flip i * Δ - price i else 0

variable [LE K] [LT K]

/-- No allowed set of rows has a weighted sum of `values` above `total`. -/
def TopSum (values : Nat → K) (total : K) : Prop :=
  ∀ wrong, WithinBudget q.rows q.budget q.caps wrong →
    (sum q.rows fun i => if wrong i then q.weight i * values i else 0) ≤ total

/-- The quadratic form of N = XᵀW diag(b) X + Λ. -/
def form (b v : Nat → K) : K := q.gram b v + q.penaltyOf v

/-- `length` is at least √(xᵀN⁻¹x), said without an inverse or a root. -/
def Length (b x : Nat → K) (length : K) : Prop := 0 ≤ length ∧ ∀ v, dot q.columns x v ^ 2 ≤ length ^ 2 * q.form b v

/-- What step 1 must find: a guess `[low i, high i]` for the move of each row's score, and numbers that confirm it. -/
structure Guess where
  (low high price b length : Nat → K)
  (totalPrice residualLength drift : K)
  prices : q.TopSum price totalPrice
  /-- The only thing asked of σ, other than that it increases. -/
  enclosure : ∀ i < q.rows, ∀ wrong Δ, low i ≤ Δ → Δ ≤ high i → b i * Δ ^ 2 ≤ q.energy price i wrong Δ
  lengths : ∀ i < q.rows, q.Length b (q.X i) (length i)
  residual : q.Length b q.residual residualLength
  /-- With no residual, this says that the drift is at least √E. -/
  enough : 0 < drift ∧ totalPrice + residualLength * drift ≤ drift ^ 2
  inside : ∀ i < q.rows, low i < -(length i * drift) ∧ length i * drift < high i

/-- What step 2 must find, for moves in `[low i, high i]`. Any slopes `h` and any direction `p` will do, though the bound
is good only if hᵢ is near σ′(sᵢ) and Hp is near x. Its prices need not be those of step 1. -/
structure Payment (low high : Nat → K) where
  (h p price c : Nat → K)
  (γ gain : K)
  /-- −zᵢRᵢ(Δ) − γ·bᵢ(Δ)·Δ² ≤ cᵢΔ², with z = Xp. -/
  enclosure : ∀ i < q.rows, ∀ wrong Δ, low i ≤ Δ → Δ ≤ high i →
    -(q.score p i * (q.rise i Δ - h i * Δ)) - γ * q.energy price i wrong Δ ≤ c i * Δ ^ 2
  /-- XᵀW diag(c) X ⪯ γΛ. -/
  paid : ∀ v, q.gram c v ≤ γ * q.penaltyOf v
  gains : q.TopSum (fun i => q.score p i * q.flip i + γ * price i) gain

/-- x − Hp − γ·residual, which is 0 but for rounding. -/
def Payment.miss {q : Problem K} {low high : Nat → K} (pay : q.Payment low high) (x : Nat → K) (j : Nat) : K :=
  x j - q.hessian pay.h pay.p j - pay.γ * q.residual j

end Problem
end Verifier.Logistic
