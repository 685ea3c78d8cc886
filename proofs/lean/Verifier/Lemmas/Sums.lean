import Verifier.Spec.Vectors

/-! Finite sums and counts. -/

namespace Verifier

variable {n : Nat} {f g : Vec}

@[simp] theorem sum_empty : sum 0 f = 0 := rfl

theorem sum_succ : sum (n + 1) f = sum n f + f n := by simp [sum]

theorem sum_le (h : ∀ i < n, f i ≤ g i) : sum n f ≤ sum n g := by
  induction n <;> grind [sum_empty, sum_succ]

theorem sum_congr (h : ∀ i < n, f i = g i) : sum n f = sum n g := by
  induction n <;> grind [sum_empty, sum_succ]

theorem sum_eq_zero (h : ∀ i < n, f i = 0) : sum n f = 0 := by
  induction n <;> grind [sum_empty, sum_succ]

theorem sum_nonneg (h : ∀ i < n, 0 ≤ f i) : 0 ≤ sum n f := by
  induction n <;> grind [sum_empty, sum_succ]

theorem le_sum (h : ∀ i < n, 0 ≤ f i) {i : Nat} (hi : i < n) : f i ≤ sum n f := by
  induction n with
  | zero => omega
  | succ n ih =>
    have := sum_nonneg (n := n) (f := f) (by grind)
    grind [sum_succ]

theorem sum_add : sum n (fun i => f i + g i) = sum n f + sum n g := by
  induction n <;> grind [sum_empty, sum_succ]

theorem mul_sum (c : Rat) : c * sum n f = sum n fun i => c * f i := by
  induction n <;> grind [sum_empty, sum_succ]

theorem sum_mul (c : Rat) : sum n f * c = sum n fun i => f i * c := by
  induction n <;> grind [sum_empty, sum_succ]

/-- A termwise linear identity carries over to the sums. -/
theorem sum_linear {h : Vec} (c : Rat) (terms : ∀ i < n, h i = f i + c * g i) : sum n h = sum n f + c * sum n g := by
  rw [sum_congr terms, sum_add, mul_sum]

theorem sum_swap {d : Nat} {f : Nat → Vec} :
    (sum n fun i => sum d fun j => f i j) = sum d fun j => sum n fun i => f i j := by
  induction n with
  | zero => exact (sum_eq_zero fun _ _ => rfl).symm
  | succ n ih => simp only [sum_succ, sum_add, ih]

theorem sum_append {d : Nat} : sum (n + d) f = sum n f + sum d fun k => f (n + k) := by
  induction d with
  | zero => simp [Rat.add_zero]
  | succ d ih => rw [← Nat.add_assoc, sum_succ, sum_succ, ih, Rat.add_assoc]

theorem sum_single (j : Nat) (h : ∀ i < n, i ≠ j → f i = 0) : sum n f = if j < n then f j else 0 := by
  induction n <;> grind [sum_empty, sum_succ]

theorem dot_comm : dot n f g = dot n g f := sum_congr fun _ _ => Rat.mul_comm ..

theorem dot_unit {j : Nat} (h : j < n) : dot n (unit j) f = f j := by
  rw [dot, sum_single j] <;> grind [unit]

theorem neg_dot : dot n (fun i => -f i) g = -dot n f g := by
  unfold dot
  induction n <;> grind [sum_empty, sum_succ]

theorem sum_range : ((List.range n).map f).sum = sum n f := by
  induction n <;> simp_all [List.range_succ, sum_succ, Rat.add_zero]

theorem sum_perm {a b : List Nat} (h : a.Perm b) : (a.map f).sum = (b.map f).sum := by
  induction h <;> grind

/-- Summing over distinct listed positions is summing over all positions with the others left out. -/
theorem sum_listed {rows : List Nat} (distinct : rows.Nodup) (inside : ∀ i ∈ rows, i < n) :
    (sum n fun i => if i ∈ rows then f i else 0) = (rows.map f).sum := by
  induction rows with
  | nil => exact sum_eq_zero (by simp)
  | cons a rows ih =>
    rw [sum_linear (f := fun i => if i ∈ rows then f i else 0) (g := fun i => unit a i * f i) 1 (by grind [unit]),
      ih (by grind) (by grind), ← dot, dot_unit (inside a (by simp))]
    grind

theorem count_succ {p : Nat → Bool} : count (n + 1) p = count n p + if p n then 1 else 0 := by
  simp [count, List.range_succ, List.countP_cons]

theorem count_le {p : Nat → Bool} : count n p ≤ n := by
  simpa [count] using List.countP_le_length (l := List.range n) (p := p)

theorem count_mono {p q : Nat → Bool} (h : ∀ i < n, p i → q i) : count n p ≤ count n q :=
  List.countP_mono_left (by simpa using h)

theorem sum_indicator {p : Nat → Bool} {t : Rat} : (sum n fun i => if p i then t else 0) = count n p * t := by
  induction n with
  | zero => simp [count]
  | succ n ih => rw [sum_succ, count_succ, ih]; split <;> simp <;> grind

theorem count_le_length {p : Nat → Bool} {rows : List Nat} (h : ∀ i < n, p i → i ∈ rows) : count n p ≤ rows.length := by
  induction n generalizing rows with
  | zero => simp [count]
  | succ n ih =>
    have := @ih rows
    have := @ih (rows.erase n)
    grind [count_succ]

theorem mul_self_nonneg (a : Rat) : 0 ≤ a * a := by
  have := @Rat.mul_nonneg a a
  have := @Rat.mul_nonneg (-a) (-a)
  grind

/-- A linear function on an interval lies between its values at the ends. -/
theorem mul_between {l δ u : Rat} (z : Rat) (hl : l ≤ δ) (hu : δ ≤ u) :
    (0 ≤ z → z * l ≤ z * δ ∧ z * δ ≤ z * u) ∧ (z ≤ 0 → z * u ≤ z * δ ∧ z * δ ≤ z * l) := by
  have := @Rat.mul_le_mul_of_nonneg_left _ _ z hl
  have := @Rat.mul_le_mul_of_nonneg_left _ _ z hu
  have := @Rat.mul_le_mul_of_nonneg_left _ _ (-z) hl
  have := @Rat.mul_le_mul_of_nonneg_left _ _ (-z) hu
  grind

end Verifier
