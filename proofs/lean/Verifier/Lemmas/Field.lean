import Verifier.Spec.Logistic

/-! Sums and inequalities over any ordered field. -/

namespace Verifier.Logistic

open Std Lean.Grind

variable {K : Type} [Field K] {n : Nat} {f g : Nat → K}

theorem sum_empty : sum 0 f = 0 := rfl

theorem sum_succ : sum (n + 1) f = sum n f + f n := by simp [sum]

theorem sum_congr (h : ∀ i < n, f i = g i) : sum n f = sum n g := by
  induction n with
  | zero => rfl
  | succ n ih => rw [sum_succ, sum_succ, ih fun i hi => h i (by omega), h n (by omega)]

theorem sum_zero : sum n (fun _ => (0 : K)) = 0 := by
  induction n <;> grind [sum_empty, sum_succ]

theorem sum_add : sum n (fun i => f i + g i) = sum n f + sum n g := by
  induction n <;> simp only [sum_empty, sum_succ] <;> grind

theorem mul_sum (c : K) : c * sum n f = sum n fun i => c * f i := by
  induction n <;> simp only [sum_empty, sum_succ] <;> grind

theorem sum_linear {h : Nat → K} (c : K) (terms : ∀ i < n, h i = f i + c * g i) : sum n h = sum n f + c * sum n g := by
  rw [sum_congr terms, sum_add, mul_sum]

theorem sum_swap {d : Nat} {f : Nat → Nat → K} :
    (sum n fun i => sum d fun j => f i j) = sum d fun j => sum n fun i => f i j := by
  induction n with
  | zero => exact sum_zero.symm
  | succ n ih => simp only [sum_succ, sum_add, ih]

theorem dot_scale (t : K) : dot n f (fun j => t * g j) = t * dot n f g := by
  rw [dot, dot, mul_sum]
  exact sum_congr fun _ _ => by grind

variable [LE K] [LT K] [LawfulOrderLT K] [IsLinearOrder K] [OrderedRing K]

theorem sum_le (h : ∀ i < n, f i ≤ g i) : sum n f ≤ sum n g := by
  induction n with
  | zero => exact Std.le_refl _
  | succ n ih =>
    have := ih fun i hi => h i (by omega)
    have := h n (by omega)
    simp only [sum_succ]
    grind

theorem le_of_sq_le {a b : K} (hb : 0 ≤ b) (h : a ^ 2 ≤ b ^ 2) : -b ≤ a ∧ a ≤ b := by
  have := @OrderedRing.mul_pos K _ _ _ _ _ (a - b) (a + b)
  have := @OrderedRing.mul_pos K _ _ _ _ _ (-a - b) (-a + b)
  grind

/-- If Q ≤ E + r√Q and E + rD ≤ D², then Q ≤ D². Here `g` stands for the term that is at most r√Q. -/
theorem le_drift {Q E g r D : K} (hE : 0 ≤ E) (hr : 0 ≤ r) (hD : 0 < D) (energy : Q ≤ E - g) (small : g ^ 2 ≤ r ^ 2 * Q)
    (enough : E + r * D ≤ D ^ 2) : Q ≤ D ^ 2 := by
  refine LinearOrder.le_of_not_lt fun large => ?_
  have square : 0 ≤ D ^ 2 := OrderedRing.sq_nonneg
  have mean : -(r * (Q + D ^ 2)) ≤ 2 * D * g := by
    refine (le_of_sq_le (OrderedRing.mul_nonneg hr (by clear small enough; grind)) ?_).1
    have a := OrderedRing.mul_le_mul_of_nonneg_left small square
    have b : 0 ≤ (r * (Q - D ^ 2)) ^ 2 := OrderedRing.sq_nonneg
    clear small enough energy large
    grind
  have short : r ≤ D := LinearOrder.le_of_not_lt fun long => by
    have := OrderedRing.mul_lt_mul_of_pos_right long hD
    clear small mean
    grind
  have a := OrderedRing.mul_pos (a := 2 * D - r) (b := Q - D ^ 2) (by clear small mean enough; grind) (by clear small mean enough; grind)
  have b := OrderedRing.mul_le_mul_of_nonneg_left energy (Preorder.le_of_lt hD)
  have c := OrderedRing.mul_le_mul_of_nonneg_left enough (Preorder.le_of_lt hD)
  clear small enough energy large
  grind

