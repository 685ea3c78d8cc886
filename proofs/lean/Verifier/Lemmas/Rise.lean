import Verifier.Checker.Rise
import Verifier.Lemmas.Duality

/-! A confirmed rise is the exact maximum, for labels of any type. -/

namespace Verifier

variable {n budget : Nat} {caps : Caps} {gain : Vec} {rise : Rat}

theorem WithinBudget.subset {p q : Nat → Bool} (h : WithinBudget n budget caps q) (sub : ∀ i, p i → q i) :
    WithinBudget n budget caps p :=
  ⟨Nat.le_trans (count_mono fun i _ => sub i) h.1, fun g hg => Nat.le_trans (count_mono (by grind)) (h.2 g hg)⟩

/-- `rise` is the largest total gain within the budgets. -/
def IsRise (n budget : Nat) (caps : Caps) (gain : Vec) (rise : Rat) : Prop :=
  (∃ taken, WithinBudget n budget caps taken ∧ (sum n fun i => if taken i then gain i else 0) = rise) ∧
    ∀ wrong, WithinBudget n budget caps wrong → (sum n fun i => if wrong i then gain i else 0) ≤ rise

/-- There are only so many sets of rows, so any family of them has a best one. -/
theorem exists_best (n : Nat) (gain : Vec) (P : (Nat → Bool) → Prop) (some : ∃ p, P p) : ∃ p, P p ∧
    ∀ q, P q → (sum n fun i => if q i then gain i else 0) ≤ sum n fun i => if p i then gain i else 0 := by
  induction n generalizing P with
  | zero => exact some.imp fun _ h => ⟨h, fun _ _ => Rat.le_refl⟩
  | succ n ih =>
    obtain ⟨first, allowed⟩ := some
    obtain ⟨p, hp, best⟩ := ih (fun p => P p ∧ p n = first n) ⟨first, allowed, rfl⟩
    simp only [sum_succ]
    by_cases other : ∃ p, P p ∧ p n ≠ first n
    · obtain ⟨p', hp', best'⟩ := ih _ other
      have either : ∀ q, P q → _ ∨ _ := fun q hq => (Decidable.em (q n = first n)).imp
        (fun h => Rat.add_le_add_right (c := if q n then gain n else 0) |>.mpr (best q ⟨hq, h⟩) |> And.intro h)
        (fun h => Rat.add_le_add_right (c := if q n then gain n else 0) |>.mpr (best' q ⟨hq, h⟩) |> And.intro h)
      clear ih best best' other
      by_cases better : (sum n fun i => if p i then gain i else 0) + (if p n then gain n else 0) ≤
          (sum n fun i => if p' i then gain i else 0) + if p' n then gain n else 0
      · exact ⟨p', hp'.1, fun q hq => by have := either q hq; clear either; grind⟩
      · exact ⟨p, hp.1, fun q hq => by have := either q hq; clear either; grind⟩
    · refine ⟨p, hp.1, fun q hq => ?_⟩
      have same : q n = first n := Decidable.byContradiction fun h => other ⟨q, hq, h⟩
      rw [same, hp.2]
      exact Rat.add_le_add_right.mpr (best q ⟨hq, same⟩)

theorem exists_rise (n budget : Nat) (caps : Caps) (gain : Vec) : ∃ rise, IsRise n budget caps gain rise :=
  have ⟨p, within, best⟩ := exists_best n gain (WithinBudget n budget caps) ⟨fun _ => false, by simp [WithinBudget, count]⟩
  ⟨_, ⟨p, within, rfl⟩, best⟩

theorem WithinBudget.zero {wrong : Nat → Bool} (h : WithinBudget n 0 caps wrong) : ∀ i < n, wrong i = false := by
  simpa [count] using h.1

theorem Ranked.rise_spec {ranked : Ranked gain} (h : ranked.rise n budget caps = some rise) :
    IsRise n budget caps gain rise := by
  simp only [Ranked.rise, Memo.get_eq, Option.ite_none_right_eq_some, Option.some.injEq] at h
  obtain ⟨⟨within, price, groupPrices, equal⟩, rfl⟩ := h
  exact ⟨⟨_, within, rfl⟩, fun _ other => equal ▸ sum_le_priceBound other price groupPrices⟩

/-- Row `i` is worth `value i label`, may take the labels in `may i`, and is worth most as `best i`. -/
theorem IsRise.is_maximum {α : Type} [BEq α] [LawfulBEq α]
    (h : IsRise n budget caps gain rise) (value : Nat → α → Rat) (may : Nat → α → Prop) (y best : Nat → α)
    (gains : ∀ i < n, gain i = value i (best i) - value i (y i)) (legal : ∀ i < n, best i ≠ y i → may i (best i))
    (largest : ∀ i < n, ∀ label, may i label → value i label ≤ value i (best i)) :
    let Allowed (y' : Nat → α) :=
      (∀ i < n, y' i ≠ y i → may i (y' i)) ∧ WithinBudget n budget caps fun i => y' i != y i
    let total (y' : Nat → α) := sum n fun i => value i (y' i)
    (∃ y', Allowed y' ∧ total y' = total y + rise) ∧ ∀ y', Allowed y' → total y' ≤ total y + rise := by
  obtain ⟨⟨taken, within, reached⟩, bound⟩ := h
  refine ⟨⟨fun i => if taken i then best i else y i, ⟨by grind, within.subset (by grind)⟩, ?_⟩, fun y' allowed => ?_⟩
  · simp only [← reached, ← sum_add]
    exact sum_congr fun i hi => by have := gains i hi; grind
  · refine Rat.le_trans ?_ (Rat.add_le_add_left.mpr (bound _ allowed.2))
    simp only [← sum_add]
    refine sum_le fun i hi => ?_
    by_cases same : y' i = y i
    · simp [same, Rat.add_zero]
    · have := largest i hi _ (allowed.1 i hi same)
      rw [if_pos (bne_iff_ne.mpr same), gains i hi]
      grind

theorem Errors.rise_is_maximum {e : Errors} {z : Vec} (valid : e.Valid n)
    (h : IsRise n budget e.caps (e.gain z) rise) (y : Vec) :
    (∃ y', (e.withBudget budget).Allows n y y' ∧ dot n z y' = dot n z y + rise) ∧
      ∀ y', (e.withBudget budget).Allows n y y' → dot n z y' ≤ dot n z y + rise :=
  h.is_maximum (fun i label => z i * label) (fun i label => e.Permits i (label - y i)) y
    (fun i => y i + e.bestMove z i) (by grind [Errors.gain])
    (fun i hi moved => (by grind : e.bestMove z i = y i + e.bestMove z i - y i) ▸
      Errors.permits_bestMove valid hi (by grind))
    (fun i _ _ permitted => by have := permitted.le_gain z; grind [Errors.gain])

end Verifier
