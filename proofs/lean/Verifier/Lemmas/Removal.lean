import Verifier.Lemmas.Inverse
import Verifier.Spec.Removal

/-! How a fit moves when rows are removed. -/

namespace Verifier.Ridge

variable {m : Ridge} {gone : Nat → Bool} {y θ v : Vec}

theorem Valid.without (valid : m.Valid) (gone : Nat → Bool) : (m.without gone).Valid :=
  ⟨fun i hi => by have := valid.1 i hi; simp only [Ridge.without]; split <;> simp [*], valid.2⟩

/-- B1, for removed rows: p·Av = p·(b − Aθ) + Σ Wᵢzᵢ(tᵢ − rᵢ). -/
theorem removal_identity (fit : (m.without gone).IsFit y fun j => θ j + v j) (p : Vec) :
    m.inner p v = dot m.columns p (m.misfit y θ) + m.over gone fun i => m.rowScore p i * (m.rowScore v i - (y i - m.rowScore θ i)) := by
  have moved : ∀ a, dot m.columns a (fun j => θ j + v j) = dot m.columns a θ + dot m.columns a v := fun a => by
    simp only [dot, Rat.mul_add, sum_add]
  have column : ∀ j < m.columns, dot m.columns (m.A j) v = m.misfit y θ j +
      dot m.rows (m.X · j) fun i => if gone i then m.weight i * (m.rowScore v i - (y i - m.rowScore θ i)) else 0 := fun j hj => by
    have stays := ((m.without gone).isFit_iff _ _).mp fit j hj
    simp only [Ridge.without, moved] at stays
    have rows : (sum m.rows fun i => m.X i j * m.influence v i) + (sum m.rows fun i => m.X i j * m.influence θ i) +
        (sum m.rows fun i => (if gone i then 0 else m.weight i) * m.X i j * (y i - (dot m.columns (m.X i) θ + dot m.columns (m.X i) v))) =
        (sum m.rows fun i => m.weight i * m.X i j * y i) +
        sum m.rows fun i => m.X i j * if gone i then m.weight i * (m.rowScore v i - (y i - m.rowScore θ i)) else 0 := by
      simp only [← sum_add, influence, rowScore]
      exact sum_congr fun i _ => by clear stays moved; split <;> grind
    rw [misfit, A_apply m v hj, A_apply m θ hj, dot]
    clear moved
    grind
  rw [inner, dot, sum_congr fun j hj => congrArg (p j * ·) (column j hj)]
  simp only [Rat.mul_add, sum_add]
  congr 1
  refine (dot_assoc p _ fun j i => m.X i j).trans (sum_congr fun i _ => ?_)
  simp only [dot_comm (f := p), rowScore]
  clear column moved
  split <;> grind

theorem inner_comm (p v : Vec) : m.inner p v = dot m.columns (fun j => dot m.columns (m.A j) p) v :=
  dot_comm.trans (Solves.symm (w := v) (θ := p) (fun _ _ => rfl) fun _ _ => rfl)

theorem over_le (valid : m.Valid) {f g : Vec} (h : ∀ i < m.rows, gone i → f i ≤ g i) : m.over gone f ≤ m.over gone g :=
  sum_le fun i hi => by
    split
    · exact Rat.mul_le_mul_of_nonneg_left (h i hi ‹_›) (valid.1 i hi)
    · exact Rat.le_refl

theorem over_linear {f g h : Vec} (c : Rat) (terms : ∀ i, h i = f i + c * g i) :
    m.over gone h = m.over gone f + c * m.over gone g :=
  sum_linear c fun i _ => by rw [terms]; clear terms; split <;> grind

end Verifier.Ridge