/-- Moves can be shrunk until they fit intervals around 0. Either they fit as they are, or one then touches an end. -/
theorem exists_shrink {low high : Nat → K} (Δ : Nat → K) (around : ∀ i < n, low i < 0 ∧ 0 < high i) :
    ∃ t : K, 0 ≤ t ∧ t ≤ 1 ∧ (∀ i < n, low i ≤ t * Δ i ∧ t * Δ i ≤ high i) ∧
      (t = 1 ∨ ∃ i < n, t * Δ i = low i ∨ t * Δ i = high i) := by
  induction n with
  | zero => exact ⟨1, OrderedRing.zero_le_one, Std.le_refl _, by omega, .inl rfl⟩
  | succ n ih =>
    obtain ⟨t, positive, small, inside, touches⟩ := ih fun i hi => around i (by omega)
    clear ih
    have last := around n (by omega)
    by_cases fits : low n ≤ t * Δ n ∧ t * Δ n ≤ high n
    · refine ⟨t, positive, small, fun i hi => ?_, touches.imp_right fun ⟨i, hi, h⟩ => ⟨i, by omega, h⟩⟩
      rcases Nat.lt_succ_iff_lt_or_eq.mp hi with hi | rfl
      · exact inside i hi
      · exact fits
    clear touches
    obtain ⟨u, u0, u1, edge⟩ : ∃ u : K, 0 ≤ u ∧ u ≤ 1 ∧ (u * (t * Δ n) = low n ∨ u * (t * Δ n) = high n) := by
      have ratio : ∀ a b : K, 0 < a → a < b → ∃ u : K, 0 ≤ u ∧ u ≤ 1 ∧ u * b = a := fun a b ha hb => by
        have hb' := Preorder.lt_trans ha hb
        have cancel := Field.mul_inv_cancel (Preorder.ne_of_gt hb')
        have inverse := Field.IsOrdered.inv_pos_iff.mpr hb'
        refine ⟨a * b⁻¹, Preorder.le_of_lt (OrderedRing.mul_pos ha inverse),
          cancel ▸ Preorder.le_of_lt (OrderedRing.mul_lt_mul_of_pos_right hb inverse), ?_⟩
        rw [Semiring.mul_assoc, CommSemiring.mul_comm b⁻¹, cancel, Semiring.mul_one]
      clear inside around
      generalize t * Δ n = d at fits
      by_cases above : high n < d
      · exact (ratio _ _ last.2 above).imp fun u h => ⟨h.1, h.2.1, .inr h.2.2⟩
      · obtain ⟨u, u0, u1, h⟩ := ratio (-low n) (-d) (by clear ratio; grind) (by clear ratio; grind)
        exact ⟨u, u0, u1, .inl (by clear ratio; grind)⟩
    have less := OrderedRing.mul_le_mul_of_nonneg_left small u0
    refine ⟨u * t, OrderedRing.mul_nonneg u0 positive, by clear inside around edge fits; grind, fun i hi => ?_,
      .inr ⟨n, by omega, by rwa [Semiring.mul_assoc]⟩⟩
    rw [Semiring.mul_assoc]
    rcases Nat.lt_succ_iff_lt_or_eq.mp hi with hi | rfl
    · have a := OrderedRing.mul_le_mul_of_nonneg_left (inside i hi).1 u0
      have b := OrderedRing.mul_le_mul_of_nonneg_left (inside i hi).2 u0
      have c := OrderedRing.mul_le_mul_of_nonpos_right u1 (Preorder.le_of_lt (around i (by omega)).1)
      have d := OrderedRing.mul_le_mul_of_nonneg_right u1 (Preorder.le_of_lt (around i (by omega)).2)
      rw [Semiring.one_mul] at c d
      exact ⟨Std.le_trans c a, Std.le_trans b d⟩
    · have := Preorder.le_of_lt (Preorder.lt_trans last.1 last.2)
      rcases edge with h | h <;> rw [h]
      · exact ⟨Std.le_refl _, this⟩
      · exact ⟨this, Std.le_refl _⟩

end Verifier.Logistic
