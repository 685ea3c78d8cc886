import Verifier.Lemmas.Findings

/-! The checker's findings about several classes are true. -/

namespace Verifier

theorem isLeast_of_min? {values : List Rat} {v : Rat} (h : values.min? = some v) : IsLeast (· ∈ values) v := by
  induction values generalizing v with
  | nil => simp at h
  | cons a rest ih =>
    cases rest with
    | nil => simp_all [IsLeast]
    | cons b rest =>
      have associative : Std.Associative (α := Rat) min := ⟨by grind⟩
      obtain ⟨m, hm⟩ : ∃ m, (b :: rest).min? = some m := ⟨_, rfl⟩
      have := ih hm
      rw [List.min?_cons, hm] at h
      simp only [IsLeast, Option.elim_some, Option.some.injEq] at *
      grind

/-- The least of some close values is close to the least of the true ones. -/
theorem exists_least_close {α : Type} {items : List α} {found truth : α → Rat} {δ v : Rat} (h : (items.map found).min? = some v)
    (close : ∀ r ∈ items, Close δ (found r) (truth r)) :
    ∃ r ∈ items, Close δ v (truth r) ∧ ∀ other ∈ items, truth r ≤ truth other := by
  obtain ⟨listed, least⟩ := isLeast_of_min? h
  obtain ⟨near, hnear, rfl⟩ := List.mem_map.mp listed
  obtain ⟨_, h⟩ := Option.isSome_iff_exists.mp (List.isSome_min?_of_mem (List.mem_map_of_mem (f := truth) hnear))
  obtain ⟨listed, lowest⟩ := isLeast_of_min? h
  obtain ⟨r, hr, rfl⟩ := List.mem_map.mp listed
  refine ⟨r, hr, ?_, fun other h => lowest _ (List.mem_map_of_mem h)⟩
  simpa only [Rat.neg_neg] using (Close.of_maxima (close near hnear).neg (close r hr).neg
    (Rat.neg_le_neg (least _ (List.mem_map_of_mem hr))) (Rat.neg_le_neg (lowest _ (List.mem_map_of_mem hnear)))).neg

theorem beats_mono {a b : Nat} {s s' : Rat} (h : beats a b s) (le : s ≤ s') : beats a b s' := by grind [beats]

/-- When `mapM` succeeds, its results are exactly the values of `f`. -/
theorem mem_of_mapM {α β : Type} {f : α → Option β} {xs : List α} {ys : List β} (h : xs.mapM f = some ys) :
    (∀ x ∈ xs, ∃ y ∈ ys, f x = some y) ∧ ∀ y ∈ ys, ∃ x ∈ xs, f x = some y := by
  induction xs generalizing ys with
  | nil => simp_all
  | cons x xs ih =>
    simp only [List.mapM_cons, bind, pure, Option.bind_eq_some_iff, Option.some.injEq] at h
    obtain ⟨y, hy, rest, hrest, rfl⟩ := h
    have := ih hrest
    simp only [List.mem_cons, forall_eq_or_imp, exists_eq_or_imp]
    exact ⟨⟨.inl hy, fun a ha => .inr (this.1 a ha)⟩, .inl hy, fun a ha => .inr (this.2 a ha)⟩

namespace Contest

variable {c : Contest} {z truth : Vec} {a b k : Nat} {labels : Nat → Nat} {s δ : Rat}

/-- `z` gives the score of `c.x` under any targets. -/
def Linear (c : Contest) (z : Vec) : Prop := ∀ y s, c.model.Scores y c.x s ↔ s = dot c.model.rows z y

theorem Linear.margin_iff (linear : c.Linear z) : c.Margin labels a b s ↔ s = c.margin z labels a b := by
  have : c.margin z labels a b = dot c.model.rows z (targets labels a) + -1 * dot c.model.rows z (targets labels b) :=
    sum_linear _ fun i _ => by simp only [pull, targets]; grind
  simp only [Margin, linear _ _, exists_and_left, exists_eq_left]
  grind

theorem margin_swap : c.margin z labels b a = -c.margin z labels a b := by
  rw [margin, margin, ← dot, ← dot, ← neg_dot]
  exact sum_congr fun i _ => by simp only [pull]; grind

theorem mem_rivals : b ∈ c.rivals a ↔ b < c.classes ∧ b ≠ a := by simp [rivals]

theorem rise_is_maximum (ha : a < c.classes) (hb : b < c.classes) (distinct : a ≠ b)
    (rises : IsRise c.model.rows k c.caps (c.gain z a b) s) :
    (∃ labels, c.Allows k labels ∧ c.margin z labels a b = c.margin z c.labels a b + s) ∧
      ∀ labels, c.Allows k labels → c.margin z labels a b ≤ c.margin z c.labels a b + s := by
  refine rises.is_maximum (fun i label => z i * pull a b label)
    (fun i label => c.eligible i ∧ label < c.classes) c.labels (c.bestLabel z a b) (fun _ _ => rfl)
    (by grind [bestLabel]) fun i _ label permitted => ?_
  have := mul_between (l := pull a b b) (δ := pull a b label) (u := pull a b a) (z i) (by grind [pull]) (by grind [pull])
  simp only [bestLabel, permitted.1, Bool.not_true, Bool.false_eq_true, if_false]
  split <;> grind

