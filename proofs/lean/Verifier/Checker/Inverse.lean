import Verifier.Checker.Gram
import Verifier.Checker.Require

/-! Rounded proofs: an approximate inverse of A is checked once, and then gives each score to within a radius. -/

namespace Verifier

instance (m : Ridge) : Decidable m.Valid := inferInstanceAs (Decidable (_ ∧ _))

/-- `evidence.inverse`, over all the columns of the design. -/
structure Evidence where
  /-- sⱼ, or 0 in a pinned column. -/
  scale : Vec
  /-- sⱼ·Gⱼₗ·sₗ, which is nearly A⁻¹. -/
  inverse : Nat → Vec
  /-- sⱼ·Mⱼₗ. Only the bound for spurious rows reads it. -/
  factor : Nat → Vec := fun _ _ => 0
  /-- The null vector of each pinned column. -/
  null : Nat → Vec
  bits : Nat

/-- mₗ = Σᵢ Wᵢ·|Xᵢₗ|. -/
def Ridge.mass (m : Ridge) (l : Nat) : Rat := sum m.rows fun i => (m.weight i * m.X i l).abs

/-- Evidence that has passed its checks. -/
structure Inverse (m : Ridge) extends Evidence where
  gram : MatrixMemo m.A
  /-- T: with targets of at most 1 in size, a fit that is 0 in the pinned columns has |θⱼ| ≤ sⱼ·T. -/
  reach : Rat
  valid : m.Valid
  scales : ∀ j < m.columns, 0 ≤ scale j
  pinned : ∀ j < m.columns, scale j = 0 →
    m.Solves (null j) (fun _ => 0) ∧ ∀ l < m.columns, scale l = 0 → (null j l = 0 ↔ l ≠ j)
  contracts : ∀ j < m.columns,
    2 * (sum m.columns fun l => (unit j l - dot m.columns (inverse j) (m.A · l)).abs * scale l) ≤ scale j
  reaches : 0 ≤ reach ∧ ∀ j < m.columns, 2 * (sum m.columns fun l => (inverse j l).abs * m.mass l) ≤ scale j * reach

def Evidence.confirm (e : Evidence) (m : Ridge) : Except String (Inverse m) := do
  let d := m.columns
  let gram := m.gram
  let mass := Memo.of d m.mass
  let rowReach j := 2 * sum d fun l => (e.inverse j l).abs * mass.get l
  let reach := d.fold (fun j _ most => max most (rowReach j / e.scale j)) 0
  let ⟨valid⟩ ← establish m.Valid "a weight or the penalty is negative"
  let ⟨scales⟩ ← establish (∀ j < d, 0 ≤ e.scale j) "a scale is negative"
  let ⟨pinned⟩ ← establish (∀ j < d, e.scale j = 0 →
      (∀ l < d, dot d (gram.get l) (e.null j) = 0) ∧ ∀ l < d, e.scale l = 0 → (e.null j l = 0 ↔ l ≠ j))
    "a null vector does not solve A v = 0, or does not suit its pinned column"
  let ⟨contracts⟩ ← establish
    (∀ j < d, 2 * (sum d fun l => (unit j l - dot d (e.inverse j) (gram.get · l)).abs * e.scale l) ≤ e.scale j)
    "the factor is too far from an inverse of A"
  let ⟨reaches⟩ ← establish (0 ≤ reach ∧ ∀ j < d, rowReach j ≤ e.scale j * reach) "the factor bounds no fit"
  return { e with
    gram, reach, valid, scales
    pinned := by simpa only [MatrixMemo.get_eq, Ridge.Solves] using pinned
    contracts := by simpa only [MatrixMemo.get_eq] using contracts
    reaches := by simpa only [rowReach, Memo.get_eq] using reaches }

/-- z, and how far the scores that it gives may be from the true ones. -/
structure Estimate where
  z : Vec
  radius : Rat

namespace Inverse

variable {m : Ridge} (inv : Inverse m)

/-- Σⱼ sⱼ·|vⱼ|. -/
def size (v : Vec) : Rat := sum m.columns fun j => (v j).abs * inv.scale j

def residual (x w : Vec) (j : Nat) : Rat := x j - dot m.columns (inv.gram.get j) w

/-- Corrects w until its residual is within the goal, rounding it to multiples of sⱼ·`grid`. Nothing is proved about
this, because its answer is checked. -/
def refine (x : Vec) (goal grid : Rat) : (steps : Nat) → Array Rat → Array Rat
  | 0, w => w
  | steps + 1, w =>
    let miss := Memo.of m.columns (inv.residual x (w.getD · 0))
    if inv.size miss.get ≤ goal then w else refine x goal grid steps <| Array.ofFn (n := m.columns) fun j =>
      let spacing := inv.scale j * grid
      w.getD j 0 + (dot m.columns (inv.inverse j) miss.get / spacing).floor * spacing

/-- The grid is so fine that rounding adds at most a quarter of the goal, and each step halves the rest. -/
def solve (x : Vec) (goal : Rat) : Array Rat :=
  let coarsest := goal / (4 * inv.size fun j => inv.size (inv.gram.get j))
  inv.refine x goal (2 ^ ((coarsest.num.natAbs.log2 : Int) - coarsest.den.log2 - 1)) (inv.bits + 2) #[]

/-- For targets of at most `bound` in size. -/
def estimate (x : Vec) (bound : Rat) : Except String Estimate := do
  require (∀ j < m.columns, inv.scale j = 0 → dot m.columns x (inv.null j) = 0) "the data does not determine its score"
  let goal := inv.size x / 2 ^ inv.bits
  let w := inv.solve x goal
  require (inv.size (inv.residual x (w.getD · 0)) ≤ goal) "the search for its w failed"
  return { z := (Memo.of m.rows (m.influence (w.getD · 0))).get, radius := goal * (inv.reach * bound) }

end Inverse
end Verifier
