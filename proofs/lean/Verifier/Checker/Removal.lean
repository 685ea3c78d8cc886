import Verifier.Checker.Check
import Verifier.Checker.Lengths
import Verifier.Spec.Removal

/-! Checking a verdict under spurious rows. -/

namespace Verifier

variable {m : Ridge} {r : Removals}

instance (r : Removals) (n : Nat) (gone : Nat → Bool) : Decidable (r.Allows n gone) := inferInstanceAs (Decidable (_ ∧ _))

/-- The largest Σ Wᵢaᵢ over an allowed set of rows. -/
def Removals.top (r : Removals) (m : Ridge) (a : Vec) : Option Rat :=
  (Ranked.of m.rows fun i => if r.eligible i then m.weight i * a i else 0).rise m.rows r.budget {}

/-- XᵀW times the residuals, less the penalty's term: the misfit, with no need of A. -/
def Ridge.misfitFrom (m : Ridge) (residuals θ : Vec) (j : Nat) : Rat :=
  sparseDot (nonzero m.rows (m.X · j)) (fun i => m.weight i * residuals i) - m.penalty j * θ j

/-- `evidence.movement`, once it has passed its check. -/
structure Drift (m : Ridge) (r : Removals) where
  lengths : Lengths m
  (y θ : Vec)
  size : Rat
  residuals : Memo fun i => y i - m.rowScore θ i
  misfit : Memo (m.misfitFrom residuals.get θ)
  /-- τ. -/
  reach : Memo fun i => lengths.of (m.X i) * size
  confirmed : 0 < size ∧ (r.top m fun i => reach.get i * (reach.get i + (residuals.get i).abs)).any
    (lengths.of misfit.get * size + · < size ^ 2)

def Lengths.drift (lengths : Lengths m) (r : Removals) (y θ : Vec) (size : Rat) : Except String (Drift m r) := do
  let residuals := Memo.of m.rows fun i => y i - m.rowScore θ i
  let misfit := Memo.of m.columns (m.misfitFrom residuals.get θ)
  let reach := Memo.of m.rows fun i => lengths.of (m.X i) * size
  let ⟨confirmed⟩ ← establish (0 < size ∧ (r.top m fun i => reach.get i * (reach.get i + (residuals.get i).abs)).any
    (lengths.of misfit.get * size + · < size ^ 2)) "the errors may move the fit by more than its drift"
  return { lengths, y, θ, size, residuals, misfit, reach, confirmed }

abbrev Inverse.Blind (inv : Inverse m) (x : Vec) : Prop := ∀ j < m.columns, inv.scale j = 0 → dot m.columns x (inv.null j) = 0

/-- No fit to an allowed dataset gives x a higher score. -/
def Drift.highest (drift : Drift m r) (x : Vec) : Except String Rat := do
  require (drift.lengths.Blind x) "the data does not determine its score"
  let found := drift.lengths.solve x (drift.lengths.size x / 2 ^ drift.lengths.bits)
  let p := (found.getD · 0)
  let top ← need "the search for its bound failed" <| r.top m fun i =>
    let z := m.rowScore p i
    max (z * (-drift.reach.get i - drift.residuals.get i)) (z * (drift.reach.get i - drift.residuals.get i))
  return dot m.columns x drift.θ + (drift.lengths.of (drift.lengths.residual x p) * drift.size + dot m.columns p drift.misfit.get + top)

/-- Encloses the score without the rows that are gone, given coefficients θ that nearly fit the rest. -/
def Lengths.nearScore (lengths : Lengths m) (gone : Nat → Bool) (y x θ : Vec) : Except String (Rat × Rat) := do
  require (lengths.Blind x) "the data does not determine its score"
  let share := m.over gone fun i => lengths.of (m.X i) ^ 2
  require (share < 1) "its changes are too large for a refit that is not exact"
  let left := Memo.of m.rows fun i => if gone i then 0 else y i - m.rowScore θ i
  let doubt := lengths.of x * (lengths.of (m.misfitFrom left.get θ) / (1 - share))
  return (dot m.columns x θ - doubt, dot m.columns x θ + doubt)

inductive Refit (m : Ridge) where
  /-- A′w = x. -/
  | exact (w : Vec)
  | near (lengths : Lengths m) (θ : Vec)

def Refit.score (gone : Nat → Bool) (y x : Vec) : Refit m → Except String (Rat × Rat)
  | exact w => do
    let score := dot m.rows (← (m.without gone).confirm w x "its refit does not solve the changed equations").get y
    return (score, score)
  | near lengths θ => lengths.nearScore gone y x θ

inductive RowProof (m : Ridge) (r : Removals) where
  | none
  | bounded (drift : Drift m r)
  | changed (gone : Nat → Bool) (refit : Refit m)

/-- The verdict that a proof shows, if it passes. -/
def RowProof.verdict : RowProof m r → Verdict
  | none => .unknown
  | bounded _ => .robust
  | changed .. => .fragile

/-- Numbers between which the score of the data as given lies. -/
def Question.given (q : Question) (proof : Proof m) : Except String (Rat × Rat) := do
  let found ← proof.estimate q.x q.Bounded
  let score := dot m.rows found.z q.y
  return (score - found.radius, score + found.radius)

/-- `scoring` is the proof of the score itself. -/
def RowProof.check (scoring : Proof m) : RowProof m r → Subject → Except String Unit
  | none, _ => .ok ()
  | bounded drift, .question q => do
    require (∀ i < m.rows, q.y i = drift.y i) "its labels are not those of the evidence"
    let given ← q.given scoring
    let fall ← drift.highest fun j => -q.x j
    let highest ← drift.highest q.x
    require (q.rule.changes given.2 (-fall) = false ∧ q.rule.changes given.1 highest = false) "its bound does not show that it is robust"
  | changed gone refit, .question q => do
    require (r.Allows m.rows gone) "its changed dataset is not allowed"
    let given ← q.given scoring
    let moved ← refit.score gone q.y q.x
    require (moved.2 < given.1 ∧ q.rule.changes given.1 moved.2 ∨ given.2 < moved.1 ∧ q.rule.changes given.2 moved.1)
      "its changed dataset is not shown to change the decision"
  | _, _ => .error "its proof does not suit its subject"

end Verifier
