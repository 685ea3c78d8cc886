import Verifier.Checker.Memo
import Verifier.Lemmas.Sums
import Verifier.Spec.Ridge

/-! The matrix A, computed once. -/

namespace Verifier

/-- The first rows and columns of `f`, computed once. -/
structure MatrixMemo (f : Nat → Vec) where
  values : Array (Array Rat)
  agree : ∀ j (hj : j < values.size) l (hl : l < values[j].size), values[j][l] = f j l

def MatrixMemo.get {f : Nat → Vec} (memo : MatrixMemo f) (j l : Nat) : Rat :=
  if hj : j < memo.values.size then if hl : l < memo.values[j].size then memo.values[j][l] else f j l else f j l

@[simp] theorem MatrixMemo.get_eq {f : Nat → Vec} (memo : MatrixMemo f) : memo.get = f := by
  funext j l
  unfold get
  split <;> simp [memo.agree]

/-- The entries of `f` that are not 0, with their positions. -/
def nonzero (n : Nat) (f : Vec) : List (Nat × Rat) :=
  (List.range n).filterMap fun i => let value := f i; if value = 0 then none else some (i, value)

def sparseDot (entries : List (Nat × Rat)) (g : Vec) : Rat :=
  entries.foldl (fun total (i, value) => let other := g i; if other = 0 then total else total + value * other) 0

theorem sparseDot_nonzero {n : Nat} {f g : Vec} : sparseDot (nonzero n f) g = sum n fun i => f i * g i := by
  induction n with
  | zero => rfl
  | succ n ih =>
    rw [sum_succ, ← ih]
    by_cases first : f n = 0 <;> by_cases second : g n = 0 <;>
      simp [nonzero, sparseDot, List.range_succ, List.filterMap_append, first, second, Rat.add_zero]

/-- Zeros are passed over, since a design of categories is mostly zeros. -/
def Ridge.gram (m : Ridge) : MatrixMemo m.A where
  values := Array.ofFn (n := m.columns) fun j =>
    let column := nonzero m.rows fun i => m.weight i * m.X i j
    Array.ofFn (n := m.columns) fun l => sparseDot column (m.X · l) + m.penalty j * unit j l
  agree := by simp [sparseDot_nonzero, Ridge.A]

end Verifier