/-- Every margin that `z` gives is close to the true one. -/
def Near (c : Contest) (δ : Rat) (z truth : Vec) : Prop :=
  ∀ labels a b, Close δ (c.margin z labels a b) (c.margin truth labels a b)

theorem Near.highest (near : c.Near δ z truth) (ha : a < c.classes) (hb : b < c.classes) (distinct : a ≠ b)
    (h : c.highest z k a b = some s) : ∃ best, c.Allows k best ∧ Close δ s (c.margin truth best a b) ∧
      ∀ labels, c.Allows k labels → c.margin truth labels a b ≤ c.margin truth best a b := by
  obtain ⟨rise, rises, rfl⟩ := Option.map_eq_some_iff.mp h
  obtain ⟨⟨found, foundAllowed, foundScore⟩, foundBound⟩ := rise_is_maximum ha hb distinct (Ranked.rise_spec rises)
  obtain ⟨_, top⟩ := exists_rise c.model.rows k c.caps (c.gain truth a b)
  obtain ⟨⟨best, allowed, score⟩, bound⟩ := rise_is_maximum ha hb distinct top
  rw [← score] at bound
  exact ⟨best, allowed, .of_maxima (foundScore ▸ near found a b) (near best a b) (foundBound best allowed)
    (bound found foundAllowed), bound⟩

theorem Linear.range (linear : c.Linear truth) (near : c.Near δ z truth) (ha : a < c.classes) (rival : b ∈ c.rivals a)
    {fall rise : Rat} (low : c.highest z k b a = some fall) (high : c.highest z k a b = some rise) :
    ∃ ends : Rat × Rat, (IsLeast (c.Reaches k a b) ends.1 ∧ Close δ (-fall) ends.1) ∧
      IsGreatest (c.Reaches k a b) ends.2 ∧ Close δ rise ends.2 := by
  obtain ⟨hb, distinct⟩ := mem_rivals.mp rival
  obtain ⟨worst, worstAllowed, closeLow, lowest⟩ := near.highest hb ha distinct low
  obtain ⟨best, bestAllowed, closeHigh, highest⟩ := near.highest ha hb distinct.symm high
  have closeLow := closeLow.neg
  simp only [IsLeast, IsGreatest, Reaches, linear.margin_iff, margin_swap (a := a) (b := b), Rat.neg_neg,
    Rat.neg_le_neg_iff] at lowest closeLow ⊢
  exact ⟨(_, _), ⟨⟨⟨worst, worstAllowed, rfl⟩, fun _ ⟨_, allowed, h⟩ => h ▸ lowest _ allowed⟩, closeLow⟩,
    ⟨⟨best, bestAllowed, rfl⟩, fun _ ⟨_, allowed, h⟩ => h ▸ highest _ allowed⟩, closeHigh⟩

theorem Linear.robust_zero (linear : c.Linear z) (wins : c.Wins c.labels a) : (Subject.contest c).Robust 0 :=
  ⟨a, wins, fun labels allowed => ⟨wins.1, fun b rival => (wins.2 b rival).imp fun _ => And.imp_left fun h =>
    linear.margin_iff.mpr <| (linear.margin_iff.mp h).trans <| sum_congr fun i hi => by
      rw [bne_eq_false_iff_eq.mp (WithinBudget.zero allowed.2 i hi)]⟩⟩

