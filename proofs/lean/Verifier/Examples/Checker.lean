import Verifier.Examples.Removal
import Verifier.Theorems.Checker

/-! The checker accepts true claims and refuses false ones. tests/lean runs it on whole folders. -/

namespace Verifier.Examples

private theorem accepted {x : Except String Unit} (h : x.isOk) : x = .ok () := by cases x <;> trivial

def oneSidedClaim : Claim :=
  { budget := 1, decision := some 1, score := some 3, lower := some (-1), upper := some 3, verdict := .fragile, fewest := .exact 1 }

theorem oneSidedClaim_holds : oneSidedClaim.Holds (.question oneSided) :=
  accepted_claim_holds (proof := .solution (vec [1])) rfl (accepted (by decide +kernel))

/-- What the printed Algorithm 2 would claim. -/
theorem printed_claim_is_refused :
    ¬(Claim.check (m := oneSided.model) { budget := 1, lower := some 1, verdict := .robust } (.question oneSided) (.solution (vec [1]))).isOk := by
  decide +kernel

/-- A is 5, and the evidence takes 3/16 for its inverse. -/
def roughly (bits : Nat) : Evidence := { scale := fun _ => 1, inverse := fun _ _ => 3 / 16, null := fun _ _ => 0, bits }

def roundedClaim : Claim :=
  { budget := 1, tolerance := 1 / 10, decision := some 1, score := some 3, lower := some (-21 / 20), upper := some (61 / 20)
    verdict := .fragile, fewest := .exact 1, fewestLower := some 1, fewestUpper := some 2 }

def checkRounded (bits : Nat) (c : Claim) : Except String Unit := do
  c.check (.question oneSided) (.rounded (← (roughly bits).confirm oneSided.model) 1)

theorem roundedClaim_holds : roundedClaim.Holds (.question oneSided) :=
  have ⟨_, _, checked⟩ := bind_eq_ok.mp (accepted (x := checkRounded 10 roundedClaim) (by decide +kernel))
  accepted_claim_holds rfl checked

/-- The same true claim, with too few bits to confirm its numbers. -/
theorem coarse_proof_is_refused : ¬(checkRounded 3 roundedClaim).isOk := by decide +kernel

/-- An intercept only. Class 1 leads class 0 by two rows, so one error makes a tie, which class 0 wins. -/
def threeClasses : Contest :=
  { model := ridge [[1], [1], [1], [1], [1]] [0], classes := 3, labels := ([0, 1, 1, 1, 2].getD · 0)
    eligible := fun _ => true, caps := {}, x := vec [1] }

theorem threeClasses_need_one_error :
    Claim.Holds { budget := 0, decision := some 1, verdict := .robust, fewest := .exact 1 } (.contest threeClasses) :=
  accepted_claim_holds (proof := .solution (vec [1 / 5])) rfl (accepted (by decide +kernel))

def oneSpurious : Removals := { budget := 1, eligible := fun _ => true }

/-- The score is 13/5, and the least that it can be without one row is 21/11. -/
def above (threshold : Rat) : Subject :=
  .question { model := threeRows, y := vec [1, 3, 2], errors := withinOne 0, x := vec [3], rule := .threshold threshold }

def checkBounded (threshold : Rat) : Except String Unit := do
  let evidence : Evidence :=
    { scale := fun _ => 1, inverse := fun _ _ => 1 / 15, factor := fun _ _ => 1058 / 4096, null := fun _ _ => 0, bits := 20 }
  let inverse ← evidence.confirm threeRows
  let drift ← (← inverse.lengths).drift oneSpurious (vec [1, 3, 2]) (vec [13 / 15]) (117 / 100)
  (RowProof.bounded drift).check (.solution (vec [1 / 5])) (above threshold)

theorem stays_above_one : (above 1).RobustWithout oneSpurious := by
  have h := accepted (x := checkBounded 1) (by decide +kernel)
  simp only [checkBounded, bind_eq_ok] at h
  obtain ⟨_, -, _, -, _, -, checked⟩ := h
  exact accepted_removal_holds (proof := .bounded _) (subject := above 1) rfl checked

theorem may_fall_below_two : (above 2).FragileWithout oneSpurious ∧ ¬(checkBounded 2).isOk :=
  ⟨accepted_removal_holds (m := threeRows) (r := oneSpurious) (subject := above 2) (scoring := .solution (vec [1 / 5]))
    (proof := .changed (· == 1) (.exact (vec [3 / 11]))) rfl (accepted (by decide +kernel)), by decide +kernel⟩

def tinyFolder : Folder :=
  let train := "x,y\n-2,no\n1,yes\n"
  let decisions := "id,x\na,5\n"
  { train, decisions, certificate := r#"{"format": "verifier-certificate", "version": 1,
    "sources": {"train": null, "decisions": null, "options": {}}, "assumptions": [],
    "model": {"features": [{"column": "x", "levels": null}], "label": "y", "classes": ["no", "yes"], "weight": null,
              "verified": null, "ridge": "0", "intercept": false, "standardize": false},
    "errors": [{"kind": "labels", "budget": "50%", "count": 1, "where": [], "direction": "both", "delta": null,
                "groups": null}],
    "question": {"id": "id", "threshold": "0", "epsilon": null, "contrasts": null}, "scope": "exact", "tolerance": "0",
    "summary": {"decisions": 1, "robust": 0, "fragile": 1, "unknown": 0},
    "decisions": [{"id": "a", "decision": "yes", "score": 3, "lower": -1, "upper": 3, "verdict": "fragile",
                   "fewest_errors": 1, "fewest_errors_status": "exact", "reason": null}],
    "proof_of": [0], "proofs": [{"w": {"numerators": ["1"], "denominator": "1"}}],
    "tables": {"train.csv": ""# ++ Reader.Sha256.digest train.toUTF8 ++ r#"", "decisions.csv": ""# ++
      Reader.Sha256.digest decisions.toUTF8 ++ "\"}}" }

-- The kernel cannot run the reader's loops, so the hypothesis below is met by evaluation instead of by proof.
#guard tinyFolder.check matches .accepted [_]

theorem tinyFolder_holds {entry : Entry} (h : tinyFolder.check = .accepted [entry]) : entry.claim.Holds entry.subject :=
  ((accepted_folder_holds h).2 entry (.head _)).1

end Verifier.Examples
