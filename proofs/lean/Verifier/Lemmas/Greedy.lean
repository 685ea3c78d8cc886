import Verifier.Lemmas.Duality

/-! The greedy choice meets the price bound, so it is the best choice. -/

namespace Verifier.Greedy

theorem rank_perm (g : Vec) : ∀ rows, (rank g rows).Perm rows
  | [] => .nil
  | i :: rows => List.perm_middle.trans (((List.filter_append_perm _ _).trans (rank_perm g rows)).cons i)

theorem rank_falls (g : Vec) : ∀ rows, (rank g rows).Pairwise fun i j => g j ≤ g i
  | [] => .nil
  | i :: rows => by
    simp only [rank, List.pairwise_append, List.pairwise_cons, (rank_falls g rows).filter]
    grind

/-- In a falling list, the first `k` gains sum to the price bound at some price. -/
theorem exists_price (g : Vec) (rows : List Nat) (falling : rows.Pairwise fun i j => g j ≤ g i) (k : Nat) (top : Rat)
    (positive : 0 ≤ top) (range : ∀ i ∈ rows, 0 ≤ g i ∧ g i ≤ top) :
    ∃ t, 0 ≤ t ∧ t ≤ top ∧ ((rows.take k).map g).sum = k * t + (rows.map fun i => max (g i - t) 0).sum := by
  induction k generalizing rows top with
  | zero =>
    have : (rows.map fun i => max (g i - top) 0).sum = 0 := by clear falling; induction rows <;> grind
    exact ⟨top, positive, Rat.le_refl, by simp [this, Rat.add_zero]⟩
  | succ k ih =>
    match rows with
    | [] => exact ⟨0, Rat.le_refl, positive, by simp [Rat.add_zero]⟩
    | a :: rest =>
      obtain ⟨first, falling⟩ := List.pairwise_cons.mp falling
      obtain ⟨t, low, high, equal⟩ := ih rest falling (g a) (by grind) (by grind)
      refine ⟨t, low, by grind, ?_⟩
      simp only [List.take_succ_cons, List.map_cons, List.sum_cons, equal, Rat.natCast_add]
      grind

variable {n : Nat} {e : Errors} {z y y' : Vec}

theorem le_upper (valid : e.Valid n) (uncapped : e.caps.groups = 0) (allowed : e.Allows n y y') :
    dot n z y' ≤ upper n e z y := by
  have gains : ∀ i < n, 0 ≤ e.gain z i := fun _ => Errors.gain_nonneg valid
  obtain ⟨t, ht, -, equal⟩ := exists_price (e.gain z) _ (rank_falls _ (List.range n)) e.budget (sum n (e.gain z))
    (sum_nonneg gains) (by simpa [(rank_perm ..).mem_iff] using fun i hi => ⟨gains i hi, le_sum gains hi⟩)
  rw [sum_perm (rank_perm ..), sum_range] at equal
  have bound := allowed.rise_le z (groupPrice := fun _ => 0) ht (by simp)
  have drop : ∀ a : Rat, a - 0 = a := by grind
  simpa [upper, chosen, equal, priceBound, uncapped, Rat.add_zero, drop, -List.map_take] using bound

theorem lower_le (valid : e.Valid n) (uncapped : e.caps.groups = 0) (allowed : e.Allows n y y') :
    lower n e z y ≤ dot n z y' := by
  have := le_upper (z := fun i => -z i) valid uncapped allowed
  rw [neg_dot] at this
  grind [lower]

theorem allows_witness (valid : e.Valid n) (uncapped : e.caps.groups = 0) : e.Allows n y (witness n e z y) := by
  refine ⟨fun i hi moved => ?_, ?_, by simp [uncapped]⟩
  · have : witness n e z y i - y i = e.bestMove z i := by grind [witness]
    exact this ▸ Errors.permits_bestMove valid hi (by grind)
  · exact Nat.le_trans (count_le_length (rows := chosen n e z) (by grind [witness])) (List.length_take_le ..)

theorem dot_witness : dot n z (witness n e z y) = upper n e z y := by
  have distinct : (chosen n e z).Nodup :=
    ((rank_perm ..).nodup_iff.mpr List.nodup_range).sublist (List.take_sublist ..)
  have inside : ∀ i ∈ chosen n e z, i < n := fun i hi => by
    simpa [(rank_perm ..).mem_iff] using List.mem_of_mem_take hi
  rw [upper, ← sum_listed distinct inside, dot, dot, ← sum_add]
  exact sum_congr (by grind [witness, Errors.gain])

theorem dot_witness_neg : dot n z (witness n e (fun i => -z i) y) = lower n e z y := by
  rw [lower, ← dot_witness, neg_dot, Rat.neg_neg]

end Verifier.Greedy