theorem Linear.outcome_spec (linear : c.Linear truth) (near : c.Near δ z truth) (wins : c.Wins c.labels a) {o : Outcome}
    (h : c.outcome z δ a k = some o) :
    (∃ lower, IsLeast (fun s => ∃ b ∈ c.rivals a, c.Reaches k a b s) lower ∧ Close δ o.lower lower) ∧
      (∃ upper, IsLeast (fun s => ∃ b ∈ c.rivals a, IsGreatest (c.Reaches k a b) s) upper ∧ Close δ o.upper upper) ∧
      (o.fragile = some true → (Subject.contest c).Fragile k) ∧ (o.fragile = some false → (Subject.contest c).Robust k) := by
  simp only [outcome, bind, pure, Option.bind_eq_some_iff, Option.some.injEq] at h
  obtain ⟨ranges, found, lower, least, upper, leastUpper, rfl⟩ := h
  obtain ⟨covered, listed⟩ := mem_of_mapM found
  simp only [Option.bind_eq_some_iff, Option.some.injEq] at covered listed
  have each : ∀ r, ∃ ends : Rat × Rat, r ∈ ranges → r.1 ∈ c.rivals a ∧
      (IsLeast (c.Reaches k a r.1) ends.1 ∧ Close δ r.2.1 ends.1) ∧ IsGreatest (c.Reaches k a r.1) ends.2 ∧ Close δ r.2.2 ends.2 :=
    fun r => (Decidable.em (r ∈ ranges)).symm.elim (fun hr => ⟨(0, 0), (absurd · hr)⟩) fun hr => by
      obtain ⟨b, rival, _, low, _, high, rfl⟩ := listed r hr
      exact (linear.range near wins.1 rival low high).imp fun _ h _ => ⟨rival, h⟩
  obtain ⟨ends, each⟩ := Classical.skolem.mp each
  have every : ∀ b ∈ c.rivals a, ∃ r ∈ ranges, r.1 = b := fun b rival => by
    obtain ⟨_, hr, _, _, _, _, rfl⟩ := covered b rival
    exact ⟨_, hr, rfl⟩
  refine ⟨?_, ?_, fun verdict => ?_, fun verdict => ?_⟩
  · obtain ⟨r, hr, close, lowest⟩ := exists_least_close (truth := fun r => (ends r).1) least fun r hr => (each r hr).2.1.2
    refine ⟨_, ⟨⟨r.1, (each r hr).1, (each r hr).2.1.1.1⟩, ?_⟩, close⟩
    rintro s ⟨b, rival, reached⟩
    obtain ⟨r, hr, rfl⟩ := every b rival
    exact Rat.le_trans (lowest r hr) ((each r hr).2.1.1.2 s reached)
  · obtain ⟨r, hr, close, lowest⟩ := exists_least_close (truth := fun r => (ends r).2) leastUpper fun r hr => (each r hr).2.2.2
    refine ⟨_, ⟨⟨r.1, (each r hr).1, (each r hr).2.2.1⟩, ?_⟩, close⟩
    rintro s ⟨b, rival, greatest⟩
    obtain ⟨r, hr, rfl⟩ := every b rival
    exact Rat.le_trans (lowest r hr) (greatest.2 _ (each r hr).2.2.1.1)
  · dsimp only at verdict
    split at verdict
    · cases verdict
    obtain ⟨r, hr, loses⟩ := List.any_eq_true.mp (Option.ite_none_right_eq_some.mp verdict).1
    exact ⟨a, wins, r.1, (each r hr).1, _, (each r hr).2.1.1.1,
      Bool.eq_false_iff.mpr fun h => by simp [beats_mono h (each r hr).2.1.2.2] at loses⟩
  · dsimp only at verdict
    split at verdict
    · obtain rfl | ahead := ‹_ ∨ _›
      · exact linear.robust_zero wins
      refine ⟨a, wins, fun labels allowed => ⟨wins.1, fun b rival => ⟨_, linear.margin_iff.mpr rfl, ?_⟩⟩⟩
      obtain ⟨r, hr, rfl⟩ := every b rival
      exact beats_mono (List.all_eq_true.mp ahead r hr) <|
        Rat.le_trans (each r hr).2.1.2.1 ((each r hr).2.1.1.2 _ ⟨labels, allowed, linear.margin_iff.mpr rfl⟩)
    · split at verdict <;> cases verdict

theorem findings_describe (linear : c.Linear truth) (near : c.Near δ z truth) {found : Findings}
    (h : c.findings z δ = some found) : found.Describe (.contest c) := by
  simp only [findings, bind, pure, Option.bind_eq_some_iff, Option.some.injEq] at h
  obtain ⟨a, winner, score, least, rfl⟩ := h
  obtain ⟨ahead, listed, -⟩ := List.find?_range_eq_some.mp winner
  have wins : c.Wins c.labels a := ⟨List.mem_range.mp listed, fun b rival =>
    ⟨_, linear.margin_iff.mpr rfl, beats_mono (List.all_eq_true.mp ahead b rival) (near _ _ _).1⟩⟩
  refine ⟨fun d h => Option.some.inj h ▸ wins, fun k o h => ?_, ?_⟩
  · obtain ⟨⟨lower, isLower, closeLower⟩, ⟨upper, isUpper, closeUpper⟩, verdict⟩ := linear.outcome_spec near wins h
    obtain ⟨b, rival, close, lowest⟩ := exists_least_close least fun b _ => near c.labels a b
    exact ⟨⟨_, lower, upper, ⟨a, wins, ⟨⟨b, rival, linear.margin_iff.mpr rfl⟩,
      fun _ ⟨b, rival, h⟩ => linear.margin_iff.mp h ▸ lowest b rival⟩, isLower, isUpper⟩, close, closeLower, closeUpper⟩, verdict⟩
  · exact fun ⟨a, wins, all⟩ k => ⟨a, wins, fun labels allowed => all labels ⟨allowed.1, count_le, allowed.2.2⟩⟩

end Contest
end Verifier
