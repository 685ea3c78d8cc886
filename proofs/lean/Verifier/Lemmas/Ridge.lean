import Verifier.Lemmas.Projection
import Verifier.Spec.Ridge

/-! The normal equations. -/

namespace Verifier.Ridge

variable (m : Ridge)

/-- A w = Xᵀz + λP w, which needs no matrix product. -/
theorem A_apply (w : Vec) {j : Nat} (hj : j < m.columns) :
    dot m.columns (m.A j) w = (sum m.rows fun i => m.X i j * m.influence w i) + m.penalty j * w j := by
  rw [dot, sum_linear (f := fun k => sum m.rows fun i => m.weight i * m.X i j * m.X i k * w k)
    (g := fun k => unit j k * w k) (m.penalty j) (by intro k _; rw [← sum_mul]; grind [A]), ← dot, dot_unit hj, sum_swap]
  congr 1
  refine sum_congr fun i _ => ?_
  simp only [influence, dot, mul_sum]
  exact sum_congr (by grind)

theorem A_symm (j k : Nat) : m.A j k = m.A k j := by
  have : (sum m.rows fun i => m.weight i * m.X i j * m.X i k) = sum m.rows fun i => m.weight i * m.X i k * m.X i j :=
    sum_congr (by grind)
  grind [A, unit]

variable {m}

theorem Solves.symm {w x θ b : Vec} (hw : m.Solves w x) (hθ : m.Solves θ b) :
    dot m.columns x θ = dot m.columns b w := by
  rw [dot, dot, sum_congr fun j hj => congrArg (· * θ j) (hw j hj).symm,
    sum_congr (f := fun j => b j * w j) fun j hj => congrArg (· * w j) (hθ j hj).symm]
  simp only [dot, sum_mul]
  rw [sum_swap]
  exact sum_congr fun j _ => sum_congr fun k _ => by rw [A_symm]; grind

theorem Solves.add {v w a b : Vec} (hv : m.Solves v a) (hw : m.Solves w b) :
    m.Solves (fun j => v j + w j) fun j => a j + b j := fun j hj => by
  simp only [← hv j hj, ← hw j hj, dot, Rat.mul_add, sum_add]

variable (m)

theorem dot_influence (y w : Vec) :
    dot m.columns (fun j => sum m.rows fun i => m.weight i * m.X i j * y i) w = dot m.rows (m.influence w) y := by
  simp only [dot, influence, sum_mul, mul_sum]
  rw [sum_swap]
  exact sum_congr fun i _ => sum_congr (by grind)

/-- The normal equations say that the gradient of the loss is 0. -/
theorem isFit_iff (y θ : Vec) : m.IsFit y θ ↔
    ∀ j < m.columns, (sum m.rows fun i => m.weight i * m.X i j * (y i - dot m.columns (m.X i) θ)) = m.penalty j * θ j := by
  refine forall_congr' fun j => forall_congr' fun hj => ?_
  have := sum_linear (n := m.rows) (h := fun i => m.weight i * m.X i j * (y i - dot m.columns (m.X i) θ))
    (f := fun i => m.weight i * m.X i j * y i) (g := fun i => m.X i j * m.influence θ i) (-1) (by grind [influence])
  rw [A_apply m θ hj, this]
  grind

/-! Ridge is weighted least squares on one more row for each column. -/

def extendedX (i : Nat) : Vec := if i < m.rows then m.X i else unit (i - m.rows)

def extendedWeight (i : Nat) : Rat := if i < m.rows then m.weight i else m.penalty (i - m.rows)

def extendedLabels (y : Vec) (i : Nat) : Rat := if i < m.rows then y i else 0

def residual (y θ : Vec) (i : Nat) : Rat := m.extendedLabels y i - dot m.columns (m.extendedX i) θ

theorem Valid.extendedWeight_nonneg {m : Ridge} (valid : m.Valid) :
    ∀ i < m.rows + m.columns, 0 ≤ m.extendedWeight i := by
  grind [Valid, extendedWeight]

theorem residual_row (y θ : Vec) {i : Nat} (hi : i < m.rows) : m.residual y θ i = y i - dot m.columns (m.X i) θ := by
  simp [residual, extendedLabels, extendedX, hi]

theorem residual_column (y θ : Vec) {j : Nat} (hj : j < m.columns) : m.residual y θ (m.rows + j) = -θ j := by
  simp only [residual, extendedLabels, extendedX, show ¬m.rows + j < m.rows by omega, if_false,
    Nat.add_sub_cancel_left, dot_unit hj]
  grind

theorem isFit_iff_orthogonal (y θ : Vec) : m.IsFit y θ ↔
    ∀ j < m.columns, (sum (m.rows + m.columns) fun i => m.extendedWeight i * m.extendedX i j * m.residual y θ i) = 0 := by
  rw [isFit_iff]
  refine forall_congr' fun j => forall_congr' fun hj => ?_
  rw [sum_append, sum_single (n := m.columns) j
      (by intro k _ other; simp [extendedX, unit, other.symm, show ¬m.rows + k < m.rows by omega]),
    residual_column m y θ hj,
    sum_congr (f := fun i => m.extendedWeight i * m.extendedX i j * m.residual y θ i)
      (g := fun i => m.weight i * m.X i j * (y i - dot m.columns (m.X i) θ))
      (by intro i hi; simp [residual_row m y θ hi, extendedWeight, extendedX, hi])]
  simp only [extendedWeight, extendedX, show ¬m.rows + j < m.rows by omega, if_false, Nat.add_sub_cancel_left, unit]
  grind

theorem loss_eq (y θ : Vec) :
    m.loss y θ = sum (m.rows + m.columns) fun i => m.extendedWeight i * m.residual y θ i ^ 2 := by
  rw [sum_append, loss]
  congr 1 <;> refine sum_congr fun i hi => ?_
  · rw [residual_row m y θ hi]; grind [extendedWeight]
  · rw [residual_column m y θ hi]; grind [extendedWeight]

end Verifier.Ridge
