import Verifier.Checker.Folder
import Verifier.Lemmas.Check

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

/-- If the checker accepts a folder, every claim that it read there holds. -/
theorem accepted_folder_holds {folder : Folder} {entries : List Entry} (accepted : folder.check = .accepted entries) :
    folder.read = .ok (.entries entries) ∧ ∀ entry ∈ entries, entry.claim.Holds entry.subject := by
  unfold Folder.check at accepted
  split at accepted <;> try contradiction
  split at accepted <;> cases accepted
  refine ⟨‹_›, fun entry listed => accepted_claim_holds (proof := entry.proof) entry.uses ?_⟩
  have quiet := List.findSome?_eq_none_iff.mp ‹_› entry listed
  unfold Entry.complaint at quiet
  split at quiet <;> trivial

end Verifier
