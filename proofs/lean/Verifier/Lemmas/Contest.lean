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

variable {c : Contest} {z : Vec} {a b k : Nat} {labels : Nat → Nat} {s : Rat}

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

theorem highest_spec (ha : a < c.classes) (hb : b < c.classes) (distinct : a ≠ b) (h : c.highest z k a b = some s) :
    (∃ labels, c.Allows k labels ∧ c.margin z labels a b = s) ∧ ∀ labels, c.Allows k labels → c.margin z labels a b ≤ s := by
  obtain ⟨rise, rises, rfl⟩ := Option.map_eq_some_iff.mp h
  refine Ranked.rise_is_maximum rises (fun i label => z i * pull a b label)
    (fun i label => c.eligible i ∧ label < c.classes) c.labels (c.bestLabel z a b) (fun _ _ => rfl)
    (by grind [bestLabel]) fun i _ label permitted => ?_
  have := mul_between (l := pull a b b) (δ := pull a b label) (u := pull a b a) (z i) (by grind [pull]) (by grind [pull])
  simp only [bestLabel, permitted.1, Bool.not_true, Bool.false_eq_true, if_false]
  split <;> grind

theorem Linear.range (linear : c.Linear z) (ha : a < c.classes) (rival : b ∈ c.rivals a) {fall rise : Rat}
    (low : c.highest z k b a = some fall) (high : c.highest z k a b = some rise) :
    IsLeast (c.Reaches k a b) (-fall) ∧ IsGreatest (c.Reaches k a b) rise := by
  obtain ⟨hb, distinct⟩ := mem_rivals.mp rival
  obtain ⟨⟨worst, worstAllowed, rfl⟩, lowest⟩ := highest_spec hb ha distinct low
  obtain ⟨⟨best, bestAllowed, rfl⟩, highest⟩ := highest_spec ha hb distinct.symm high
  simp only [IsLeast, IsGreatest, Reaches, linear.margin_iff, margin_swap (a := a) (b := b), Rat.neg_neg,
    Rat.neg_le_neg_iff] at lowest ⊢
  exact ⟨⟨⟨worst, worstAllowed, rfl⟩, fun _ ⟨_, allowed, h⟩ => h ▸ lowest _ allowed⟩,
    ⟨best, bestAllowed, rfl⟩, fun _ ⟨_, allowed, h⟩ => h ▸ highest _ allowed⟩

theorem Linear.outcome_spec (linear : c.Linear z) (wins : c.Wins c.labels a) {o : Outcome}
    (h : c.outcome z a k = some o) :
    IsLeast (fun s => ∃ b ∈ c.rivals a, c.Reaches k a b s) o.lower ∧
      IsLeast (fun s => ∃ b ∈ c.rivals a, IsGreatest (c.Reaches k a b) s) o.upper ∧
      if o.fragile then (Subject.contest c).Fragile k else (Subject.contest c).Robust k := by
  simp only [outcome, bind, pure, Option.bind_eq_some_iff, Option.some.injEq] at h
  obtain ⟨ranges, found, lower, least, upper, leastUpper, rfl⟩ := h
  obtain ⟨covered, listed⟩ := mem_of_mapM found
  simp only [Option.bind_eq_some_iff, Option.some.injEq] at covered listed
  have each : ∀ r ∈ ranges, r.1 ∈ c.rivals a ∧ IsLeast (c.Reaches k a r.1) r.2.1 ∧ IsGreatest (c.Reaches k a r.1) r.2.2 :=
    fun r hr => by
      obtain ⟨b, rival, _, low, _, high, rfl⟩ := listed r hr
      exact ⟨rival, linear.range wins.1 rival low high⟩
  have every : ∀ b ∈ c.rivals a, ∃ r ∈ ranges, r.1 = b := fun b rival => by
    obtain ⟨_, hr, _, _, _, _, rfl⟩ := covered b rival
    exact ⟨_, hr, rfl⟩
  have least := isLeast_of_min? least
  have leastUpper := isLeast_of_min? leastUpper
  refine ⟨⟨?_, ?_⟩, ⟨?_, ?_⟩, ?_⟩
  · obtain ⟨r, hr, rfl⟩ := List.mem_map.mp least.1
    exact ⟨r.1, (each r hr).1, (each r hr).2.1.1⟩
  · rintro s ⟨b, rival, reached⟩
    obtain ⟨r, hr, rfl⟩ := every b rival
    exact Rat.le_trans (least.2 _ (List.mem_map_of_mem hr)) ((each r hr).2.1.2 s reached)
  · obtain ⟨r, hr, rfl⟩ := List.mem_map.mp leastUpper.1
    exact ⟨r.1, (each r hr).1, (each r hr).2.2⟩
  · rintro s ⟨b, rival, greatest⟩
    obtain ⟨r, hr, rfl⟩ := every b rival
    exact Rat.le_trans (leastUpper.2 _ (List.mem_map_of_mem hr)) (greatest.2 _ (each r hr).2.2.1)
  · split <;> rename_i verdict
    · obtain ⟨r, hr, loses⟩ := List.any_eq_true.mp verdict
      exact ⟨a, wins, r.1, (each r hr).1, _, (each r hr).2.1.1, by simpa using loses⟩
    · refine ⟨a, wins, fun labels allowed => ⟨wins.1, fun b rival => ⟨_, linear.margin_iff.mpr rfl, ?_⟩⟩⟩
      obtain ⟨r, hr, rfl⟩ := every b rival
      have ahead := List.any_eq_false.mp (Bool.eq_false_iff.mpr verdict) r hr
      have := (each r hr).2.1.2 _ ⟨labels, allowed, linear.margin_iff.mpr rfl⟩
      simp only [beats] at ahead ⊢
      clear each every covered listed least leastUpper verdict found
      grind

theorem findings_describe (linear : c.Linear z) {found : Findings} (h : c.findings z = some found) :
    found.Describe (.contest c) := by
  simp only [findings, bind, pure, Option.bind_eq_some_iff, Option.some.injEq] at h
  obtain ⟨a, winner, score, least, rfl⟩ := h
  obtain ⟨ahead, listed, -⟩ := List.find?_range_eq_some.mp winner
  have wins : c.Wins c.labels a := ⟨List.mem_range.mp listed, fun b rival =>
    ⟨_, linear.margin_iff.mpr rfl, List.all_eq_true.mp ahead b rival⟩⟩
  refine ⟨fun d h => Option.some.inj h ▸ wins, fun k o h => ?_, ?_⟩
  · obtain ⟨lower, upper, verdict⟩ := linear.outcome_spec wins h
    refine ⟨⟨a, wins, ?_, lower, upper⟩, verdict⟩
    simpa only [linear.margin_iff, List.mem_map, eq_comm] using isLeast_of_min? least
  · exact fun ⟨a, wins, all⟩ k => ⟨a, wins, fun labels allowed => all labels ⟨allowed.1, count_le, allowed.2.2⟩⟩

end Contest
end Verifier
