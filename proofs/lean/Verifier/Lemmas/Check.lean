import Verifier.Checker.Check
import Verifier.Lemmas.Contest
import Verifier.Lemmas.Inverse

/-! What each step of the checker establishes. -/

namespace Verifier

theorem Ridge.confirm_spec {m : Ridge} {w b : Vec} {complaint : String} {z : Memo (m.influence w)}
    (h : m.confirm w b complaint = .ok z) : m.Valid ∧ m.Solves w b := by
  simp only [confirm, bind_eq_ok, require_eq_ok, Memo.get_eq] at h
  obtain ⟨_, valid, _, solved, -⟩ := h
  exact ⟨valid, fun j hj => (m.A_apply w hj).trans (solved j hj)⟩

theorem Ridge.confirmUndetermined_spec {m : Ridge} {v x : Vec} (h : m.confirmUndetermined v x = .ok ()) (y : Vec) :
    m.Undetermined y x := by
  simp only [confirmUndetermined, bind_eq_ok, require_eq_ok] at h
  obtain ⟨_, null, seen⟩ := h
  exact undetermined_of_null_vector (confirm_spec null).1 (confirm_spec null).2 seen y

theorem Subject.confirmUndetermined_spec {m : Ridge} {subject : Subject} {proof : Proof m}
    (h : subject.confirmUndetermined proof = .ok ()) : subject.Undetermined := by
  unfold confirmUndetermined at h
  split at h
  · exact Ridge.confirmUndetermined_spec h
  · exact Ridge.confirmUndetermined_spec h
  · trivial
  · contradiction

/-- An estimate is close for all targets, or for those within a bound that was confirmed. -/
theorem Proof.estimate_spec {m : Ridge} {proof : Proof m} {x : Vec} {Bounded : Rat → Prop} [DecidablePred Bounded]
    {found : Estimate} (h : proof.estimate x Bounded = .ok found) :
    ∃ truth, (∀ y s, m.Scores y x s ↔ s = dot m.rows truth y) ∧ ∀ y, (∀ bound, Bounded bound → ∀ i < m.rows, (y i).abs ≤ bound) →
      Close found.radius (dot m.rows found.z y) (dot m.rows truth y) := by
  cases proof <;> simp only [estimate, bind_eq_ok, require_eq_ok, pure_eq_ok, Memo.get_eq, reduceCtorEq] at h
  · obtain ⟨_, solved, rfl⟩ := h
    exact ⟨_, fun _ _ => scores_iff (Ridge.confirm_spec solved).1 (Ridge.confirm_spec solved).2, fun _ _ => .refl _⟩
  · obtain ⟨_, ⟨positive, bounded⟩, h⟩ := h
    obtain ⟨truth, linear, close⟩ := Inverse.estimate_covers positive h
    exact ⟨truth, linear, fun y small => close y (small _ bounded)⟩

theorem Subject.findings_describe {m : Ridge} {subject : Subject} {proof : Proof m} {found : Findings} (uses : subject.Uses m)
    (h : subject.findings proof = .ok found) : found.Describe subject := by
  cases subject <;> simp only [findings, bind_eq_ok, require_eq_ok, need_eq_ok] at h
  · obtain ⟨_, valid, _, estimated, h⟩ := h
    cases uses
    obtain ⟨truth, linear, close⟩ := Proof.estimate_spec estimated
    refine Question.findings_describe valid linear (fun k y' allowed => close y' fun bound bounded i hi => ?_) h
    have bounded := bounded i hi
    have moves := allowed.1 i hi
    simp only [abs_le, Errors.Permits, Question.withBudget, Errors.withBudget] at bounded moves ⊢
    clear close linear
    grind
  · obtain ⟨_, estimated, h⟩ := h
    cases uses
    obtain ⟨truth, linear, close⟩ := Proof.estimate_spec estimated
    refine Contest.findings_describe linear (fun labels a b => close (fun i => Contest.pull a b (labels i)) fun _ _ _ _ => ?_) h
    clear close linear
    grind [abs_le, Contest.pull]
  · contradiction

