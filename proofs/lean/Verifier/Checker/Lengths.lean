import Verifier.Checker.Inverse

/-! The length N(v) of a vector, for which (v·d)² ≤ N(v)²·dᵀAd whenever d is 0 in the pinned columns. -/

namespace Verifier

/-- Newton's method from above. -/
def wholeRoot (n : Nat) : (steps guess : Nat) → Nat
  | 0, guess => guess
  | steps + 1, guess => let next := (guess + n / guess) / 2; if next < guess then wholeRoot n steps next else guess

/-- At least √q, and within one part in 2⁶⁰ of it. Only the first is proved, by checking the answer. -/
def rootAbove (q : Rat) : Rat :=
  let scale : Rat := 2 ^ (64 - ((q.num.natAbs.log2 : Int) - q.den.log2) / 2)
  let root := if q = 0 then 0 else (wholeRoot (q * scale ^ 2).floor.toNat 20 (2 ^ 66) + 1 : Nat) / scale
  if 0 ≤ root ∧ q ≤ root ^ 2 then root else q.abs + 1

def MatrixMemo.of (n : Nat) (f : Nat → Vec) : MatrixMemo f :=
  ⟨Array.ofFn (n := n) fun j => Array.ofFn (n := n) (f j ·), by simp⟩

/-- I − RᵀAR on the kept columns, given the product AR. -/
def Evidence.defect (e : Evidence) (d : Nat) (product : Nat → Vec) (l k : Nat) : Rat :=
  (if e.scale l = 0 then 0 else unit l k) - dot d (e.factor · l) (product · k)

def Evidence.product (e : Evidence) (d : Nat) (A : Nat → Vec) (j k : Nat) : Rat := dot d (A j) (e.factor · k)

/-- An inverse whose factor has passed its checks too. -/
structure Lengths (m : Ridge) extends Inverse m where
  η : Rat
  small : 2 * η ≤ 1
  triangular : ∀ j < m.columns, (∀ l < j, factor j l = 0) ∧
    if scale j = 0 then ∀ l < m.columns, factor j l = 0 else factor j j ≠ 0
  sums : ∀ j < m.columns,
    (sum m.columns fun l => (toEvidence.defect m.columns (toEvidence.product m.columns m.A) j l).abs) ≤ η ∧
    (sum m.columns fun l => (toEvidence.defect m.columns (toEvidence.product m.columns m.A) l j).abs) ≤ η

def Inverse.lengths {m : Ridge} (inv : Inverse m) : Except String (Lengths m) := do
  let d := m.columns
  let product := MatrixMemo.of d (inv.product d inv.gram.get)
  let defect := MatrixMemo.of d (inv.defect d product.get)
  let η := d.fold (fun j _ most => max most (sum d fun l => (defect.get j l).abs)) 0
  let ⟨triangular⟩ ← establish (∀ j < d, (∀ l < j, inv.factor j l = 0) ∧
    if inv.scale j = 0 then ∀ l < d, inv.factor j l = 0 else inv.factor j j ≠ 0) "the factor has a 0 on its diagonal"
  let ⟨small, sums⟩ ← establish (2 * η ≤ 1 ∧ ∀ j < d,
      (sum d fun l => (defect.get j l).abs) ≤ η ∧ (sum d fun l => (defect.get l j).abs) ≤ η)
    "the factor does not bring A near enough to the identity"
  return { toInverse := inv, η, small, triangular, sums := by simpa only [MatrixMemo.get_eq] using sums }

def Lengths.of {m : Ridge} (lengths : Lengths m) (v : Vec) : Rat :=
  let entries := nonzero m.columns v
  rootAbove ((sum m.columns fun l => sparseDot entries (lengths.factor · l) ^ 2) / (1 - lengths.η))

end Verifier
