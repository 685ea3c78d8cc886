import Verifier.Spec.Vectors

/-! Vectors are functions, so reading one twice would compute it twice. -/

namespace Verifier

/-- The first values of `f`, computed once. -/
structure Memo (f : Vec) where
  values : Array Rat
  agree : ∀ i (h : i < values.size), values[i] = f i

def Memo.of (n : Nat) (f : Vec) : Memo f := ⟨Array.ofFn (n := n) (f ·), by simp⟩

def Memo.get {f : Vec} (memo : Memo f) (i : Nat) : Rat := if h : i < memo.values.size then memo.values[i] else f i

@[simp] theorem Memo.get_eq {f : Vec} (memo : Memo f) : memo.get = f := by
  funext i
  unfold get
  split <;> simp [memo.agree]

end Verifier