theorem Subject.Robust.mono {subject : Subject} {k k' : Nat} (h : subject.Robust k') (le : k ≤ k') : subject.Robust k :=
  match subject, h with
  | question _, h => Question.Robust.mono h le
  | contest _, ⟨a, wins, all⟩ =>
    ⟨a, wins, fun labels allowed => all labels ⟨allowed.1, Nat.le_trans allowed.2.1 le, allowed.2.2⟩⟩

theorem Findings.Describe.verdict {found : Findings} {subject : Subject} (describe : found.Describe subject) {k : Nat}
    {fragile : Bool} (h : found.fragileAt k = some fragile) : if fragile then subject.Fragile k else subject.Robust k := by
  obtain ⟨o, outcome, verdict⟩ := Option.bind_eq_some_iff.mp h
  cases fragile
  · exact (describe.outcome k o outcome).2.2 verdict
  · exact (describe.outcome k o outcome).2.1 verdict

theorem Claim.ScoreAgrees.close {c : Claim} {δ found truth : Rat} (h : c.ScoreAgrees (found - δ) ∧ c.ScoreAgrees (found + δ))
    (close : Close δ found truth) : c.ScoreAgrees truth :=
  ⟨fun s hs => by have := h.1.1 s hs; have := h.2.1 s hs; clear h; grind [abs_le, Close],
    fun s hs => by have := h.1.2 s hs; have := h.2.2 s hs; clear h; grind [Close]⟩

theorem Claim.LowerAgrees.close {c : Claim} {δ found truth : Rat} (h : c.LowerAgrees (found - δ) ∧ c.LowerAgrees (found + δ))
    (close : Close δ found truth) : c.LowerAgrees truth :=
  ⟨fun s hs => by have := h.1.1 s hs; have := h.2.1 s hs; clear h; grind [Close],
    fun s hs => by have := h.1.2 s hs; have := h.2.2 s hs; clear h; grind [Close]⟩

theorem Claim.UpperAgrees.close {c : Claim} {δ found truth : Rat} (h : c.UpperAgrees (found - δ) ∧ c.UpperAgrees (found + δ))
    (close : Close δ found truth) : c.UpperAgrees truth :=
  ⟨fun s hs => by have := h.1.1 s hs; have := h.2.1 s hs; clear h; grind [Close],
    fun s hs => by have := h.1.2 s hs; have := h.2.2 s hs; clear h; grind [Close]⟩

theorem Claim.holds_of_compare {c : Claim} {found : Findings} {subject : Subject} (describe : found.Describe subject)
    (determined : ¬c.undetermined) (h : c.compare found = .ok ()) : c.Holds subject := by
  simp only [compare, bind_eq_ok, require_eq_ok, need_eq_ok] at h
  obtain ⟨_, decision, _, score, o, outcome, _, lower, _, upper, _, robust, _, fragile, _, fewest, _, atLeast, atMost⟩ := h
  obtain ⟨⟨_, _, _, measures, closeScore, closeLower, closeUpper⟩, isFragile, isRobust⟩ := describe.outcome _ _ outcome
  have counted : ∀ r, c.fewest = .exact r → subject.Fragile r ∧ ∀ k < r, subject.Robust k := fun r claimed => by
    simp only [claimed, Findings.confirmsFewest, Bool.and_eq_true, Bool.or_eq_true, beq_iff_eq] at fewest
    exact ⟨describe.verdict fewest.1, fun k fewer =>
      Subject.Robust.mono (describe.verdict (fewest.2.resolve_left (by omega))) (by omega)⟩
  simp only [Option.all_eq_true, Bool.or_eq_true, decide_eq_true_eq, beq_iff_eq] at atLeast atMost
  exact {
    undetermined := (absurd · determined)
    decision := fun d claimed => describe.decision d (decision d claimed)
    numbers := fun _ =>
      ⟨_, _, _, measures, .close score closeScore, .close lower closeLower, .close upper closeUpper⟩
    robust := fun claimed => isRobust (robust claimed)
    fragile := fun claimed => isFragile (fragile claimed)
    fewest := counted
    never := fun claimed => by
      simp only [claimed, Findings.confirmsFewest, beq_iff_eq] at fewest
      exact describe.enough (describe.verdict fewest)
    fewestLower := fun a claimed => (atLeast a claimed).elim (counted a · |>.2) fun h k fewer =>
      Subject.Robust.mono (describe.verdict h) (by omega)
    fewestUpper := fun b claimed => (atMost b claimed).elim (counted b · |>.1) describe.verdict }

end Verifier
