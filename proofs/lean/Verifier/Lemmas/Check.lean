import Verifier.Checker.Check
import Verifier.Lemmas.Contest

/-! What each step of the checker establishes. -/

namespace Verifier

@[simp] theorem bind_eq_ok {ε α β : Type} {x : Except ε α} {f : α → Except ε β} {b : β} :
    x >>= f = .ok b ↔ ∃ a, x = .ok a ∧ f a = .ok b := by
  cases x <;> simp [bind, Except.bind]

@[simp] theorem pure_eq_ok {ε α : Type} {a b : α} : (pure a : Except ε α) = .ok b ↔ a = b := by simp [pure, Except.pure]

@[simp] theorem require_eq_ok {p : Prop} [Decidable p] {complaint : String} {u : Unit} :
    require p complaint = .ok u ↔ p := by
  unfold require; split <;> simp [*]

@[simp] theorem need_eq_ok {α : Type} {complaint : String} {x : Option α} {a : α} :
    need complaint x = .ok a ↔ x = some a := by
  cases x <;> simp [need]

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

theorem Subject.confirmUndetermined_spec {subject : Subject} {proof : Proof}
    (h : subject.confirmUndetermined proof = .ok ()) : subject.Undetermined := by
  unfold confirmUndetermined at h
  split at h
  · exact Ridge.confirmUndetermined_spec h
  · exact Ridge.confirmUndetermined_spec h
  · trivial
  · contradiction

theorem Subject.findings_describe {subject : Subject} {w : Vec} {found : Findings} (h : subject.findings w = .ok found) :
    found.Describe subject := by
  cases subject <;> simp only [findings, bind_eq_ok, require_eq_ok, need_eq_ok, pure_eq_ok, Memo.get_eq] at h
  · obtain ⟨_, valid, _, solved, rfl⟩ := h
    exact Question.findings_describe valid (Question.linear (Ridge.confirm_spec solved).1 (Ridge.confirm_spec solved).2)
  · obtain ⟨_, solved, h⟩ := h
    exact Contest.findings_describe (fun _ _ => scores_iff (Ridge.confirm_spec solved).1 (Ridge.confirm_spec solved).2) h
  · contradiction

theorem Subject.Robust.mono {subject : Subject} {k k' : Nat} (h : subject.Robust k') (le : k ≤ k') : subject.Robust k :=
  match subject, h with
  | question _, h => Question.Robust.mono h le
  | contest _, ⟨a, wins, all⟩ =>
    ⟨a, wins, fun labels allowed => all labels ⟨allowed.1, Nat.le_trans allowed.2.1 le, allowed.2.2⟩⟩

theorem Findings.Describe.verdict {found : Findings} {subject : Subject} (describe : found.Describe subject) {k : Nat}
    {fragile : Bool} (h : found.fragileAt k = some fragile) : if fragile then subject.Fragile k else subject.Robust k := by
  obtain ⟨o, outcome, rfl⟩ := Option.map_eq_some_iff.mp h
  exact (describe.outcome k o outcome).2

theorem Claim.holds_of_compare {c : Claim} {found : Findings} {subject : Subject} (describe : found.Describe subject)
    (determined : ¬c.undetermined) (h : c.compare found = .ok ()) : c.Holds subject := by
  simp only [compare, bind_eq_ok, require_eq_ok, need_eq_ok] at h
  obtain ⟨_, decision, _, score, o, outcome, _, lower, _, upper, _, robust, _, fragile, fewest⟩ := h
  obtain ⟨measures, verdict⟩ := describe.outcome _ _ outcome
  refine {
    undetermined := (absurd · determined)
    decision := fun d claimed => describe.decision d (decision d claimed)
    numbers := fun _ => ⟨_, _, _, measures, score, lower, upper⟩
    robust := fun claimed => by simpa [robust claimed] using verdict
    fragile := fun claimed => by simpa [fragile claimed] using verdict
    fewest := fun r claimed => ?_
    never := fun claimed => ?_ }
  · simp only [claimed, Findings.confirmsFewest, Bool.and_eq_true, Bool.or_eq_true, beq_iff_eq] at fewest
    exact ⟨describe.verdict fewest.1, fun k fewer =>
      Subject.Robust.mono (describe.verdict (fewest.2.resolve_left (by omega))) (by omega)⟩
  · simp only [claimed, Findings.confirmsFewest, beq_iff_eq] at fewest
    exact describe.enough (describe.verdict fewest)

end Verifier
