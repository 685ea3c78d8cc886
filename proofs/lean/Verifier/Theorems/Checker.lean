import Verifier.Checker.Folder
import Verifier.Lemmas.Drift

/-! What the checker accepts is true. -/

namespace Verifier

/-- An accepted claim holds, whatever was offered as its proof: the decision, score, bounds, verdict and
`fewest_errors`, for every allowed dataset and every fit to it. The proof may be exact or rounded. -/
theorem accepted_claim_holds {m : Ridge} {c : Claim} {subject : Subject} {proof : Proof m} (uses : subject.Uses m)
    (accepted : c.check subject proof = .ok ()) : c.Holds subject := by
  unfold Claim.check at accepted
  split at accepted
  · simp only [bind_eq_ok, require_eq_ok] at accepted
    obtain ⟨_, ⟨decision, verdict, fewest, atLeast, atMost, -⟩, confirmed⟩ := accepted
    have := Subject.confirmUndetermined_spec confirmed
    constructor <;> simp [*]
  · obtain ⟨_, found, compared⟩ := bind_eq_ok.mp accepted
    exact Claim.holds_of_compare (Subject.findings_describe uses found) ‹_› compared

/-- An accepted verdict under spurious rows holds, for every allowed set of rows and every fit to the rest. -/
theorem accepted_removal_holds {m : Ridge} {r : Removals} {subject : Subject} {scoring : Proof m} {proof : RowProof m r}
    (uses : subject.Uses m) (accepted : proof.check scoring subject = .ok ()) : subject.HasVerdictWithout r proof.verdict := by
  unfold RowProof.check at accepted
  split at accepted
  · trivial
  · rename_i drift q
    cases uses
    simp only [bind_eq_ok, require_eq_ok] at accepted
    obtain ⟨_, labels, _, given, fall, falls, highest, rises, low, high⟩ := accepted
    obtain ⟨s, scores, least, most⟩ := Question.given_spec given
    refine ⟨s, scores, fun gone allowed => ?_⟩
    obtain ⟨s', moved, lower, upper⟩ := Ridge.scores_of_bounded (x := q.x) (y := q.y) (lower := -fall) (upper := highest)
      (drift.lengths.valid.without gone) fun θ fit => by
        have fit : (q.model.without gone).IsFit drift.y θ := fun j hj => (fit j hj).trans (sum_congr fun i hi => by rw [labels i hi])
        exact ⟨Rat.neg_le_iff.mp (neg_dot ▸ Drift.highest_spec (m := q.model) falls allowed fit),
          Drift.highest_spec (m := q.model) rises allowed fit⟩
    refine ⟨s', moved, Bool.eq_false_iff.mpr fun changed => ?_⟩
    rcases Rat.le_total (a := s) (b := s') with order | order
    · exact Bool.eq_false_iff.mp high (Rule.changes_wider changed (.inl ⟨least, order, upper⟩))
    · exact Bool.eq_false_iff.mp low (Rule.changes_wider changed (.inr ⟨lower, order, most⟩))
  · cases uses
    simp only [bind_eq_ok, require_eq_ok] at accepted
    obtain ⟨_, allowed, _, given, _, refitted, changed⟩ := accepted
    obtain ⟨s, scores, least, most⟩ := Question.given_spec given
    obtain ⟨s', moved, lower, upper⟩ := Refit.score_spec refitted
    exact ⟨s, scores, _, allowed, s', moved, changed.elim (fun h => Rule.changes_wider h.2 (.inr ⟨upper, Rat.le_of_lt h.1, least⟩))
      fun h => Rule.changes_wider h.2 (.inl ⟨most, Rat.le_of_lt h.1, lower⟩)⟩
  · contradiction

/-- If the checker accepts a folder, every claim that it read there holds, and so does every verdict under spurious rows. -/
theorem accepted_folder_holds {folder : Folder} {entries : List Entry} (accepted : folder.check = .accepted entries) :
    folder.read = .ok (.entries entries) ∧ ∀ entry ∈ entries, entry.claim.Holds entry.subject ∧
      ∀ rows ∈ entry.rows, entry.subject.HasVerdictWithout rows.removals rows.stated := by
  unfold Folder.check at accepted
  split at accepted <;> try contradiction
  split at accepted <;> try contradiction
  split at accepted <;> cases accepted
  refine ⟨‹_›, fun entry listed => ?_⟩
  have quiet := List.findSome?_eq_none_iff.mp ‹_› entry listed
  have vouched := List.all_eq_true.mp ‹_› entry listed
  unfold Entry.complaint at quiet
  split at quiet <;> try contradiction
  obtain ⟨_, claim, removal⟩ := bind_eq_ok.mp ‹_ >>= _ = _›
  refine ⟨accepted_claim_holds entry.uses claim, fun rows present => ?_⟩
  simp only [Entry.vouched, Option.mem_def.mp present, Option.all_some, decide_eq_true_eq, Option.elim_some] at vouched removal
  exact vouched ▸ accepted_removal_holds entry.uses removal

end Verifier
